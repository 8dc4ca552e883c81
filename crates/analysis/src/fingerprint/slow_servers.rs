//! This module keeps a busy machine from being taken for the loss of a tool.
//!
//! A harness waits only so long for an MCP server, so a short trial may end without its tools. If the
//! candidate offers them in another scenario, they are reported and are no loss.

use std::collections::BTreeSet;

use super::change::{Difference, FingerprintChange};
use super::diff::sort_changes;
use super::fields::{Component, OFFERED_TOOLS_FIELD};
use super::record::Fingerprint;

/// This field of [`Component::Tools`] lists the tools that only some scenarios lack.
pub(super) const SOMETIMES_MISSING_FIELD: &str = "sometimes_missing";

const SERVER_TOOL_PREFIX: &str = "mcp__";

/// Moves each removed tool of a server that one of the candidate's fingerprints offers into a
/// change of its own.
pub(crate) fn set_aside_slow_servers<'a>(
    changes: &mut Vec<FingerprintChange>,
    candidate: impl Iterator<Item = &'a Fingerprint>,
) {
    let server_tools: BTreeSet<&String> = candidate
        .flat_map(|fingerprint| fingerprint.fields.lines(Component::Tools, OFFERED_TOOLS_FIELD))
        .filter(|name| name.starts_with(SERVER_TOOL_PREFIX))
        .collect();

    let mut missing = BTreeSet::new();
    for change in changes.iter_mut() {
        if change.lists_tools()
            && change.request_group().is_none()
            && let Difference::Text { removed, .. } = &mut change.difference
        {
            missing.extend(removed.extract_if(.., |name| server_tools.contains(name)));
        }
    }
    if missing.is_empty() {
        return;
    }

    changes.retain(|change| !change.difference.is_empty());
    changes.dedup();
    let added = missing.into_iter().collect();
    changes.push(FingerprintChange {
        component: Component::Tools,
        field: SOMETIMES_MISSING_FIELD.to_owned(),
        difference: Difference::Text { added, removed: Vec::new(), moved: Vec::new() },
    });
    sort_changes(changes);
}
