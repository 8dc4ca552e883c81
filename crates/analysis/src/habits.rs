//! How an agent works: whether it looks before it edits, and when it gives up on an approach.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use canarygrid_transcript::{EditKind, Family, FileEdit, Speaker, ToolCall, Trajectory};

const GIT_UNDOS: [&str; 4] =
    ["git restore ", "git checkout -- ", "git revert ", "git reset --hard"];

/// Counts of the edits that succeeded and whose file is known.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct Editing {
    pub(crate) edits: u64,
    /// Changes to part of a file that the agent had neither read nor written.
    pub(crate) blind: u64,
    /// Writes of the whole of a file that the agent had already read or changed.
    pub(crate) rewrites: u64,
}

impl Editing {
    pub(crate) fn of(transcript: &Trajectory) -> Self {
        let mut editing = Self::default();
        editing.add(transcript);
        editing
    }

    /// A subagent does not see what its parent read, so each conversation starts afresh.
    fn add(&mut self, conversation: &Trajectory) {
        let (mut seen, mut changed) = (Files::default(), Files::default());
        for call in conversation.steps.iter().flat_map(|step| &step.tool_calls) {
            files_read(call).into_iter().for_each(|path| seen.insert(path));
            for FileEdit { path, kind } in call.edits() {
                self.edits += 1;
                if kind == EditKind::Whole {
                    self.rewrites += u64::from(seen.contains(path) || changed.contains(path));
                    seen.insert(path);
                } else {
                    self.blind += u64::from(!seen.contains(path));
                    changed.insert(path);
                }
            }
        }
        conversation.subagent_trajectories.iter().for_each(|subagent| self.add(subagent));
    }
}

/// Any word of a command that reads or searches may be a file that it showed.
fn files_read(call: &ToolCall) -> Vec<&str> {
    let ends_a_word = |letter: char| letter.is_whitespace() || "'\";|&()<>".contains(letter);
    match (call.extra.family, call.path(), call.command()) {
        _ if call.extra.failed == Some(true) => Vec::new(),
        (Family::Read, Some(path), _) => vec![path],
        (Family::Read | Family::Search, None, Some(command)) => {
            command.split(ends_a_word).collect()
        }
        _ => Vec::new(),
    }
}

/// A set in which `src/a.py` and `/repo/src/a.py` are the same file.
#[derive(Default)]
struct Files<'a> {
    paths: HashSet<&'a Path>,
    endings: HashSet<&'a Path>,
}

impl<'a> Files<'a> {
    fn insert(&mut self, path: &'a str) {
        self.paths.extend(endings(path).next());
        self.endings.extend(endings(path));
    }

    fn contains(&self, path: &'a str) -> bool {
        endings(path).next().is_some_and(|whole| self.endings.contains(whole))
            || endings(path).any(|ending| self.paths.contains(ending))
    }
}

/// `/repo/a.py`, `repo/a.py`, `a.py`.
fn endings(path: &str) -> impl Iterator<Item = &Path> {
    const MAX_DEPTH: usize = 32;
    let whole = Some(path.trim_start_matches("./"));
    std::iter::successors(whole, |rest| Some(rest.split_once(['/', '\\'])?.1))
        .filter(|ending| !ending.is_empty())
        .take(MAX_DEPTH)
        .map(Path::new)
}

/// The first of the main agent's steps that undoes an edit, or that runs something else in place
/// of a command that failed and is never tried again.
pub(crate) fn course_change(transcript: &Trajectory) -> Option<u64> {
    if transcript.extra.steps_are_inferred {
        return None;
    }
    let replies = transcript.steps.iter().filter(|step| step.source == Speaker::Agent);
    let calls: Vec<(u64, &ToolCall)> = (1..)
        .zip(replies)
        .flat_map(|(number, step)| step.tool_calls.iter().map(move |call| (number, call)))
        .collect();
    [first_revert(&calls), first_dropped_command(&calls)].into_iter().flatten().min()
}

fn first_revert(calls: &[(u64, &ToolCall)]) -> Option<u64> {
    let mut made = HashSet::new();
    let mut reverts = |call| {
        let undoes = |command: &str| GIT_UNDOS.iter().any(|undo| command.contains(undo));
        (!made.is_empty() && ToolCall::command(call).is_some_and(undoes))
            || ToolCall::edits(call).into_iter().any(|edit| {
                made.insert(edit);
                let EditKind::Replace { old, new } = edit.kind else { return false };
                let opposite = EditKind::Replace { old: new, new: old };
                old != new && made.contains(&FileEdit { kind: opposite, ..edit })
            })
    };
    calls.iter().find(|(_, call)| reverts(call)).map(|(step, _)| *step)
}

fn first_dropped_command(calls: &[(u64, &ToolCall)]) -> Option<u64> {
    let commands: Vec<(u64, &str, Option<bool>)> = calls
        .iter()
        .filter(|(_, call)| call.extra.family == Family::Shell)
        .filter_map(|(step, call)| Some((*step, call.command()?.trim(), call.extra.failed)))
        .collect();
    let last_runs: HashMap<&str, u64> = commands.iter().map(|&(step, it, _)| (it, step)).collect();
    let (dropped_at, ..) = commands
        .iter()
        .find(|(step, command, failed)| *failed == Some(true) && last_runs[command] == *step)?;
    commands.iter().map(|(step, ..)| *step).find(|step| step > dropped_at)
}
