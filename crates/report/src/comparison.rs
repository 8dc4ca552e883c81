//! The report of `compare`: the verdicts first, then each comparison in full.

use canarygrid_analysis::{Change, Comparison, Judgement, Metric, ScenarioTiers, Tier, Verdict};
use canarygrid_wire::Mode;

use crate::figures::{before_and_after, counted, measure, percent, sentence, tiered};
use crate::gate::gate_section;
use crate::{Cell, Document, Ruling, inside};

/// Beyond this, only the worst scenarios are listed. The JSON has them all.
const MAX_SCENARIO_ROWS: usize = 25;

pub(crate) const COLUMNS: [(Metric, &str); 7] = [
    (Metric::ToolCallCount, "calls"),
    (Metric::TokensIn, "tokens in"),
    (Metric::TokensOut, "tokens out"),
    (Metric::RetryCount, "retries"),
    (Metric::ToolErrors, "errors"),
    (Metric::LatencyMsP50, "p50"),
    (Metric::LatencyMsP95, "p95"),
];

pub fn comparison(judgement: &Judgement) -> Document {
    let mut document = Document::default();
    for comparison in &judgement.comparisons {
        document.heading(headline(comparison));
        document.list(key_points(comparison));
    }
    for comparison in &judgement.comparisons {
        if judgement.comparisons.len() > 1 {
            document.heading(format!("{} in detail", title(comparison)));
        }
        details(&mut document, comparison);
    }
    if judgement.comparisons.iter().any(|comparison| comparison.baseline.mode != Mode::Live) {
        document.paragraph("With the model's replies held fixed, these figures show a harness's overhead and mechanics, never its skill.");
        document.paragraph(
            "A ~ marks an estimate. Tool latency (p50, p95) is shown and does not count.",
        );
    }
    document
}

pub(crate) fn title(comparison: &Comparison) -> String {
    format!("{} → {}", comparison.baseline.name, comparison.candidate.name)
}

fn headline(comparison: &Comparison) -> Cell {
    let ruling = Ruling::of(comparison);
    let scope = if comparison.baseline.mode == Mode::Live { "" } else { ", mechanics only" };
    Cell::from(format!(
        "{}  {} ({}{scope})",
        ruling.name().to_uppercase(),
        title(comparison),
        counted(comparison.scenarios.len(), "scenario")
    ))
    .tinted(ruling.tier())
}

pub(crate) fn key_points(comparison: &Comparison) -> Vec<String> {
    let mut points = comparison.reasons.clone();
    match &comparison.gate {
        Some(gate) => {
            points.extend(gate.drift.iter().map(|drift| format!("DRIFT: {drift}")));
            points.extend(
                gate.advice
                    .iter()
                    .filter(|_| comparison.verdict == Verdict::Inconclusive)
                    .chain(&gate.unchecked)
                    .cloned(),
            );
        }
        None => points.extend(suite_movement(comparison)),
    }
    if !comparison.left_out.is_empty() {
        points.push(format!(
            "{} left out, as listed below",
            counted(comparison.left_out.len(), "scenario")
        ));
    }
    points.extend(comparison.caveats.clone());
    points
}

fn suite_movement(comparison: &Comparison) -> Option<String> {
    let moved = comparison
        .suite
        .iter()
        .filter(|(metric, change)| change.tier != Tier::Green && !metric.is_latency());
    let moved: Vec<String> =
        moved.map(|(metric, change)| format!("{} {}", metric.name(), percent(change))).collect();
    (!moved.is_empty()).then(|| format!("over the suite: {}", moved.join(", ")))
}

fn details(document: &mut Document, comparison: &Comparison) {
    let Comparison { baseline, candidate, .. } = comparison;
    let mode = baseline.mode;
    if let Some(gate) = &comparison.gate {
        gate_section(document, gate);
        document.paragraph(
            "The tiers below only describe: live agents turn them red with nothing changed.",
        );
    }
    let suite = comparison.suite.iter().map(|(metric, change)| {
        let tier = if metric.counts_in(mode) {
            Cell::from(change.tier.name()).tinted(change.tier)
        } else {
            "-".into()
        };
        vec![
            metric.name().into(),
            measure(*metric, Some(change.baseline), baseline.tokens_source),
            measure(*metric, Some(change.candidate), candidate.tokens_source),
            Cell::figure(percent(change)),
            tier,
        ]
    });
    document.table(["mean per trial", &baseline.name, &candidate.name, "change", "tier"], suite);

    match comparison.changes.as_deref() {
        Some([]) => document.paragraph("Nothing changed inside the harness."),
        Some(changes) => inside::summary(document, changes),
        None => {}
    }

    let mut scenarios: Vec<&ScenarioTiers> = comparison.scenarios.iter().collect();
    scenarios.sort_by_key(|scenario| std::cmp::Reverse(scenario.tier));
    let header = ["scenario", "tier"].into_iter().chain(scenario_columns());
    document.table(
        header,
        scenarios.iter().take(MAX_SCENARIO_ROWS).map(|scenario| scenario_row(scenario, mode)),
    );
    if let Some(more @ 1..) = scenarios.len().checked_sub(MAX_SCENARIO_ROWS) {
        document.paragraph(sentence(&format!(
            "{} more, none worse, are in --format json",
            counted(more, "scenario")
        )));
    }
    let left_out = comparison.left_out.iter().take(MAX_SCENARIO_ROWS);
    document.list(
        left_out.map(|left_out| format!("{} is left out: {}", left_out.scenario, left_out.why)),
    );
}

fn scenario_row(scenario: &ScenarioTiers, mode: Mode) -> Vec<Cell> {
    let tier = Cell::from(scenario.tier.name()).tinted(scenario.tier);
    let figures = scenario_figures(scenario, mode).into_iter().map(tiered);
    [scenario.scenario.as_str().into(), tier].into_iter().chain(figures).collect()
}

pub(crate) fn scenario_columns() -> impl Iterator<Item = &'static str> {
    ["success", "tool shift"].into_iter().chain(COLUMNS.map(|(_, title)| title))
}

/// One for each of [`scenario_columns`]. What does not count is green.
pub(crate) fn scenario_figures(
    scenario: &ScenarioTiers,
    mode: Mode,
) -> Vec<Option<(String, Tier)>> {
    let success = scenario.success.map(|change| (success(&change), change.tier));
    let shift = scenario.tool_distribution.as_ref().map(|shift| {
        let text =
            if shift.points == 0.0 { "=".to_owned() } else { format!("{:.1}", shift.points) };
        (text, shift.tier)
    });
    let metrics = COLUMNS.map(|(metric, _)| {
        let change = scenario.metrics.get(&metric)?;
        let is_count =
            matches!(metric, Metric::ToolCallCount | Metric::RetryCount | Metric::ToolErrors);
        let text = if is_count { before_and_after(change) } else { percent(change) };
        Some((text, if metric.counts_in(mode) { change.tier } else { Tier::Green }))
    });
    [success, shift].into_iter().chain(metrics).collect()
}

fn success(change: &Change) -> String {
    let [before, after] =
        [change.baseline, change.candidate].map(|rate| format!("{:.0}%", rate * 100.0));
    if before == after { after } else { format!("{before} → {after}") }
}
