//! This module adds the tools that the main lane offers to a fingerprint.

use std::collections::BTreeMap;

use canarygrid_wire::{OfferedTool, ToolAccess, WireLog, deferred_namespaces, offered_tools};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::fields::{Component, FieldValue, Fields, OFFERED_TOOLS_FIELD};
use super::mask::Mask;
use super::word_sample::WordSample;

/// A name with this ending stands for the tools of a namespace, which only a search would name.
pub(super) const WHOLE_NAMESPACE: &str = "__*";

/// Each key is a tool's full name.
pub(super) type ToolsByName = BTreeMap<String, ToolFacts>;

/// This is what even an abridged fingerprint knows about a tool.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct ToolFacts {
    pub(super) access: Access,
    /// A baseline of the first release lists a tool only if the first request defines it in JSON, and then
    /// under this name, which has no namespace.
    pub(super) defined_as: Option<String>,
    /// This is `None` if the request only names the tool.
    pub(super) parameters: Option<Vec<String>>,
    pub(super) description: WordSample,
}

/// This is [`ToolAccess`] as a baseline stores it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Access {
    #[default]
    Direct,
    Deferred,
    Code,
}

/// Adds the tools that any of the calls offers, as the earliest of them describes each.
pub(super) fn add_tools(
    fields: &mut Fields,
    log: &WireLog,
    calls: &[usize],
    mask: &Mask,
) -> ToolsByName {
    let first_request = calls.first().and_then(|&index| log.request(index)).unwrap_or_default();
    let mut tools = ToolsByName::new();
    for (position, &index) in calls.iter().enumerate() {
        let (offered, namespaces) = read_offers(log, index);
        for tool in offered {
            tools.entry(tool.full_name()).or_insert_with(|| {
                let is_defined = position == 0 && first_request.tool(&tool.name).is_some();
                add_tool(fields, &tool, is_defined, mask)
            });
        }
        for name in namespaces {
            tools.insert(name, ToolFacts { access: Access::Deferred, ..ToolFacts::default() });
        }
    }
    let names = FieldValue::distinct_lines(tools.keys().cloned());
    fields.set(Component::Tools, OFFERED_TOOLS_FIELD, names);
    tools
}

/// Returns the full names of the tools that a call offers.
pub(super) fn list_tool_names(log: &WireLog, index: usize) -> Vec<String> {
    let (tools, namespaces) = read_offers(log, index);
    tools.iter().map(OfferedTool::full_name).chain(namespaces).collect()
}

/// Returns the tools that a call names, and the namespaces that it offers as a whole.
fn read_offers(log: &WireLog, index: usize) -> (Vec<OfferedTool>, Vec<String>) {
    let (Some(protocol), Some(body)) = (log.calls()[index].model_protocol(), log.body(index))
    else {
        return Default::default();
    };
    let namespaces = deferred_namespaces(protocol, &body).into_iter();
    (offered_tools(protocol, &body), namespaces.map(|name| name + WHOLE_NAMESPACE).collect())
}

fn add_tool(fields: &mut Fields, tool: &OfferedTool, is_defined: bool, mask: &Mask) -> ToolFacts {
    let access = match tool.access {
        ToolAccess::Deferred => Access::Deferred,
        ToolAccess::Code => Access::Code,
        _ => Access::Direct,
    };
    if access == Access::Deferred && !is_defined && tool.schema.is_null() {
        return ToolFacts { access, ..ToolFacts::default() };
    }

    let name = tool.full_name();
    let lines = mask.prose(&tool.description);
    let description = WordSample::of(&lines.join("\n"));
    fields.set(Component::Tools, format!("{name}.description"), FieldValue::Prose(lines));

    let mut schema = Vec::new();
    flatten_json("", &mask.json(&tool.schema), &mut schema);
    fields.set(Component::Tools, format!("{name}.schema"), FieldValue::Lines(schema));

    let properties = tool.schema["properties"].as_object().into_iter().flatten();
    ToolFacts {
        access,
        defined_as: is_defined.then(|| tool.name.clone()),
        parameters: Some(properties.map(|(parameter, _)| parameter.clone()).collect()),
        description,
    }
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
