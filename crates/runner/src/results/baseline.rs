//! This module reduces trials to a baseline file, which a user commits and later compares against.

use canarygrid_analysis::{ProbeReading, ProbesByArm, Side, Status, write_baseline_with_probes};

use crate::error::{Classify, ErrorKind};

/// The trials cannot serve as a baseline.
#[derive(Debug, thiserror::Error)]
pub enum BaselineChoiceError {
    #[error("--arm names none of {}", .0.join(", "))]
    UnknownArm(Vec<String>),
    #[error("{0} has no scored trial; finish its run, or choose another --arm")]
    NoScoredTrial(String),
    #[error("{0} has trials in more than one mode; give sources of one")]
    MixedModes(String),
}

impl Classify for BaselineChoiceError {
    fn kind(&self) -> ErrorKind {
        ErrorKind::BadInput
    }
}

/// The content of a baseline file.
pub struct BaselineFile {
    pub text: String,
    pub scored_trials: usize,
    pub warnings: Vec<String>,
}

impl BaselineFile {
    /// Builds a baseline from all the sides, or only from the one called `arm`.
    pub fn build(
        mut sides: Vec<Side>,
        mut probes: ProbesByArm,
        arm: Option<&str>,
    ) -> Result<Self, BaselineChoiceError> {
        let names = sides.iter().map(|side| side.name.clone()).collect();
        sides.retain(|side| arm.is_none_or(|arm| side.name == arm));
        if sides.is_empty() {
            return Err(BaselineChoiceError::UnknownArm(names));
        }
        sides.sort_by(|one, other| one.name.cmp(&other.name));

        if let Some(side) = sides.iter().find(|side| count_scored(side) == 0) {
            return Err(BaselineChoiceError::NoScoredTrial(side.name.clone()));
        }
        if let Some(side) = sides.iter().find(|side| has_mixed_modes(side)) {
            return Err(BaselineChoiceError::MixedModes(side.name.clone()));
        }

        // The file holds only scored trials, so a label is what tells later comparisons of the rest.
        let mut warnings = Vec::new();
        for side in &mut sides {
            let missing = side.count(Status::InfrastructureError) + side.count(Status::Pending);
            if missing > 0 {
                let (name, trials) = (&side.name, side.trials.len());
                let label = format!(
                    "the baseline of {name} lacks {missing} of {trials} trials, which had no result"
                );
                warnings.push(format!("{label}; resume their run, and write it again"));
                side.labels.insert(label);
            }
        }
        probes.retain(|arm, _| sides.iter().any(|side| side.name == *arm));
        warnings.extend(remove_lost_findings(&mut probes));
        Ok(Self {
            warnings,
            text: write_baseline_with_probes(&sides, &probes),
            scored_trials: sides.iter().map(count_scored).sum(),
        })
    }
}

/// Removes what the probes failed to find out, and returns a warning for each arm that lacks some.
/// A file cannot be resumed, so it would make every later comparison inconclusive.
fn remove_lost_findings(probes: &mut ProbesByArm) -> Vec<String> {
    let mut warnings = Vec::new();
    probes.retain(|arm, found| {
        let count = found.findings.len();
        found.findings.retain(|finding| !finding.readings.iter().all(ProbeReading::is_lost));
        if found.unfinished.is_some() || found.findings.len() < count {
            warnings.push(format!(
                "the baseline of {arm} lacks probes that had no finding; resume their run, and write it again"
            ));
        }
        found.unfinished.is_none()
    });
    warnings
}

fn count_scored(side: &Side) -> usize {
    side.trials.iter().filter(|trial| trial.status.is_scored()).count()
}

fn has_mixed_modes(side: &Side) -> bool {
    side.trials.iter().any(|trial| trial.mode != side.trials[0].mode)
}

#[cfg(test)]
mod tests {
    use canarygrid_analysis::{ArmProbes, read_baseline};
    use canarygrid_wire::Mode;

    use super::*;
    use crate::test_support::{assert_bad_input, build_side};

    fn build(sides: Vec<Side>, arm: Option<&str>) -> Result<BaselineFile, BaselineChoiceError> {
        BaselineFile::build(sides, ProbesByArm::new(), arm)
    }

    fn sides() -> Vec<Side> {
        vec![build_side("done", 2, Status::Passed), build_side("waiting", 2, Status::Pending)]
    }

    #[test]
    fn every_chosen_arm_needs_a_scored_trial() {
        assert_eq!(build(sides(), Some("done")).unwrap().scored_trials, 16);
        assert_bad_input(build(sides(), None), "waiting has no scored trial");
        assert_bad_input(build(sides(), Some("nope")), "none of done, waiting");
    }

    #[test]
    fn trials_without_a_result_are_named_now_and_in_every_later_comparison() {
        let mut sides = sides();
        sides[0].trials[3].status = Status::InfrastructureError;

        let baseline = build(sides, Some("done")).unwrap();

        let label = "the baseline of done lacks 1 of 16 trials, which had no result";
        assert!(baseline.warnings[0].starts_with(label));
        assert!(read_baseline(&baseline.text).unwrap()[0].labels.contains(label));
    }

    #[test]
    fn probes_that_did_not_finish_are_left_out_with_a_warning() {
        let probes = [("done".to_owned(), ArmProbes::unfinished("they were stopped"))].into();

        let baseline = BaselineFile::build(sides(), probes, Some("done")).unwrap();

        assert!(baseline.warnings[0].starts_with("the baseline of done lacks probes"));
        assert_eq!(baseline.text, build(sides(), Some("done")).unwrap().text);
    }

    #[test]
    fn an_arm_with_trials_in_two_modes_is_refused() {
        let mut sides = sides();
        sides[0].trials[3].mode = Mode::Scripted;
        assert_bad_input(build(sides, Some("done")), "more than one mode");
    }
}
