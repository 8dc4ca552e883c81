//! This module decides when infrastructure errors make a comparison too doubtful to pass, even
//! though the user allows trials to be missing.
//!
//! Trials that end in an infrastructure error are never scored. They may well be the long ones or
//! the failing ones, so the remaining trials can make an arm look better than it is.

use crate::statistics::{ContingencyTable, Proportion, stratified_fisher_p_value};
use crate::{ArmSummary, Status};

/// An arm may lose at most this share of its trials.
const MAX_LOST_SHARE: f64 = 0.10;

/// Fisher's exact test of whether one arm lost more than the other has this alpha in each direction.
const IMBALANCE_ALPHA: f64 = 0.025;

/// Returns a clause for each arm that lost too many trials. Any such clause prevents a pass.
pub(crate) fn find_infra_error_reasons(
    baseline: &ArmSummary,
    candidate: &ArmSummary,
) -> Vec<String> {
    let reasons = [find_excess_loss(baseline, candidate), find_excess_loss(candidate, baseline)];
    reasons.into_iter().flatten().collect()
}

/// Returns a clause if `arm` lost a large share of its trials, or significantly more than the other.
fn find_excess_loss(arm: &ArmSummary, other_arm: &ArmSummary) -> Option<String> {
    let lost = count_lost_trials(arm);
    let other_lost = count_lost_trials(other_arm);
    let loss = format!(
        "{} lost {} of {} trials to infrastructure errors",
        arm.name, lost.hits, lost.trials
    );
    if lost.hits > 0 && lost.rate() > MAX_LOST_SHARE {
        return Some(loss);
    }

    let table = ContingencyTable { reference: lost, tested: other_lost };
    if stratified_fisher_p_value(&[table]) <= IMBALANCE_ALPHA {
        return Some(format!("{loss}, and {} lost {}", other_arm.name, other_lost.hits));
    }
    None
}

fn count_lost_trials(arm: &ArmSummary) -> Proportion {
    let lost = arm.count(Status::InfrastructureError);
    let scored_statuses = Status::ALL.into_iter().filter(|status| status.is_scored());
    let scored: usize = scored_statuses.map(|status| arm.count(status)).sum();
    Proportion { hits: lost, trials: lost + scored }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Side, TrialRow};

    /// Returns an arm that lost `lost` of its 100 trials.
    fn build_arm(name: &str, lost: u32) -> ArmSummary {
        let trials = (0..100).map(|trial| TrialRow {
            status: if trial < lost { Status::InfrastructureError } else { Status::Passed },
            ..TrialRow::new(name, "task", trial)
        });
        Side::new(name, trials.collect()).summary()
    }

    fn find_reasons(baseline_lost: u32, candidate_lost: u32) -> Vec<String> {
        find_infra_error_reasons(
            &build_arm("old", baseline_lost),
            &build_arm("new", candidate_lost),
        )
    }

    #[test]
    fn a_few_errors_allow_a_pass() {
        assert!(find_reasons(0, 0).is_empty());
        assert!(find_reasons(0, 3).is_empty());
        assert!(find_reasons(8, 10).is_empty());
    }

    #[test]
    fn losing_over_a_tenth_of_the_trials_prevents_a_pass() {
        assert_eq!(find_reasons(11, 9), ["old lost 11 of 100 trials to infrastructure errors"]);
    }

    #[test]
    fn losing_significantly_more_than_the_other_arm_prevents_a_pass() {
        assert_eq!(
            find_reasons(0, 7),
            ["new lost 7 of 100 trials to infrastructure errors, and old lost 0"]
        );
    }
}
