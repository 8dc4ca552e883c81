//! This module builds the report of `canarygrid calibrate`, which says how often the gate raises a
//! false alarm and how small a change it can catch.

use canarygrid_analysis::{Calibration, LeastRises, Sensitivity, SimulatedChange, TrialsNeeded};

use crate::document::{Cell, Document};
use crate::numbers::{format_count, format_dollars, format_number};

/// Builds the report of a calibration.
pub fn calibration(calibration: &Calibration) -> Document {
    let sensitivities = &calibration.sensitivities;
    let power = format_number(calibration.power);

    let mut document = Document::default();
    document.heading(format!(
        "A suite of {}, resampled from {}",
        format_count(calibration.scenarios, "scenario"),
        format_count(calibration.source_trials, "live trial")
    ));

    let comparisons = format_count(calibration.comparisons, "comparison");
    document.paragraph(format!("With nothing changed, over {comparisons}:"));
    document.table(
        ["trials a side", "gate: false alarms", "gate: passes", "tiers: false alarms"],
        sensitivities.iter().map(build_false_alarm_row),
    );

    document.paragraph(format!("The least change that the gate catches {power}% of the time:"));
    document.table(
        [
            "trials a side",
            "calls or tokens",
            "dollars",
            "one scenario",
            "success",
            "per comparison",
        ],
        sensitivities.iter().zip(&calibration.least_rises).map(build_least_change_row),
    );

    document.paragraph(format!("What it takes to catch a change {power}% of the time:"));
    document.table(
        ["change", "trials a side", "per comparison"],
        calibration.needs.iter().map(build_trials_needed_row),
    );

    document
        .paragraph("A - means that no size tried was caught, or that the trials lack the measure.");
    if sensitivities.iter().all(|sensitivity| sensitivity.usd.is_none()) {
        document.paragraph("For the price of a comparison, give --usd-per-trial.");
    }
    document
}

fn build_false_alarm_row(sensitivity: &Sensitivity) -> Vec<Cell> {
    vec![
        Cell::number(sensitivity.trials),
        build_percent_cell(sensitivity.gate_false_alarms),
        build_percent_cell(sensitivity.passes),
        build_percent_cell(sensitivity.tier_false_alarms),
    ]
}

fn build_least_change_row((sensitivity, rises): (&Sensitivity, &LeastRises)) -> Vec<Cell> {
    let build_rise_cell =
        |rise: Option<f64>| Cell::number_or_dash(rise.map(|percent| format!("+{percent}%")));
    vec![
        Cell::number(sensitivity.trials),
        build_rise_cell(rises.consumption),
        build_rise_cell(rises.dollars),
        build_rise_cell(rises.one_scenario),
        Cell::number_or_dash(sensitivity.success_fall.map(|points| format!("-{points} points"))),
        Cell::number_or_unknown(sensitivity.usd.map(format_dollars)),
    ]
}

fn build_trials_needed_row(needed: &TrialsNeeded) -> Vec<Cell> {
    let trials = match needed.trials {
        Some(trials) => trials.to_string(),
        None => format!("over {}", TrialsNeeded::MAX_TRIALS),
    };
    vec![
        describe_injection(needed.change).into(),
        Cell::number(trials),
        Cell::number_or_unknown(needed.usd.map(format_dollars)),
    ]
}

/// Describes the artificial change that the calibration made to the candidate's trials.
pub(super) fn describe_injection(injection: SimulatedChange) -> String {
    match injection {
        SimulatedChange::Nothing => "nothing changed".to_owned(),
        SimulatedChange::SuiteCost { metric, percent } => format!("{} +{percent}%", metric.name()),
        SimulatedChange::ScenarioCost { percent } => format!("one scenario +{percent}%"),
        SimulatedChange::SuccessFall { points } => format!("success -{points} points"),
    }
}

/// Builds the cell for a percentage from 0 to 100.
pub(super) fn build_percent_cell(percent: f64) -> Cell {
    Cell::number(format!("{percent:.1}%"))
}
