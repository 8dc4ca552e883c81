//! The neutral steps of a solution, and their rendering for a POSIX shell.

use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Debug, Clone, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Step {
    /// Reads the file at this path.
    Read(String),
    /// Searches the workspace for this regular expression.
    Search(String),
    /// Replaces the one occurrence of `old`.
    Edit {
        path: String,
        old: String,
        new: String,
    },
    Write {
        path: String,
        content: String,
    },
    Shell(String),
    /// Hands this prompt to a subagent.
    Delegate(String),
    /// Says this to the user. The last one is the final message.
    Say(String),
}

/// Replaces by position, since `sed` and `awk` would read their own patterns as expressions.
const REPLACE_ONCE: &str = r#"BEGIN { RS = "\001"; ORS = "" }
{ at = index($0, ENVIRON["OLD"]); if (!at) exit 1
  print substr($0, 1, at - 1) ENVIRON["NEW"] substr($0, at + length(ENVIRON["OLD"])) }"#;

impl Step {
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

    pub fn path(&self) -> Option<&str> {
        match self {
            Self::Read(path) | Self::Edit { path, .. } | Self::Write { path, .. } => Some(path),
            Self::Search(_) | Self::Shell(_) | Self::Delegate(_) | Self::Say(_) => None,
        }
    }

    /// The step as one command to run in the workspace, if a shell can do it.
    pub fn shell_command(&self) -> Option<String> {
        Some(match self {
            Self::Read(path) => format!("cat -- {}", quote(path)),
            Self::Search(pattern) => {
                format!("grep -rnIE --exclude-dir=.git -e {} . | sort", quote(pattern))
            }
            Self::Edit { path, old, new } => {
                let [path, old, new, program] = [path, old, new, REPLACE_ONCE].map(quote);
                format!(
                    "OLD={old} NEW={new} awk {program} < {path} > /tmp/edited && cat /tmp/edited > {path}"
                )
            }
            Self::Write { path, content } => {
                let folder = path
                    .rsplit_once('/')
                    .map(|(folder, _)| format!("mkdir -p -- {} && ", quote(folder)));
                format!(
                    "{}printf %s {} > {}",
                    folder.unwrap_or_default(),
                    quote(content),
                    quote(path)
                )
            }
            Self::Shell(command) => command.clone(),
            Self::Say(text) => format!("printf %s {}", quote(text)),
            Self::Delegate(_) => return None,
        })
    }
}

/// A script that plays `steps` and prints only the final message to standard output.
///
/// A shell step may fail on purpose. An edit or a write that fails ends the script.
pub fn shell_script(steps: &[Step]) -> String {
    let actions = (1..).zip(steps).filter_map(|(number, step)| match step {
        Step::Read(_) | Step::Search(_) | Step::Delegate(_) | Step::Say(_) => None,
        Step::Shell(command) => Some(format!("bash -c {} >&2\n", quote(command))),
        Step::Edit { path, .. } | Step::Write { path, .. } => {
            let complaint = quote(&format!("step {number}: cannot {} {path}", step.kind()));
            Some(format!("{} || {{ echo {complaint} >&2; exit 1; }}\n", step.shell_command()?))
        }
    });
    let farewell = steps.iter().rfind(|step| matches!(step, Step::Say(_)));
    actions.chain(farewell.and_then(Step::shell_command)).collect()
}

fn quote(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}
