//! Reads a fingerprint off the wire log of one trial.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use canarygrid_wire::{Call, Lane, Message, Mode, Part, Request, Role, WireLog};
use serde_json::{Value, json};

use super::{Component, Fingerprint, Mask, Trait};

pub(super) const OFFERED: &str = "offered";

/// Request fields with a meaning of their own, by the names that the protocols give them.
const SETTINGS: [(Component, &str, &[&str]); 16] = [
    (Component::Sampling, "model", &["model"]),
    (
        Component::Sampling,
        "effort",
        &["output_config.effort", "reasoning_effort", "reasoning.effort"],
    ),
    (Component::Sampling, "thinking", &["thinking"]),
    (Component::Sampling, "temperature", &["temperature"]),
    (Component::Sampling, "top_p", &["top_p"]),
    (Component::Sampling, "top_k", &["top_k"]),
    (
        Component::Sampling,
        "max_tokens",
        &["max_tokens", "max_completion_tokens", "max_output_tokens"],
    ),
    (Component::Sampling, "stop", &["stop", "stop_sequences"]),
    (Component::Sampling, "verbosity", &["verbosity", "text.verbosity"]),
    (Component::Sampling, "frequency_penalty", &["frequency_penalty"]),
    (Component::Sampling, "presence_penalty", &["presence_penalty"]),
    (Component::Compaction, "context_management", &["context_management"]),
    (Component::Tools, "choice", &["tool_choice"]),
    (Component::Tools, "parallel", &["parallel_tool_calls"]),
    (Component::Cache, "key", &["prompt_cache_key"]),
    (Component::Cache, "automatic", &["cache_control"]),
];
const CONVERSATION: [&str; 5] = ["tools", "system", "messages", "instructions", "input"];
const PLUMBING_HEADERS: [&str; 3] = ["content-length", "host", "connection"];
/// A longer tool result is kept as its two ends and its size.
const RESULT_END_LINES: usize = 12;
const SIDE_CALL_OPENING_CHARS: usize = 70;

impl Fingerprint {
    /// `None` if the harness never got as far as its main conversation.
    ///
    /// What follows the first request depends on the model, so a live trial gives only the rest.
    pub fn take(log: &WireLog, prompt: &str, mode: Mode, mask: &Mask) -> Option<Self> {
        let calls = || log.calls().iter().enumerate();
        let before_compaction = calls().take_while(|(_, call)| call.lane != Some(Lane::Compaction));
        let main = before_compaction.filter(|(_, call)| call.lane == Some(Lane::Main));
        let main: Vec<usize> = main
            .map(|(index, _)| index)
            .take(if mode == Mode::Live { 2 } else { usize::MAX })
            .collect();
        let (first, last) = (*main.first()?, *main.last()?);
        let (opening, body) = (log.request(first)?, log.body(first)?);

        let mut fingerprint = Self::default();
        fingerprint.add_settings(&body, mask);
        fingerprint.add_headers(&log.calls()[first], mask);
        fingerprint.add_pre_prompt(&opening, prompt, mask);
        fingerprint.add_tools(&opening, mask);
        fingerprint.set(Component::Cache, "breakpoints", Trait::Lines(breakpoints(&body)));
        let hosts = calls().filter_map(|(_, call)| {
            Some(format!(
                "{}{}",
                call.host()?,
                if call.status == Some(403) { " (refused)" } else { "" }
            ))
        });
        fingerprint.set(
            Component::Telemetry,
            "hosts",
            Trait::Lines(Vec::from_iter(BTreeSet::from_iter(hosts))),
        );
        if mode != Mode::Live {
            let kept = keeps_prefix(main.iter().filter_map(|&index| log.request(index)), mask);
            fingerprint.set(Component::Cache, "keeps_prefix", Trait::Setting(json!(kept)));
            fingerprint.add_later_turns(&opening, &log.request(last)?, mask);
            let others = calls().filter(|(_, call)| {
                matches!(call.lane, None | Some(Lane::Side)) && call.host().is_none()
            });
            let kinds: BTreeSet<String> =
                others.map(|(index, call)| side_call(call, log.request(index), mask)).collect();
            fingerprint.set(
                Component::Telemetry,
                "side_calls",
                Trait::Lines(Vec::from_iter(kinds)),
            );
        }
        Some(fingerprint)
    }

    /// A field that we do not know goes under `telemetry`, where it shows but does not block.
    fn add_settings(&mut self, body: &Value, mask: &Mask) {
        let fields = body
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(name, _)| !CONVERSATION.contains(&name.as_str()));
        let mut rest: BTreeMap<String, &Value> = BTreeMap::new();
        for (name, value) in fields {
            match value.as_object().filter(|_| {
                ["output_config", "reasoning", "text", "metadata", "client_metadata"]
                    .contains(&name.as_str())
            }) {
                Some(group) => rest
                    .extend(group.iter().map(|(inner, value)| (format!("{name}.{inner}"), value))),
                None => drop(rest.insert(name.clone(), value)),
            }
        }
        for (component, field, names) in SETTINGS {
            for value in names.iter().filter_map(|name| rest.remove(*name)) {
                self.set(
                    component,
                    field,
                    Trait::Setting(if field == "key" {
                        masked(value, mask)
                    } else {
                        value.clone()
                    }),
                );
            }
        }
        for (name, value) in rest {
            self.set(Component::Telemetry, name, Trait::Setting(masked(value, mask)));
        }
    }

    fn add_headers(&mut self, call: &Call, mask: &Mask) {
        for (name, value) in
            call.headers.iter().filter(|(name, _)| !PLUMBING_HEADERS.contains(&name.as_str()))
        {
            let value = mask.value(value);
            let features = || value.split(',').map(|feature| feature.trim().to_owned()).collect();
            let value = if name.ends_with("-beta") {
                Trait::Lines(features())
            } else {
                Trait::Setting(json!(value))
            };
            self.set(Component::Telemetry, format!("header.{name}"), value);
        }
    }

    fn add_pre_prompt(&mut self, opening: &Request, prompt: &str, mask: &Mask) {
        let (system, rest): (Vec<&Message>, _) =
            opening.messages.iter().partition(|message| message.role == Role::System);
        self.set(Component::PrePrompt, "system", Trait::Prose(mask.prose(&text_of(system))));
        let injected = text_of(rest).replace(prompt.trim(), "");
        self.set(Component::PrePrompt, "reminders", Trait::Prose(mask.prose(&injected)));
    }

    fn add_tools(&mut self, opening: &Request, mask: &Mask) {
        let names = opening.tools.iter().map(|tool| tool.name.clone());
        self.set(
            Component::Tools,
            OFFERED,
            Trait::Lines(Vec::from_iter(BTreeSet::from_iter(names))),
        );
        for tool in &opening.tools {
            self.set(
                Component::Tools,
                format!("{}.description", tool.name),
                Trait::Prose(mask.prose(&tool.description)),
            );
            let mut schema = Vec::new();
            flatten("", &masked(&tool.schema, mask), &mut schema);
            self.set(Component::Tools, format!("{}.schema", tool.name), Trait::Lines(schema));
        }
    }

    /// What the harness made of each tool's result, and what it slipped in between turns.
    fn add_later_turns(&mut self, opening: &Request, last: &Request, mask: &Mask) {
        let called: HashMap<&str, &str> = (last.parts())
            .filter_map(|part| {
                if let Part::ToolCall(call) = part {
                    Some((call.id.as_str(), call.name.as_str()))
                } else {
                    None
                }
            })
            .collect();
        let mut results: BTreeMap<&str, Vec<String>> = BTreeMap::new();
        let mut refused = Vec::new();
        for (number, result) in (1..).zip(last.tool_results()) {
            let tool = called.get(result.call_id.as_str()).copied().unwrap_or("unknown");
            results.entry(tool).or_default().extend(both_ends(mask.output(&result.content)));
            refused.extend(
                (result.is_error == Some(true)).then(|| format!("call {number}, to {tool}")),
            );
        }
        for (tool, lines) in results {
            self.set(Component::Safety, format!("{tool}.results"), Trait::Lines(lines));
        }
        self.set(Component::Safety, "errors", Trait::Lines(refused));

        let said = |request: &Request| {
            mask.output(&text_of(
                request.messages.iter().filter(|message| message.role != Role::Assistant),
            ))
        };
        let known = BTreeSet::from_iter(said(opening));
        let later = said(last).into_iter().filter(|line| !known.contains(line));
        self.set(Component::PrePrompt, "later_reminders", Trait::Lines(later.collect()));
    }
}

fn text_of<'a>(messages: impl IntoIterator<Item = &'a Message>) -> String {
    messages.into_iter().map(|message| message.text() + "\n").collect()
}

fn masked(value: &Value, mask: &Mask) -> Value {
    match value {
        Value::String(text) => mask.prose(text).join("\n").into(),
        Value::Array(items) => items.iter().map(|item| masked(item, mask)).collect(),
        Value::Object(fields) => {
            fields.iter().map(|(name, field)| (name.clone(), masked(field, mask))).collect()
        }
        other => other.clone(),
    }
}

/// One `path: value` line for each leaf, so that a change to a schema names its place.
fn flatten(path: &str, value: &Value, lines: &mut Vec<String>) {
    match value {
        Value::Object(fields) if !fields.is_empty() => {
            fields.iter().for_each(|(name, field)| {
                flatten(format!("{path}.{name}").trim_start_matches('.'), field, lines)
            });
        }
        leaf => lines.push(format!("{path}: {leaf}")),
    }
}

fn breakpoints(body: &Value) -> Vec<String> {
    let mut found = Vec::new();
    for section in CONVERSATION {
        let items = body[section].as_array().map_or(&[][..], Vec::as_slice);
        for (number, item) in (1..).zip(items) {
            let blocks = item["content"].as_array().into_iter().flatten().chain([item]);
            let place = if number == items.len() { "last".to_owned() } else { number.to_string() };
            found.extend(
                blocks
                    .filter_map(|block| block.get("cache_control"))
                    .map(|control| format!("{section}[{place}]: {control}")),
            );
        }
    }
    found
}

/// A provider's cache helps only while each request begins with the whole of the one before.
fn keeps_prefix(requests: impl Iterator<Item = Request>, mask: &Mask) -> bool {
    let mut previous: Option<(_, Vec<Part>)> = None;
    for request in requests {
        let parts = request.parts().map(|part| {
            if let Part::Text(text) = part { Part::Text(mask.value(text)) } else { part.clone() }
        });
        let parts: Vec<Part> = parts.collect();
        if previous
            .is_some_and(|(tools, earlier)| tools != request.tools || !parts.starts_with(&earlier))
        {
            return false;
        }
        previous = Some((request.tools, parts));
    }
    true
}

fn both_ends(mut lines: Vec<String>) -> Vec<String> {
    if lines.len() > 3 * RESULT_END_LINES {
        let middle = RESULT_END_LINES..lines.len() - RESULT_END_LINES;
        lines.splice(middle.clone(), [format!("<{} more lines>", middle.len())]);
    }
    lines
}

fn side_call(call: &Call, request: Option<Request>, mask: &Mask) -> String {
    let Some(request) = request else {
        return format!("{} {}", call.method, mask.value(&call.target));
    };
    let instructions = request.messages.first().and_then(|message| message.parts.last());
    let opening = if let Some(Part::Text(text)) = instructions {
        mask.prose(text).into_iter().next()
    } else {
        None
    };
    format!("{}: {:.SIDE_CALL_OPENING_CHARS$}", request.model, opening.unwrap_or_default())
}
