//! This module defines the steps of a solution, and turns them into commands for a POSIX shell.
//!
//! A step names no harness's tool. The gateway turns steps into the tool calls of each harness, and
//! the `oracle` harness runs them as a shell script.

use schemars::JsonSchema;
use serde::Deserialize;

/// This awk program copies its input with the first `$OLD` replaced by `$NEW`, or fails if there is
/// none. It finds the text by position, because `sed` and awk's `sub` would read it as a regular
/// expression. Its record separator is a byte that text does not hold, so the file is one record.
const AWK_REPLACE_ONCE: &str = r#"BEGIN { RS = "\001"; ORS = "" }
{ at = index($0, ENVIRON["OLD"]); if (!at) exit 1
  print substr($0, 1, at - 1) ENVIRON["NEW"] substr($0, at + length(ENVIRON["OLD"])) }"#;

/// A step is one action in a solution or a mistake. Its paths are relative to the workspace.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Step {
    /// Reads the file at this path.
    Read(String),
    /// Searches the workspace for this regular expression.
    Search(String),
    /// Replaces a piece of text in a file.
    Edit {
        /// This is the file to edit.
        path: String,
        /// This exact text is replaced. It should occur only once in the file.
        old: String,
        /// This text takes its place.
        new: String,
    },
    /// Creates a file, or replaces all of its content.
    Write {
        /// This is the file to write.
        path: String,
        /// This becomes the file's content.
        content: String,
    },
    /// Runs this shell command in the workspace.
    Shell(String),
    /// Starts a subagent with this prompt.
    Delegate(String),
    /// Says this to the user. The last `say` is the agent's final message.
    Say(String),
}

impl Step {
    /// Returns the kind of step, as `scenario.yaml` spells it.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Read(_) => "read",
            Self::Search(_) => "search",
            Self::Edit { .. } => "edit",
            Self::Write { .. } => "write",
            Self::Shell(_) => "shell",
            Self::Delegate(_) => "delegate",
            Self::Say(_) => "say",
        }
    }

    /// Returns the path of the file that the step reads or changes, if it names one.
    pub fn path(&self) -> Option<&str> {
        match self {
            Self::Read(path) | Self::Edit { path, .. } | Self::Write { path, .. } => Some(path),
            Self::Search(_) | Self::Shell(_) | Self::Delegate(_) | Self::Say(_) => None,
        }
    }

    /// Returns the step as one command to run in the workspace, or `None` if a shell cannot do it.
    pub fn shell_command(&self) -> Option<String> {
        let command = match self {
            Self::Read(path) => format!("cat -- {}", quote(path)),
            Self::Search(pattern) => {
                format!("grep -rnIE --exclude-dir=.git -e {} . | sort", quote(pattern))
            }
            Self::Edit { path, old, new } => build_edit_command(path, old, new),
            Self::Write { path, content } => build_write_command(path, content),
            Self::Shell(command) => command.clone(),
            Self::Say(text) => format!("printf %s {}", quote(text)),
            Self::Delegate(_) => return None,
        };
        Some(command)
    }
}

fn build_edit_command(path: &str, old: &str, new: &str) -> String {
    let [path, old, new, program] = [path, old, new, AWK_REPLACE_ONCE].map(quote);
    format!("OLD={old} NEW={new} awk {program} < {path} > /tmp/edited && cat /tmp/edited > {path}")
}

fn build_write_command(path: &str, content: &str) -> String {
    let write_file = format!("printf %s {} > {}", quote(content), quote(path));
    match path.rsplit_once('/') {
        Some((folder, _file_name)) => format!("mkdir -p -- {} && {write_file}", quote(folder)),
        None => write_file,
    }
}

/// Returns a shell script that plays `steps`, and prints only the final message to standard output.
///
/// A `shell` step may fail on purpose, so the script continues after it. An `edit` or a `write`
/// that fails ends the script.
pub fn shell_script(steps: &[Step]) -> String {
    let mut script = String::new();
    for (index, step) in steps.iter().enumerate() {
        if let Some(line) = build_script_line(index + 1, step) {
            script.push_str(&line);
            script.push('\n');
        }
    }

    let final_message = steps.iter().rfind(|step| matches!(step, Step::Say(_)));
    if let Some(command) = final_message.and_then(Step::shell_command) {
        script.push_str(&command);
    }
    script
}

/// Returns the script's line for the step with this number, or `None` if the step changes nothing.
fn build_script_line(number: usize, step: &Step) -> Option<String> {
    match step {
        Step::Read(_) | Step::Search(_) | Step::Delegate(_) | Step::Say(_) => None,
        Step::Shell(command) => Some(format!("bash -c {} >&2", quote(command))),
        Step::Edit { path, .. } | Step::Write { path, .. } => {
            let command = step.shell_command()?;
            let message = quote(&format!("step {number}: cannot {} {path}", step.kind()));
            Some(format!("{command} || {{ echo {message} >&2; exit 1; }}"))
        }
    }
}

/// Quotes `text` so that a shell reads it as one word, and expands nothing in it.
pub(crate) fn quote(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}
