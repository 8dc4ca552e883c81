//! This module works out which tool of one fingerprint is which tool of another.
//!
//! A tool is still the same one after it was renamed, deferred or moved into code mode. Its fields
//! are then compared as far as both sides have them.

use std::collections::{BTreeMap, BTreeSet};

use super::fields::{Component, FieldValue, Fields, OFFERED_TOOLS_FIELD};
use super::record::Fingerprint;
use super::tools::{Access, ToolFacts, WHOLE_NAMESPACE};

/// Two descriptions are nearly the same if this share of their words is in both.
const MIN_DESCRIPTION_OVERLAP: f64 = 0.8;

/// This is one tool of one side.
#[derive(Default)]
struct Tool<'a> {
    description: Option<FieldValue>,
    schema: Option<FieldValue>,
    /// A baseline of the first release has no facts.
    facts: Option<&'a ToolFacts>,
}

type Tools<'a> = BTreeMap<String, Tool<'a>>;

/// Rewrites the tools' fields of both sides so that they can be compared by name. Returns the old
/// and the new name of each tool that was renamed.
pub(super) fn pair_tools(
    fingerprints: [&Fingerprint; 2],
    [before, after]: [&mut Fields; 2],
) -> BTreeMap<String, String> {
    let mut old_tools = take_tools(fingerprints[0], before);
    let mut new_tools = take_tools(fingerprints[1], after);
    match fingerprints.map(|fingerprint| fingerprint.details.is_some()) {
        [true, true] => {
            add_access_lists(before, &old_tools, &new_tools);
            add_access_lists(after, &new_tools, &old_tools);
        }
        [true, false] => old_tools = name_as_first_release(old_tools, &new_tools),
        [false, true] => new_tools = name_as_first_release(new_tools, &old_tools),
        [false, false] => {}
    }

    let details = fingerprints.iter().filter_map(|fingerprint| fingerprint.details.as_ref());
    let aliases: Vec<&Vec<String>> = details.flat_map(|details| &details.tool_aliases).collect();
    let mut renames = BTreeMap::new();
    for (old_name, old) in &old_tools {
        if let Some(new) = new_tools.get(old_name) {
            add_shared_fields([before, after], old_name, [old, new]);
        } else if let Some(new_name) = find_new_name(old_name, &old_tools, &new_tools, &aliases) {
            if !old_tools.contains_key(new_name) {
                add_shared_fields([before, after], new_name, [old, &new_tools[new_name]]);
            }
            renames.insert(old_name.clone(), new_name.clone());
        }
    }

    for (fields, tools) in [(before, old_tools), (after, new_tools)] {
        let names = FieldValue::distinct_lines(tools.into_keys());
        fields.set(Component::Tools, OFFERED_TOOLS_FIELD, names);
    }
    renames
}

/// Returns whether `name` is offered under another entry of `names`: either it is a tool of a
/// namespace that is listed as a whole, or the reverse.
pub(super) fn is_offered_by_namespace(name: &str, names: &[String]) -> bool {
    let is_in = |tool: &str, whole: &str| {
        let namespace = whole.strip_suffix(WHOLE_NAMESPACE);
        namespace.is_some_and(|namespace| normalize(tool).starts_with(&format!("{namespace}__")))
    };
    names.iter().any(|other| is_in(name, other) || is_in(other, name))
}

/// Takes the fields about tools out of `fields`.
fn take_tools<'a>(fingerprint: &'a Fingerprint, fields: &mut Fields) -> Tools<'a> {
    fields.remove(Component::Tools, OFFERED_TOOLS_FIELD);
    let mut tools = Tools::new();
    for name in fingerprint.fields.lines(Component::Tools, OFFERED_TOOLS_FIELD) {
        let tool = Tool {
            description: fields.remove(Component::Tools, &format!("{name}.description")),
            schema: fields.remove(Component::Tools, &format!("{name}.schema")),
            facts: fingerprint.details.as_ref().and_then(|details| details.tools.get(name)),
        };
        tools.insert(name.clone(), tool);
    }
    tools
}

/// Lists the tools that are deferred or in code mode, among those that the other side has too.
fn add_access_lists(fields: &mut Fields, tools: &Tools, other_tools: &Tools) {
    let other_names: Vec<String> = other_tools.keys().cloned().collect();
    for (field, access) in [("deferred", Access::Deferred), ("in_code_mode", Access::Code)] {
        let names = tools.iter().filter(|(_, tool)| tool.access() == access).map(|(name, _)| name);
        let shared = names.filter(|name| {
            other_tools.contains_key(*name) || is_offered_by_namespace(name, &other_names)
        });
        fields.set(Component::Tools, field, FieldValue::distinct_lines(shared.cloned()));
    }
}

/// Keeps the tools that a baseline of the first release has, or could have had, under its names for them.
fn name_as_first_release<'a>(tools: Tools<'a>, stored_tools: &Tools) -> Tools<'a> {
    let mut renamed = Tools::new();
    for (name, tool) in tools {
        let short_name = name.rsplit("__").next().unwrap_or(&name);
        let stored_name = match tool.facts.and_then(|facts| facts.defined_as.as_deref()) {
            Some(defined_as) => Some(defined_as),
            None => [&name, short_name].into_iter().find(|name| stored_tools.contains_key(*name)),
        };
        if let Some(stored_name) = stored_name {
            renamed.insert(stored_name.to_owned(), tool);
        } else if name.ends_with(WHOLE_NAMESPACE) {
            renamed.extend(stored_tools.keys().filter_map(|stored| {
                let is_member = is_offered_by_namespace(stored, std::slice::from_ref(&name));
                is_member.then(|| (stored.clone(), Tool { facts: tool.facts, ..Tool::default() }))
            }));
        }
    }
    renamed
}

/// Returns the name that a tool has now, given that its old name is gone.
fn find_new_name<'a>(
    old_name: &String,
    old_tools: &Tools,
    new_tools: &'a Tools,
    aliases: &[&Vec<String>],
) -> Option<&'a String> {
    let by_name = new_tools.keys().find(|name| {
        normalize(name) == normalize(old_name)
            || aliases.iter().any(|names| names.contains(old_name) && names.contains(name))
    });
    if by_name.is_some() {
        return by_name;
    }

    // A likeness shows nothing if several tools share it, as those made from one template do.
    let old = &old_tools[old_name];
    let mut alike = new_tools.iter().filter(|(_, new)| old.is_like(new));
    let (new_name, new) = alike.next().filter(|(name, _)| !old_tools.contains_key(*name))?;
    let old_lookalikes = old_tools.values().filter(|other| other.is_like(new)).count();
    (alike.next().is_none() && old_lookalikes == 1).then_some(new_name)
}

/// Code mode writes each name as an identifier.
fn normalize(name: &str) -> String {
    name.replace(['-', '.'], "_")
}

/// Adds those fields of a tool that mean the same on both sides.
fn add_shared_fields([before, after]: [&mut Fields; 2], name: &str, [old, new]: [&Tool; 2]) {
    if old.is_only_named() || new.is_only_named() {
        return;
    }
    // Code mode gives a signature in TypeScript, which says less than a schema.
    let are_schemas_alike = (old.access() == Access::Code) == (new.access() == Access::Code);
    let has_lost_a_parameter = match (old.parameters(), new.parameters()) {
        (Some(old), Some(new)) => !old.is_subset(&new),
        _ => false,
    };

    for (fields, tool) in [(before, old), (after, new)] {
        let parameters = tool.parameters().map(FieldValue::distinct_lines);
        for (part, value) in [
            ("description", tool.description.clone()),
            ("schema", tool.schema.clone().filter(|_| are_schemas_alike)),
            ("parameters", parameters.filter(|_| has_lost_a_parameter)),
        ] {
            if let Some(value) = value {
                fields.set(Component::Tools, format!("{name}.{part}"), value);
            }
        }
    }
}

impl Tool<'_> {
    fn access(&self) -> Access {
        self.facts.map_or(Access::Direct, |facts| facts.access)
    }

    fn is_only_named(&self) -> bool {
        self.facts.is_some_and(|facts| facts.parameters.is_none())
    }

    fn parameters(&self) -> Option<BTreeSet<String>> {
        Some(self.facts?.parameters.as_ref()?.iter().cloned().collect())
    }

    /// Returns whether two tools have nearly the same description, and most parameters in common.
    fn is_like(&self, other: &Self) -> bool {
        let Some((own_facts, other_facts)) = self.facts.zip(other.facts) else {
            let abridge = |tool: &Self| {
                [&tool.description, &tool.schema]
                    .map(|value| value.as_ref().map(FieldValue::abridged))
            };
            return self.description.is_some() && abridge(self) == abridge(other);
        };
        let Some((own, others)) = self.parameters().zip(other.parameters()) else { return false };
        2 * own.intersection(&others).count() >= own.union(&others).count()
            && own_facts.description.estimate_overlap(&other_facts.description)
                >= MIN_DESCRIPTION_OVERLAP
    }
}
