//! Decides what an attempt's evidence amounts to.

use canarygrid_gateway::Skipped;
use canarygrid_store::{Breakdown, Failure, Outcome};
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
        return Some(Outcome::broke(Breakdown::Provider, outage));
    }
    match &agent.end {
        End::Exited(_) => None,
        End::Unstartable(reason) => Some(Outcome::broke(
            Breakdown::Misconfigured,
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

/// An exit code only explains a failure. It never causes one, since harnesses get theirs wrong.
pub(super) fn after_grading(agent: &Finished, check: &Finished, skipped: &[Skipped]) -> Outcome {
    let failed = |reason, detail| Outcome::Failed { reason, detail };
    let needed = skipped.iter().find(|step| step.consequential);
    match (&check.end, &agent.end, needed) {
        (End::Exited(0), ..) => Outcome::Passed,
        (End::Unstartable(reason), ..) => failed(Failure::CheckFailed, reason.clone()),
        (_, _, Some(step)) => Outcome::Unsupported {
            detail: format!("the harness cannot play step {} ({})", step.number, step.kind),
        },
        (End::TimedOut, ..) => {
            failed(Failure::CheckTimedOut, format!("stopped after {:.0?}", check.duration))
        }
        (End::OutOfMemory, ..) => {
            failed(Failure::OutOfMemory, "the check ran out of memory".to_owned())
        }
        (_, End::Exited(code @ 1..), _) => {
            failed(Failure::AgentCrashed, format!("exit {code}: {}", last_words(agent)))
        }
        _ => failed(Failure::CheckFailed, last_words(check)),
    }
}

fn last_words(finished: &Finished) -> String {
    let said = [&finished.stderr, &finished.stdout].map(|log| last_lines(log, 1));
    said.into_iter().find(|line| !line.is_empty()).unwrap_or_else(|| "no output".to_owned())
}
