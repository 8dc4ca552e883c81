//! A transcript as one list of events, with each subagent's where it began.

use std::collections::HashMap;

use canarygrid_transcript::{Family, Speaker, Step, ToolCall, Trajectory};
use canarygrid_wire::{Call, Fault, Lane, Spend};
use jiff::Timestamp;
use serde::Serialize;
use serde_json::{Map, Value};

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Event {
    /// The subagent or other conversation that it belongs to. `None` in the main one.
    pub lane: Option<String>,
    /// Since the trial's first event.
    pub start_ms: Option<u64>,
    pub duration_ms: Option<u64>,
    #[serde(flatten)]
    pub action: Action,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Action {
    /// Text that the harness put before the model.
    Prompt {
        speaker: Speaker,
        text: String,
    },
    Model {
        model: Option<String>,
        text: String,
        reasoning: Option<String>,
        spend: Option<Spend>,
    },
    /// A model call that got no whole answer.
    Unanswered {
        problem: String,
        response: String,
    },
    Tool(ToolUse),
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct ToolUse {
    pub name: String,
    pub family: Family,
    /// The command, pattern or file.
    pub subject: String,
    pub arguments: Map<String, Value>,
    pub result: Option<String>,
    pub failed: Option<bool>,
}

impl Event {
    pub fn tool(&self) -> Option<&ToolUse> {
        match &self.action {
            Action::Tool(tool) => Some(tool),
            Action::Prompt { .. } | Action::Model { .. } | Action::Unanswered { .. } => None,
        }
    }

    pub fn failed(&self) -> bool {
        matches!(self.action, Action::Unanswered { .. })
            || self.tool().is_some_and(|tool| tool.failed == Some(true))
    }

    pub fn end_ms(&self) -> Option<u64> {
        Some(self.start_ms?.saturating_add(self.duration_ms.unwrap_or(0)))
    }
}

/// `calls` adds what only the wire knows: how long the model took, and when it did not answer.
pub(crate) fn timeline(transcript: &Trajectory, calls: &[Call]) -> Vec<Event> {
    let calls = || calls.iter().filter(|call| call.lane.is_some());
    let moments = transcript.all_steps().filter_map(moment);
    let clock = Clock {
        origin: calls().map(|call| call.started_at).chain(moments).min(),
        asked_at: calls().map(|call| (call.ended_at, call.started_at)).collect(),
    };
    let mut events = clock.conversation(transcript, None);
    for call in calls().filter(|call| !call.succeeded()) {
        splice(&mut events, vec![clock.unanswered(call)]);
    }
    events
}

struct Clock {
    origin: Option<Timestamp>,
    /// When each model call began, by when it ended, which is all that its step records.
    asked_at: HashMap<Timestamp, Timestamp>,
}

impl Clock {
    fn conversation(&self, transcript: &Trajectory, lane: Option<&str>) -> Vec<Event> {
        let mut events = transcript.steps.iter().flat_map(|step| self.step(step, lane)).collect();
        for (number, inner) in (1..).zip(&transcript.subagent_trajectories) {
            let name = match inner.extra.lane {
                Some(Lane::Compaction) => "compaction".to_owned(),
                Some(Lane::Side) => "side call".to_owned(),
                Some(Lane::Main | Lane::Subagent(_)) | None => format!("subagent {number}"),
            };
            let name = lane.map_or(name.clone(), |outer| format!("{outer} / {name}"));
            splice(&mut events, self.conversation(inner, Some(&name)));
        }
        events
    }

    fn step(&self, step: &Step, lane: Option<&str>) -> Vec<Event> {
        let event = |start: Option<Timestamp>, duration_ms, action| Event {
            lane: lane.map(String::from),
            start_ms: millis_between(self.origin, start),
            duration_ms,
            action,
        };
        let (at, text) = (moment(step), step.message.text());
        let spoken = if step.source == Speaker::Agent {
            let asked_at = at.and_then(|at| self.asked_at.get(&at).copied());
            let action = Action::Model {
                model: step.model_name.clone(),
                text,
                reasoning: step.reasoning_content.clone(),
                spend: step.metrics.as_ref().map(|metrics| metrics.spend()),
            };
            event(asked_at.or(at), millis_between(asked_at, at), action)
        } else {
            event(at, None, Action::Prompt { speaker: step.source, text })
        };
        let used =
            |call: &ToolCall| event(at, call.extra.duration_ms, Action::Tool(tool_use(call, step)));
        [spoken].into_iter().chain(step.tool_calls.iter().map(used)).collect()
    }

    fn unanswered(&self, call: &Call) -> Event {
        let problem = match (&call.fault, call.status) {
            (Some(Fault::Provider(cause)), _) => cause.clone(),
            (None, Some(status)) => format!("the provider answered with status {status}"),
            (Some(Fault::Abandoned), _) | (None, None) => "the harness hung up first".to_owned(),
        };
        Event {
            lane: None,
            start_ms: millis_between(self.origin, Some(call.started_at)),
            duration_ms: millis_between(Some(call.started_at), Some(call.ended_at)),
            action: Action::Unanswered { problem, response: call.response.clone() },
        }
    }
}

/// Keeps `block` together, so that subagents which ran at once can still be read one by one.
fn splice(events: &mut Vec<Event>, block: Vec<Event>) {
    let begins = block.iter().find_map(|event| event.start_ms);
    let lane = events.first().map(|first| &first.lane);
    let is_later = |event: &Event| Some(&event.lane) == lane && event.start_ms > begins;
    let at = begins.and_then(|_| events.iter().position(is_later)).unwrap_or(events.len());
    events.splice(at..at, block);
}

fn tool_use(call: &ToolCall, step: &Step) -> ToolUse {
    let pattern = call.arguments.get("pattern").and_then(Value::as_str);
    let first_text = || call.arguments.values().find_map(Value::as_str);
    let subject = call.command().or(pattern).or(call.path()).or_else(first_text);
    ToolUse {
        name: call.function_name.clone(),
        family: call.extra.family,
        subject: subject.unwrap_or_default().to_owned(),
        arguments: call.arguments.clone(),
        result: step.result_of(call),
        failed: call.extra.failed,
    }
}

fn moment(step: &Step) -> Option<Timestamp> {
    step.timestamp.as_ref()?.parse().ok()
}

fn millis_between(earlier: Option<Timestamp>, later: Option<Timestamp>) -> Option<u64> {
    later?.duration_since(earlier?).as_millis().try_into().ok()
}

#[cfg(test)]
mod tests {
    use canarygrid_transcript::Agent;

    use super::*;

    fn at(second: i64) -> Timestamp {
        Timestamp::from_second(second).unwrap()
    }

    fn replies_at(seconds: &[i64]) -> Trajectory {
        let mut transcript = Trajectory::new(Agent::default());
        for second in seconds {
            transcript.say(Speaker::Agent, "").timestamp = Some(at(*second).to_string());
        }
        transcript
    }

    #[test]
    fn subagents_that_overlap_stay_whole_and_stand_where_they_began() {
        let mut main = replies_at(&[0, 9]);
        main.subagent_trajectories = vec![replies_at(&[1, 5]), replies_at(&[2, 3])];
        let events = timeline(&main, &[]);
        let order = Vec::from_iter(events.iter().map(|event| event.start_ms.unwrap() / 1000));
        assert_eq!(order, [0, 1, 5, 2, 3, 9]);
        assert_eq!(events[3].lane.as_deref(), Some("subagent 2"));
    }

    #[test]
    fn the_wire_adds_durations_and_refusals() {
        let call = |from, to, status| Call {
            method: "POST".into(),
            target: "/v1/messages".into(),
            headers: [].into(),
            lane: Some(Lane::Main),
            started_at: at(from),
            ended_at: at(to),
            status: Some(status),
            response: String::new(),
            fault: None,
            spend: None,
        };
        let events = timeline(&replies_at(&[7]), &[call(0, 1, 429), call(4, 7, 200)]);
        let seen = events.iter().map(|it| (it.failed(), it.start_ms, it.duration_ms));
        assert_eq!(
            Vec::from_iter(seen),
            [(true, Some(0), Some(1000)), (false, Some(4000), Some(3000))]
        );
    }
}
