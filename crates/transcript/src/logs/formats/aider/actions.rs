//! This module finds what Aider did in its chat history, and adds it to a transcript as tool calls.
//!
//! Aider gives the model no tools. It reads files, applies edits and runs tests itself, and reports
//! each action in a notice, which is a line that starts with `> `.

use std::collections::HashSet;

use serde_json::{Value, json};

use crate::atif::{CallExtra, Step, ToolCall};
use crate::family::Family;
use crate::shell::shell_family;

const APPLIED_EDIT: &str = "Applied edit to ";

/// This is something that Aider did, described as if a tool had been called.
struct AiderAction {
    tool: &'static str,
    arguments: Value,
    output: String,
    extra: CallExtra,
}

/// These are the options that Aider was started with, as far as they explain its notices.
struct AiderOptions<'a> {
    /// Aider runs this command after each edit.
    test_command: Option<&'a str>,
    /// In the `whole` edit format, every edit writes a whole file.
    rewrites_whole_files: bool,
}

/// Adds each action in `history` as a tool call to the reply that it followed. Actions from before
/// the first reply are added to the first reply.
pub(crate) fn add_aider_actions(history: &str, steps: &mut [Step]) {
    let mut replies: Vec<&mut Step> = steps.iter_mut().filter(|step| step.is_reply()).collect();
    let Some(last_index) = replies.len().checked_sub(1) else { return };

    let mut action_number = 0;
    for (replies_before, actions) in find_actions(history).into_iter().enumerate() {
        let reply = &mut replies[replies_before.saturating_sub(1).min(last_index)];
        for action in actions {
            action_number += 1;
            let id = format!("action_{action_number}");
            let call = ToolCall::new(&id, action.tool, action.arguments);
            reply.tool_calls.push(ToolCall { extra: action.extra, ..call });
            reply.add_result(&id, action.output);
        }
    }
}

/// Returns the actions before the first reply, followed by the actions after each reply.
fn find_actions(history: &str) -> Vec<Vec<AiderAction>> {
    let notices: Vec<&str> =
        history.lines().filter_map(|line| line.strip_prefix("> ")).map(str::trim_end).collect();
    let options = AiderOptions {
        test_command: find_test_command(history),
        rewrites_whole_files: notices
            .iter()
            .any(|notice| notice.contains(" with whole edit format")),
    };

    // Aider reports the tokens of each reply, and then acts on the reply.
    notices
        .split(|notice| notice.starts_with("Tokens: "))
        .map(|notices_in_turn| find_actions_in_turn(notices_in_turn, &options))
        .collect()
}

/// Returns the actions in the notices between two replies.
fn find_actions_in_turn(notices: &[&str], options: &AiderOptions) -> Vec<AiderAction> {
    let mut actions = Vec::new();
    let mut created_files = HashSet::new();
    // A question about a file comes directly after a notice that holds only the file's path.
    let mut previous_notice = "";
    for &notice in notices {
        if notice.starts_with("Add file to the chat?") && is_answered_yes(notice) {
            actions.push(AiderAction::add_file(previous_notice, "Added to the chat."));
        } else if let Some(path) = find_file_added_by_user(notice) {
            actions.push(AiderAction::add_file(path, notice));
        } else if notice.starts_with("Create new file?") {
            created_files.insert(previous_notice);
        } else if let Some(command) = notice.strip_prefix("Running ") {
            actions.push(AiderAction::run(command));
        } else if let Some(path) = notice.strip_prefix(APPLIED_EDIT) {
            let mut edit = AiderAction::edit(path, notice);
            edit.extra.whole_file = options.rewrites_whole_files || created_files.contains(path);
            actions.push(edit);
        } else if let Some((_, path)) = notice.split_once("failed to exactly match lines in ") {
            let mut edit = AiderAction::edit(path, notice);
            edit.extra.failed = Some(true);
            actions.push(edit);
        }
        previous_notice = notice;
    }

    // Tests that pass leave no notice, but they run after every edit that has no lint errors.
    if let Some(command) = options.test_command
        && has_notice(notices, APPLIED_EDIT)
        && !has_notice(notices, "Attempt to fix lint errors?")
    {
        let failed = has_notice(notices, "Attempt to fix test errors?");
        actions.push(AiderAction::run_tests(command, failed));
    }
    actions
}

impl AiderAction {
    fn add_file(path: &str, output: &str) -> Self {
        let extra = CallExtra { family: Family::Read, failed: Some(false), ..CallExtra::default() };
        Self { tool: "add_file", arguments: json!({"path": path}), output: output.into(), extra }
    }

    fn edit(path: &str, output: &str) -> Self {
        let extra = CallExtra { family: Family::Edit, failed: Some(false), ..CallExtra::default() };
        Self { tool: "edit", arguments: json!({"path": path}), output: output.into(), extra }
    }

    /// The history does not say whether such a command failed.
    fn run(command: &str) -> Self {
        let extra = CallExtra { family: shell_family(command), ..CallExtra::default() };
        Self { tool: "run", arguments: json!({"command": command}), output: String::new(), extra }
    }

    fn run_tests(command: &str, failed: bool) -> Self {
        Self {
            tool: "run_tests",
            arguments: json!({"command": command}),
            output: String::new(),
            extra: CallExtra {
                family: Family::Shell,
                failed: Some(failed),
                ..CallExtra::default()
            },
        }
    }
}

fn has_notice(notices: &[&str], prefix: &str) -> bool {
    notices.iter().any(|notice| notice.starts_with(prefix))
}

/// The answer ends the line, and is `y` for yes or `a` for all.
fn is_answered_yes(question: &str) -> bool {
    question.ends_with(['y', 'a'])
}

/// Returns the path of a file that was named on the command line or with `/add`.
fn find_file_added_by_user(notice: &str) -> Option<&str> {
    let (added, _) = notice.strip_prefix("Added ")?.rsplit_once(" to the chat")?;
    // Aider uses the same words for a command's output: "Added 3 lines of output to the chat".
    if added.ends_with(" of output") { None } else { Some(added) }
}

/// Returns the test command from the command line, which Aider echoes before its version.
fn find_test_command(history: &str) -> Option<&str> {
    let command_line = history.split("\n> Aider v").next()?;
    if !command_line.contains(" --auto-test") {
        return None;
    }
    let (_, after_flag) = command_line.rsplit_once(" --test-cmd")?;
    let value = after_flag.split(" --auto-test").next()?.lines().next()?;
    Some(value.trim_start_matches('=').trim())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn added_files_edits_and_tests_become_actions() {
        let history = [
            "> aider --test-cmd=make check --auto-test  ",
            "> Aider v0.86.2  ",
            "#### Fix a.py",
            "> a.py  ",
            "> Add file to the chat? (Y)es/(N)o [Yes]: y  ",
            ">>>>>>> REPLACE",
            "> Tokens: 3k sent  ",
            "> Applied edit to a.py  ",
            "> Attempt to fix test errors? (Y)es/(N)o [Yes]: y  ",
            "> Tokens: 4k sent  ",
            "> Applied edit to a.py  ",
        ];

        let mut found = Vec::new();
        for (replies_before, actions) in find_actions(&history.join("\n")).into_iter().enumerate() {
            for action in actions {
                found.push((replies_before, action.tool, action.arguments, action.extra.failed));
            }
        }

        let expected = [
            (0, "add_file", json!({"path": "a.py"}), Some(false)),
            (1, "edit", json!({"path": "a.py"}), Some(false)),
            (1, "run_tests", json!({"command": "make check"}), Some(true)),
            (2, "edit", json!({"path": "a.py"}), Some(false)),
            (2, "run_tests", json!({"command": "make check"}), Some(false)),
        ];
        assert_eq!(found, expected);
    }
}
