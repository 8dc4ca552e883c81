//! This module reads a fingerprint from the wire log of one trial.

use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};

use canarygrid_wire::{
    CacheSimulation, Call, Lane, Mode, Part, Request, Role, WireLog,
    find_breaks_with_billing_block, simulate_cache,
};
use serde_json::json;

use super::cache_marks::add_first_breakpoints;
use super::fields::{Component, FieldValue, Fields};
use super::lanes::{add_pre_prompt, describe_request_groups, join_text};
use super::mask::Mask;
use super::record::{Details, Fingerprint};
use super::settings::{add_headers, add_settings};
use super::tools::add_tools;

/// Of a long tool result, only this many lines are kept at each end.
const RESULT_END_LINES: usize = 12;

/// A side call is identified by this many characters from the start of its instructions.
const SIDE_CALL_OPENING_CHARS: usize = 70;

/// The gateway answers a call to a forbidden host with this HTTP status.
const FORBIDDEN: u16 = 403;

impl Fingerprint {
    /// Returns a trial's fingerprint, or `None` if the harness never began its main conversation.
    ///
    /// Most of what follows the first request depends on the model, and is left out of a live trial.
    pub fn take(log: &WireLog, prompt: &str, mode: Mode, mask: &Mask) -> Option<Self> {
        let main_calls = find_calls_before_compaction(log);
        let first = *main_calls.first()?;
        let first_request = log.request(first)?;
        let first_body = log.body(first)?;

        let mut fields = Fields::default();
        add_settings(&mut fields, &first_body, mask);
        add_headers(&mut fields, &log.calls()[first], mask);
        add_first_breakpoints(&mut fields, &first_body);
        add_pre_prompt(&mut fields, &first_request, prompt, |text| mask.prose(text));
        fields.add_hosts(log);

        // The tools of a server that is slow to start may be missing from the first request.
        let last = if mode == Mode::Live { first } else { *main_calls.last()? };
        let tools = add_tools(&mut fields, log, &[first, last], mask);

        if mode != Mode::Live {
            let requests = main_calls.iter().filter_map(|&index| log.request(index));
            let keeps_prefix = json!(each_request_extends_the_last(requests, mask));
            fields.set(Component::Cache, "keeps_prefix", FieldValue::Setting(keeps_prefix));

            let last_request = log.request(last)?;
            fields.add_tool_results(&last_request, mask);
            fields.add_later_reminders(&first_request, &last_request, mask);
            fields.add_side_calls(log, mask);
        }

        let simulation = simulate_cache(log, |_model| None);
        let details = Details {
            groups: describe_request_groups(log, mode, mask),
            is_live: mode == Mode::Live,
            tools,
            unmasked_cache: if mode == Mode::Live {
                BTreeMap::new()
            } else {
                check_prefixes(log, &simulation)
            },
            prefix_breaks: simulation.breaks,
            invalid_masks: mask.invalid_patterns().to_vec(),
            ..Details::default()
        };
        Some(Self { fields, details: Some(details) })
    }
}

impl Fields {
    fn add_hosts(&mut self, log: &WireLog) {
        let hosts = log.calls().iter().filter_map(|call| {
            let note = if call.status == Some(FORBIDDEN) { " (refused)" } else { "" };
            Some(format!("{}{note}", call.host()?))
        });
        self.set(Component::Telemetry, "hosts", FieldValue::distinct_lines(hosts));
    }

    /// Adds what the harness told the model about each tool call.
    fn add_tool_results(&mut self, request: &Request, mask: &Mask) {
        // Parallel calls end in any order, so a result goes by the position of its call.
        let calls = request.parts().filter_map(|part| match part {
            Part::ToolCall(call) => Some(call),
            _ => None,
        });
        let mut calls_by_id: HashMap<&str, VecDeque<(usize, &str)>> = HashMap::new();
        for (number, call) in (1..).zip(calls) {
            calls_by_id.entry(&call.id).or_default().push_back((number, &call.name));
        }

        let mut results = Vec::new();
        for (position, result) in (1..).zip(request.tool_results()) {
            let call = calls_by_id.get_mut(result.call_id.as_str()).and_then(VecDeque::pop_front);
            results.push((call.unwrap_or((position, "unknown")), result));
        }
        results.sort_by_key(|(call, _)| *call);

        let mut lines_by_tool: BTreeMap<&str, Vec<String>> = BTreeMap::new();
        let mut errors = Vec::new();
        for ((number, tool), result) in results {
            let lines = keep_both_ends(mask.output(&result.content));
            lines_by_tool.entry(tool).or_default().extend(lines);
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
        self.set(Component::Telemetry, "side_calls", FieldValue::distinct_lines(descriptions));
    }
}

/// Returns the positions of the main conversation's calls, up to the first compaction.
fn find_calls_before_compaction(log: &WireLog) -> Vec<usize> {
    let calls = log.calls().iter().enumerate();
    calls
        .take_while(|(_, call)| call.lane != Some(Lane::Compaction))
        .filter(|(_, call)| call.lane == Some(Lane::Main))
        .map(|(index, _)| index)
        .collect()
}

/// Says whether the main lane resends its prefix byte for byte. An id that the mask hides from a
/// reader still breaks a provider's cache.
fn check_prefixes(log: &WireLog, simulation: &CacheSimulation) -> BTreeMap<String, bool> {
    if simulation.calls.is_empty() {
        return BTreeMap::new();
    }
    let [breaks, breaks_with_block] =
        [simulation.breaks.clone(), find_breaks_with_billing_block(log)]
            .map(|breaks| breaks.into_iter().filter(|found| found.lane == Lane::Main))
            .map(|breaks| breaks.map(|found| (found.call, found.place)).collect::<Vec<_>>());
    BTreeMap::from([
        ("keeps_prefix".to_owned(), breaks.is_empty()),
        ("keeps_billing_block".to_owned(), breaks == breaks_with_block),
    ])
}

/// This is how the first release checked the prefix, so its baselines are compared with this.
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
