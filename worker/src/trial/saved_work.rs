//! This module saves an agent's work before it is graded, and restores an earlier attempt's work in
//! place of running an agent.
//!
//! Saved work is stored as if it were a finished attempt, and workers of other releases read it. In
//! that format the outcome field holds the outcome to report if the success check fails, and
//! `passed` means that there is none. Only this module knows that.

use std::time::Duration;

use canarygrid_scenarios::{Tree, TreeEntry, WORKSPACE};
use canarygrid_store::{ATTEMPT, Attempt, CHECK_LOG, FINAL_MESSAGE, Failure, Outcome, PATCH};
use canarygrid_wire::Mode;

use super::agent_result::{AgentEnding, AgentResult};
use super::outcome::{CANNOT_TAKE_TURNS, GradedOutcome, TrialFailure};
use super::paths::PRIVATE_REPOSITORY;
use super::prepare::PreparedTrial;
use super::record::{AttemptRecord, AttemptReport, PATCH_OMITTED};
use crate::attempt_error::AttemptError;
use crate::log_tail::last_lines;
use crate::sandbox::{Sandbox, SandboxCommand, UserId};

const PATCH_FILE: &str = "/tmp/stored.diff";
/// The private repository applies a patch byte for byte. Release 0.1.0 took its patches through the
/// workspace's attribute files, so such a patch may apply only through those.
const APPLY_SCRIPT: &str = r#"GIT_DIR=$2 GIT_WORK_TREE=. git apply --whitespace=nowarn "$1" ||
git apply --whitespace=nowarn "$1""#;
const APPLY_TIMEOUT: Duration = Duration::from_mins(2);

/// Uploads a live agent's work to the coordinator. That work cost money, and if grading goes wrong,
/// the next attempt can grade it without running the agent again.
pub(super) async fn save_work(
    trial: &PreparedTrial<'_>,
    record: &AttemptRecord,
    outcome_if_check_fails: Option<&GradedOutcome>,
) {
    let is_new_live_work = trial.plan.mode == Mode::Live && trial.earlier_work.is_none();
    if !is_new_live_work || !record.files.contains_key(PATCH) {
        return;
    }

    let saved = build_saved_work(record, trial.lease.attempt, outcome_if_check_fails);
    let upload = async {
        let packed = saved.pack(trial.context.capabilities.secret_mask()).await;
        let packed = packed.map_err(|error| error.detail)?;
        let response = trial.context.client.save_work(trial.lease, &packed).await;
        response.map_err(|refusal| refusal.message().to_owned())
    };
    if let Err(cause) = upload.await {
        tracing::warn!(cause, "the agent's work was not saved");
    }
}

/// Applies an earlier attempt's patch to the workspace, and copies its files and measurements into
/// `record`. `earlier_files` is either saved work or a result of an earlier run.
pub(super) async fn restore_work(
    trial: &PreparedTrial<'_>,
    sandbox: &mut Sandbox,
    earlier_files: &Tree,
    record: &mut AttemptRecord,
) -> Result<AgentResult, AttemptError> {
    let earlier: Attempt = serde_json::from_slice(find_file(earlier_files, ATTEMPT)?)
        .map_err(AttemptError::misconfigured)?;
    copy_agent_files(earlier_files, record);

    // An agent that has failed whatever its work is like may have left no patch.
    let ending = read_ending(&earlier);
    let has_failed = matches!(ending, AgentEnding::Failed(_) | AgentEnding::Unsupported { .. });
    match find_whole_patch(earlier_files) {
        Ok(patch) => apply_patch(sandbox, patch).await?,
        Err(_) if has_failed => {}
        Err(error) => return Err(error),
    }

    record.copy_measurements(&earlier);
    // An attempt's number means something only within its own run.
    if trial.plan.regraded.is_none() {
        record.work_of = Some(earlier.number);
    }

    let final_message =
        String::from_utf8_lossy(earlier_files.file(FINAL_MESSAGE).unwrap_or_default());
    Ok(AgentResult { ending, final_message: final_message.into_owned() })
}

/// Returns the stored patch, or says why it does not hold all of the agent's work.
fn find_whole_patch(earlier_files: &Tree) -> Result<&[u8], AttemptError> {
    let refuse = |reason: &str| {
        let detail =
            format!("the work cannot be graded again, because {reason}; run the trial again");
        Err(AttemptError::misconfigured(detail))
    };
    if let Some(reason) = earlier_files.file(PATCH_OMITTED) {
        return refuse(String::from_utf8_lossy(reason).trim_end());
    }

    // Release 0.1.0 stored patches that were not whole.
    let patch = find_file(earlier_files, PATCH)?;
    for line in patch.split(|&byte| byte == b'\n') {
        if line.starts_with(b"[canarygrid dropped ") {
            return refuse("its patch was too large, and was cut");
        }
        if line == b"new file mode 160000" {
            return refuse("its patch lacks the files of a nested repository");
        }
    }
    Ok(patch)
}

/// Converts work that has not been graded into the stored format.
fn build_saved_work(
    record: &AttemptRecord,
    attempt_number: u32,
    outcome_if_check_fails: Option<&GradedOutcome>,
) -> AttemptReport {
    let stored_outcome = match outcome_if_check_fails {
        Some(outcome) => Outcome::from(outcome.clone()),
        None => Outcome::Passed,
    };
    // The attempt has not ended, so the format holds its start in place of its end.
    let mut saved = record.clone().into_report(stored_outcome, record.started_at);
    saved.attempt.number = attempt_number;
    saved
}

/// Works out from a stored attempt how its agent ended, which no new check can change. What an
/// earlier check or completion gate found is ignored.
fn read_ending(earlier: &Attempt) -> AgentEnding {
    let has_exited = earlier.exit_code.is_some();
    let outcome_if_check_fails = match earlier.outcome.clone() {
        Outcome::Failed { reason, detail }
            if !has_exited || reason == Failure::OverBudget || TrialFailure::is_final(&detail) =>
        {
            return AgentEnding::Failed(TrialFailure { reason, detail });
        }
        Outcome::Failed { reason: reason @ Failure::AgentCrashed, detail } => {
            Some(GradedOutcome::Failed(TrialFailure { reason, detail }))
        }
        Outcome::Unsupported { detail } if detail.starts_with(CANNOT_TAKE_TURNS) => {
            return AgentEnding::Unsupported { detail };
        }
        Outcome::Unsupported { detail } => Some(GradedOutcome::Unsupported { detail }),
        Outcome::Passed | Outcome::Failed { .. } | Outcome::InfrastructureError { .. } => None,
    };
    AgentEnding::Finished { outcome_if_check_fails }
}

/// Copies every file into `record`, except the two that the new attempt writes for itself.
fn copy_agent_files(earlier_files: &Tree, record: &mut AttemptRecord) {
    for (path, entry) in earlier_files.stored_below("") {
        if let Some(content) = entry.content()
            && let Some(path) = path.to_str()
            && path != ATTEMPT
            && path != CHECK_LOG
        {
            record.files.insert(path.to_owned(), content);
        }
    }
}

async fn apply_patch(sandbox: &mut Sandbox, patch: &[u8]) -> Result<(), AttemptError> {
    if patch.is_empty() {
        return Ok(());
    }
    sandbox.write(PATCH_FILE, UserId::GRADER, TreeEntry::text(patch));
    let command = SandboxCommand::shell(UserId::GRADER, WORKSPACE, APPLY_SCRIPT, APPLY_TIMEOUT);
    let output = sandbox.run(command.with_arguments([PATCH_FILE, PRIVATE_REPOSITORY])).await?;

    if !output.succeeded() {
        let cause = last_lines(&output.stderr, 1);
        return Err(AttemptError::misconfigured(format!(
            "the stored patch does not apply: {cause}"
        )));
    }
    Ok(())
}

fn find_file<'a>(files: &'a Tree, name: &str) -> Result<&'a [u8], AttemptError> {
    files
        .file(name)
        .ok_or_else(|| AttemptError::misconfigured(format!("the earlier attempt has no {name}")))
}

#[cfg(test)]
mod tests {
    use jiff::Timestamp;

    use super::*;

    /// This is the `attempt.json` of saved work, as release 0.1.0 writes it.
    const SAVED_ATTEMPT: &str = concat!(
        r#"{"format":1,"number":2,"worker":"","ended_at":"2026-01-02T03:04:05Z","#,
        r#""outcome":{"status":"passed"},"duration_ms":1500,"exit_code":0,"#,
        r#""spend":{"usage":{"uncached_input":70,"cache_read":0,"cache_write":0,"output":8},"#,
        r#""source":"wire"},"charged":{"tokens":0,"usd":0.0},"skipped_steps":[],"reward":null,"#,
        r#""shared_sandbox":false,"similarity":null,"judgement":null}"#,
    );
    const GRADE_THE_WORK: AgentEnding = AgentEnding::Finished { outcome_if_check_fails: None };

    /// Saves the work that `SAVED_ATTEMPT` describes, and returns its `attempt.json`.
    fn save(outcome_if_check_fails: Option<&GradedOutcome>) -> String {
        let mut record = AttemptRecord::new("2026-01-02T03:04:05Z".parse().unwrap());
        record.duration_ms = Some(1500);
        record.exit_code = Some(0);
        record.spend.usage.uncached_input = 70;
        record.spend.usage.output = 8;

        let saved = build_saved_work(&record, 2, outcome_if_check_fails);
        serde_json::json!(saved.attempt).to_string()
    }

    fn restore(attempt_json: &str) -> AgentEnding {
        read_ending(&serde_json::from_str(attempt_json).unwrap())
    }

    fn restore_failure(reason: Failure, exit_code: Option<i32>) -> AgentEnding {
        let outcome = Outcome::Failed { reason, detail: "why".to_owned() };
        let mut earlier = Attempt::new_at(outcome, Timestamp::UNIX_EPOCH);
        earlier.exit_code = exit_code;
        read_ending(&earlier)
    }

    #[test]
    fn ungraded_work_is_stored_in_the_released_format() {
        assert_eq!(save(None), SAVED_ATTEMPT);
        assert_eq!(restore(SAVED_ATTEMPT), GRADE_THE_WORK);
    }

    #[test]
    fn the_outcome_if_the_check_fails_is_stored_in_the_released_format() {
        let cases = [
            (
                GradedOutcome::Failed(TrialFailure::new(Failure::AgentCrashed, "exit 1: oops")),
                r#"{"status":"failed","reason":"agent_crashed","detail":"exit 1: oops"}"#,
            ),
            (
                GradedOutcome::Unsupported { detail: "step 2".to_owned() },
                r#"{"status":"unsupported","detail":"step 2"}"#,
            ),
        ];
        for (outcome, outcome_json) in cases {
            let stored = SAVED_ATTEMPT.replace(r#"{"status":"passed"}"#, outcome_json);

            assert_eq!(save(Some(&outcome)), stored);
            let expected = AgentEnding::Finished { outcome_if_check_fails: Some(outcome) };
            assert_eq!(restore(&stored), expected);
        }
    }

    #[test]
    fn work_that_failed_a_check_or_a_completion_gate_is_graded_again() {
        assert_eq!(restore_failure(Failure::CheckFailed, Some(0)), GRADE_THE_WORK);
        assert_eq!(restore_failure(Failure::JudgeRejected, Some(0)), GRADE_THE_WORK);
    }

    #[test]
    fn no_new_check_makes_up_for_a_turn_that_was_not_taken() {
        let failure = TrialFailure::unfinished(2, "exit 0");
        let stored = save(Some(&GradedOutcome::Failed(failure.clone())));
        assert_eq!(restore(&stored), AgentEnding::Failed(failure));

        let detail = format!("{CANNOT_TAKE_TURNS}: why");
        let stored = save(Some(&GradedOutcome::Unsupported { detail: detail.clone() }));
        assert_eq!(restore(&stored), AgentEnding::Unsupported { detail });
    }

    #[test]
    fn a_patch_that_is_not_whole_is_refused_with_the_reason() {
        for (file, text, reason) in [
            (PATCH_OMITTED, "the patch is over 128 MiB\n", "over 128 MiB; run"),
            (PATCH, "+a\n[canarygrid dropped 9 more bytes]\n", "was cut"),
            (PATCH, "diff --git a/x b/x\nnew file mode 160000\n", "nested repository"),
        ] {
            let mut files = Tree::default();
            files.insert(file, TreeEntry::text(text));

            let error = find_whole_patch(&files).unwrap_err();
            assert!(error.detail.contains(reason), "{error}");
        }
    }

    #[test]
    fn an_agent_that_was_killed_or_overspent_still_fails() {
        let cases = [
            (Failure::AgentTimedOut, None),
            (Failure::AgentCrashed, None),
            (Failure::OverBudget, Some(1)),
        ];
        for (reason, exit_code) in cases {
            let expected = AgentEnding::Failed(TrialFailure::new(reason, "why"));
            assert_eq!(restore_failure(reason, exit_code), expected);
        }
    }
}
