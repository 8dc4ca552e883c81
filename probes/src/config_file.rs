//! This module reads, merges and writes a harness's own configuration files.

use std::path::{Path, PathBuf};

use serde_json::Value;

const HOME_PREFIX: &str = "~/";
/// An overlay keeps the files for the agent's home in this folder.
const OVERLAY_HOME: &str = "home";

/// Returns where an overlay has the file that the agent sees at `path`.
pub(crate) fn path_in_overlay(path: &str) -> PathBuf {
    match path.strip_prefix(HOME_PREFIX) {
        Some(path_in_home) => Path::new(OVERLAY_HOME).join(path_in_home),
        None => path.into(),
    }
}

/// Reads a file as TOML if its name says so, and else as JSON.
pub(crate) fn read_config(path: &str, bytes: &[u8]) -> Result<Value, String> {
    let text = String::from_utf8_lossy(bytes);
    let text = text.trim_start_matches('\u{feff}');
    if is_toml(path) {
        toml::from_str(text).map_err(|error| error.message().to_owned())
    } else {
        serde_json::from_str(text).map_err(|error| error.to_string())
    }
}

/// Returns the text of a file. A string is that text already, and other values are written out.
pub(crate) fn write_config(path: &str, content: &Value) -> Result<String, String> {
    match content {
        Value::String(text) => Ok(text.clone()),
        _ if is_toml(path) => toml::to_string(content).map_err(|error| format!("{path}: {error}")),
        _ => Ok(format!("{content:#}\n")),
    }
}

fn is_toml(path: &str) -> bool {
    path.ends_with(".toml")
}

/// Adds `addition` to `base`. Maps are merged, lists are joined, and any other value replaces.
pub(crate) fn merge(base: &mut Value, addition: Value) {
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
