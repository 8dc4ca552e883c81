//! This module describes the requests after the first: the rest of the main lane, the subagents and
//! the compactions.
//!
//! A group's fields do not depend on the order of its requests, since subagents run side by side.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use canarygrid_wire::{Call, Lane, Message, Mode, ModelProtocol, Request, Role, WireLog};
use serde_json::Value;

use super::cache_marks::{CacheMarks, add_usual_marks};
use super::fields::{Component, FieldValue, Fields, OFFERED_TOOLS_FIELD, RequestGroup};
use super::mask::Mask;
use super::settings::{KNOWN_SETTINGS, add_headers, add_settings};
use super::tools::list_tool_names;

/// Every conversation has these roles, as soon as it is long enough.
const ORDINARY_ROLES: [&str; 3] = ["user", "assistant", "tool"];

/// An HTTP status from this one on says that a call failed.
const FIRST_ERROR_STATUS: u16 = 400;

/// Returns the fields of each group that has a request.
pub(super) fn describe_request_groups(
    log: &WireLog,
    mode: Mode,
    mask: &Mask,
) -> BTreeMap<RequestGroup, Fields> {
    let mut calls_by_group = group_calls(log);
    if mode == Mode::Live {
        // A live model chooses the subagents, and may later switch the harness to another mode.
        calls_by_group.retain(|group, _| *group == RequestGroup::Later);
        calls_by_group.values_mut().for_each(|calls| calls.truncate(1));
    }

    let mut groups = BTreeMap::new();
    for (group, calls) in calls_by_group {
        let mut fields = describe_settings(log, &calls, mask);
        match (mode, group) {
            (Mode::Live, _) => fields = keep_model_and_effort(&fields),
            (_, RequestGroup::Later) => describe_later_requests(&mut fields, log, &calls),
            (_, RequestGroup::Subagents) => describe_subagents(&mut fields, log, &calls, mask),
            (_, RequestGroup::Compaction) => {}
        }
        groups.insert(group, fields);
    }
    groups
}

/// Returns the positions of each group's calls. A call that repeats a failed one is left out,
/// because a harness may retry with other settings, and a loaded machine may cause the failure.
fn group_calls(log: &WireLog) -> BTreeMap<RequestGroup, Vec<usize>> {
    let mut calls_by_group: BTreeMap<RequestGroup, Vec<usize>> = BTreeMap::new();
    let mut lanes_that_failed = HashSet::new();
    let mut has_main_lane_begun = false;

    for (index, call) in log.calls().iter().enumerate() {
        let Some(lane) = call.lane else { continue };
        let is_retry = lanes_that_failed.remove(&lane);
        if has_failed(call) {
            lanes_that_failed.insert(lane);
        }
        let group = match lane {
            Lane::Main if has_main_lane_begun => RequestGroup::Later,
            Lane::Main => {
                has_main_lane_begun = true;
                continue;
            }
            Lane::Subagent(_) => RequestGroup::Subagents,
            Lane::Compaction => RequestGroup::Compaction,
            Lane::Side => continue,
        };
        if !is_retry {
            calls_by_group.entry(group).or_default().push(index);
        }
    }
    calls_by_group
}

/// A harness may close a stream as soon as it has read the whole reply, which is no failure.
fn has_failed(call: &Call) -> bool {
    let is_refused = call.status.is_some_and(|status| status >= FIRST_ERROR_STATUS);
    let is_cut_short = |protocol: ModelProtocol| {
        (call.fault.is_some() || !call.response.is_empty())
            && !protocol.read_reply(&call.response).complete
    };
    is_refused || call.model_protocol().is_some_and(is_cut_short)
}

/// Returns the settings of the calls. A setting that differs between them lists all its values.
fn describe_settings(log: &WireLog, calls: &[usize], mask: &Mask) -> Fields {
    let mut requests = Vec::new();
    let mut unknown_fields = BTreeSet::new();
    let mut roles = BTreeSet::new();
    for &index in calls {
        let body = log.body(index).unwrap_or_default();
        let mut request = Fields::default();
        add_settings(&mut request, &body, mask);
        // The values of unknown fields and of most headers often count turns or retries.
        let unknown = request.iter().filter(|(component, ..)| *component == Component::Telemetry);
        unknown_fields.extend(unknown.map(|(_, field, _)| field.to_owned()));
        add_headers(&mut request, &log.calls()[index], mask);
        roles.extend(list_unusual_roles(&body));
        requests.push(request);
    }

    let mut fields = Fields::default();
    for (component, field, _) in KNOWN_SETTINGS {
        fields.set(component, field, merge_setting(&requests, component, field));
    }
    // A cache key may hold the number of a subagent or of a compaction.
    fields.remove(Component::Cache, "key");

    let mut beta_features: BTreeMap<&str, Vec<String>> = BTreeMap::new();
    for (_, header, value) in requests.iter().flat_map(Fields::iter) {
        if let FieldValue::Lines(features) = value {
            beta_features.entry(header).or_default().extend_from_slice(features);
        }
    }
    for (header, features) in beta_features {
        fields.set(Component::Telemetry, header, FieldValue::distinct_lines(features));
    }
    fields.set(Component::Telemetry, "unknown_fields", FieldValue::distinct_lines(unknown_fields));
    fields.set(Component::Telemetry, "message_roles", FieldValue::distinct_lines(roles));
    fields
}

fn merge_setting(requests: &[Fields], component: Component, field: &str) -> FieldValue {
    let mut values: Vec<Value> = requests
        .iter()
        .map(|request| match request.get(component, field) {
            Some(FieldValue::Setting(value)) => value.clone(),
            _ => Value::Null,
        })
        .collect();
    values.sort_by_cached_key(Value::to_string);
    values.dedup();
    FieldValue::Setting(if values.len() == 1 { values.remove(0) } else { values.into() })
}

fn list_unusual_roles(body: &Value) -> impl Iterator<Item = String> {
    let messages = ["messages", "input"].into_iter().filter_map(|field| body[field].as_array());
    let roles = messages.flatten().filter_map(|message| message["role"].as_str());
    roles.filter(|role| !ORDINARY_ROLES.contains(role)).map(String::from)
}

fn keep_model_and_effort(all_fields: &Fields) -> Fields {
    let mut fields = Fields::default();
    for field in ["model", "effort"] {
        if let Some(value) = all_fields.get(Component::Sampling, field) {
            fields.set(Component::Sampling, field, value.clone());
        }
    }
    fields
}

/// Adds how the main lane uses the cache, and the tools that it still offers at its end.
fn describe_later_requests(fields: &mut Fields, log: &WireLog, calls: &[usize]) {
    add_cache_marks(fields, log, calls);
    let names = calls.last().into_iter().flat_map(|&index| list_tool_names(log, index));
    fields.set(Component::Tools, OFFERED_TOOLS_FIELD, FieldValue::distinct_lines(names));
}

/// Adds how subagents use the cache, the tools that any of them is offered, and the pre-prompt of the
/// one that was started first.
fn describe_subagents(fields: &mut Fields, log: &WireLog, calls: &[usize], mask: &Mask) {
    let mut calls = calls.to_vec();
    calls.sort_by_key(|&index| log.calls()[index].lane);

    add_cache_marks(fields, log, &calls);
    let names = calls.iter().flat_map(|&index| list_tool_names(log, index));
    fields.set(Component::Tools, OFFERED_TOOLS_FIELD, FieldValue::distinct_lines(names));
    if let Some(request) = calls.first().and_then(|&index| log.request(index)) {
        // The subagent's task comes from the script, so it is the same on both sides. Its pre-prompt
        // may hold counters and temporary paths, as a tool's output does.
        add_pre_prompt(fields, &request, "", |text| mask.output(text));
    }
}

fn add_cache_marks(fields: &mut Fields, log: &WireLog, calls: &[usize]) {
    let bodies = calls.iter().filter_map(|&index| log.body(index));
    let marks: Vec<CacheMarks> = bodies.map(|body| CacheMarks::read(&body)).collect();
    add_usual_marks(fields, &marks);
}

/// Adds what the harness itself tells the model in a lane's first request, which holds `prompt`.
pub(super) fn add_pre_prompt(
    fields: &mut Fields,
    request: &Request,
    prompt: &str,
    mask_text: impl Fn(&str) -> Vec<String>,
) {
    let (system, others): (Vec<&Message>, _) =
        request.messages.iter().partition(|message| message.role == Role::System);
    fields.set(Component::PrePrompt, "system", FieldValue::Prose(mask_text(&join_text(system))));

    let reminders = join_text(others).replace(prompt.trim(), "");
    fields.set(Component::PrePrompt, "reminders", FieldValue::Prose(mask_text(&reminders)));
}

pub(super) fn join_text<'a>(messages: impl IntoIterator<Item = &'a Message>) -> String {
    messages.into_iter().map(|message| message.text() + "\n").collect()
}
