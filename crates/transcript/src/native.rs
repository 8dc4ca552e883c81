//! Harnesses' own logs, for the actions that the wire does not show.

use canarygrid_wire::{Source, Spend};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{CallExtra, Family, Speaker, Step, ToolCall, Trajectory, aider, read_capture};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum LogFormat {
    /// The file that Aider writes with `--chat-history-file`.
    AiderHistory,
    /// Any captured transcript that `metrics` reads. It stands in for the wire altogether.
    Captured,
}

/// Something that a harness did without the model calling a tool.
#[derive(Debug, PartialEq)]
pub(crate) struct Action {
    /// How many model replies came before it.
    pub(crate) after_replies: usize,
    pub(crate) name: &'static str,
    pub(crate) family: Family,
    pub(crate) argument: (&'static str, String),
    pub(crate) output: String,
    pub(crate) failed: Option<bool>,
    pub(crate) whole_file: bool,
}

impl LogFormat {
    /// Adds the log's actions to a transcript built from the wire, as tool calls.
    ///
    /// The log has no times, so the actions after a reply share the wait until the next request.
    pub fn complete(self, transcript: &mut Trajectory, log: &str, ended_at: Timestamp) {
        let actions = match self {
            Self::AiderHistory => aider::actions(log),
            Self::Captured => return stand_in(transcript, log),
        };
        let steps = &mut transcript.steps;
        attach(actions, steps);

        let time = |step: &Step| step.timestamp.as_ref()?.parse::<Timestamp>().ok();
        for at in replies(steps) {
            let next = steps.get(at + 1).and_then(time).unwrap_or(ended_at);
            let wait = time(&steps[at])
                .and_then(|replied| u64::try_from(next.duration_since(replied).as_millis()).ok());
            let calls = &mut steps[at].tool_calls;
            let share = wait.and_then(|wait| wait.checked_div(calls.len() as u64));
            calls.iter_mut().for_each(|call| call.extra.duration_ms = share);
        }
        transcript.extra.duration_source = Some(Source::Estimated);
    }
}

/// With no readable log, what the harness spent is unknown rather than nothing.
fn stand_in(transcript: &mut Trajectory, log: &str) {
    match read_capture(log).ok().and_then(|mut capture| capture.sessions.pop()) {
        Some(session) => {
            let agent = std::mem::replace(transcript, session.trajectory).agent;
            transcript.agent = agent;
        }
        None => {
            transcript.say(Speaker::Agent, "").metrics = Some(Spend::UNKNOWN.into());
            transcript.total_up();
        }
    }
}

impl Trajectory {
    /// Tells failed calls by their results, where the protocol did not say.
    pub fn mark_failures(&mut self, is_failure: &dyn Fn(&str) -> bool) {
        for step in &mut self.steps {
            for at in 0..step.tool_calls.len() {
                let call = &step.tool_calls[at];
                let by_result = || step.result_of(call).map(|result| is_failure(&result));
                step.tool_calls[at].extra.failed = call.extra.failed.or_else(by_result);
            }
        }
        self.subagent_trajectories
            .iter_mut()
            .for_each(|subagent| subagent.mark_failures(is_failure));
    }
}

/// Adds each action to the reply that it followed, as a tool call.
pub(crate) fn attach(actions: Vec<Action>, steps: &mut [Step]) {
    let replies = replies(steps);
    for (number, action) in (1..).zip(actions) {
        let reply = replies.get(action.after_replies.saturating_sub(1)).or(replies.last());
        let Some(step) = reply.map(|&at| &mut steps[at]) else { break };
        let id = format!("action_{number}");
        step.observe(&id, action.output);
        step.tool_calls.push(ToolCall {
            tool_call_id: id,
            function_name: action.name.to_owned(),
            arguments: [(action.argument.0.to_owned(), action.argument.1.into())]
                .into_iter()
                .collect(),
            extra: CallExtra {
                family: action.family,
                duration_ms: None,
                failed: action.failed,
                whole_file: action.whole_file,
            },
        });
    }
}

fn replies(steps: &[Step]) -> Vec<usize> {
    (0..steps.len()).filter(|&at| steps[at].source == Speaker::Agent).collect()
}
