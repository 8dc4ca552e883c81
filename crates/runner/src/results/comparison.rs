//! This module pairs the arms of one or two sources of trials, and judges each pair.

use std::path::{Path, PathBuf};

use canarygrid_analysis::{InterimAnalysis, Judgement, Policy, ProbesByArm, Side, Verdict};
use canarygrid_evidence::{EvidenceError, Findings, PairingError, Run, pair_across, pair_within};
use canarygrid_store::RunFolder;

use crate::error::{Classify, ErrorKind};
use crate::experiments::gate::is_lost_to_infrastructure;

/// The sources do not hold arms that can be compared.
#[derive(Debug, thiserror::Error)]
pub enum CompareError {
    #[error("{path} has no arm `{arm}`; choose from {}", .known.join(", "))]
    UnknownArm { path: PathBuf, arm: String, known: Vec<String> },
    #[error("{path} has only one arm to compare, {arm}; give a second source")]
    OnlyOneArm { path: PathBuf, arm: String },
    #[error("{0}; choose with --baseline-arm and --candidate-arm")]
    Unmatched(PairingError),
    #[error(transparent)]
    Incomparable(PairingError),
    #[error(transparent)]
    Evidence(#[from] EvidenceError),
}

impl Classify for CompareError {
    fn kind(&self) -> ErrorKind {
        match self {
            Self::Evidence(error) => error.kind(),
            _ => ErrorKind::BadInput,
        }
    }
}

/// A source of trials, and what was read from it.
pub struct ComparedSource<'a> {
    pub path: &'a Path,
    pub sides: Vec<Side>,
    pub probes: ProbesByArm,
}

/// Judges the arms of `second` against those of `first`. With no second source, the first arm of
/// `first` is the baseline for its other arms. An arm that is named is the only one in its role.
pub fn compare_sources(
    first: &ComparedSource,
    second: Option<&ComparedSource>,
    baseline_arm: Option<&str>,
    candidate_arm: Option<&str>,
    mut policy: Policy,
) -> Result<Findings, CompareError> {
    let baselines = first.select(baseline_arm)?;
    let candidates = second.unwrap_or(first).select(candidate_arm)?;
    let pairs = match second {
        Some(_) => pair_across(&baselines, &candidates),
        None => pair_within(&baselines, &candidates),
    };
    let pairs = pairs.map_err(|error| match error {
        PairingError::OneArm(arm) => CompareError::OnlyOneArm { path: first.path.to_owned(), arm },
        PairingError::Unmatched { .. } => CompareError::Unmatched(error),
        PairingError::Modes(..) => CompareError::Incomparable(error),
    })?;

    if second.is_none() {
        policy.look = first.read_deciding_look()?;
    }
    let probes = [&first.probes, &second.unwrap_or(first).probes];
    let mut findings = Findings::of_probed_pairs(&pairs, probes, &policy);
    if second.is_some() && candidate_arm.is_none() {
        let mut caveats = note_unpaired_baselines(&baselines, &pairs);
        caveats.extend(note_unpaired_candidates(&candidates, &pairs));
        for comparison in &mut findings.judgement.comparisons {
            comparison.caveats.extend(caveats.clone());
        }
    }
    Ok(findings)
}

/// One baseline file may serve jobs that each run one of its arms, so an arm without a candidate is
/// named and is no error.
fn note_unpaired_baselines(baselines: &[&Side], pairs: &[(&Side, &Side)]) -> Vec<String> {
    baselines
        .iter()
        .filter(|side| pairs.iter().all(|(baseline, _)| baseline.name != side.name))
        .map(|side| {
            format!("the baseline's arm {} has no candidate, and was not judged", side.name)
        })
        .collect()
}

/// A candidate that ran on both routes is judged only on those that its baseline ran on.
fn note_unpaired_candidates(candidates: &[&Side], pairs: &[(&Side, &Side)]) -> Vec<String> {
    candidates
        .iter()
        .filter(|side| pairs.iter().all(|(_, candidate)| candidate.name != side.name))
        .map(|side| format!("{} has no baseline on its route, and was not judged", side.name))
        .collect()
}

impl ComparedSource<'_> {
    fn select(&self, arm: Option<&str>) -> Result<Vec<&Side>, CompareError> {
        let selected: Vec<&Side> =
            self.sides.iter().filter(|side| arm.is_none_or(|arm| side.name == arm)).collect();
        if selected.is_empty() {
            return Err(CompareError::UnknownArm {
                path: self.path.to_owned(),
                arm: arm.unwrap_or_default().to_owned(),
                known: self.sides.iter().map(|side| side.name.clone()).collect(),
            });
        }
        Ok(selected)
    }

    /// Returns the look at which the gate stopped this run, so that it is judged as strictly again.
    fn read_deciding_look(&self) -> Result<Option<InterimAnalysis>, EvidenceError> {
        let folder = RunFolder::at(self.path);
        if folder.holds_a_run() { Run::open(folder)?.deciding_look() } else { Ok(None) }
    }
}

/// Returns whether a verdict is inconclusive because infrastructure errors left nothing to compare.
pub fn failed_on_infrastructure(judgement: &Judgement) -> bool {
    judgement.verdict == Verdict::Inconclusive
        && judgement.comparisons.iter().any(is_lost_to_infrastructure)
}

#[cfg(test)]
mod tests {
    use canarygrid_analysis::Status;

    use super::*;
    use crate::test_support::{assert_bad_input, build_side};

    /// Compares within one source, whose arms are `good`, `bad` and `lost`.
    fn compare(baseline: &str, candidate: &str) -> Result<Judgement, CompareError> {
        let sides = vec![
            build_side("good", 5, Status::Passed),
            build_side("bad", 5, Status::Failed),
            build_side("lost", 5, Status::InfrastructureError),
        ];
        let source =
            ComparedSource { path: Path::new("trials.csv"), sides, probes: ProbesByArm::new() };
        let policy = Policy::default();
        Ok(compare_sources(&source, None, Some(baseline), Some(candidate), policy)?.judgement)
    }

    #[test]
    fn the_named_arms_are_compared() {
        let judgement = compare("good", "bad").unwrap();

        assert_eq!(judgement.verdict, Verdict::Regression);
        assert_eq!(judgement.comparisons.len(), 1);
        assert!(!failed_on_infrastructure(&judgement));
    }

    #[test]
    fn an_arm_with_only_infrastructure_errors_is_told_apart_from_weak_evidence() {
        assert!(failed_on_infrastructure(&compare("good", "lost").unwrap()));
    }

    #[test]
    fn a_baseline_arm_with_no_candidate_is_named() {
        let build_source = |arms: &[&str]| ComparedSource {
            path: Path::new("trials.csv"),
            sides: arms.iter().map(|arm| build_side(arm, 5, Status::Passed)).collect(),
            probes: ProbesByArm::new(),
        };
        let (first, second) = (build_source(&["a", "b"]), build_source(&["a"]));

        let findings = compare_sources(&first, Some(&second), None, None, Policy::default());

        let caveats = &findings.unwrap().judgement.comparisons[0].caveats;
        assert_eq!(caveats, &["the baseline's arm b has no candidate, and was not judged"]);
    }

    #[test]
    fn two_different_known_arms_are_required() {
        assert_bad_input(compare("good", "nope"), "has no arm `nope`; choose from good, bad, lost");
        assert_bad_input(compare("good", "good"), "has only one arm to compare, good");
    }
}
