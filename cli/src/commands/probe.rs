//! The `probe` command runs the probes on some arms, and prints what they found.

use std::path::PathBuf;

use canarygrid_analysis::{ProbeAnswer, ProbeCheck, ProbeFinding, compare_probes};
use canarygrid_report::{Cell, Document};
use canarygrid_runner::experiments::probe::{ArmFindings, ProbeExperiment, ProbeOptions};
use canarygrid_runner::probes::ProbeSuite;
use canarygrid_runner::session::Urgency;
use canarygrid_runner::settings::Settings;
use serde_json::{Map, Value, json};

use crate::arguments::{GridArgs, RouteArgs};
use crate::exit::{Exit, Result};
use crate::output::OutputFormat;

/// The arguments of `probe`.
#[derive(clap::Args)]
pub(super) struct ProbeArgs {
    #[arg(value_name = "ARM", required_unless_present = "list")]
    arms: Vec<String>,
    /// List the probes, and run none
    #[arg(long, conflicts_with_all = ["arms", "only"])]
    list: bool,
    /// The model for every arm
    #[arg(long, value_name = "M")]
    model: Option<String>,
    #[command(flatten)]
    route: RouteArgs,
    /// Run only these probes, or areas such as mcp/, and show the evidence of those that fail
    #[arg(long, value_name = "PROBE", value_delimiter = ',')]
    only: Vec<String>,
    /// Keep the trials in this run folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[arg(long, value_enum, default_value_t)]
    format: OutputFormat,
    #[command(flatten)]
    grid: GridArgs,
}

pub(super) async fn execute(args: ProbeArgs, settings: &Settings) -> Result<Exit> {
    if args.list {
        return list(&ProbeSuite::load(settings)?, args.format);
    }
    let (arms, model, route, only) = (args.arms, args.model, args.route.route, args.only);
    let options = ProbeOptions { arms, model, route, only };
    let probes = ProbeExperiment::new(&options, args.out.as_deref(), settings)?;
    let results =
        args.grid.with_session(Urgency::Urgent, async |session| probes.run(session).await).await?;

    args.format.print(&build_json(&results), || {
        let mut document = build_table(&results);
        add_losses(&mut document, &results);
        if !options.only.is_empty() {
            add_evidence(&mut document, &results);
        }
        document
    })?;
    let is_unknown = results.iter().any(ArmFindings::has_unknown_finding);
    Ok(if is_unknown { Exit::Infrastructure } else { Exit::Pass })
}

fn list(suite: &ProbeSuite, format: OutputFormat) -> Result<Exit> {
    let rows = || suite.probes().iter().map(|probe| [&*probe.area, &*probe.name, probe.question()]);
    let probes: Vec<Value> = rows()
        .map(|[area, probe, question]| json!({"probe": probe, "area": area, "question": question}))
        .collect();
    format.print(&json!({"format": 1, "probes": probes}), || {
        let mut document = Document::default();
        document.table(["area", "probe", "question"], rows().map(|row| row.map(Cell::from).into()));
        document
    })?;
    Ok(Exit::Pass)
}

/// Returns one finding of each probe that some arm has. Arms differ in their overlays and routes.
fn list_distinct_probes(results: &[ArmFindings]) -> Vec<&ProbeFinding> {
    let mut probes: Vec<&ProbeFinding> = Vec::new();
    for finding in results.iter().flat_map(|arm| &arm.findings) {
        if probes.iter().all(|listed| listed.probe != finding.probe) {
            probes.push(finding);
        }
    }
    probes
}

fn find_answer(arm: &ArmFindings, probe: &str) -> ProbeAnswer {
    let answer = arm.find(probe).and_then(ProbeFinding::answer).cloned();
    answer.unwrap_or_else(|| ProbeAnswer::DoesNotApply("not a probe of this arm".to_owned()))
}

fn list_checks(finding: &ProbeFinding) -> impl Iterator<Item = &ProbeCheck> {
    finding.readings.iter().flat_map(|reading| &reading.checks)
}

fn build_json(results: &[ArmFindings]) -> Value {
    let mut probes = Vec::new();
    for ProbeFinding { probe, area, question, .. } in list_distinct_probes(results) {
        let (mut answers, mut checks) = (Map::new(), Map::new());
        for arm in results {
            answers.insert(arm.arm.clone(), json!(find_answer(arm, probe)));
            let described = arm.find(probe).into_iter().flat_map(list_checks).map(|check| {
                json!({"statement": check.statement, "unmet": check.is_unmet(), "evidence": check.evidence})
            });
            checks.insert(arm.arm.clone(), described.collect());
        }
        probes.push(
            json!({"probe": probe, "area": area, "question": question, "arms": answers, "checks": checks}),
        );
    }
    json!({"format": 1, "probes": probes})
}

fn build_table(results: &[ArmFindings]) -> Document {
    let mut headings = vec!["probe", "question"];
    headings.extend(results.iter().map(|arm| arm.arm.as_str()));
    let rows = list_distinct_probes(results).into_iter().map(|finding| {
        let mut row = vec![Cell::from(&finding.probe), Cell::from(&finding.question)];
        row.extend(
            results.iter().map(|arm| Cell::from(find_answer(arm, &finding.probe).describe())),
        );
        row
    });

    let mut document = Document::default();
    document.table(headings, rows);
    document
}

fn add_losses(document: &mut Document, results: &[ArmFindings]) {
    let Some((first, others)) = results.split_first() else { return };
    for other in others {
        let mut losses = compare_probes(&first.findings, &other.findings);
        losses.retain(|comparison| comparison.regression);
        if !losses.is_empty() {
            document.paragraph(format!("In one trial, {} is worse than {}:", other.arm, first.arm));
            document.list(losses.iter().map(|loss| format!("{} ({})", loss.sentence, loss.probe)));
        }
    }
}

fn add_evidence(document: &mut Document, results: &[ArmFindings]) {
    for ArmFindings { arm, findings } in results {
        for finding in findings {
            if let Some(check) = list_checks(finding).find(|check| check.is_unmet()) {
                document.paragraph(format!("{} on {arm}: {}", finding.probe, check.statement));
                document.list(check.evidence.lines().map(str::to_owned));
            }
        }
    }
}
