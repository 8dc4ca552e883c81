//! The reports of `calibrate`.

use canarygrid_analysis::{
    Acceptance, Calibration, Injection, Need, Promise, Rate, Requirement, Sensitivity, Shape, Tier,
};

use crate::figures::{counted, dollars, number, or_unknown};
use crate::{Cell, Document};

pub fn calibration(calibration: &Calibration) -> Document {
    let Calibration { sensitivities, needs, .. } = calibration;
    let mut document = Document::default();
    document.heading(format!(
        "A suite of {}, resampled from {}",
        counted(calibration.scenarios, "scenario"),
        counted(calibration.source_trials, "live trial")
    ));

    document.paragraph(format!(
        "With nothing changed, over {}:",
        counted(calibration.comparisons, "comparison")
    ));
    let unchanged = |row: &Sensitivity| {
        let rates = [row.gate_false_alarms, row.passes, row.tier_false_alarms].map(share);
        [Cell::figure(row.trials)].into_iter().chain(rates).collect()
    };
    document.table(
        ["trials a side", "gate: false alarms", "gate: passes", "tiers: false alarms"],
        sensitivities.iter().map(unchanged),
    );

    let power = number(calibration.power);
    document.paragraph(format!("The least change that the gate catches {power}% of the time:"));
    let detectable = |row: &Sensitivity| {
        let rise = |percent: Option<f64>| or_none(percent.map(|percent| format!("+{percent}%")));
        vec![
            Cell::figure(row.trials),
            rise(row.cost_rise),
            rise(row.scenario_cost_rise),
            or_none(row.success_fall.map(|points| format!("-{points} points"))),
            or_unknown(row.usd.map(dollars)),
        ]
    };
    document.table(
        ["trials a side", "calls or tokens", "one scenario's cost", "success", "per comparison"],
        sensitivities.iter().map(detectable),
    );

    document.paragraph(format!("What it takes to catch a change {power}% of the time:"));
    let need = |need: &Need| {
        let trials =
            need.trials.map_or(format!("over {}", Need::MAX_TRIALS), |trials| trials.to_string());
        vec![change(need.change).into(), Cell::figure(trials), or_unknown(need.usd.map(dollars))]
    };
    document.table(["change", "trials a side", "per comparison"], needs.iter().map(need));

    document
        .paragraph("A - means that no size tried was caught, or that the trials lack the measure.");
    if sensitivities.iter().all(|row| row.usd.is_none()) {
        document.paragraph("For dollars, give --usd-per-trial.");
    }
    document
}

pub fn acceptance(acceptance: &Acceptance) -> Document {
    let Acceptance { promises, unchanged_comparisons, changed_comparisons, .. } = acceptance;
    let kept = promises.iter().filter(|promise| promise.holds).count();
    let mut document = Document::default();
    let headline =
        Cell::from(format!("The gate keeps {kept} of {} promises on these trials", promises.len()));
    document.heading(headline.tinted(if acceptance.holds { Tier::Green } else { Tier::Red }));
    document.table(
        ["scenarios x trials", "case", "required", "measured", "kept"],
        promises.iter().map(promise),
    );
    document.table(
        ["scenarios x trials", "fixed tiers red with nothing changed"],
        acceptance.tiers.iter().map(|row| vec![shape(row.shape).into(), share(row.false_alarms)]),
    );
    document.paragraph(format!(
        "Each rate is over {unchanged_comparisons} comparisons with nothing changed, or {changed_comparisons} with a change."
    ));
    document
}

fn promise(promise: &Promise) -> Vec<Cell> {
    let outcome = match (promise.change, promise.rate) {
        (_, Rate::TrialsSaved) => "trials saved",
        (Injection::Nothing, Rate::Regression) => "false alarm",
        (Injection::Nothing, Rate::Pass) => "pass",
        (_, Rate::Regression) => "caught",
        (_, Rate::Pass) => "wrongly passed",
    };
    vec![
        shape(promise.shape).into(),
        format!("{}: {outcome}", change(promise.change)).into(),
        Cell::figure(match promise.required {
            Requirement::AtLeast(least) => format!("≥ {least}%"),
            Requirement::AtMost(most) => format!("≤ {most}%"),
        }),
        share(promise.measured),
        if promise.holds { "yes".into() } else { Cell::from("no").tinted(Tier::Red) },
    ]
}

fn shape(Shape { scenarios, trials, stops_early }: Shape) -> String {
    format!("{scenarios} x {}{trials}", if stops_early { "up to " } else { "" })
}

fn change(change: Injection) -> String {
    match change {
        Injection::Nothing => "nothing changed".to_owned(),
        Injection::SuiteCost { metric, percent } => format!("{} +{percent}%", metric.name()),
        Injection::ScenarioCost { percent } => format!("one scenario's cost +{percent}%"),
        Injection::SuccessFall { points } => format!("success -{points} points"),
    }
}

fn share(percent: f64) -> Cell {
    Cell::figure(format!("{percent:.1}%"))
}

fn or_none(size: Option<String>) -> Cell {
    Cell::figure(size.as_deref().unwrap_or("-"))
}
