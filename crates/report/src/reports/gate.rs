//! This module builds the section of a comparison that lists the gate checks.
//!
//! Each row shows the change that one check measured, beside the limits for that change. The
//! gate's reasons, drift and advice are shown with the verdict, by the `comparison` module.

use canarygrid_analysis::{Effect, Finding, GateResult, Measure, Tier};

use crate::document::{Cell, Document};
use crate::numbers::format_number;

const MAX_SHOWN_CHECKS: usize = 25;

/// Builds the table of gate checks. The section is empty if the gate checked nothing.
pub(crate) fn build_gate_section(gate: &GateResult) -> Document {
    let mut document = Document::default();
    if gate.effects.is_empty() {
        return document;
    }

    let interval_title = format!("{}% interval", format_interval_coverage(gate));
    document.table(
        ["gate check", "change", &interval_title, "bound", "margin", "blocks at", "p", "finding"],
        select_shown_effects(gate).map(build_row),
    );
    document.paragraph(format!(
        "A bound is the worst change that the trials leave possible, at {}% confidence. \
         A pass needs each within its margin.",
        format_number(100.0 * gate.confidence)
    ));
    document
}

/// Returns the effects that a report has room for. The gate lists the checks of the whole suite
/// first, and then those of the worst scenarios. The JSON has them all.
pub(crate) fn select_shown_effects(gate: &GateResult) -> impl Iterator<Item = &Effect> {
    gate.effects.iter().take(MAX_SHOWN_CHECKS)
}

fn build_row(effect: &Effect) -> Vec<Cell> {
    let name = match &effect.scenario {
        Some(scenario) => format!("{} in {scenario}", effect.measure.name()),
        None => effect.measure.name().to_owned(),
    };
    let bound = match effect.scenario {
        // Only the checks of the whole suite have a bound.
        Some(_) => Cell::number_or_dash(None),
        None => Cell::number_or_unknown(effect.bound.map(|bound| format_size(effect, bound))),
    };
    let (finding, tier) = describe_finding(effect);
    vec![
        name.into(),
        Cell::number(format_change(effect)),
        Cell::number_or_dash(effect.interval.map(format_interval)),
        bound,
        Cell::number_or_dash(effect.margin.map(|margin| format_size(effect, margin))),
        Cell::number(format_size(effect, effect.blocks_at)),
        Cell::number(format!("{:.4}", effect.p_value)),
        Cell::from(finding).tinted_unless_green(tier),
    ]
}

/// Returns the word for what the check found, and the tier in whose colour it is shown.
pub(crate) fn describe_finding(effect: &Effect) -> (&'static str, Tier) {
    match effect.finding() {
        Finding::Clear => ("clear", Tier::Green),
        Finding::Unsettled => ("unsettled", Tier::Yellow),
        Finding::Suspect => ("suspect", Tier::Yellow),
        Finding::Regression => ("regression", Tier::Red),
    }
}

/// Formats the measured change with its unit. A change in the tool mix is a distance, so it has no
/// sign.
pub(crate) fn format_change(effect: &Effect) -> String {
    match effect.measure {
        Measure::Mix => format_size(effect, effect.change),
        Measure::Success | Measure::Cost(_) => {
            format!("{:+.1}{}", effect.change, effect.measure.unit())
        }
    }
}

fn format_size(effect: &Effect, size: f64) -> String {
    format!("{}{}", format_number(size), effect.measure.unit())
}

/// Formats the two ends of a confidence interval, such as `-2.0 to +28.0`.
pub(crate) fn format_interval([low, high]: [f64; 2]) -> String {
    format!("{low:+.1} to {high:+.1}")
}

/// Formats the confidence, in percent, that both ends of an interval hold together. Each end holds
/// with the gate's confidence, so two ends at 95% make a 90% interval.
pub(crate) fn format_interval_coverage(gate: &GateResult) -> String {
    format_number(100.0 * (2.0 * gate.confidence - 1.0))
}

#[cfg(test)]
mod tests {
    use canarygrid_analysis::{Metric, Verdict};

    use super::*;

    #[test]
    fn each_check_is_shown_with_its_limits() {
        let suite_effect = Effect {
            measure: Measure::Cost(Metric::TokensIn),
            scenario: None,
            change: 12.0,
            interval: Some([-2.0, 28.0]),
            p_value: 0.2,
            alpha: 0.015,
            blocks_at: 15.0,
            bound: Some(28.0),
            margin: Some(25.0),
        };
        let scenario_effect = Effect {
            measure: Measure::Success,
            scenario: Some("bug_fix".into()),
            change: -100.0,
            interval: None,
            p_value: 0.004,
            alpha: 0.005,
            blocks_at: 50.0,
            bound: None,
            margin: None,
        };
        let gate = GateResult {
            verdict: Verdict::Regression,
            reasons: vec![scenario_effect.to_string()],
            drift: Vec::new(),
            unchecked: Vec::new(),
            advice: None,
            confidence: 0.95,
            effects: vec![suite_effect, scenario_effect],
        };

        let document = build_gate_section(&gate);
        insta::assert_snapshot!(document.to_terminal(false));
    }
}
