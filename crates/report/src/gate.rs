//! The gate's part of a comparison: each effect against its limits.

use canarygrid_analysis::{Effect, Finding, GateResult, Measure, Tier};

use crate::figures::{number, or_unknown};
use crate::{Cell, Document};

/// The suite's five come first, and the worst scenarios follow. The JSON has them all.
pub(crate) const MAX_ROWS: usize = 25;

/// The reasons, drift, advice and what went unchecked belong with the verdict, and are not here.
pub(crate) fn gate_section(document: &mut Document, gate: &GateResult) {
    if gate.effects.is_empty() {
        return;
    }
    let interval = format!("{}% interval", coverage(gate));
    document.table(
        ["gate check", "change", &interval, "bound", "margin", "blocks at", "p", "finding"],
        gate.effects.iter().take(MAX_ROWS).map(row),
    );
    document.paragraph(format!(
        "A bound is the worst change that the trials leave possible, at {}% confidence. A pass needs each within its margin.",
        number(100.0 * gate.confidence)
    ));
}

fn row(effect: &Effect) -> Vec<Cell> {
    let (name, unit) = (effect.measure.name(), effect.measure.unit());
    let size = |value: f64| format!("{}{unit}", number(value));
    let not_applicable = || Cell::figure("-");
    let (check, bound) = match &effect.scenario {
        Some(scenario) => (format!("{name} in {scenario}"), not_applicable()),
        None => (name.to_owned(), or_unknown(effect.bound.map(size))),
    };
    let interval = |[low, high]: [f64; 2]| Cell::figure(format!("{low:+.1} to {high:+.1}"));
    vec![
        check.into(),
        Cell::figure(change(effect)),
        effect.interval.map_or_else(not_applicable, interval),
        bound,
        effect.margin.map(size).map_or_else(not_applicable, Cell::figure),
        Cell::figure(size(effect.blocks_at)),
        Cell::figure(format!("{:.4}", effect.p_value)),
        match finding(effect) {
            (name, Tier::Green) => name.into(),
            (name, tier) => Cell::from(name).tinted(tier),
        },
    ]
}

pub(crate) fn finding(effect: &Effect) -> (&'static str, Tier) {
    match effect.finding() {
        Finding::Clear => ("clear", Tier::Green),
        Finding::Unsettled => ("unsettled", Tier::Yellow),
        Finding::Suspect => ("suspect", Tier::Yellow),
        Finding::Regression => ("regression", Tier::Red),
    }
}

pub(crate) fn change(effect: &Effect) -> String {
    let unit = effect.measure.unit();
    match effect.measure {
        Measure::Mix => format!("{}{unit}", number(effect.change)),
        Measure::Success | Measure::Cost(_) => format!("{:+.1}{unit}", effect.change),
    }
}

/// Of an interval's two ends together, in percent.
pub(crate) fn coverage(gate: &GateResult) -> String {
    number(100.0 * (2.0 * gate.confidence - 1.0))
}

#[cfg(test)]
mod tests {
    use canarygrid_analysis::{Metric, Verdict};

    use super::*;

    #[test]
    fn effects_stand_next_to_their_limits() {
        let suite = Effect {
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
        let scenario = Effect {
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
            reasons: vec![scenario.to_string()],
            drift: Vec::new(),
            unchecked: Vec::new(),
            advice: None,
            confidence: 0.95,
            effects: vec![suite, scenario],
        };
        let mut document = Document::default();
        gate_section(&mut document, &gate);
        insta::assert_snapshot!(document.to_terminal(false));
    }
}
