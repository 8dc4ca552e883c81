//! This module finds the step at which an agent first gave up on an approach.
//!
//! There are two signs of that. The agent reverts an edit, or it runs something else in place of a
//! command that failed and that it never tries again.

use std::collections::{HashMap, HashSet};

use canarygrid_transcript::{EditKind, Family, FileEdit, Speaker, ToolCall, Trajectory};

/// A command that contains one of these discards earlier edits.
const GIT_UNDO_COMMANDS: [&str; 4] =
    ["git restore ", "git checkout -- ", "git revert ", "git reset --hard"];

/// This is a tool call with the number of the step that made it. Steps are counted from 1.
struct NumberedCall<'a> {
    step: u64,
    call: &'a ToolCall,
}

/// This is one execution of a shell command.
struct ExecutedCommand<'a> {
    step: u64,
    text: &'a str,
    failed: bool,
}

/// Returns the first of the main agent's steps that changes course. It returns `None` if there is no
/// such step, or if the log does not show where steps begin and end.
pub(super) fn find_course_change_step(transcript: &Trajectory) -> Option<u64> {
    if transcript.extra.steps_are_inferred {
        return None;
    }

    let replies = transcript.steps.iter().filter(|step| step.source == Speaker::Agent);
    let mut calls = Vec::new();
    for (step, reply) in (1..).zip(replies) {
        calls.extend(reply.tool_calls.iter().map(|call| NumberedCall { step, call }));
    }

    let steps = [find_first_revert(&calls), find_step_after_abandoned_command(&calls)];
    steps.into_iter().flatten().min()
}

fn find_first_revert(calls: &[NumberedCall]) -> Option<u64> {
    let mut earlier_edits = HashSet::new();
    for &NumberedCall { step, call } in calls {
        if !earlier_edits.is_empty() && call.command().is_some_and(is_git_undo) {
            return Some(step);
        }
        for edit in call.edits() {
            if invert_edit(edit).is_some_and(|inverse| earlier_edits.contains(&inverse)) {
                return Some(step);
            }
            earlier_edits.insert(edit);
        }
    }
    None
}

fn is_git_undo(command: &str) -> bool {
    GIT_UNDO_COMMANDS.iter().any(|undo| command.contains(undo))
}

/// Returns the edit that exactly undoes `edit`, if `edit` replaces one text with a different one.
fn invert_edit(edit: FileEdit<'_>) -> Option<FileEdit<'_>> {
    match edit.kind {
        EditKind::Replace { old, new } if old != new => {
            Some(FileEdit { kind: EditKind::Replace { old: new, new: old }, ..edit })
        }
        _ => None,
    }
}

/// Finds the first command that failed and never ran again, and returns the next step that runs one.
fn find_step_after_abandoned_command(calls: &[NumberedCall]) -> Option<u64> {
    let mut commands = Vec::new();
    for &NumberedCall { step, call } in calls {
        if call.extra.family == Family::Shell
            && let Some(text) = call.command()
        {
            let failed = call.extra.failed == Some(true);
            commands.push(ExecutedCommand { step, text: text.trim(), failed });
        }
    }

    let last_steps: HashMap<&str, u64> =
        commands.iter().map(|command| (command.text, command.step)).collect();
    let abandoned = commands
        .iter()
        .find(|command| command.failed && last_steps[command.text] == command.step)?;
    commands.iter().map(|command| command.step).find(|&step| step > abandoned.step)
}
