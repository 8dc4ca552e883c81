//! This module schedules the interim analyses that let a run stop before all its trials are done.
//!
//! Every analysis of a growing set of trials is another chance of a false alarm. So the gate divides
//! each alpha among the analyses in advance, which is called *alpha spending*. The shares add up to
//! 1, so stopping early adds no false alarms.

use super::{MIN_TRIALS_FOR_ONE_SCENARIO, MIN_TRIALS_TO_PASS};
use crate::Verdict;

/// This describes an analysis that comes before the last one.
struct EarlyAnalysis {
    /// The analysis comes after this share of the most trials that the run may have.
    progress: f64,
    /// It waits for at least this many trials.
    min_trials: usize,
    /// It spends this share of every alpha.
    alpha_scale: f64,
}

const EARLY_ANALYSES: [EarlyAnalysis; 2] = [
    EarlyAnalysis { progress: 0.3, min_trials: MIN_TRIALS_TO_PASS, alpha_scale: 0.2 },
    EarlyAnalysis { progress: 0.6, min_trials: MIN_TRIALS_FOR_ONE_SCENARIO, alpha_scale: 0.3 },
];

/// An interim analysis is one planned occasion on which the gate judges a run's trials so far.
/// The manual calls it a look.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct InterimAnalysis {
    /// By this analysis, each arm has had this many trials of each scenario.
    pub trials: u32,
    /// This analysis spends this share of every alpha. The shares of a schedule add up to 1.
    pub alpha_scale: f64,
    is_first: bool,
    is_last: bool,
}

impl InterimAnalysis {
    /// Unless the user says otherwise, a run has at most this many trials of each scenario and arm.
    pub const DEFAULT_MAX_TRIALS: u32 = 10;

    /// Returns analyses after 30%, 60% and all of the trials, which spend 20%, 30% and 50% of alpha.
    ///
    /// The first waits for the 3 trials that a pass needs, and the second for the 5 that a check of
    /// single scenarios needs. If either would then come no sooner than the last analysis, it is
    /// left out, and the last one spends its share.
    pub fn schedule(max_trials: u32) -> Vec<Self> {
        let mut schedule: Vec<Self> = Vec::new();
        for EarlyAnalysis { progress, min_trials, alpha_scale } in EARLY_ANALYSES {
            let trials = (progress * f64::from(max_trials)).round().max(min_trials as f64) as u32;
            if trials < max_trials {
                let is_first = schedule.is_empty();
                schedule.push(Self { trials, alpha_scale, is_first, is_last: false });
            }
        }

        let spent: f64 = schedule.iter().map(|analysis| analysis.alpha_scale).sum();
        schedule.push(Self {
            trials: max_trials,
            alpha_scale: 1.0 - spent,
            is_first: schedule.is_empty(),
            is_last: true,
        });
        schedule
    }

    /// Returns whether the run stops here with this verdict. A regression stops it at any analysis,
    /// and a pass stops it from the second on.
    pub fn is_final(self, verdict: Verdict) -> bool {
        match verdict {
            Verdict::Regression => true,
            Verdict::Pass => self.is_last || !self.is_first,
            Verdict::Inconclusive => self.is_last,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn verdicts_that_stop_the_run(analysis: InterimAnalysis) -> Vec<Verdict> {
        let verdicts = [Verdict::Regression, Verdict::Pass, Verdict::Inconclusive];
        verdicts.into_iter().filter(|&verdict| analysis.is_final(verdict)).collect()
    }

    #[test]
    fn ten_trials_are_analysed_after_three_six_and_ten() {
        let schedule = InterimAnalysis::schedule(InterimAnalysis::DEFAULT_MAX_TRIALS);
        let [first, second, last] = schedule[..] else { panic!("{schedule:?}") };

        assert_eq!([first.trials, second.trials, last.trials], [3, 6, 10]);
        assert_eq!([first.alpha_scale, second.alpha_scale, last.alpha_scale], [0.2, 0.3, 0.5]);
        assert_eq!(verdicts_that_stop_the_run(first), [Verdict::Regression]);
        assert_eq!(verdicts_that_stop_the_run(second), [Verdict::Regression, Verdict::Pass]);
        assert_eq!(verdicts_that_stop_the_run(last).len(), 3);
    }

    #[test]
    fn every_schedule_moves_forward_spends_all_of_alpha_and_ends() {
        for max_trials in 1..200 {
            let schedule = InterimAnalysis::schedule(max_trials);
            let spent: f64 = schedule.iter().map(|analysis| analysis.alpha_scale).sum();
            let last = schedule.last().unwrap();

            assert!(schedule.is_sorted_by(|earlier, later| earlier.trials < later.trials));
            assert!((spent - 1.0).abs() < 1e-12, "{schedule:?}");
            assert_eq!(last.trials, max_trials);
            assert!(last.is_final(Verdict::Pass) && last.is_final(Verdict::Inconclusive));
        }
    }
}
