//! This module adds a harness's own log to the transcript of a trial, for a harness whose actions
//! do not show on the wire. The harness's manifest names the format, and the worker supplies the log.

use canarygrid_wire::{Spend, UsageSource};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::atif::{Speaker, Step, Trajectory};
use crate::logs::{add_aider_actions, parse_log};
use crate::time::millis_between;

/// This says how to read a harness's own log.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum LogFormat {
    /// The log is the file that Aider writes with `--chat-history-file`.
    AiderHistory,
    /// The log is any transcript that `metrics` reads. It replaces the gateway's record entirely.
    Captured,
}

impl LogFormat {
    /// Adds what `log` shows to a transcript that was built from the wire. The agent stopped at
    /// `ended_at`.
    pub fn add_to_transcript(self, transcript: &mut Trajectory, log: &str, ended_at: Timestamp) {
        match self {
            Self::AiderHistory => {
                add_aider_actions(log, &mut transcript.steps);
                estimate_call_durations(transcript, ended_at);
                transcript.extra.tool_calls_are_unknown &= log.trim().is_empty();
            }
            Self::Captured => replace_with_log(transcript, log),
        }
    }
}

/// Divides the time from each reply to the next step equally among the reply's calls, for a log
/// that has no times.
fn estimate_call_durations(transcript: &mut Trajectory, ended_at: Timestamp) {
    let steps = &mut transcript.steps;
    for index in 0..steps.len() {
        let next_step_at = steps.get(index + 1).and_then(Step::time).unwrap_or(ended_at);
        let step = &mut steps[index];
        if !step.is_reply() {
            continue;
        }

        let wait_ms = step.time().and_then(|replied_at| millis_between(replied_at, next_step_at));
        let call_count = step.tool_calls.len() as u64;
        for call in &mut step.tool_calls {
            call.extra.duration_ms = wait_ms.map(|wait_ms| wait_ms / call_count);
        }
    }
    transcript.extra.duration_source = Some(UsageSource::Estimated);
}

/// Replaces everything in the transcript but its agent with the last session in `log`.
fn replace_with_log(transcript: &mut Trajectory, log: &str) {
    let last_session = parse_log(log).ok().and_then(|mut parsed| parsed.sessions.pop());
    match last_session {
        Some(session) => {
            let agent = transcript.agent.clone();
            *transcript = session.trajectory;
            transcript.agent = agent;
        }
        None => {
            // Without a readable log, what the harness did and spent is unknown rather than zero.
            transcript.add_step(Speaker::Agent, "").metrics = Some(Spend::UNKNOWN.into());
            let has_no_calls = transcript.all_tool_calls().next().is_none();
            transcript.extra.tool_calls_are_unknown = has_no_calls;
            transcript.update_totals();
        }
    }
}
