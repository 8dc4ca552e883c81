//! This module defines a tool call in a transcript, and finds its common arguments whatever names
//! the harness gave them.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::family::Family;

/// This is one call of a tool by the model. Its result is in the step that holds it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ToolCall {
    /// The call's result refers to it by this id.
    pub tool_call_id: String,
    /// This is the harness's own name for the tool.
    pub function_name: String,
    /// An argument that was not a JSON object is stored under the key `input`.
    pub arguments: Map<String, Value>,
    /// This holds what ATIF has no field for.
    #[serde(default)]
    pub extra: CallExtra,
}

/// This is what canarygrid records about a tool call beyond ATIF's own fields.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct CallExtra {
    /// This says what kind of work the call does.
    pub family: Family,
    /// This is the time from the call to its result.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub duration_ms: Option<u64>,
    /// This is `None` if neither the wire nor a log says whether the call failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failed: Option<bool>,
    /// This is true if the log says that the call wrote a whole file, though its arguments do not.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub whole_file: bool,
}

impl ToolCall {
    /// Creates a call that is not classified yet.
    pub(crate) fn new(id: &str, name: &str, arguments: Value) -> Self {
        let arguments = match arguments {
            Value::Object(arguments) => arguments,
            other => [("input".to_owned(), other)].into_iter().collect(),
        };
        Self {
            tool_call_id: id.to_owned(),
            function_name: name.to_owned(),
            arguments,
            extra: CallExtra::default(),
        }
    }

    /// Returns the command that the call runs, if it has one.
    pub fn command(&self) -> Option<&str> {
        self.find_text_argument(&["command", "cmd", "keystrokes"])
    }

    /// Returns the path that the call reads or writes, if it has one.
    pub fn path(&self) -> Option<&str> {
        self.find_text_argument(&["file_path", "path", "notebook_path", "filePath", "filepath"])
    }

    /// Rewrites the call's command as the one line that a person would type.
    pub(crate) fn simplify_command(&mut self) {
        if let Some(command) = self.arguments.get_mut("command")
            && let Some(line) = simplify_command(command)
        {
            *command = Value::String(line);
        }
    }

    /// Returns the first of the named arguments that is a string.
    pub(crate) fn find_text_argument(&self, names: &[&str]) -> Option<&str> {
        names.iter().find_map(|name| self.arguments.get(*name)?.as_str())
    }
}

/// Returns the script inside `bash -lc SCRIPT`, or joins a list of words into one line. Returns
/// `None` for a command that needs neither.
fn simplify_command(command: &Value) -> Option<String> {
    let words: Vec<String> = match command {
        Value::Array(words) => {
            words.iter().map(|word| word.as_str().unwrap_or_default().to_owned()).collect()
        }
        Value::String(line) if line.contains("sh") => shlex::split(line)?,
        _ => return None,
    };

    if let [shell, flag, script] = words.as_slice()
        && shell.ends_with("sh")
        && matches!(flag.as_str(), "-c" | "-lc")
    {
        return Some(script.clone());
    }
    if command.is_array() { shlex::try_join(words.iter().map(String::as_str)).ok() } else { None }
}
