//! Assembles one conversation from a log's events, whatever their format.

use std::collections::HashMap;

use canarygrid_wire::{Source, Spend, Usage};
use jiff::Timestamp;
use serde_json::{Map, Value};

use super::json::Json;
use crate::family::common_family;
use crate::{Agent, CallExtra, Content, ModelSpend, Speaker, Step, ToolCall, Trajectory};

pub(super) struct Draft {
    pub(super) trajectory: Trajectory,
    /// The time of the event being read.
    now: Option<Timestamp>,
    span: Option<(Timestamp, Timestamp)>,
    /// Agent steps by the key that their events share.
    replies: HashMap<String, usize>,
    calls: HashMap<String, Issued>,
}

struct Issued {
    step: usize,
    position: usize,
    at: Option<Timestamp>,
    answered: bool,
}

impl Draft {
    pub(super) fn new(harness: &str, session_id: Option<&str>) -> Self {
        let agent = Agent { name: harness.into(), version: "unknown".into(), model_name: None };
        let mut trajectory = Trajectory::new(agent);
        trajectory.session_id = session_id.map(String::from);
        Self { trajectory, now: None, span: None, replies: HashMap::new(), calls: HashMap::new() }
    }

    /// Keeps the first version and model that the log names.
    pub(super) fn describe(&mut self, version: Option<&str>, model: Option<&str>) {
        let agent = &mut self.trajectory.agent;
        if let Some(version) = version.filter(|_| agent.known_version().is_none()) {
            version.clone_into(&mut agent.version);
        }
        agent.model_name = agent.model_name.take().or_else(|| model.map(String::from));
    }

    pub(super) fn set_clock(&mut self, now: Option<Timestamp>) {
        self.now = now;
        if let Some(now) = now {
            let (first, last) = self.span.unwrap_or((now, now));
            self.span = Some((first.min(now), last.max(now)));
        }
    }

    pub(super) fn hear(&mut self, speaker: Speaker, text: String) {
        if !text.trim().is_empty() {
            self.trajectory.say(speaker, text).timestamp = self.now.map(|now| now.to_string());
        }
    }

    /// The agent step with this key, which is started if it is new.
    pub(super) fn reply(&mut self, key: &str) -> &mut Step {
        let position = self.reply_position(key);
        &mut self.trajectory.steps[position]
    }

    fn reply_position(&mut self, key: &str) -> usize {
        if let Some(position) = self.replies.get(key) {
            return *position;
        }
        let position = self.trajectory.steps.len();
        self.trajectory.say(Speaker::Agent, "").timestamp = self.now.map(|now| now.to_string());
        self.replies.insert(key.to_owned(), position);
        position
    }

    pub(super) fn say(&mut self, reply: &str, words: &str) {
        if let Content::Text(text) = &mut self.reply(reply).message {
            text.push_str(words);
        }
    }

    pub(super) fn think(&mut self, reply: &str, thought: &str) {
        if !thought.is_empty() {
            self.reply(reply).reasoning_content.get_or_insert_default().push_str(thought);
        }
    }

    /// A call that the log repeats counts once.
    pub(super) fn call(&mut self, reply: &str, id: &str, name: &str, arguments: impl Into<Value>) {
        if self.calls.contains_key(id) {
            return;
        }
        let mut call = ToolCall {
            tool_call_id: id.to_owned(),
            function_name: name.to_owned(),
            arguments: as_object(arguments.into()),
            extra: CallExtra::default(),
        };
        if let Some(command) = call.arguments.get_mut("command")
            && let Some(script) = unwrap_shell(command)
        {
            *command = script.into();
        }
        call.extra.family = common_family(&call);
        let step = self.reply_position(reply);
        let calls = &mut self.trajectory.steps[step].tool_calls;
        let issued = Issued { step, position: calls.len(), at: self.now, answered: false };
        self.calls.insert(id.to_owned(), issued);
        calls.push(call);
    }

    /// Records a call's first result, and gives the call.
    pub(super) fn answer(
        &mut self,
        id: &str,
        content: String,
        failed: Option<bool>,
    ) -> Option<&mut ToolCall> {
        let issued = self.calls.get_mut(id).filter(|issued| !issued.answered)?;
        issued.answered = true;
        let step = &mut self.trajectory.steps[issued.step];
        step.observe(id, content);
        let call = &mut step.tool_calls[issued.position];
        call.extra.failed = failed;
        call.extra.duration_ms = issued.at.zip(self.now).and_then(milliseconds);
        Some(call)
    }

    /// Sets the harness's total for a session whose replies carry no usage of their own.
    pub(super) fn report(&mut self, spend: Spend) {
        let model = self.trajectory.agent.model_name.clone();
        self.trajectory.extra.reported_usage = vec![ModelSpend { model, spend }];
    }

    /// Adds the time that the harness reports for one turn.
    pub(super) fn add_duration(&mut self, milliseconds: &Json) {
        if let Some(more) = milliseconds.count() {
            let total = self.trajectory.extra.duration_ms.get_or_insert(0);
            *total = total.saturating_add(more);
        }
    }

    pub(super) fn finish(mut self) -> Trajectory {
        let metered = self.trajectory.steps.iter().any(|step| step.metrics.is_some());
        if !metered && self.trajectory.extra.reported_usage.is_empty() {
            self.report(Spend::UNKNOWN);
        }
        let elapsed = self.span.filter(|(first, last)| first < last).and_then(milliseconds);
        let extra = &mut self.trajectory.extra;
        extra.duration_ms = extra.duration_ms.or(elapsed);
        extra.duration_source = Some(Source::Harness);
        self.trajectory.total_up();
        self.trajectory
    }
}

/// Reads the four counts of a format whose input excludes the cache's share.
pub(super) fn disjoint_usage(counts: &Json, [input, read, write, output]: [&str; 4]) -> Spend {
    harness_spend(counts[input].count().zip(counts[output].count()).map(|(input, output)| Usage {
        uncached_input: input,
        cache_read: counts[read].count().unwrap_or(0),
        cache_write: counts[write].count().unwrap_or(0),
        output,
    }))
}

pub(super) fn harness_spend(usage: Option<Usage>) -> Spend {
    usage.map_or(Spend::UNKNOWN, |usage| Spend { usage, source: Source::Harness })
}

fn milliseconds((from, to): (Timestamp, Timestamp)) -> Option<u64> {
    u64::try_from(to.duration_since(from).as_millis()).ok()
}

fn as_object(arguments: Value) -> Map<String, Value> {
    match arguments {
        Value::Object(arguments) => arguments,
        Value::Null => Map::new(),
        other => serde_json::from_str(other.as_str().unwrap_or_default())
            .unwrap_or_else(|_| Map::from_iter([("input".to_owned(), other)])),
    }
}

/// The script in `bash -lc SCRIPT`, or a list of words as one line.
fn unwrap_shell(command: &Value) -> Option<String> {
    let words = match command {
        Value::Array(words) => {
            words.iter().map(|word| word.as_str().unwrap_or_default().to_owned()).collect()
        }
        line => shlex::split(line.as_str().filter(|line| line.contains("sh"))?)?,
    };
    match &words[..] {
        [shell, flag, script]
            if shell.ends_with("sh") && ["-c", "-lc"].contains(&flag.as_str()) =>
        {
            Some(script.clone())
        }
        _ if command.is_array() => shlex::try_join(words.iter().map(String::as_str)).ok(),
        _ => None,
    }
}
