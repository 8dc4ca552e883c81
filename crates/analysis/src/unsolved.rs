//! This module notices a side that solved nothing. Two agents that both crash are perfectly alike,
//! so no test of their difference would object to them.

use crate::pairing::PairedScenario;
use crate::shared_cause::describe_shared_cause;
use crate::{Status, TrialRow};

/// This says which sides have graded trials, and failed all of them. No setting lets them pass.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum UnsolvedSides {
    Baseline,
    Candidate,
    Both,
}

/// This describes the sides that solved none of the compared scenarios.
pub(crate) struct Unsolved {
    pub(crate) sides: UnsolvedSides,
    /// This is the reason that most of the failed trials give, if they give any.
    pub(crate) cause: Option<String>,
}

impl Unsolved {
    /// Returns `None` if each side solved something, or has no grades.
    pub(crate) fn find(paired: &[PairedScenario]) -> Option<Self> {
        let baseline = list_if_all_failed(paired.iter().flat_map(|pair| &pair.baseline));
        let candidate = list_if_all_failed(paired.iter().flat_map(|pair| &pair.candidate));
        let sides = match (baseline.is_empty(), candidate.is_empty()) {
            (true, true) => return None,
            (false, true) => UnsolvedSides::Baseline,
            (true, false) => UnsolvedSides::Candidate,
            (false, false) => UnsolvedSides::Both,
        };
        Some(Self { sides, cause: describe_shared_cause(&[baseline, candidate].concat()) })
    }

    /// Returns the clause for a comparison of the two named sides.
    pub(crate) fn explain(&self, baseline: &str, candidate: &str) -> String {
        const BASELINE_ADVICE: &str = "; a pass needs a baseline that solves something, so mend the \
            arm or the scenarios, and run again in a new folder";

        let (owner, consequence) = match self.sides {
            UnsolvedSides::Baseline => (baseline, BASELINE_ADVICE),
            UnsolvedSides::Candidate => (candidate, ""),
            UnsolvedSides::Both => ("both arms", BASELINE_ADVICE),
        };
        let cause = self.cause.as_ref().map(|cause| format!(": {cause}")).unwrap_or_default();
        format!("every graded trial of {owner} failed{cause}{consequence}")
    }
}

/// Returns the failed trials if none passed, and otherwise nothing.
fn list_if_all_failed<'a>(trials: impl Iterator<Item = &'a &'a TrialRow>) -> Vec<&'a TrialRow> {
    let mut failed = Vec::new();
    for &trial in trials {
        match trial.status {
            Status::Passed => return Vec::new(),
            Status::Failed => failed.push(trial),
            _ => {}
        }
    }
    failed
}
