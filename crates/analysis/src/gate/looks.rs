//! When to judge a run that is still going, so that stopping early adds no false alarms.

use super::{MIN_TRIALS, SINGLE_SCENARIO_TRIALS};
use crate::Verdict;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Look {
    /// How many trials of each scenario each arm has had by then.
    pub trials: u32,
    /// This look's share of every alpha. A schedule's shares add up to 1.
    pub alpha_scale: f64,
    is_first: bool,
    is_last: bool,
}

impl Look {
    pub const DEFAULT_MAX_TRIALS: u32 = 10;

    /// Looks after 30%, 60% and all of the trials, with 20%, 30% and 50% of alpha.
    ///
    /// The first waits for 3 trials, and the second for the 5 that check single scenarios. One
    /// that then comes no sooner than the last leaves its share to the last.
    pub fn schedule(max_trials: u32) -> Vec<Self> {
        let interim = [(0.3, MIN_TRIALS, 0.2), (0.6, SINGLE_SCENARIO_TRIALS, 0.3)];
        let mut looks: Vec<Self> = Vec::new();
        for (progress, least, alpha_scale) in interim {
            let trials = (progress * f64::from(max_trials)).round().max(least as f64) as u32;
            if trials < max_trials {
                looks.push(Self {
                    trials,
                    alpha_scale,
                    is_first: looks.is_empty(),
                    is_last: false,
                });
            }
        }
        let alpha_scale = 1.0 - looks.iter().map(|look| look.alpha_scale).sum::<f64>();
        looks.push(Self {
            trials: max_trials,
            alpha_scale,
            is_first: looks.is_empty(),
            is_last: true,
        });
        looks
    }

    /// Whether the run stops here: on a regression at any look, and on a pass from the second.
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

    #[test]
    fn ten_trials_are_judged_after_three_six_and_ten() {
        let looks = Look::schedule(Look::DEFAULT_MAX_TRIALS).into_iter().map(|look| {
            let verdicts = [Verdict::Regression, Verdict::Pass, Verdict::Inconclusive];
            (look.trials, look.alpha_scale, verdicts.map(|verdict| look.is_final(verdict)))
        });
        assert_eq!(
            Vec::from_iter(looks),
            [(3, 0.2, [true, false, false]), (6, 0.3, [true, true, false]), (10, 0.5, [true; 3])]
        );
    }

    #[test]
    fn every_schedule_moves_forward_spends_all_of_alpha_and_ends() {
        for max_trials in 1..200 {
            let looks = Look::schedule(max_trials);
            let last = looks.last().unwrap();
            assert!(looks.is_sorted_by(|a, b| a.trials < b.trials), "{looks:?}");
            assert!((looks.iter().map(|look| look.alpha_scale).sum::<f64>() - 1.0).abs() < 1e-12);
            assert_eq!(last.trials, max_trials);
            assert!(last.is_final(Verdict::Pass) && last.is_final(Verdict::Inconclusive));
        }
    }
}
