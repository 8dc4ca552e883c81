//! This module checks selectors, by which a user names a component or a field of a fingerprint.
//!
//! A misspelled selector would match nothing, and so block nothing. Most fields have fixed names. The
//! others are named after a tool, a header or a part of a request, so only a fingerprint can say
//! whether they exist.

use std::collections::BTreeSet;

use strsim::damerau_levenshtein;

use super::cache_marks::{BREAKPOINTS_FIELD, MOVING_MARK_FIELD};
use super::fields::{Component, OFFERED_TOOLS_FIELD, RequestGroup};
use super::record::Fingerprint;
use super::settings::KNOWN_SETTINGS;
use super::slow_servers::SOMETIMES_MISSING_FIELD;

/// These fields have fixed names, and are not among the [`KNOWN_SETTINGS`].
const OTHER_FIXED_FIELDS: [(Component, &str); 18] = [
    (Component::PrePrompt, "system"),
    (Component::PrePrompt, "reminders"),
    (Component::PrePrompt, "later_reminders"),
    (Component::Tools, OFFERED_TOOLS_FIELD),
    (Component::Tools, "deferred"),
    (Component::Tools, "in_code_mode"),
    (Component::Tools, SOMETIMES_MISSING_FIELD),
    (Component::Cache, BREAKPOINTS_FIELD),
    (Component::Cache, MOVING_MARK_FIELD),
    (Component::Cache, "keeps_prefix"),
    (Component::Cache, "keeps_billing_block"),
    (Component::Safety, "errors"),
    (Component::Telemetry, "header"),
    (Component::Telemetry, "conversations"),
    (Component::Telemetry, "hosts"),
    (Component::Telemetry, "message_roles"),
    (Component::Telemetry, "unknown_fields"),
    (Component::Telemetry, "side_calls"),
];

/// A name that is this many edits or fewer from a fixed name is taken for a misspelling of it.
const MAX_MISSPELLING_EDITS: usize = 2;

/// Checks that a selector such as `tools` or `sampling.effort` can match a field. The error is a
/// clause that gives the nearest name.
pub fn check_selector(selector: &str) -> Result<(), String> {
    let fixed = list_fixed_selectors();
    let component = Component::of(selector).map_err(|problem| {
        let components = Component::ALL.map(|component| component.name().to_owned());
        let nearest = find_nearest(selector, components.iter().chain(&fixed));
        format!("{problem} (the nearest name is `{nearest}`)")
    })?;
    if selector == component.name() || is_fixed(selector) {
        return Ok(());
    }

    let field = selector.split_once('.').map_or("", |(_, field)| field);
    match correct_field(component, field, &fixed) {
        Some(nearest) => Err(format!("`{selector}` is no field (the nearest name is `{nearest}`)")),
        None => Ok(()),
    }
}

/// Returns the selector that the user probably meant, or `None` if a harness may have this field.
fn correct_field(component: Component, field: &str, fixed: &[String]) -> Option<String> {
    let component_name = component.name();
    let is_a_name = |letter: char| letter.is_alphanumeric() || "._-:/".contains(letter);
    if field.split('.').any(str::is_empty) || !field.chars().all(is_a_name) {
        return Some(component_name.to_owned());
    }

    let tool_fields: &[&str] = match component {
        Component::Tools => &["description", "schema", "parameters"],
        Component::Safety => &["results"],
        Component::Telemetry => &[],
        _ => return Some(find_nearest(&format!("{component_name}.{field}"), fixed)),
    };
    let (name, rest) = field.split_once('.').unwrap_or((field, ""));
    if tool_fields.contains(&rest) {
        return None;
    }
    if component == Component::Telemetry && name == "header" {
        // Headers are recorded in lower case.
        let lower_case = field.to_lowercase();
        return (lower_case != field).then(|| format!("{component_name}.{lower_case}"));
    }

    let start = format!("{component_name}.{name}");
    let own_fields = fixed.iter().filter(|known| known.starts_with(component_name));
    let nearest = find_nearest(&start, own_fields);
    if is_misspelling(&start, &nearest) {
        return Some(nearest);
    }
    if let Some(tool_field) = tool_fields.iter().find(|known| is_misspelling(name, known)) {
        return Some(format!("{component_name}.<tool>.{tool_field}"));
    }
    if rest.is_empty() || tool_fields.is_empty() {
        return None;
    }
    Some(format!("{start}.{}", find_nearest(rest, tool_fields)))
}

/// Says that a selector with a name of the user's own, such as `tools.bash`, matches nothing in any of
/// the fingerprints. Returns `None` if it matches something, or if its name is a fixed one.
pub(super) fn note_unmatched_selector(
    selector: &str,
    fingerprints: &[&Fingerprint],
) -> Option<String> {
    if !selector.contains('.') || is_fixed(selector) {
        return None;
    }

    let mut known = BTreeSet::new();
    let fields = fingerprints.iter().flat_map(|fingerprint| fingerprint.fields.iter());
    for (component, field, _) in fields {
        let path = format!("{}.{field}", component.name());
        known.extend(path.match_indices('.').map(|(position, _)| path[..position].to_owned()));
        known.insert(path);
    }
    // A deferred tool has no fields of its own.
    let details = fingerprints.iter().filter_map(|fingerprint| fingerprint.details.as_ref());
    for name in details.flat_map(|details| details.tools.keys()) {
        let short_name = name.rsplit("__").next().unwrap_or(name);
        for ending in ["", ".description", ".schema", ".parameters"] {
            known.extend([name, short_name].map(|name| format!("tools.{name}{ending}")));
        }
    }
    if known.is_empty() || known.contains(RequestGroup::split(selector).0) {
        return None;
    }

    let nearest = find_nearest(selector, &known);
    Some(format!(
        "`block_on` lists `{selector}`, which neither side has (the nearest name is `{nearest}`)"
    ))
}

/// Returns whether a selector names a fixed field, of the first request or of a group of requests.
fn is_fixed(selector: &str) -> bool {
    let (field, _group) = RequestGroup::split(selector);
    list_fixed_selectors().iter().any(|known| known == field)
}

fn list_fixed_selectors() -> Vec<String> {
    let settings = KNOWN_SETTINGS.map(|(component, field, _)| (component, field));
    let fields = settings.into_iter().chain(OTHER_FIXED_FIELDS);
    fields.map(|(component, field)| format!("{}.{field}", component.name())).collect()
}

/// Returns the nearest of the names. One that ends in the same word goes first, because the user may
/// only have put a field under the wrong component.
fn find_nearest(typed: &str, names: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let nearest = names.into_iter().min_by_key(|name| {
        let name = name.as_ref();
        let ends_differently = name.rsplit('.').next() != typed.rsplit('.').next();
        (ends_differently, count_edits(typed, name))
    });
    nearest.map(|name| name.as_ref().to_owned()).unwrap_or_default()
}

fn is_misspelling(typed: &str, name: &str) -> bool {
    count_edits(typed, name) <= MAX_MISSPELLING_EDITS
}

fn count_edits(typed: &str, name: &str) -> usize {
    damerau_levenshtein(&typed.to_lowercase(), &name.to_lowercase())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_selector_that_can_match_is_accepted() {
        for selector in [
            "pre_prompt",
            "sampling.top_k",
            "sampling.effort.later",
            "tools.offered",
            "tools.offered.subagents",
            "tools.Bash.parameters",
            "tools.Bash",
            "tools.mcp__db__query.schema",
            "safety.Edit.results",
            "telemetry.header",
            "telemetry.header.anthropic-beta",
            "telemetry.metadata.user_id",
            "telemetry.store",
        ] {
            assert_eq!(check_selector(selector), Ok(()));
        }
    }

    #[test]
    fn a_misspelled_selector_is_refused_with_the_nearest_name() {
        for (selector, nearest) in [
            ("tool", "tools"),
            ("effort", "sampling.effort"),
            ("Sampling.effort", "sampling.effort"),
            ("sampling.efort", "sampling.effort"),
            ("sampling.system", "pre_prompt.system"),
            ("cache.breakpoint", "cache.breakpoints"),
            ("tools.ofered", "tools.offered"),
            ("tools.offered.Bash", "tools.offered"),
            ("tools.Bash.descripton", "tools.Bash.description"),
            ("tools.descriptions", "tools.<tool>.description"),
            ("tools.*", "tools"),
            ("tools.", "tools"),
            ("safety.error", "safety.errors"),
            ("telemetry.host", "telemetry.hosts"),
            ("telemetry.headers.accept", "telemetry.header"),
            ("telemetry.header.User-Agent", "telemetry.header.user-agent"),
        ] {
            let message = check_selector(selector).unwrap_err();
            assert!(message.ends_with(&format!("`{nearest}`)")), "{message}");
        }
    }
}
