//! This module builds the transcript of one conversation from a log's events. The reader of every
//! format describes what it finds to a [`TranscriptBuilder`].

use std::collections::{HashMap, HashSet};

use canarygrid_wire::{Part, Spend, UsageSource};
use jiff::Timestamp;
use serde_json::{Map, Value};

use crate::atif::{Agent, Content, ModelSpend, Speaker, Step, ToolCall, Trajectory, hash};
use crate::classify::classify_by_common_name;
use crate::time::millis_between;

/// This collects messages, replies, tool calls and results in the order in which a log has them.
///
/// A log often spreads one reply over several events. The reader passes the same `reply_key` for
/// all of them, and they become one step.
pub(super) struct TranscriptBuilder {
    pub(super) transcript: Trajectory,
    /// This is the time of the event that is being read.
    current_time: Option<Timestamp>,
    /// These are the earliest and the latest time seen so far.
    time_span: Option<(Timestamp, Timestamp)>,
    step_index_by_reply_key: HashMap<String, usize>,
    /// If a log uses an id again, this holds the latest call with it.
    calls_by_id: HashMap<String, RecordedCall>,
    /// These are hashes of the calls so far, with their replies, by which a repeated event is known.
    seen_calls: HashSet<u64>,
}

/// This says where a tool call is in the transcript, so that its result can be added later.
struct RecordedCall {
    step_index: usize,
    call_index: usize,
    issued_at: Option<Timestamp>,
    has_result: bool,
}

impl TranscriptBuilder {
    pub(super) fn new(harness: &str, session_id: Option<&str>) -> Self {
        let mut transcript = Trajectory::new(Agent::new(harness, None, None));
        transcript.session_id = session_id.map(String::from);
        Self {
            transcript,
            current_time: None,
            time_span: None,
            step_index_by_reply_key: HashMap::new(),
            calls_by_id: HashMap::new(),
            seen_calls: HashSet::new(),
        }
    }

    /// Records the harness's version, unless the log has named one already.
    pub(super) fn note_version(&mut self, version: Option<&str>) {
        let agent = &mut self.transcript.agent;
        if let Some(version) = version
            && agent.known_version().is_none()
        {
            agent.version = version.to_owned();
        }
    }

    /// Records the session's model, unless the log has named one already.
    pub(super) fn note_model(&mut self, model: Option<&str>) {
        let agent = &mut self.transcript.agent;
        if agent.model_name.is_none() {
            agent.model_name = model.map(String::from);
        }
    }

    /// Sets the time of everything that is added from here on.
    pub(super) fn set_time(&mut self, time: Option<Timestamp>) {
        self.current_time = time;
        if let Some(time) = time {
            let (earliest, latest) = self.time_span.unwrap_or((time, time));
            self.time_span = Some((earliest.min(time), latest.max(time)));
        }
    }

    /// Adds a message from the user or the harness, unless it is blank.
    pub(super) fn add_message(&mut self, speaker: Speaker, text: String) {
        if !text.trim().is_empty() {
            self.add_step(speaker, text);
        }
    }

    pub(super) fn has_reply(&self, reply_key: &str) -> bool {
        self.step_index_by_reply_key.contains_key(reply_key)
    }

    /// Returns the step of a reply, and adds the step if the key is new.
    pub(super) fn reply_step(&mut self, reply_key: &str) -> &mut Step {
        let index = self.find_or_add_reply(reply_key);
        &mut self.transcript.steps[index]
    }

    pub(super) fn append_reply_text(&mut self, reply_key: &str, text: &str) {
        if let Content::Text(message) = &mut self.reply_step(reply_key).message {
            message.push_str(text);
        }
    }

    pub(super) fn append_reasoning(&mut self, reply_key: &str, text: &str) {
        if !text.is_empty() {
            self.reply_step(reply_key).reasoning_content.get_or_insert_default().push_str(text);
        }
    }

    /// Adds a tool call to a reply. A call that the log repeats counts once. Some models use an id
    /// again, so another call with the id of one that has ended is a new call.
    pub(super) fn add_call(&mut self, reply_key: &str, id: &str, name: &str, arguments: &Value) {
        let is_repeated = !self.seen_calls.insert(hash(&(reply_key, id, name, arguments)));
        let is_running = self.calls_by_id.get(id).is_some_and(|call| !call.has_result);
        if is_repeated || is_running {
            return;
        }

        let mut call = ToolCall::new(id, name, decode_arguments(arguments));
        call.simplify_command();
        call.extra.family = classify_by_common_name(&call);

        let step_index = self.find_or_add_reply(reply_key);
        let recorded = RecordedCall {
            step_index,
            call_index: self.transcript.steps[step_index].add_call(call),
            issued_at: self.current_time,
            has_result: false,
        };
        self.calls_by_id.insert(id.to_owned(), recorded);
    }

    /// Records the result of a call, and returns the call. Returns `None` if there is no such call,
    /// or if it has a result already.
    pub(super) fn add_result(
        &mut self,
        call_id: &str,
        content: String,
        failed: Option<bool>,
    ) -> Option<&mut ToolCall> {
        let recorded = self.calls_by_id.get_mut(call_id)?;
        if recorded.has_result {
            return None;
        }
        recorded.has_result = true;

        let step = &mut self.transcript.steps[recorded.step_index];
        let call = step.answer_call(recorded.call_index, content);
        call.extra.failed = failed;
        if let (Some(issued_at), Some(answered_at)) = (recorded.issued_at, self.current_time) {
            call.extra.duration_ms = millis_between(issued_at, answered_at);
        }
        Some(call)
    }

    /// Adds the call, the result or both that `item` holds for a tool that the provider defines.
    /// Returns false if it holds neither.
    pub(super) fn add_built_in_tool_item(&mut self, reply_key: &str, item: &Value) -> bool {
        let part = Part::Other(item.clone());
        let (call, result) = (part.to_tool_call(), part.to_tool_result());
        if let Some(call) = &call {
            self.add_call(reply_key, &call.id, &call.name, &call.arguments);
        }
        // The provider sends the result with the call, so their times say nothing of the duration.
        if let Some(result) = &result
            && let Some(answered) =
                self.add_result(&result.call_id, result.content.clone(), result.is_error)
            && (call.is_some() || item["tool_use_id"].is_string())
        {
            answered.extra.duration_ms = None;
        }
        call.is_some() || result.is_some()
    }

    /// Sets the harness's total, for a session whose replies carry no usage of their own.
    pub(super) fn set_total_spend(&mut self, spend: Spend) {
        let model = self.transcript.agent.model_name.clone();
        self.transcript.extra.reported_usage = vec![ModelSpend { model, spend }];
    }

    /// Adds the time that the harness reports for one turn.
    pub(super) fn add_turn_duration(&mut self, milliseconds: Option<u64>) {
        if let Some(milliseconds) = milliseconds {
            let total = self.transcript.extra.duration_ms.get_or_insert(0);
            *total = total.saturating_add(milliseconds);
        }
    }

    /// Fills in the totals, and returns the transcript.
    pub(super) fn finish(mut self) -> Trajectory {
        // With no counts at all, the sum over the steps would be zero instead of unknown.
        let has_step_usage = self.transcript.steps.iter().any(|step| step.metrics.is_some());
        if !has_step_usage && self.transcript.extra.reported_usage.is_empty() {
            self.set_total_spend(Spend::UNKNOWN);
        }

        let extra = &mut self.transcript.extra;
        if extra.duration_ms.is_none()
            && let Some((earliest, latest)) = self.time_span
            && earliest < latest
        {
            extra.duration_ms = millis_between(earliest, latest);
        }
        extra.facts.0.ended_at = self.time_span.map(|(_earliest, latest)| latest);
        extra.duration_source = Some(UsageSource::Harness);

        self.transcript.update_totals();
        self.transcript
    }

    fn add_step(&mut self, speaker: Speaker, text: String) {
        let step = self.transcript.add_step(speaker, text);
        step.timestamp = self.current_time.map(|time| time.to_string());
    }

    /// Returns the index of the reply's step.
    fn find_or_add_reply(&mut self, reply_key: &str) -> usize {
        if let Some(&index) = self.step_index_by_reply_key.get(reply_key) {
            return index;
        }
        let index = self.transcript.steps.len();
        self.add_step(Speaker::Agent, String::new());
        self.step_index_by_reply_key.insert(reply_key.to_owned(), index);
        index
    }
}

/// Turns missing arguments into an empty object, and decodes an object that is written as a string.
fn decode_arguments(arguments: &Value) -> Value {
    match arguments {
        Value::Null => Value::Object(Map::new()),
        Value::String(text) => match serde_json::from_str(text) {
            Ok(object) => Value::Object(object),
            Err(_) => arguments.clone(),
        },
        _ => arguments.clone(),
    }
}
