//! This module proves candidates in the sandbox.
//!
//! A first round runs each one's tests before and after its change, and learns which tests to require.
//! A second round repeats that with the finished scenario, which the solution must pass and doing
//! nothing must fail.

use std::collections::HashMap;
use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use canarygrid_evidence::{Run, StoredAttempt};
use canarygrid_scenarios::{Scenario, TreeEntry};
use canarygrid_store::{CHECK_LOG, Failure, InfraError, Outcome, Trial};
use canarygrid_wire::Mode;
use tempfile::TempDir;

use super::candidate::{Candidate, OrDropped};
use super::error::MiningError;
use super::folder::{REQUIRED_TESTS_FILE, ScenarioWriter, list_setup_files};
use super::test_results::{RequiredTests, TestResults};
use crate::arms::ArmChooser;
use crate::log_tail::join_last_lines;
use crate::planning::{PlanError, RunRequest};
use crate::scenarios::DRAFT_PREFIX;
use crate::session::{Session, SessionError};
use crate::settings::Settings;

/// The first of these built-in harnesses does nothing, and the second plays the solution.
const ARMS: [&str; 2] = ["nop", "oracle"];
/// The reason for a drop starts with this if the scenario's image cannot be made.
pub(super) const SET_UP_FAILS: &str = "its set-up fails";
/// The reason for a drop starts with this if the commit's files cannot be loaded.
pub(super) const NO_SCENARIO: &str = "it makes no scenario";

/// This proves batches of candidates.
pub(super) struct Prover<'a> {
    pub(super) writer: &'a ScenarioWriter<'a>,
    pub(super) session: &'a Session,
    pub(super) settings: &'a Settings,
    /// This holds why each shared image failed, by the files that it is made from.
    pub(super) failed_images: HashMap<Vec<String>, String>,
}

/// A candidate on its way through the rounds.
pub(super) struct Draft {
    /// This is beside the finished scenarios, so that one path to the repository serves both.
    pub(super) folder: TempDir,
    pub(super) shares_image: bool,
    pub(super) required: RequiredTests,
    scenario: Scenario,
    solution_patch: String,
}

impl Prover<'_> {
    /// Writes and proves each candidate, in a folder below `drafts`. The results are in their order.
    pub(super) async fn prove(
        &mut self,
        candidates: &[&Candidate],
        shares_image: bool,
        drafts: &Path,
    ) -> Result<Vec<OrDropped<Draft>>, MiningError> {
        let mut results = Vec::new();
        for candidate in candidates {
            results.push(self.write_draft(candidate, shares_image, drafts).await?);
        }

        self.run_round(&mut results, |draft, before, after| {
            let read = |result: &StoredAttempt| {
                Ok::<_, MiningError>(TestResults::read(
                    &result.text(CHECK_LOG)?.unwrap_or_default(),
                ))
            };
            // The check of a draft fails whatever the tests say.
            if let Outcome::Failed { reason, detail } = &after.attempt.outcome
                && *reason != Failure::CheckFailed
            {
                return Ok(Err(format!("its solution cannot be tested: {detail}")));
            }
            let before = read(before)?;
            let after = read(after)?.without_tests_in(&draft.solution_patch, &before);
            draft.required = match after.require_against(&before) {
                Ok(required) => required,
                Err(reason) => return Ok(Err(reason)),
            };
            let text = draft.required.names.join("\n") + "\n";
            std::fs::write(draft.folder.path().join(REQUIRED_TESTS_FILE), &text)?;
            draft.scenario.files.insert(REQUIRED_TESTS_FILE, TreeEntry::text(text));
            Ok(Ok(()))
        })
        .await?;

        self.run_round(&mut results, |_, before, after| {
            Ok(match (&before.attempt.outcome, &after.attempt.outcome) {
                (Outcome::Failed { .. }, Outcome::Passed) => Ok(()),
                (_, Outcome::Passed) => Err("a repeat disagrees: doing nothing passes".to_owned()),
                (_, failure) => Err(format!("a repeat disagrees: {}", failure.detail())),
            })
        })
        .await?;
        Ok(results)
    }

    async fn write_draft(
        &mut self,
        candidate: &Candidate,
        shares_image: bool,
        drafts: &Path,
    ) -> Result<OrDropped<Draft>, MiningError> {
        let files = list_setup_files(candidate, self.writer.recipe);
        let image: Vec<String> = files.map(|file| file.object.clone()).collect();
        if let Some(reason) = self.failed_images.get(&image).filter(|_| shares_image) {
            return Ok(Err(reason.clone()));
        }

        let folder = tempfile::Builder::new()
            .prefix(DRAFT_PREFIX)
            .permissions(Permissions::from_mode(0o777))
            .tempdir_in(drafts)?;
        self.writer.write_draft(candidate, shares_image, folder.path())?;
        let scenario = match Scenario::load(folder.path()) {
            Ok(scenario) => Scenario { name: candidate.name.clone(), ..scenario },
            Err(error) => return Ok(Err(format!("{NO_SCENARIO}: {error}"))),
        };
        if let Some(log) = self.session.try_to_build(&scenario).await? {
            let reason = describe_failed_set_up(&log);
            if shares_image {
                self.failed_images.insert(image, reason.clone());
            }
            return Ok(Err(reason));
        }
        let required = RequiredTests { names: Vec::new(), fixed: 0 };
        let solution_patch = candidate.solution_patch.clone();
        Ok(Ok(Draft { folder, shares_image, required, scenario, solution_patch }))
    }

    /// Runs each draft that is left without and with its solution, and lets `judge` drop it.
    async fn run_round(
        &self,
        drafts: &mut [OrDropped<Draft>],
        judge: impl Fn(&mut Draft, &StoredAttempt, &StoredAttempt) -> Result<OrDropped<()>, MiningError>,
    ) -> Result<(), MiningError> {
        if drafts.iter().all(Result::is_err) {
            return Ok(());
        }
        // The default settings are used here, because the user's may list an arm of the same name.
        let arms = ArmChooser::new(&Settings::default(), Mode::Scripted)
            .choose_all(&ARMS.map(String::from))
            .map_err(PlanError::Arm)?;
        let mut request = RunRequest::new(Mode::Scripted, 1, self.settings, arms);
        for draft in drafts.iter().flatten() {
            request.add_scenario(&draft.scenario)?;
        }
        let temporary = tempfile::tempdir().map_err(SessionError::Folder)?;
        let folder = self.session.run_experiment(request, &temporary.path().join("mining")).await?;
        let run = Run::open(folder)?;

        for entry in drafts {
            let Ok(draft) = entry else { continue };
            let [before, after] = ARMS.map(|arm| read_result(&run, arm, &draft.scenario.name));
            let verdict = match (before?, after?) {
                (Ok(before), Ok(after)) => judge(draft, &before, &after)?,
                (Err(reason), _) | (_, Err(reason)) => Err(reason),
            };
            if let Err(reason) = verdict {
                *entry = Err(reason);
            }
        }
        Ok(())
    }
}

/// A fault of Docker or of a grid says nothing about a commit, so it is an error and no drop.
fn read_result(run: &Run, arm: &str, name: &str) -> Result<OrDropped<StoredAttempt>, MiningError> {
    let trial = Trial { arm: arm.to_owned(), scenario: name.to_owned(), number: 1 };
    let not_scored =
        |detail: &str| MiningError::TrialNotScored { scenario: name.into(), detail: detail.into() };
    let result = run.final_attempt(&trial)?.ok_or_else(|| not_scored("its trial did not run"))?;
    match &result.attempt.outcome {
        Outcome::InfrastructureError { reason: InfraError::Install, detail } => {
            Ok(Err(describe_failed_set_up(detail)))
        }
        Outcome::InfrastructureError { detail, .. } => Err(not_scored(detail)),
        _ => Ok(Ok(result)),
    }
}

/// The log's last line names the command, and the lines before it say what went wrong.
fn describe_failed_set_up(log: &str) -> String {
    format!("{SET_UP_FAILS}: {}", join_last_lines(log, 3))
}
