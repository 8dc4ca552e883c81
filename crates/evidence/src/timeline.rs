//! This module flattens a transcript into one list of events, in which each subagent's events stand
//! where the subagent began.

use std::collections::HashMap;

use canarygrid_transcript::{Metrics, Speaker, Step, ToolCall, Trajectory};
use canarygrid_wire::{Call, CallFault, Lane};
use jiff::Timestamp;
use serde_json::Value;

use crate::event::{Action, TimelineEvent, ToolUse};

/// Returns the events of a trial in order.
///
/// `wire_calls` adds what a transcript lacks: how long the model took, and when it did not answer.
pub(crate) fn build_timeline(transcript: &Trajectory, wire_calls: &[Call]) -> Vec<TimelineEvent> {
    let model_calls: Vec<&Call> = wire_calls.iter().filter(|call| call.lane.is_some()).collect();
    let builder = TimelineBuilder::new(transcript, &model_calls);

    let mut events = builder.build_conversation(transcript, None);
    for call in model_calls {
        if !call.succeeded() {
            insert_by_start_time(&mut events, vec![builder.build_unanswered_event(call)]);
        }
    }
    events
}

/// This holds the times that are needed to turn a trial's steps into events.
struct TimelineBuilder {
    /// This is the earliest time in the trial.
    trial_start: Option<Timestamp>,
    /// A step records only when its model call ended, so the call's start is looked up by its end.
    call_start_by_end: HashMap<Timestamp, Timestamp>,
}

impl TimelineBuilder {
    fn new(transcript: &Trajectory, model_calls: &[&Call]) -> Self {
        let call_starts = model_calls.iter().map(|call| call.started_at);
        let step_times = transcript.all_steps().filter_map(Step::time);
        Self {
            trial_start: call_starts.chain(step_times).min(),
            call_start_by_end: model_calls
                .iter()
                .map(|call| (call.ended_at, call.started_at))
                .collect(),
        }
    }

    /// Returns the events of one conversation and of everything embedded in it.
    fn build_conversation(
        &self,
        transcript: &Trajectory,
        lane: Option<&str>,
    ) -> Vec<TimelineEvent> {
        let mut events = Vec::new();
        for step in &transcript.steps {
            events.push(self.build_message_event(step, lane));
            for call in &step.tool_calls {
                events.push(self.build_tool_event(step, call, lane));
            }
        }

        for (number, embedded) in (1..).zip(&transcript.subagent_trajectories) {
            let name = name_lane(embedded, number, lane);
            insert_by_start_time(&mut events, self.build_conversation(embedded, Some(&name)));
        }
        events
    }

    fn build_message_event(&self, step: &Step, lane: Option<&str>) -> TimelineEvent {
        let lane = lane.map(String::from);
        let text = step.message.text();
        if step.source != Speaker::Agent {
            return TimelineEvent {
                lane,
                start_ms: millis_between(self.trial_start, step.time()),
                duration_ms: None,
                action: Action::Prompt { speaker: step.source, text },
            };
        }

        let ended_at = step.time();
        let started_at = ended_at.and_then(|end| self.call_start_by_end.get(&end).copied());
        TimelineEvent {
            lane,
            start_ms: millis_between(self.trial_start, started_at.or(ended_at)),
            duration_ms: millis_between(started_at, ended_at),
            action: Action::Model {
                model: step.model_name.clone(),
                text,
                reasoning: step.reasoning_content.clone(),
                spend: step.metrics.as_ref().map(Metrics::spend),
            },
        }
    }

    fn build_tool_event(&self, step: &Step, call: &ToolCall, lane: Option<&str>) -> TimelineEvent {
        TimelineEvent {
            lane: lane.map(String::from),
            start_ms: millis_between(self.trial_start, step.time()),
            duration_ms: call.extra.duration_ms,
            action: Action::Tool(ToolUse {
                name: call.function_name.clone(),
                family: call.extra.family,
                subject: find_subject(call).unwrap_or_default().to_owned(),
                arguments: call.arguments.clone(),
                result: step.result_of(call),
                failed: call.extra.failed,
            }),
        }
    }

    fn build_unanswered_event(&self, call: &Call) -> TimelineEvent {
        let problem = match (&call.fault, call.status) {
            (Some(CallFault::Provider(cause)), _) => cause.clone(),
            (None, Some(status)) => format!("the provider answered with status {status}"),
            (Some(CallFault::Abandoned), _) | (None, None) => {
                "the harness hung up first".to_owned()
            }
        };
        TimelineEvent {
            lane: None,
            start_ms: millis_between(self.trial_start, Some(call.started_at)),
            duration_ms: millis_between(Some(call.started_at), Some(call.ended_at)),
            action: Action::Unanswered { problem, response: call.response.clone() },
        }
    }
}

/// Returns the name to show for an embedded transcript, whose `number` is counted from 1.
fn name_lane(embedded: &Trajectory, number: usize, parent_lane: Option<&str>) -> String {
    let name = match embedded.extra.lane {
        Some(Lane::Compaction) => "compaction".to_owned(),
        Some(Lane::Side) => "side call".to_owned(),
        Some(Lane::Main | Lane::Subagent(_)) | None => format!("subagent {number}"),
    };
    match parent_lane {
        Some(parent) => format!("{parent} / {name}"),
        None => name,
    }
}

/// Inserts `block` before the first event of the outer conversation that starts later, or else at
/// the end.
///
/// The block stays in one piece, so that subagents which ran at once can be read one by one.
fn insert_by_start_time(events: &mut Vec<TimelineEvent>, block: Vec<TimelineEvent>) {
    let mut index = events.len();
    if let Some(block_start) = block.iter().find_map(|event| event.start_ms)
        && let Some(outer_lane) = events.first().map(|first| &first.lane)
    {
        let first_later = events.iter().position(|event| {
            event.lane == *outer_lane && event.start_ms.is_some_and(|start| start > block_start)
        });
        index = first_later.unwrap_or(index);
    }
    events.splice(index..index, block);
}

/// Returns the call's command, pattern or path, or else its first argument that is a string.
fn find_subject(call: &ToolCall) -> Option<&str> {
    let pattern = call.arguments.get("pattern").and_then(Value::as_str);
    let first_text = call.arguments.values().find_map(Value::as_str);
    call.command().or(pattern).or(call.path()).or(first_text)
}

/// Returns `None` if either time is unknown, or if they are in the wrong order.
fn millis_between(earlier: Option<Timestamp>, later: Option<Timestamp>) -> Option<u64> {
    later?.duration_since(earlier?).as_millis().try_into().ok()
}

#[cfg(test)]
mod tests {
    use canarygrid_transcript::Agent;

    use super::*;

    fn at_second(second: i64) -> Timestamp {
        Timestamp::from_second(second).unwrap()
    }

    fn build_transcript(reply_seconds: &[i64]) -> Trajectory {
        let mut transcript = Trajectory::new(Agent::default());
        for &second in reply_seconds {
            transcript.add_step(Speaker::Agent, "").timestamp = Some(at_second(second).to_string());
        }
        transcript
    }

    fn build_call(start_second: i64, end_second: i64, status: u16) -> Call {
        Call {
            method: "POST".into(),
            target: "/v1/messages".into(),
            headers: [].into(),
            lane: Some(Lane::Main),
            started_at: at_second(start_second),
            ended_at: at_second(end_second),
            status: Some(status),
            response: String::new(),
            fault: None,
            spend: None,
        }
    }

    #[test]
    fn subagents_that_overlap_are_not_interleaved_and_stand_where_they_began() {
        let mut main = build_transcript(&[0, 9]);
        main.subagent_trajectories = vec![build_transcript(&[1, 5]), build_transcript(&[2, 3])];

        let events = build_timeline(&main, &[]);

        let seconds: Vec<u64> = events.iter().map(|event| event.start_ms.unwrap() / 1000).collect();
        assert_eq!(seconds, [0, 1, 5, 2, 3, 9]);
        assert_eq!(events[3].lane.as_deref(), Some("subagent 2"));
    }

    #[test]
    fn the_wire_adds_durations_and_unanswered_calls() {
        let calls = [build_call(0, 1, 429), build_call(4, 7, 200)];

        let events = build_timeline(&build_transcript(&[7]), &calls);

        let summaries: Vec<_> = events
            .iter()
            .map(|event| (event.failed(), event.start_ms, event.duration_ms))
            .collect();
        assert_eq!(summaries, [(true, Some(0), Some(1000)), (false, Some(4000), Some(3000))]);
    }
}
