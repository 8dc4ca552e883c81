//! This module observes what a harness sent to the model.

use std::collections::{BTreeSet, HashSet};

use canarygrid_harnesses::Manifest;
use canarygrid_wire::{
    Lane, Message, ModelProtocol, OfferedTool, Part, Role, ToolResult, WireLog,
    deferred_namespaces, offered_tools,
};
use regex::Regex;
use serde_json::{Value, json};

use super::value::Observed;
use crate::expectation::{LaneChoice, RequestChoice};
use crate::template::to_text;

/// The scripted model starts the id of a step's call with this. Its tool searches have other ids.
const STEP_CALL_PREFIX: &str = "toolu_step_";

/// These are the requests that one expectation looks at.
pub(super) struct ChosenRequests<'a> {
    pub(super) wire: &'a WireLog,
    /// These are their positions in the wire log.
    pub(super) indexes: Vec<usize>,
    lane: LaneChoice,
}

impl<'a> ChosenRequests<'a> {
    pub(super) fn new(wire: &'a WireLog, lane: LaneChoice, request: RequestChoice) -> Self {
        let calls = wire.calls().iter().enumerate();
        let mut in_lane =
            calls.filter(|(_, call)| is_in_lane(call.lane, lane)).map(|(index, _)| index);
        let indexes = match request {
            RequestChoice::All => in_lane.collect(),
            RequestChoice::First => in_lane.next().into_iter().collect(),
            RequestChoice::Last => in_lane.next_back().into_iter().collect(),
            RequestChoice::Number(number) => {
                number.checked_sub(1).and_then(|index| in_lane.nth(index)).into_iter().collect()
            }
        };
        Self { wire, indexes, lane }
    }

    pub(super) fn count(&self) -> Observed {
        Observed::count(self.indexes.len())
    }

    pub(super) fn received(&self) -> Observed {
        let mut texts = self.list_message_texts(|message| message.role != Role::Assistant);
        texts.extend(self.list_tools().iter().map(describe_tool));
        self.unless_none_chosen(join_distinct(texts))
    }

    pub(super) fn system_prompt(&self) -> Observed {
        let texts = self.list_message_texts(|message| message.role == Role::System);
        self.unless_none_chosen(join_distinct(texts))
    }

    pub(super) fn model_history(&self) -> Observed {
        let texts = self.list_message_texts(|message| message.role == Role::Assistant);
        self.unless_none_chosen(join_distinct(texts))
    }

    pub(super) fn result(&self, number: usize) -> Observed {
        self.observe_result(number, |result| Observed::text(result.content))
    }

    pub(super) fn failed(&self, number: usize, manifest: &Manifest) -> Observed {
        self.observe_result(number, |result| {
            // The manifest's patterns were checked when it was loaded.
            let mut patterns =
                manifest.failed_results.iter().flat_map(|pattern| Regex::new(pattern));
            let reads_as_failed = patterns.any(|pattern| pattern.is_match(&result.content));
            Observed::Flag(result.is_error == Some(true) || reads_as_failed)
        })
    }

    /// Lists each tool under its name in the manifest, so that a renamed tool is not a lost one.
    pub(super) fn tools(&self, manifest: &Manifest) -> Observed {
        let mut names = BTreeSet::new();
        for (protocol, body) in self.bodies_with_protocols() {
            for tool in offered_tools(protocol, &body) {
                let name = tool.full_name();
                let known = manifest.steps.all().find(|known| known.aliases.contains(&name));
                names.insert(known.map_or(name, |known| known.tool.clone()));
            }
            let namespaces = deferred_namespaces(protocol, &body);
            names.extend(namespaces.iter().map(|namespace| format!("{namespace}__*")));
        }
        self.unless_none_chosen(Observed::List(names.into_iter().collect()))
    }

    /// A deferred tool is only named at first, so its fullest definition is the one that counts.
    pub(super) fn tool(&self, name: &str) -> Observed {
        let tools = self.list_tools();
        let definitions = tools.iter().filter(|tool| tool.full_name() == name).map(describe_tool);
        match definitions.max_by_key(String::len) {
            Some(definition) => Observed::text(definition),
            None => Observed::missing(format!("the tool {name} is not offered")),
        }
    }

    pub(super) fn field(&self, pointer: &str) -> Observed {
        let mut values = Vec::new();
        for body in self.bodies() {
            values.extend(select_values(&body, pointer).into_iter().map(to_text));
        }
        self.unless_none_chosen(Observed::List(values))
    }

    pub(super) fn header(&self, name: &str) -> Observed {
        let name = name.to_lowercase();
        let calls = self.indexes.iter().map(|&index| &self.wire.calls()[index]);
        let values = calls.filter_map(|call| call.headers.get(&name).cloned());
        self.unless_none_chosen(Observed::List(values.collect()))
    }

    pub(super) fn largest_kilobytes(&self) -> Observed {
        let bytes = self.bodies().map(|body| body.to_string().len()).max().unwrap_or_default();
        self.unless_none_chosen(Observed::measurement(bytes as f64 / 1000.0))
    }

    /// Without this, a test that some text is absent would pass when nothing was sent at all.
    pub(super) fn unless_none_chosen(&self, observed: Observed) -> Observed {
        if !self.indexes.is_empty() {
            return observed;
        }
        Observed::missing(match self.lane {
            LaneChoice::Subagent => "no such request comes from a subagent",
            LaneChoice::Compaction => "the harness asks for no such summary",
            LaneChoice::Main | LaneChoice::Side | LaneChoice::Any => {
                "the model gets no such request"
            }
        })
    }

    fn bodies(&self) -> impl Iterator<Item = Value> {
        self.indexes.iter().filter_map(|&index| self.wire.body(index))
    }

    fn bodies_with_protocols(&self) -> impl Iterator<Item = (ModelProtocol, Value)> {
        self.indexes.iter().filter_map(|&index| {
            self.wire.calls()[index].model_protocol().zip(self.wire.body(index))
        })
    }

    fn list_tools(&self) -> Vec<OfferedTool> {
        self.bodies_with_protocols()
            .flat_map(|(protocol, body)| offered_tools(protocol, &body))
            .collect()
    }

    fn list_message_texts(&self, is_wanted: impl Fn(&Message) -> bool) -> Vec<String> {
        let requests = self.indexes.iter().filter_map(|&index| self.wire.request(index));
        let messages = requests.flat_map(|request| request.messages).filter(is_wanted);
        messages.flat_map(|message| message.parts).map(describe_part).collect()
    }

    /// Observes the result of the scripted call with this number, as the model first gets it.
    fn observe_result(&self, number: usize, observe: impl Fn(ToolResult) -> Observed) -> Observed {
        let mut seen = HashSet::new();
        for request in self.indexes.iter().filter_map(|&index| self.wire.request(index)) {
            for result in request.tool_results() {
                let is_new = result.call_id.starts_with(STEP_CALL_PREFIX)
                    && seen.insert(result.call_id.clone());
                if is_new && seen.len() == number {
                    return observe(result.clone());
                }
            }
        }
        Observed::missing(format!("no result of call {number} reaches the model"))
    }
}

fn is_in_lane(lane: Option<Lane>, choice: LaneChoice) -> bool {
    matches!(
        (lane, choice),
        (Some(_), LaneChoice::Any)
            | (Some(Lane::Main), LaneChoice::Main)
            | (Some(Lane::Subagent(_)), LaneChoice::Subagent)
            | (Some(Lane::Compaction), LaneChoice::Compaction)
            | (Some(Lane::Side), LaneChoice::Side)
    )
}

fn describe_part(part: Part) -> String {
    match part {
        Part::Text(text) | Part::Thinking { text, .. } => text,
        Part::ToolCall(call) => to_text(&call.arguments),
        Part::ToolResult(result) => result.content,
        Part::Other(value) => value.to_string(),
    }
}

fn describe_tool(tool: &OfferedTool) -> String {
    json!({"name": tool.full_name(), "description": tool.description, "schema": tool.schema})
        .to_string()
}

/// Each request repeats the earlier ones, and a count of matches should not grow with that.
fn join_distinct(texts: Vec<String>) -> Observed {
    let mut seen = HashSet::new();
    let distinct: Vec<&str> =
        texts.iter().map(String::as_str).filter(|text| seen.insert(*text)).collect();
    Observed::text(distinct.join("\n"))
}

/// Returns the values at a JSON pointer in which `*` stands for every key or item.
pub(super) fn select_values<'a>(root: &'a Value, pointer: &str) -> Vec<&'a Value> {
    let mut values = vec![root];
    for key in pointer.split('/').skip(1) {
        let children = values.into_iter().flat_map(|value| match (key, value) {
            ("*", Value::Array(items)) => items.iter().collect(),
            ("*", Value::Object(fields)) => fields.values().collect(),
            ("-", Value::Array(items)) => items.last().into_iter().collect(),
            _ => value.pointer(&format!("/{key}")).into_iter().collect::<Vec<_>>(),
        });
        values = children.collect();
    }
    values
}
