//! These tests calibrate the gate on the trials of an invented agent.

#![cfg(test)]

use canarygrid_analysis::*;
use canarygrid_transcript::Family;
use canarygrid_wire::Mode;
use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};

/// Returns trials whose calls, tokens and dollars vary by about `noise`. A few take twice as much.
fn agent(noise: f64) -> Vec<Side> {
    let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &[1; 32]);
    let mut rows = Vec::new();
    for (scenario, trial) in (0..40).flat_map(|scenario| (0..6).map(move |trial| (scenario, trial)))
    {
        let mut row = TrialRow::new("arm", &format!("task-{scenario}"), trial);
        let is_flaky = scenario % 8 == 0;
        row.status =
            if is_flaky && random.random_bool(0.3) { Status::Failed } else { Status::Passed };
        let effort = if random.random_bool(0.02) { 2.0 } else { 1.0 } * f64::from(10 + scenario);
        let mut jitter =
            || (noise * (0..3).map(|_| random.random_range(-1.0..1.0)).sum::<f64>()).exp();
        let amounts = [
            (Metric::ToolCallCount, 1.0),
            (Metric::TokensIn, 9000.0),
            (Metric::TokensOut, 300.0),
            (Metric::CostUsd, 0.01),
        ];
        row.measures.values =
            amounts.map(|(metric, unit)| (metric, unit * effort * jitter())).into();
        row.measures.families = Family::ALL.map(|family| (family, (5.0 * jitter()).round())).into();
        rows.push(row);
    }
    Side::group(rows)
}

fn sampling(comparisons: usize) -> Resampling {
    Resampling { comparisons: comparisons.try_into().unwrap(), seed: 1 }
}

fn calibrate_on(sides: &[Side]) -> Result<Calibration, CalibrationError> {
    let options = CalibrationOptions {
        scenarios: Some(8),
        trials: vec![1, 5],
        power: 80.0,
        cost_rise: 25.0,
        success_fall: 20.0,
        usd_per_trial: Some(0.5),
        sampling: sampling(50),
    };
    calibrate(sides, &options, &Margins::default(), &Thresholds::default())
}

#[test]
fn the_gate_keeps_its_promises_where_the_tiers_raise_false_alarms() {
    let acceptance = measure_acceptance(&agent(0.15), sampling(60)).unwrap();
    let broken: Vec<_> = acceptance.promises.iter().filter(|criterion| !criterion.holds).collect();
    assert!(acceptance.holds, "{broken:#?}");
    assert_eq!(acceptance.promises.len(), 22);
    assert_eq!((acceptance.many_arms.arms, acceptance.many_arms.runs), (30, 12));
    assert!(acceptance.tiers[0].false_alarms > 90.0);
}

#[test]
fn a_very_noisy_agent_breaks_promises_of_power() {
    assert!(!measure_acceptance(&agent(1.0), sampling(3)).unwrap().holds);
}

#[test]
fn noise_costs_sensitivity_trials_and_dollars() {
    let [steady, noisy] = [0.05, 0.3].map(|noise| calibrate_on(&agent(noise)).unwrap());
    let rise = |calibration: &Calibration| calibration.sensitivities[1].cost_rise.unwrap();
    assert!(rise(&steady) < rise(&noisy));
    assert!(steady.least_rises[1].dollars.unwrap() < noisy.least_rises[1].dollars.unwrap());
    assert!(steady.needs[0].trials.unwrap() < noisy.needs[0].trials.unwrap());
    assert_eq!(noisy.needs[0].usd, noisy.needs[0].trials.map(|trials| f64::from(8 * trials)));
    assert_eq!((steady.sensitivities[0].passes, steady.sensitivities[1].usd), (0.0, Some(40.0)));
}

#[test]
fn the_order_of_the_trials_changes_nothing() {
    let mut sides = agent(0.1);
    let forwards = calibrate_on(&sides);
    sides[0].trials.reverse();
    assert_eq!(calibrate_on(&sides).unwrap(), forwards.unwrap());
}

#[test]
fn only_repeated_live_measured_trials_can_calibrate() {
    let after = |change: fn(&mut TrialRow)| {
        let mut sides = agent(0.1);
        sides[0].trials.iter_mut().for_each(change);
        calibrate_on(&sides)
    };
    assert_eq!(after(|row| row.mode = Mode::Scripted), Err(CalibrationError::NoRepeats));
    assert_eq!(
        after(|row| row.scenario += &format!("-{}", row.trial)),
        Err(CalibrationError::NoRepeats)
    );
    assert_eq!(
        after(|row| *row = TrialRow::new("arm", "task", 1)),
        Err(CalibrationError::NothingMeasured)
    );
    let ungraded = after(|row| row.status = Status::Ungraded).unwrap();
    assert_eq!((ungraded.needs.len(), ungraded.sensitivities[1].success_fall), (4, None));
}
