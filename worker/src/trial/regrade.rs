//! Saves an agent's work, and puts it back in place of running an agent.

use std::time::Duration;

use canarygrid_scenarios::{Entry, Tree, WORKSPACE};
use canarygrid_store::{ATTEMPT, Attempt, CHECK_LOG, FINAL_MESSAGE, Failure, Outcome, PATCH};

use canarygrid_wire::Mode;

use super::play::Work;
use super::task::Task;
use super::{Record, misconfigured};
use crate::last_lines;
use crate::sandbox::{Command, End, Sandbox, User};

const STORED_PATCH: &str = "/tmp/stored.diff";

/// Live work cost money, so it is put out of reach of whatever may go wrong in grading.
pub(super) async fn save(task: &Task<'_>, work: &Work, record: &Record) {
    if task.plan.mode != Mode::Live || task.stored.is_some() || !record.files.contains_key(PATCH) {
        return;
    }
    let mut saved = record.clone();
    saved.attempt.number = task.lease.attempt;
    saved.attempt.outcome = work.excuse.clone().unwrap_or(Outcome::Passed);
    let (uplink, packed) = (&task.workshop.uplink, task.workshop.grant.pack(saved));
    if let Err(refusal) = uplink.save(task.lease, packed).await {
        tracing::warn!(cause = refusal.message(), "the agent's work was not saved");
    }
}

pub(super) async fn restore(
    task: &Task<'_>,
    sandbox: &mut Sandbox,
    stored: &Tree,
    record: &mut Record,
) -> Result<Work, Outcome> {
    let file = |name| {
        stored.file(name).ok_or_else(|| misconfigured(format!("the earlier attempt has no {name}")))
    };
    let earlier: Attempt = serde_json::from_slice(file(ATTEMPT)?).map_err(misconfigured)?;
    let kept = stored
        .below("")
        .filter_map(|(path, _)| Some((path.to_str()?.to_owned(), stored.file(path)?.to_vec())));
    record.files.extend(kept.filter(|(name, _)| name != ATTEMPT && name != CHECK_LOG));

    if let patch @ [_, ..] = file(PATCH)? {
        sandbox.put(STORED_PATCH, User::GRADER, Entry::text(patch));
        let apply = Command::script(
            User::GRADER,
            WORKSPACE,
            r#"git apply --whitespace=nowarn "$1""#,
            Duration::from_mins(2),
        );
        let applied = sandbox.run(apply.with_arguments([STORED_PATCH])).await?;
        if applied.end != End::Exited(0) {
            return Err(misconfigured(format!(
                "the stored patch does not apply: {}",
                last_lines(&applied.stderr, 1)
            )));
        }
    }

    // How the agent ended is history, which no new check can change.
    let (settled, excuse) = match &earlier.outcome {
        Outcome::Failed { reason: Failure::AgentCrashed, .. } if earlier.exit_code.is_some() => {
            (None, Some(earlier.outcome.clone()))
        }
        Outcome::Unsupported { .. } => (None, Some(earlier.outcome.clone())),
        Outcome::Failed { reason, .. }
            if earlier.exit_code.is_none() || *reason == Failure::OverBudget =>
        {
            (Some(earlier.outcome.clone()), None)
        }
        _ => (None, None),
    };
    let work_of = task.plan.regraded.is_none().then_some(earlier.number);
    record.attempt = earlier;
    record.attempt.work_of = work_of;
    (record.attempt.similarity, record.attempt.judgement) = (None, None);
    Ok(Work {
        settled,
        excuse,
        final_message: String::from_utf8_lossy(file(FINAL_MESSAGE)?).into_owned(),
    })
}
