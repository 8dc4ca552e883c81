//! This module reads a fingerprint from the wire log of one trial.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use canarygrid_wire::{Call, Lane, Message, Mode, Part, Request, Role, WireLog};
use serde_json::{Value, json};

use super::fields::{Component, FieldValue, Fingerprint, OFFERED_TOOLS_FIELD};
use super::mask::Mask;
use super::settings::{add_cache_breakpoints, add_headers, add_settings};

/// Of a long tool result, only this many lines are kept at each end.
const RESULT_END_LINES: usize = 12;

/// A side call is identified by this many characters from the start of its instructions.
const SIDE_CALL_OPENING_CHARS: usize = 70;

/// The gateway answers a call to a forbidden host with this HTTP status.
const FORBIDDEN: u16 = 403;

impl Fingerprint {
    /// Returns a trial's fingerprint, or `None` if the harness never began its main conversation.
    ///
    /// Whatever follows the first request depends on the model, so it is left out of a live trial.
    pub fn take(log: &WireLog, prompt: &str, mode: Mode, mask: &Mask) -> Option<Self> {
        let main_calls = find_main_calls(log);
        let first = *main_calls.first()?;
        let first_request = log.request(first)?;
        let first_body = log.body(first)?;

        let mut fingerprint = Self::default();
        add_settings(&mut fingerprint, &first_body, mask);
        add_headers(&mut fingerprint, &log.calls()[first], mask);
        add_cache_breakpoints(&mut fingerprint, &first_body);
        fingerprint.add_pre_prompt(&first_request, prompt, mask);
        fingerprint.add_tools(&first_request, mask);
        fingerprint.add_hosts(log);

        if mode != Mode::Live {
            let requests = main_calls.iter().filter_map(|&index| log.request(index));
            let keeps_prefix = json!(each_request_extends_the_last(requests, mask));
            fingerprint.set(Component::Cache, "keeps_prefix", FieldValue::Setting(keeps_prefix));

            let last_request = log.request(*main_calls.last()?)?;
            fingerprint.add_tool_results(&last_request, mask);
            fingerprint.add_later_reminders(&first_request, &last_request, mask);
            fingerprint.add_side_calls(log, mask);
        }
        Some(fingerprint)
    }

    fn add_pre_prompt(&mut self, request: &Request, prompt: &str, mask: &Mask) {
        let (system, others): (Vec<&Message>, _) =
            request.messages.iter().partition(|message| message.role == Role::System);
        self.set(Component::PrePrompt, "system", FieldValue::Prose(mask.prose(&join_text(system))));

        let reminders = join_text(others).replace(prompt.trim(), "");
        self.set(Component::PrePrompt, "reminders", FieldValue::Prose(mask.prose(&reminders)));
    }

    fn add_tools(&mut self, request: &Request, mask: &Mask) {
        let names = request.tools.iter().map(|tool| tool.name.clone());
        self.set(Component::Tools, OFFERED_TOOLS_FIELD, distinct_lines(names));

        for tool in &request.tools {
            let description = FieldValue::Prose(mask.prose(&tool.description));
            self.set(Component::Tools, format!("{}.description", tool.name), description);

            let mut schema = Vec::new();
            flatten_json("", &mask.json(&tool.schema), &mut schema);
            self.set(Component::Tools, format!("{}.schema", tool.name), FieldValue::Lines(schema));
        }
    }

    fn add_hosts(&mut self, log: &WireLog) {
        let hosts = log.calls().iter().filter_map(|call| {
            let note = if call.status == Some(FORBIDDEN) { " (refused)" } else { "" };
            Some(format!("{}{note}", call.host()?))
        });
        self.set(Component::Telemetry, "hosts", distinct_lines(hosts));
    }

    /// Adds what the harness told the model about each tool call.
    fn add_tool_results(&mut self, request: &Request, mask: &Mask) {
        let mut tools_by_call_id = HashMap::new();
        for part in request.parts() {
            if let Part::ToolCall(call) = part {
                tools_by_call_id.insert(call.id.as_str(), call.name.as_str());
            }
        }

        let mut lines_by_tool: BTreeMap<&str, Vec<String>> = BTreeMap::new();
        let mut errors = Vec::new();
        for (number, result) in (1..).zip(request.tool_results()) {
            let tool = tools_by_call_id.get(result.call_id.as_str()).copied().unwrap_or("unknown");
            lines_by_tool
                .entry(tool)
                .or_default()
                .extend(keep_both_ends(mask.output(&result.content)));
            if result.is_error == Some(true) {
                errors.push(format!("call {number}, to {tool}"));
            }
        }

        for (tool, lines) in lines_by_tool {
            self.set(Component::Safety, format!("{tool}.results"), FieldValue::Lines(lines));
        }
        self.set(Component::Safety, "errors", FieldValue::Lines(errors));
    }

    /// Adds the text that the harness inserted between turns.
    fn add_later_reminders(&mut self, first: &Request, last: &Request, mask: &Mask) {
        let read_lines = |request: &Request| {
            let messages =
                request.messages.iter().filter(|message| message.role != Role::Assistant);
            mask.output(&join_text(messages))
        };
        let first_lines: BTreeSet<String> = read_lines(first).into_iter().collect();
        let mut later_lines = read_lines(last);
        later_lines.retain(|line| !first_lines.contains(line));
        self.set(Component::PrePrompt, "later_reminders", FieldValue::Lines(later_lines));
    }

    fn add_side_calls(&mut self, log: &WireLog, mask: &Mask) {
        let mut descriptions = Vec::new();
        for (index, call) in log.calls().iter().enumerate() {
            if matches!(call.lane, None | Some(Lane::Side)) && call.host().is_none() {
                descriptions.push(describe_side_call(call, log.request(index), mask));
            }
        }
        self.set(Component::Telemetry, "side_calls", distinct_lines(descriptions));
    }
}

/// Returns the positions of the main conversation's calls, up to the first compaction.
fn find_main_calls(log: &WireLog) -> Vec<usize> {
    let calls = log.calls().iter().enumerate();
    calls
        .take_while(|(_, call)| call.lane != Some(Lane::Compaction))
        .filter(|(_, call)| call.lane == Some(Lane::Main))
        .map(|(index, _)| index)
        .collect()
}

/// Returns the lines in sorted order, each of them once.
fn distinct_lines(lines: impl IntoIterator<Item = String>) -> FieldValue {
    let distinct: BTreeSet<String> = lines.into_iter().collect();
    FieldValue::Lines(distinct.into_iter().collect())
}

fn join_text<'a>(messages: impl IntoIterator<Item = &'a Message>) -> String {
    messages.into_iter().map(|message| message.text() + "\n").collect()
}

/// Writes one `path: value` line for each leaf, so that a change to a schema names its place.
fn flatten_json(path: &str, value: &Value, lines: &mut Vec<String>) {
    match value {
        Value::Object(fields) if !fields.is_empty() => {
            for (name, field) in fields {
                flatten_json(format!("{path}.{name}").trim_start_matches('.'), field, lines);
            }
        }
        leaf => lines.push(format!("{path}: {leaf}")),
    }
}

/// A provider's cache helps only while each request begins with the whole of the one before it.
fn each_request_extends_the_last(requests: impl Iterator<Item = Request>, mask: &Mask) -> bool {
    let mask_part = |part: &Part| match part {
        Part::Text(text) => Part::Text(mask.value(text)),
        other => other.clone(),
    };

    let mut previous: Option<(_, Vec<Part>)> = None;
    for request in requests {
        let parts: Vec<Part> = request.parts().map(mask_part).collect();
        if let Some((previous_tools, previous_parts)) = previous
            && (previous_tools != request.tools || !parts.starts_with(&previous_parts))
        {
            return false;
        }
        previous = Some((request.tools, parts));
    }
    true
}

fn keep_both_ends(mut lines: Vec<String>) -> Vec<String> {
    if lines.len() > 3 * RESULT_END_LINES {
        let middle = RESULT_END_LINES..lines.len() - RESULT_END_LINES;
        let placeholder = format!("<{} more lines>", middle.len());
        lines.splice(middle, [placeholder]);
    }
    lines
}

fn describe_side_call(call: &Call, request: Option<Request>, mask: &Mask) -> String {
    let Some(request) = request else {
        return format!("{} {}", call.method, mask.value(&call.target));
    };
    let first_line = match request.messages.first().and_then(|message| message.parts.last()) {
        Some(Part::Text(instructions)) => mask.prose(instructions).into_iter().next(),
        _ => None,
    };
    format!("{}: {:.SIDE_CALL_OPENING_CHARS$}", request.model, first_line.unwrap_or_default())
}
