//! This module puts several harnesses side by side, for a team that is choosing one. It shows what each
//! scenario costs on each arm, and what each probe finds there.

use std::collections::{BTreeMap, BTreeSet};

use canarygrid_analysis::{
    Metric, ProbeAnswer, ProbeFinding, ProbesByArm, Side, Status, Tier, TrialRow,
};
use canarygrid_evidence::Findings;

use crate::document::{Cell, Document};
use crate::numbers::format_dollars;

/// Builds the table of dollars, with a count of the probes that each arm fails. It is empty unless
/// the arms have several harnesses.
pub fn harness_costs(findings: &Findings) -> Document {
    let mut document = Document::default();
    let sides = &findings.sides;
    if !has_several_harnesses(sides) {
        return document;
    }

    let costs: Vec<_> = sides.iter().map(measure_costs).collect();
    let scenarios: BTreeSet<&str> = costs.iter().flat_map(BTreeMap::keys).copied().collect();
    let mut rows = vec![build_row(
        "model",
        sides.iter().map(|side| side.summary().model.unwrap_or_default().into()),
    )];
    for scenario in &scenarios {
        rows.push(build_row(
            scenario,
            costs.iter().map(|costs| build_cost_cell(costs.get(scenario).copied())),
        ));
    }

    let is_shared = |scenario: &&&str| costs.iter().all(|costs| costs.contains_key(**scenario));
    let shared: Vec<&&str> = scenarios.iter().filter(is_shared).collect();
    if !shared.is_empty() {
        let mean = |costs: &BTreeMap<&str, f64>| {
            shared.iter().map(|scenario| costs[**scenario]).sum::<f64>() / shared.len() as f64
        };
        let title = format!("mean of the {} that all pass", shared.len());
        rows.push(build_row(&title, costs.iter().map(|costs| build_cost_cell(Some(mean(costs))))));
    }
    let probes = findings.probes();
    if !probes.is_empty() {
        rows.push(build_row(
            "probes that it fails",
            sides.iter().map(|side| count_faults(probes, side)),
        ));
    }

    document.table(build_header("dollars a passed trial", sides), rows);
    document.paragraph(
        "A dash marks a scenario that the arm did not pass, or a model with no price. Arms on \
         different models also differ in their prices.",
    );
    document
}

/// Builds the table of every probe's finding on every arm.
pub(crate) fn build_probe_matrix(findings: &Findings) -> Document {
    let (sides, probes) = (&findings.sides, findings.probes());
    let measured = probes.values().flat_map(|arm| &arm.findings).filter(|found| is_measured(found));
    let questions: BTreeMap<(&str, &str), &str> =
        measured.map(|found| ((&*found.area, &*found.probe), &*found.question)).collect();

    let rows = questions.into_iter().map(|((_area, probe), question)| {
        let cells = sides.iter().map(|side| {
            let mut found = probes.get(&side.name).into_iter().flat_map(|arm| &arm.findings);
            found.find(|found| found.probe == probe).map_or_else(Cell::default, build_finding_cell)
        });
        build_row(&format!("{question} ({probe})"), cells)
    });
    let mut document = Document::default();
    document.table(build_header("probe", sides), rows);
    document
}

pub(crate) fn has_several_harnesses(sides: &[Side]) -> bool {
    let modelled = sides.iter().map(Side::summary).filter(|arm| arm.model.is_some());
    modelled.filter_map(|arm| arm.harness).collect::<BTreeSet<_>>().len() > 1
}

/// Returns the mean dollars of each scenario's passed trials. A failure may be cheap only because it
/// ended early.
fn measure_costs(side: &Side) -> BTreeMap<&str, f64> {
    let measure = |trials: Vec<&TrialRow>| {
        let passed = trials.iter().filter(|trial| trial.status == Status::Passed);
        let costs: Vec<f64> =
            passed.map(|trial| trial.measures.get(Metric::CostUsd)).collect::<Option<_>>()?;
        (!costs.is_empty()).then(|| costs.iter().sum::<f64>() / costs.len() as f64)
    };
    let scenarios = side.by_scenario().into_iter();
    scenarios.filter_map(|(scenario, trials)| Some((scenario, measure(trials)?))).collect()
}

fn count_faults(probes: &ProbesByArm, side: &Side) -> Cell {
    let Some(arm) = probes.get(&side.name) else { return Cell::number_or_dash(None) };
    let measured = || arm.findings.iter().filter(|found| is_measured(found));
    let faults = measured().filter(|found| has_failed(found)).count();
    Cell::number(format!("{faults} of {}", measured().count()))
}

fn is_measured(finding: &ProbeFinding) -> bool {
    has_failed(finding) || matches!(finding.answer(), Some(ProbeAnswer::Measured(_)))
}

/// A harness that never came to what a probe examines has an unknown answer, and has still failed it.
/// One to which the probe does not apply meets none of its expectations either, and has not.
fn has_failed(finding: &ProbeFinding) -> bool {
    finding.misses()
        && matches!(finding.answer(), Some(ProbeAnswer::Measured(_) | ProbeAnswer::Unknown(_)))
}

fn build_finding_cell(finding: &ProbeFinding) -> Cell {
    match finding.answer() {
        Some(answer) if has_failed(finding) => {
            Cell::from(format!("✗ {}", answer.describe())).tinted(Tier::Red)
        }
        Some(ProbeAnswer::DoesNotApply(_)) | None => Cell::from("-"),
        Some(answer) => Cell::from(answer.describe()),
    }
}

fn build_cost_cell(dollars: Option<f64>) -> Cell {
    Cell::number_or_dash(dollars.map(format_dollars))
}

fn build_header<'a>(title: &'a str, sides: &'a [Side]) -> impl Iterator<Item = &'a str> {
    std::iter::once(title).chain(sides.iter().map(|side| side.name.as_str()))
}

fn build_row(title: &str, cells: impl Iterator<Item = Cell>) -> Vec<Cell> {
    std::iter::once(title.into()).chain(cells).collect()
}
