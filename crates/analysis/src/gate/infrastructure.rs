//! When trials lost to infrastructure errors make the rest untrustworthy.

use crate::statistics::{Tally, chance_of_so_few};
use crate::{ArmSummary, Status};

/// The share of an arm's trials that may be lost.
const TOLERATED: f64 = 0.10;
/// For each direction of Fisher's exact test.
const LOPSIDED_ALPHA: f64 = 0.025;

/// Clauses that each withhold a pass. Lost trials are never scored, and they may well be the long
/// or the failing ones, so the rest can flatter an arm.
pub(crate) fn infrastructure_doubts(baseline: &ArmSummary, candidate: &ArmSummary) -> Vec<String> {
    let [ours, theirs] = [baseline, candidate].map(losses);
    let mut doubts = Vec::new();
    for ((arm, lost), (other, other_lost)) in
        [((baseline, ours), (candidate, theirs)), ((candidate, theirs), (baseline, ours))]
    {
        let loss = format!(
            "{} lost {} of {} trials to infrastructure errors",
            arm.name, lost.hits, lost.trials
        );
        if lost.hits > 0 && lost.rate() > TOLERATED {
            doubts.push(loss);
        } else if chance_of_so_few(&[[lost, other_lost]]) <= LOPSIDED_ALPHA {
            doubts.push(format!("{loss}, and {} lost {}", other.name, other_lost.hits));
        }
    }
    doubts
}

fn losses(arm: &ArmSummary) -> Tally {
    let scored = Status::ALL.into_iter().filter(|status| status.is_scored());
    let hits = arm.count(Status::InfrastructureError);
    Tally { hits, trials: hits + scored.map(|status| arm.count(status)).sum::<usize>() }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Side, TrialRow};

    fn doubts(lost: [u32; 2]) -> Vec<String> {
        let arm = |name: &str, lost| {
            let trials = (0..100).map(|trial| TrialRow {
                status: if trial < lost { Status::InfrastructureError } else { Status::Passed },
                ..TrialRow::new(name, "task", trial)
            });
            Side::new(name, trials.collect()).summary()
        };
        infrastructure_doubts(&arm("old", lost[0]), &arm("new", lost[1]))
    }

    #[test]
    fn many_errors_or_a_lopsided_count_withhold_a_pass() {
        assert!([[0, 0], [0, 3], [8, 10]].map(doubts).iter().all(Vec::is_empty));
        assert_eq!(doubts([11, 9]), ["old lost 11 of 100 trials to infrastructure errors"]);
        assert_eq!(
            doubts([0, 7]),
            ["new lost 7 of 100 trials to infrastructure errors, and old lost 0"]
        );
    }
}
