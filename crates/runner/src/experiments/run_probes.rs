//! This module runs the probes on the arms of a run, and keeps their findings with that run. The
//! gate, `run --probes` and the schedules all use it.
//!
//! The probes come after the run's own trials, and have runs of their own. So they never appear
//! among its trials, and they examine exactly the versions that its plan settled on.

use std::path::{Path, PathBuf};

use canarygrid_analysis::{ArmProbes, ProbeFinding, ProbeReading, ProbesByArm, name_copied_arm};
use canarygrid_evidence::Run;
use canarygrid_evidence::sources::{Selection, SourceError, read_trials};
use canarygrid_harnesses::Manifest;
use canarygrid_store::{Plan, ProbeRecords, RunFolder};
use canarygrid_wire::Mode;

use crate::arms::{ArmChooser, ChosenArm, describe_at_version};
use crate::error::{Classify, ErrorKind};
use crate::planning::{PlanError, RequestOptions, RunRequest};
use crate::probe_suite::ChosenProbe;
use crate::probes::{ProbeSuite, compare_with_stored, probe_arms};
use crate::session::{Session, SessionError};
use crate::settings::Settings;

const NOT_ENDED: &str = "they were stopped, or are still running";

/// A stored baseline cannot tell the probes which losses to repeat.
#[derive(Debug, thiserror::Error)]
pub enum StoredProbesError {
    #[error("{path} has no probe findings for {arm}; write it from a `gate` or a `run --probes`")]
    NothingStored { path: PathBuf, arm: String },
    #[error(transparent)]
    Source(#[from] SourceError),
}

impl Classify for StoredProbesError {
    fn kind(&self) -> ErrorKind {
        match self {
            Self::NothingStored { .. } => ErrorKind::BadInput,
            Self::Source(error) => error.kind(),
        }
    }
}

/// The probes that one run should have.
pub struct RunProbes<'a> {
    settings: &'a Settings,
    suite: ProbeSuite,
    arms: Vec<ProbedArm>,
    /// This is empty, or has the findings of a stored baseline for each arm.
    baselines: Vec<Vec<ProbeFinding>>,
}

/// An arm, and the words with which the user asked for it.
struct ProbedArm {
    chosen: ChosenArm,
    description: String,
    options: Vec<String>,
}

/// Returns whether a scripted model can answer the harness, which is what every probe needs.
pub(crate) fn can_be_probed(manifest: &Manifest) -> bool {
    manifest.calls_a_model() && !manifest.bypasses_gateway
}

impl<'a> RunProbes<'a> {
    /// Reads the probes and the arms' files, so that a mistake is reported before any trial runs.
    pub fn new(options: &RequestOptions, request: &RunRequest<'a>) -> Result<Self, PlanError> {
        let settings = request.settings();
        let mut arms = Vec::new();
        let descriptions = options.arm_descriptions(settings)?;
        for (description, agent) in descriptions.into_iter().zip(request.agents()) {
            // A resumed run has the manifest of its plan, which lacks what only the probes read.
            let chosen = ArmChooser::new(settings, Mode::Scripted)
                .with_model(agent.model.as_deref())
                .with_route(agent.route())
                .choose(&description)?
                .standing_in_for(agent);
            if can_be_probed(&chosen.manifest) {
                let options = list_probe_options(options, &chosen, settings);
                arms.push(ProbedArm { chosen, description, options });
            }
        }
        let suite = ProbeSuite::load(settings)?;
        suite.check_with(arms.iter().map(|arm| &arm.chosen))?;
        Ok(Self { settings, suite, arms, baselines: Vec::new() })
    }

    /// Makes the probes repeat each loss against the baseline at `path`, in place of the first arm.
    pub fn against(mut self, path: &Path) -> Result<Self, StoredProbesError> {
        let prices = &self.settings.prices;
        let stored = read_trials(&[path], Selection::default(), prices, &mut |_warning| {})?.probes;
        let only_arm = stored.values().next().filter(|_| stored.len() == 1);

        for ProbedArm { chosen, .. } in &self.arms {
            let Some(baseline) = stored.get(&chosen.name).or(only_arm) else {
                let arm = chosen.name.clone();
                return Err(StoredProbesError::NothingStored { path: path.to_owned(), arm });
            };
            self.baselines.push(baseline.findings.clone());
        }
        Ok(self)
    }

    /// Runs the probes for the run in the folder `out`, and stores what they found with it.
    pub async fn run(&self, session: &Session, out: &Path) -> Result<ProbesByArm, SessionError> {
        if self.arms.is_empty() {
            return Ok(ProbesByArm::new());
        }
        let run = Run::open(RunFolder::at(out))?;
        let earlier = run.probes()?;
        if earlier.is_empty() {
            // Whoever reads the run before the probes have ended must not see a pass.
            session.store_probes(&run, &mark_not_ended(&run.plan)).await?;
        } else if self.baselines.is_empty() && self.are_answered_by(&earlier) {
            return Ok(earlier);
        }

        let Some(found) = self.find(session, &run.plan, &ProbeRecords::runs_folder(out)).await
        else {
            return Err(SessionError::RunInterrupted(out.to_owned()));
        };
        session.store_probes(&run, &found).await?;
        Ok(found)
    }

    /// Returns whether `found` has a finding of every chosen probe, as it is now, and of no other.
    pub(crate) fn are_answered_by(&self, found: &ProbesByArm) -> bool {
        self.arms.iter().all(|ProbedArm { chosen, .. }| {
            let Some(found) = found.get(&chosen.name) else { return false };
            let answered = found
                .findings
                .iter()
                .filter(|finding| !finding.readings.iter().all(ProbeReading::is_lost));
            let answered: Vec<_> =
                answered.map(|finding| (&finding.probe, &finding.digest)).collect();
            self.suite.choose_for(chosen).is_ok_and(|chosen| {
                let wanted: Vec<ProbeFinding> =
                    chosen.probes.iter().map(ChosenProbe::start_finding).collect();
                wanted.iter().map(|finding| (&finding.probe, &finding.digest)).eq(answered)
            })
        })
    }

    /// Runs the probes in subfolders of `folder`. Returns `None` if the session is interrupted.
    ///
    /// Any other error is part of the result, because the run's trials still deserve their report.
    pub(crate) async fn find(
        &self,
        session: &Session,
        plan: &Plan,
        folder: &Path,
    ) -> Option<ProbesByArm> {
        let mut pinned = Vec::new();
        for ProbedArm { chosen, .. } in &self.arms {
            let planned = plan.arm(&chosen.name);
            pinned
                .push(planned.map_or_else(|| chosen.clone(), |planned| chosen.pinned_to(planned)));
        }
        let findings = match self.probe(session, &pinned, folder).await {
            Ok(findings) => findings,
            Err(error) if error.kind() == ErrorKind::Interrupted => return None,
            Err(error) => return Some(mark_unfinished(plan, &error.to_string())),
        };

        let mut found = ProbesByArm::new();
        for ((arm, pinned), findings) in self.arms.iter().zip(pinned).zip(findings) {
            let argument = arm.build_argument(&pinned, self.settings);
            found.insert(pinned.name, ArmProbes::new(argument, arm.options.clone(), findings));
        }
        Some(found)
    }

    async fn probe(
        &self,
        session: &Session,
        arms: &[ChosenArm],
        folder: &Path,
    ) -> Result<Vec<Vec<ProbeFinding>>, SessionError> {
        let Self { settings, suite, baselines, .. } = self;
        if baselines.is_empty() {
            return probe_arms(session, settings, suite, arms, folder).await;
        }
        let mut findings = Vec::new();
        for (number, (arm, stored)) in (1..).zip(arms.iter().zip(baselines)) {
            let folder = folder.join(format!("arm-{number}"));
            findings
                .push(compare_with_stored(session, settings, suite, stored, arm, &folder).await?);
        }
        Ok(findings)
    }
}

impl ProbedArm {
    /// Returns the word that names this arm on a command line. It has the exact version if it can,
    /// because `latest` may be another release by the time that someone repeats a probe.
    fn build_argument(&self, pinned: &ChosenArm, settings: &Settings) -> String {
        match &pinned.version {
            Some(exact) if self.chosen.version != pinned.version => {
                describe_at_version(settings, &self.description, exact)
            }
            _ => self.description.clone(),
        }
    }
}

/// Lists the flags with which `canarygrid probe` would set up the same arm.
fn list_probe_options(
    options: &RequestOptions,
    arm: &ChosenArm,
    settings: &Settings,
) -> Vec<String> {
    let mut words = Vec::new();
    // A replay takes its model and its route from the recording, and not from the arm's settings.
    let is_replay = options.recording.is_some();
    if let Some(model) = arm.model.as_ref().filter(|_| is_replay || options.model.is_some()) {
        words.extend(["--model".to_owned(), model.clone()]);
    }
    if let Some(route) = arm.route().filter(|_| is_replay || options.route.is_some()) {
        words.extend(["--route".to_owned(), route.to_string()]);
    }
    if let Some(path) = settings.unusual_path() {
        words.extend(["--config".to_owned(), path.display().to_string()]);
    }
    words
}

/// Returns the record of probes that have begun on the plan's arms, and have not ended.
pub(crate) fn mark_not_ended(plan: &Plan) -> ProbesByArm {
    mark_unfinished(plan, NOT_ENDED)
}

/// Returns the record of probes that did not finish on the plan's arms, for this reason.
pub(crate) fn mark_unfinished(plan: &Plan, reason: &str) -> ProbesByArm {
    // A copy on the direct route has no findings of its own, since a probe chooses its routes.
    let is_copy = |arm: &str| name_copied_arm(arm).is_some_and(|arm| plan.arm(arm).is_some());
    let arms = plan.arms.iter().filter(|arm| can_be_probed(&arm.manifest) && !is_copy(&arm.name));
    arms.map(|arm| (arm.name.clone(), ArmProbes::unfinished(reason))).collect()
}

/// Returns whether these are the findings of probes that have ended, well or not.
pub(crate) fn have_ended(found: &ProbesByArm) -> bool {
    !found.is_empty() && found.values().all(|arm| arm.unfinished.as_deref() != Some(NOT_ENDED))
}

#[cfg(test)]
mod tests {
    use canarygrid_analysis::{Status, write_baseline};

    use super::*;
    use crate::test_support::{Project, assert_bad_input, build_side, strings};

    fn prepare<'a>(arms: &[&str], settings: &'a Settings) -> RunProbes<'a> {
        let options = RequestOptions { arms: strings(arms), ..RequestOptions::default() };
        let request = options.build_request(Path::new("missing"), settings).unwrap();
        RunProbes::new(&options, &request).unwrap()
    }

    #[test]
    fn only_arms_that_a_scripted_model_can_answer_are_probed_and_none_has_a_provider() {
        let settings = Project::new().settings("mode: live");
        let probes = prepare(&["oracle", "codex@1", "cursor@1", "codex@1"], &settings);

        let names: Vec<&str> = probes.arms.iter().map(|arm| arm.chosen.name.as_str()).collect();
        assert_eq!(names, ["codex@1", "codex@1#2"]);
        assert!(probes.arms.iter().all(|arm| arm.chosen.provider.is_none()));
    }

    #[test]
    fn the_command_that_repeats_a_probe_names_the_exact_version() {
        let settings = Project::new().settings("arms: {next: {harness: codex@latest}}");
        let probes = prepare(&["codex@latest", "codex", "codex@7", "next"], &settings);

        let arguments: Vec<String> = probes
            .arms
            .iter()
            .map(|arm| arm.build_argument(&arm.chosen.at_version("7"), &settings))
            .collect();
        assert_eq!(arguments, ["codex@7", "codex@7", "codex@7", "next@7"]);
        assert_eq!(probes.arms[0].options[0], "--config");
    }

    #[test]
    fn a_baseline_with_no_findings_is_refused() {
        let project = Project::new();
        let settings = project.settings("");
        let text = write_baseline(&[build_side("old", 1, Status::Passed)]);
        let path = project.write("baseline.json", &text);

        let refused = prepare(&["codex@1"], &settings).against(&path);
        assert_bad_input(refused, "baseline.json has no probe findings for codex@1");
    }
}
