//! This module counts whether an agent looks at a file before it edits the file.

use std::collections::HashSet;
use std::iter;
use std::path::Path;

use canarygrid_transcript::{EditKind, Family, FileEdit, ToolCall, Trajectory};

/// At most this many suffixes of a path are compared, so that a very deep path stays fast.
const MAX_PATH_SUFFIXES: usize = 32;

/// This counts the edits that succeeded and whose file is known.
#[derive(Debug, Default, PartialEq)]
pub(super) struct EditCounts {
    pub(super) total: u64,
    /// These edits changed part of a file that the agent had neither read nor written in full.
    pub(super) blind: u64,
    /// These edits wrote the whole of a file that the agent had already read or changed.
    pub(super) rewrites: u64,
}

impl EditCounts {
    /// Counts the edits in a transcript, including those of its subagents.
    pub(super) fn count(transcript: &Trajectory) -> Self {
        let mut counts = Self::default();
        counts.add_conversation(transcript);
        counts
    }

    fn add_conversation(&mut self, conversation: &Trajectory) {
        // A subagent does not see what its parent read, so each conversation starts with empty sets.
        let mut seen = FileSet::default();
        let mut changed = FileSet::default();

        for call in conversation.steps.iter().flat_map(|step| &step.tool_calls) {
            for path in list_files_read(call) {
                seen.insert(path);
            }
            for FileEdit { path, kind } in call.edits() {
                self.total += 1;
                if kind == EditKind::Whole {
                    self.rewrites += u64::from(seen.contains(path) || changed.contains(path));
                    seen.insert(path);
                } else {
                    self.blind += u64::from(!seen.contains(path));
                    changed.insert(path);
                }
            }
        }

        for subagent in &conversation.subagent_trajectories {
            self.add_conversation(subagent);
        }
    }
}

/// Returns the files that a call may have shown to the agent.
fn list_files_read(call: &ToolCall) -> Vec<&str> {
    if call.extra.failed == Some(true) {
        return Vec::new();
    }
    match (call.extra.family, call.path(), call.command()) {
        (Family::Read, Some(path), _) => vec![path],
        // Any word of a command that reads or searches may name a file.
        (Family::Read | Family::Search, None, Some(command)) => {
            command.split(separates_shell_words).collect()
        }
        _ => Vec::new(),
    }
}

fn separates_shell_words(character: char) -> bool {
    character.is_whitespace() || "'\";|&()<>".contains(character)
}

/// This is a set of files in which two paths match if one ends with the other. For example,
/// `src/a.py` and `/repo/src/a.py` are the same file.
#[derive(Default)]
struct FileSet<'a> {
    whole_paths: HashSet<&'a Path>,
    suffixes: HashSet<&'a Path>,
}

impl<'a> FileSet<'a> {
    fn insert(&mut self, path: &'a str) {
        if let Some(whole_path) = list_suffixes(path).next() {
            self.whole_paths.insert(whole_path);
        }
        self.suffixes.extend(list_suffixes(path));
    }

    fn contains(&self, path: &'a str) -> bool {
        let Some(whole_path) = list_suffixes(path).next() else { return false };
        self.suffixes.contains(whole_path)
            || list_suffixes(path).any(|suffix| self.whole_paths.contains(suffix))
    }
}

/// Returns a path and its ever shorter suffixes, such as `/repo/a.py`, `repo/a.py` and `a.py`.
fn list_suffixes(path: &str) -> impl Iterator<Item = &Path> {
    let whole_path = path.trim_start_matches("./");
    iter::successors(Some(whole_path), |&suffix| remove_first_folder(suffix))
        .filter(|suffix| !suffix.is_empty())
        .take(MAX_PATH_SUFFIXES)
        .map(Path::new)
}

fn remove_first_folder(path: &str) -> Option<&str> {
    let (_, rest) = path.split_once(['/', '\\'])?;
    Some(rest)
}
