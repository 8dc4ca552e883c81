//! This module defines the part of a manifest that says how a harness takes a later turn.
//!
//! The doc comments on these types are the help that users see in their editor.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Placeholder, fill_template};

/// This says how the harness takes the later turns of a scenario. A trial that asks for a way which
/// is not listed is unsupported.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct TurnSupport {
    /// This says how a new process continues the conversation.
    pub resume: Option<ResumedTurns>,
    /// This says how one process takes several turns on its standard input.
    pub same_process: Option<SameProcessTurns>,
}

/// The manifest's `command` runs again, with the turn's prompt as `{prompt}`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct ResumedTurns {
    /// These arguments are added to the command, such as `--continue`.
    pub args: Vec<String>,
}

/// The manifest's `command` runs without the arguments that hold `{prompt}`, and reads one line for
/// each turn. Its input is closed after the last of them.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct SameProcessTurns {
    /// These arguments are added to the command.
    #[serde(default)]
    pub args: Vec<String>,
    /// These arguments of the command are left out too, such as a flag that comes before `{prompt}`.
    #[serde(default)]
    pub without_args: Vec<String>,
    /// This is written as one line of JSON, with the turn's prompt in place of `{prompt}`.
    pub message: Value,
    /// A turn has ended once a line of standard output matches this regular expression.
    pub ends_when: String,
}

impl TurnSupport {
    /// Returns whether the harness can take no later turn.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Returns the arguments that either way adds to the command.
    pub(crate) fn args(&self) -> impl Iterator<Item = &String> {
        let resumed = self.resume.iter().flat_map(|turns| &turns.args);
        resumed.chain(self.same_process.iter().flat_map(|turns| &turns.args))
    }
}

impl SameProcessTurns {
    /// Returns the line that gives `prompt` to the harness, with its line break.
    pub fn write_message(&self, prompt: &str) -> String {
        let mut message = self.message.clone();
        fill_prompt(&mut message, prompt);
        format!("{message}\n")
    }
}

fn fill_prompt(value: &mut Value, prompt: &str) {
    match value {
        Value::String(text) => {
            let values = [(Placeholder::Prompt.name(), Some(prompt))];
            *text = fill_template(text, &values).unwrap_or_default();
        }
        Value::Array(items) => items.iter_mut().for_each(|item| fill_prompt(item, prompt)),
        Value::Object(fields) => fields.values_mut().for_each(|field| fill_prompt(field, prompt)),
        Value::Null | Value::Bool(_) | Value::Number(_) => {}
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn any_prompt_becomes_one_line_of_json() {
        let turns = json!({"message": {"parts": ["{prompt}"], "n": 1}, "ends_when": "done"});
        let turns: SameProcessTurns = serde_json::from_value(turns).unwrap();
        let prompt = "Say \"{prompt}\".\nThen stop.";

        let line = turns.write_message(prompt);

        assert_eq!(line.lines().count(), 1);
        let message: Value = serde_json::from_str(&line).unwrap();
        assert_eq!(message, json!({"parts": [prompt], "n": 1}));
    }
}
