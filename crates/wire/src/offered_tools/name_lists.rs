//! This module reads the lists of deferred tools that a harness writes as text.
//!
//! Such a list is a heading that speaks of deferred tools, and then one name on each line. The
//! heading's exact words change between releases, so they are not relied on.

use serde_json::Value;

use super::tool::{OfferedTool, ToolAccess};
use crate::{Part, Request, Role};

/// Returns the tools that are on a list, and that no later list has withdrawn.
pub(super) fn read_deferred_tools(request: &Request) -> Vec<OfferedTool> {
    let names = follow_lists(request, |heading, line| {
        let is_list = heading.contains("deferred tools") || heading.contains("deferred-tools");
        (is_list && is_name(line)).then(|| line.to_owned())
    });
    names
        .into_iter()
        .map(|name| OfferedTool {
            name,
            namespace: None,
            description: String::new(),
            schema: Value::Null,
            access: ToolAccess::Deferred,
        })
        .collect()
}

/// Returns the namespaces that are on a list. Each line is `- NAME` or `- NAME: DESCRIPTION`.
pub(super) fn read_deferred_namespaces(request: &Request) -> Vec<String> {
    let mut namespaces = follow_lists(request, |heading, line| {
        let name = line.strip_prefix("- ")?.split(':').next()?;
        if heading.contains("deferred tool namespaces") {
            Some(name.trim_end_matches('_').to_owned())
        } else if heading.contains("tools from the following sources") {
            // A tool search lists each MCP server under the name that the user gave it.
            Some(format!("mcp__{}", name.replace('-', "_")))
        } else {
            None
        }
    });
    namespaces.retain(|name| is_name(name));
    namespaces
}

/// Collects the entries of all lists. `read_entry` is given a heading in lower case and a line below
/// it, and ends the list by returning `None`.
fn follow_lists(
    request: &Request,
    read_entry: impl Fn(&str, &str) -> Option<String>,
) -> Vec<String> {
    let mut entries = Vec::new();
    for text in list_harness_texts(request) {
        let mut heading = String::new();
        for line in text.lines().map(str::trim) {
            if let Some(entry) = read_entry(&heading, line) {
                entries.retain(|known| *known != entry);
                if !heading.contains("no longer") && !heading.starts_with("removed") {
                    entries.push(entry);
                }
            } else if line.ends_with([':', '>']) && !line.starts_with("</") {
                heading = line.to_lowercase();
            } else {
                heading.clear();
            }
        }
    }
    entries
}

/// Returns the texts that the harness wrote. It may append a reminder to a tool's result.
fn list_harness_texts(request: &Request) -> impl Iterator<Item = &str> {
    let messages = request.messages.iter().filter(|message| message.role != Role::Assistant);
    let texts = messages.flat_map(|message| &message.parts).filter_map(|part| match part {
        Part::Text(text) => Some(text.as_str()),
        Part::ToolResult(result) => Some(result.content.as_str()),
        _ => None,
    });
    request.tools.iter().map(|tool| tool.description.as_str()).chain(texts)
}

fn is_name(text: &str) -> bool {
    text.starts_with(|letter: char| letter.is_ascii_alphabetic())
        && text.chars().all(|letter| letter.is_ascii_alphanumeric() || "_-.".contains(letter))
}
