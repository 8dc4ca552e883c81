//! This module reads, merges and writes a harness's own configuration files.

use std::path::{Path, PathBuf};

use canarygrid_scenarios::parse_yaml;
use serde_json::Value;

const HOME_PREFIX: &str = "~/";
/// An overlay keeps the files for the agent's home in this folder.
const OVERLAY_HOME: &str = "home";

/// Returns where an overlay has the file that the agent sees at `path`.
pub fn path_in_overlay(path: &str) -> PathBuf {
    match path.strip_prefix(HOME_PREFIX) {
        Some(path_in_home) => Path::new(OVERLAY_HOME).join(path_in_home),
        None => path.into(),
    }
}

/// Reads a file as TOML or YAML if its name says so, and else as JSON.
pub fn read_config(path: &str, bytes: &[u8]) -> Result<Value, String> {
    let text = String::from_utf8_lossy(bytes);
    let text = text.trim_start_matches('\u{feff}');
    if is_toml(path) {
        toml::from_str(text).map_err(|error| error.message().to_owned())
    } else if is_yaml(path) {
        parse_yaml(Path::new(path), text.as_bytes()).map_err(|error| error.to_string())
    } else {
        serde_json::from_str(text).map_err(|error| error.to_string())
    }
}

/// Returns the text of a file. A string is that text already, and other values are written out.
pub fn write_config(path: &str, content: &Value) -> Result<String, String> {
    match content {
        Value::String(text) => Ok(text.clone()),
        _ if is_toml(path) => toml::to_string(content).map_err(|error| format!("{path}: {error}")),
        _ => Ok(format!("{content:#}\n")),
    }
}

fn is_toml(path: &str) -> bool {
    path.ends_with(".toml")
}

fn is_yaml(path: &str) -> bool {
    path.ends_with(".yaml") || path.ends_with(".yml")
}

/// Adds `addition` to `base`. Maps are merged, lists are joined, and any other value replaces.
pub fn merge(base: &mut Value, addition: Value) {
    match (base, addition) {
        (Value::Object(fields), Value::Object(added)) => {
            for (key, value) in added {
                merge(fields.entry(key).or_insert(Value::Null), value);
            }
        }
        (Value::Array(items), Value::Array(added)) => items.extend(added),
        (base, addition) => *base = addition,
    }
}

/// This is a user's file, with the settings that a manifest needs added to it.
#[derive(Debug)]
#[non_exhaustive]
pub struct MergedConfig {
    /// This is the file's new content.
    pub text: String,
    /// Both sides give these settings different values, and the user's is kept.
    pub collisions: Vec<String>,
}

/// Adds the manifest's settings in `needed` to the user's file at `path`. Returns `None` if the file
/// is of no format that can be merged.
pub fn merge_into_users(
    path: &str,
    users: &[u8],
    needed: &str,
) -> Result<Option<MergedConfig>, String> {
    if !(is_toml(path) || is_yaml(path) || path.ends_with(".json")) {
        return Ok(None);
    }
    let mut merged = read_config(path, needed.as_bytes())
        .map_err(|problem| format!("the manifest's copy cannot be read: {problem}"))?;
    let mut collisions = Vec::new();
    if !users.trim_ascii().is_empty() {
        let users = read_config(path, users)?;
        find_collisions("", &merged, &users, &mut collisions);
        // A YAML file that holds only comments is null.
        if !users.is_null() {
            merge(&mut merged, users);
        }
    }
    Ok(Some(MergedConfig { text: write_config(path, &merged)?, collisions }))
}

fn find_collisions(place: &str, one: &Value, other: &Value, collisions: &mut Vec<String>) {
    match (one, other) {
        (Value::Object(fields), Value::Object(other_fields)) => {
            for (name, value) in fields {
                if let Some(other_value) = other_fields.get(name) {
                    find_collisions(&format!("{place}.{name}"), value, other_value, collisions);
                }
            }
        }
        (Value::Array(_), Value::Array(_)) => {}
        _ if one == other || (place.is_empty() && other.is_null()) => {}
        _ => collisions.push(place.trim_start_matches('.').to_owned()),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn both_sides_keep_their_settings_in_every_format() {
        for (path, users, needed) in [
            ("a.toml", "\u{feff}[api]\r\nretries = 2\r\nhosts = ['b']", "[api]\nhosts = ['a']"),
            (
                "a.json",
                r#"{"api": {"retries": 2, "hosts": ["b"]}}"#,
                r#"{"api": {"hosts": ["a"]}}"#,
            ),
            ("a.yml", "api: {retries: 2, hosts: [b]}", "api: {hosts: [a]}"),
        ] {
            let merged = merge_into_users(path, users.as_bytes(), needed).unwrap().unwrap();

            let expected = json!({"api": {"hosts": ["a", "b"], "retries": 2}});
            assert_eq!(read_config(path, merged.text.as_bytes()), Ok(expected));
            assert!(merged.collisions.is_empty());
        }
    }

    #[test]
    fn a_setting_with_two_values_is_named() {
        let merged = merge_into_users("a.toml", b"a = 1\n[b]\nc = 2", "a = 1\n[b]\nc = 3");
        assert_eq!(merged.unwrap().unwrap().collisions, ["b.c"]);
    }
}
