//! This module builds the report of `canarygrid calibrate --acceptance`, which says whether the
//! gate reaches its promised error rates on a given table of trials.

use canarygrid_analysis::{
    Acceptance, AcceptanceCriterion, ComparisonSize, ManyArmsCriterion, RateKind, RequiredRate,
    SimulatedChange, Tier, TierAlarms,
};

use super::calibration::{build_percent_cell, describe_injection};
use crate::document::{Cell, Document};

/// Builds the report that lists each promised rate beside the rate that was measured.
pub fn acceptance(acceptance: &Acceptance) -> Document {
    let promises = &acceptance.promises;
    let many_arms = &acceptance.many_arms;
    let kept =
        promises.iter().filter(|promise| promise.holds).count() + usize::from(many_arms.holds);
    let headline =
        format!("The gate keeps {kept} of {} promises on these trials", promises.len() + 1);
    let tier = if acceptance.holds { Tier::Green } else { Tier::Red };

    let mut document = Document::default();
    document.heading(Cell::from(headline).tinted(tier));
    document.table(
        ["scenarios x trials", "case", "required", "measured", "kept"],
        promises.iter().map(build_promise_row).chain([build_many_arms_row(many_arms)]),
    );
    document.table(
        ["scenarios x trials", "fixed tiers red with nothing changed"],
        acceptance.tiers.iter().map(build_tier_alarms_row),
    );
    document.paragraph(format!(
        "Each rate is over {} comparisons with nothing changed, or {} with a change. That of \
         many arms is over {} runs.",
        acceptance.unchanged_comparisons, acceptance.changed_comparisons, many_arms.runs
    ));
    document
}

fn build_promise_row(promise: &AcceptanceCriterion) -> Vec<Cell> {
    let mut row = vec![format_suite_size(promise.shape).into(), describe_case(promise).into()];
    row.extend(build_result_cells(promise.required, promise.measured, promise.holds));
    row
}

fn build_many_arms_row(promise: &ManyArmsCriterion) -> Vec<Cell> {
    let case = format!("{} arms, nothing changed: any false alarm", promise.arms);
    let mut row = vec![format_suite_size(promise.shape).into(), case.into()];
    row.extend(build_result_cells(promise.required, promise.measured, promise.holds));
    row
}

fn build_result_cells(required: RequiredRate, measured: f64, holds: bool) -> [Cell; 3] {
    let required = match required {
        RequiredRate::AtLeast(minimum) => format!("≥ {minimum}%"),
        RequiredRate::AtMost(maximum) => format!("≤ {maximum}%"),
    };
    let kept = if holds { Cell::from("yes") } else { Cell::from("no").tinted(Tier::Red) };
    [Cell::number(required), build_percent_cell(measured), kept]
}

fn build_tier_alarms_row(alarms: &TierAlarms) -> Vec<Cell> {
    vec![format_suite_size(alarms.shape).into(), build_percent_cell(alarms.false_alarms)]
}

/// Describes what the promise is about, such as `nothing changed: false alarm`.
fn describe_case(promise: &AcceptanceCriterion) -> String {
    let outcome = match (promise.change, promise.rate) {
        (_, RateKind::TrialsSaved) => "trials saved",
        (SimulatedChange::Nothing, RateKind::Regression) => "false alarm",
        (SimulatedChange::Nothing, RateKind::Pass) => "pass",
        (_, RateKind::Regression) => "caught",
        (_, RateKind::Pass) => "wrongly passed",
    };
    format!("{}: {outcome}", describe_injection(promise.change))
}

fn format_suite_size(shape: ComparisonSize) -> String {
    if shape.stops_early {
        format!("{} x up to {}", shape.scenarios, shape.trials)
    } else {
        format!("{} x {}", shape.scenarios, shape.trials)
    }
}
