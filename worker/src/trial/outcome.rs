//! Decides what an attempt's evidence amounts to.

use canarygrid_gateway::{Halt, Skipped};
use canarygrid_store::{Failure, InfraError, Outcome};
use canarygrid_wire::{Call, Fault, Lane, Mode, WireLog};
use serde_json::Value;

use crate::last_lines;
use crate::sandbox::{End, Finished};

/// The outcome, if it is settled without grading.
pub(super) fn before_grading(agent: &Finished, wire: &WireLog, mode: Mode) -> Option<Outcome> {
    let failed = |reason, detail: String| Some(Outcome::Failed { reason, detail });
    if mode == Mode::Live
        && let Some(outage) = provider_outage(wire.calls())
    {
        return Some(Outcome::broke(InfraError::Provider, outage));
    }
    match &agent.end {
        End::Exited(_) => None,
        End::Unstartable(reason) => Some(Outcome::broke(
            InfraError::Misconfigured,
            format!("{reason}; check the manifest's `command` and `install`"),
        )),
        End::TimedOut => {
            failed(Failure::AgentTimedOut, format!("stopped after {:.0?}", agent.duration))
        }
        End::OutOfMemory => failed(Failure::OutOfMemory, "the agent ran out of memory".to_owned()),
        End::Signalled(signal) => {
            failed(Failure::AgentCrashed, format!("the agent was killed by signal {signal}"))
        }
    }
}

/// Harnesses exit 0 after provider errors, so this goes by whether the last call got an answer.
fn provider_outage(calls: &[Call]) -> Option<String> {
    let answered = |call: &&Call| call.lane.is_some() && call.fault != Some(Fault::Abandoned);
    let last = calls
        .iter()
        .filter(answered)
        .rfind(|call| call.lane != Some(Lane::Side))
        .or_else(|| calls.iter().rfind(answered))?;
    if let Some(Fault::Provider(cause)) = &last.fault {
        return Some(cause.clone());
    }
    let status = last.status.filter(|_| !last.succeeded())?;
    let body: Value = serde_json::from_str(&last.response).unwrap_or_default();
    let message = body["error"]["message"]
        .as_str()
        .map_or_else(|| last_lines(last.response.as_bytes(), 1), String::from);
    // A request refused midway, say for its length, is the harness's doing. One vendor reports an
    // empty account with the same status.
    let harness_at_fault = matches!(status, 400 | 413 | 422)
        && !message.contains("credit balance")
        && calls.iter().any(|call| call.lane == last.lane && call.succeeded());
    (!harness_at_fault).then(|| format!("the provider answered {status}: {message}"))
}

pub(super) fn of_halt(halt: Halt) -> Outcome {
    match halt {
        Halt::TrialCap(_) => {
            Outcome::Failed { reason: Failure::OverBudget, detail: halt.to_string() }
        }
        Halt::RunCap(_) => Outcome::broke(InfraError::BudgetSpent, halt),
        Halt::RunEnded => Outcome::broke(InfraError::Cancelled, halt),
        Halt::Unpriced(_) => Outcome::broke(InfraError::Misconfigured, halt),
    }
}

pub(super) fn no_solution() -> Outcome {
    Outcome::broke(
        InfraError::Misconfigured,
        "the scenario has no `solution` to play; add one, or use --mode live",
    )
}

/// An exit code only explains a failure. It never causes one, since harnesses get theirs wrong.
pub(super) fn excuse(agent: &Finished, skipped: &[Skipped]) -> Option<Outcome> {
    match (skipped.iter().find(|step| step.consequential), &agent.end) {
        (Some(step), _) => Some(Outcome::Unsupported {
            detail: format!("the harness cannot play step {} ({})", step.number, step.kind),
        }),
        (None, End::Exited(code @ 1..)) => Some(Outcome::Failed {
            reason: Failure::AgentCrashed,
            detail: format!("exit {code}: {}", last_words(agent)),
        }),
        (None, _) => None,
    }
}

/// The failure, unless the check passed.
pub(super) fn of_check(check: &Finished, reason: Failure) -> Option<Outcome> {
    let (reason, detail) = match &check.end {
        End::Exited(0) => return None,
        End::Exited(_) | End::Signalled(_) => (reason, last_words(check)),
        End::Unstartable(why) => (reason, why.clone()),
        End::TimedOut => (Failure::CheckTimedOut, format!("stopped after {:.0?}", check.duration)),
        End::OutOfMemory => (Failure::OutOfMemory, "the check ran out of memory".to_owned()),
    };
    Some(Outcome::Failed { reason, detail })
}

fn last_words(finished: &Finished) -> String {
    let said = [&finished.stderr, &finished.stdout].map(|log| last_lines(log, 1));
    said.into_iter().find(|line| !line.is_empty()).unwrap_or_else(|| "no output".to_owned())
}
