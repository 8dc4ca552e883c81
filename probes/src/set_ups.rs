//! This module looks up the set-ups and actions that a probe names in a harness's manifest.

use std::borrow::Cow;

use canarygrid_harnesses::{Conventions, SetUp};
use serde_json::{Map, Value, json};

use crate::template::{Obstacle, fill, find_only_field};

/// Returns the set-up that an entry of `given` asks for, with its parameters filled in.
pub(crate) fn fill_set_up(conventions: &Conventions, entry: &Value) -> Result<Value, Obstacle> {
    let (name, values) = split_entry("given", entry)?;
    let set_up = find_set_up(conventions, name)
        .ok_or_else(|| Obstacle::Lacks(format!("the set-up `{name}`")))?;

    if let Some(missing) = set_up.parameters.iter().find(|name| !values.contains_key(*name)) {
        return Err(Obstacle::Mistake(format!("`given`: `{name}` needs `{missing}`; add it")));
    }
    let is_known =
        |key: &String| set_up.parameters.contains(key) || set_up.defaults.contains_key(key);
    if let Some(unknown) = values.keys().find(|key| !is_known(key)) {
        // Another harness's set-up of this name may take more than this one's does.
        return Err(Obstacle::Lacks(format!("`{unknown}` in the set-up `{name}`")));
    }
    fill(&json!(set_up), &mut |key| Ok(values.get(key).or(set_up.defaults.get(key)).cloned()))
}

/// Returns the set-up of this name. `skills` and `hooks` are short ways to write two of them.
fn find_set_up<'a>(conventions: &'a Conventions, name: &str) -> Option<Cow<'a, SetUp>> {
    if let Some(set_up) = conventions.set_ups.get(name) {
        return Some(Cow::Borrowed(set_up));
    }

    let mut set_up = SetUp::default();
    match name {
        "skill" => {
            let path = format!("{}/{{name}}/SKILL.md", conventions.skills.as_ref()?);
            let text = "---\nname: {name}\ndescription: {description}\n---\n\n{body}\n";
            set_up.parameters = ["name", "description", "body"].map(String::from).into();
            set_up.files.insert(path, text.into());
        }
        "edit_hook" if !conventions.hooks.is_empty() => {
            set_up.parameters.push("command".to_owned());
            set_up
                .files
                .extend(conventions.hooks.iter().map(|(path, text)| (path.clone(), json!(text))));
        }
        _ => return None,
    }
    Some(Cow::Owned(set_up))
}

/// Replaces each `use` step in `value` with the manifest's action of that name.
pub(crate) fn fill_actions(conventions: &Conventions, value: &mut Value) -> Result<(), Obstacle> {
    match value {
        Value::Object(fields) => {
            fields.values_mut().try_for_each(|field| fill_actions(conventions, field))
        }
        Value::Array(items) => items.iter_mut().try_for_each(|item| {
            let Some(entry) = find_only_field(item, "use") else {
                return fill_actions(conventions, item);
            };
            let (name, values) = split_entry("use", entry)?;
            let action = conventions.actions.get(name);
            let action = action.ok_or_else(|| Obstacle::Lacks(format!("the action `{name}`")))?;
            *item = fill(action, &mut |key| Ok(values.get(key).cloned()))?;
            Ok(())
        }),
        _ => Ok(()),
    }
}

/// Gives each `call` of a tool `mcp__SERVER__TOOL` the harness's own name for it as an alias.
pub(crate) fn add_mcp_aliases(conventions: &Conventions, value: &mut Value) {
    if let Some(call) = value.get_mut("call")
        && let Some(name) = call["tool"].as_str().and_then(|name| name.strip_prefix("mcp__"))
        && let Some((server, tool)) = name.split_once("__")
        && let Some(prefix) = name_mcp_prefix(conventions, server)
    {
        call["aliases"] = json!([format!("{prefix}{tool}")]);
    }
    match value {
        Value::Object(fields) => {
            fields.values_mut().for_each(|field| add_mcp_aliases(conventions, field))
        }
        Value::Array(items) => items.iter_mut().for_each(|item| add_mcp_aliases(conventions, item)),
        _ => {}
    }
}

/// Returns how the names of a server's tools start, unless the harness has the usual `mcp__SERVER__`.
pub(crate) fn name_mcp_prefix(conventions: &Conventions, server: &str) -> Option<String> {
    Some(conventions.terms.get("mcp_prefix")?.as_str()?.replace("{server}", server))
}

/// Reads `NAME`, or `{NAME: VALUES}`.
fn split_entry<'a>(
    field: &str,
    entry: &'a Value,
) -> Result<(&'a str, Map<String, Value>), Obstacle> {
    if let Some(name) = entry.as_str() {
        return Ok((name, Map::new()));
    }
    let only_field = entry
        .as_object()
        .filter(|fields| fields.len() == 1)
        .and_then(|fields| fields.iter().next());
    match only_field {
        Some((name, Value::Object(values))) => Ok((name, values.clone())),
        _ => Err(Obstacle::Mistake(format!(
            "`{field}` has {entry}; write a name alone, or a name with a map of values below it"
        ))),
    }
}
