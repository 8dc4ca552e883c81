//! Finds the files that may be transcripts, and gathers what is wrong with them.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use canarygrid_store::RunFolder;
use walkdir::{DirEntry, WalkDir};

use crate::output::tell;

const EXTENSIONS: [&str; 5] = ["jsonl", "ndjson", "json", "log", "md"];

/// Each problem's first place, and how many files have it.
#[derive(Default)]
pub(super) struct Warnings(BTreeMap<String, (String, usize)>);

pub(super) fn logs_in(folder: &Path, warnings: &mut Warnings) -> Vec<PathBuf> {
    let walk = WalkDir::new(folder).sort_by_file_name().into_iter();
    let mut entries = walk.filter_entry(|entry| entry.depth() == 0 || !is_clutter(entry));
    let mut files = Vec::new();
    while let Some(entry) = entries.next() {
        match entry {
            Ok(entry)
                if entry.file_type().is_dir() && RunFolder::at(entry.path()).holds_a_run() =>
            {
                let problem = "skipped a run folder; give it as a source itself";
                warnings.add(entry.path().display(), problem);
                entries.skip_current_dir();
            }
            Ok(entry) if has_extension(entry.path(), &EXTENSIONS) && entry.path().is_file() => {
                files.push(entry.into_path());
            }
            Ok(_) => {}
            Err(error) => warnings.add(folder.display(), format!("skipped: {error}")),
        }
    }
    files
}

/// Claude Code keeps subagents in `<session>/subagents/`, and once kept them beside the session.
pub(super) fn subagent_logs(file: &Path, sessions: &[String]) -> Vec<PathBuf> {
    let folder = Path::new(".").join(file.parent().unwrap_or(file));
    let below = sessions.iter().filter_map(|id| Path::new(id).file_name());
    let below = below.map(|id| WalkDir::new(folder.join(id).join("subagents")));
    let walks = below.chain([WalkDir::new(&folder).max_depth(1)]);
    let is_a_subagents = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        name.starts_with("agent-") && name.ends_with(".jsonl")
    };
    let entries = walks.flat_map(WalkDir::sort_by_file_name).flatten();
    entries.filter(is_a_subagents).map(DirEntry::into_path).collect()
}

pub(super) fn is_line_log(file: &Path) -> bool {
    has_extension(file, &["jsonl", "ndjson"])
}

impl Warnings {
    pub(super) fn of(place: impl ToString, problem: String) -> Self {
        Self([(problem, (place.to_string(), 1))].into())
    }

    pub(super) fn add(&mut self, place: impl ToString, problem: impl Into<String>) {
        self.absorb(Self::of(place, problem.into()));
    }

    pub(super) fn absorb(&mut self, other: Self) {
        for (problem, (place, count)) in other.0 {
            self.0.entry(problem).or_insert((place, 0)).1 += count;
        }
    }

    pub(super) fn print(self) {
        for (problem, (place, count)) in self.0 {
            let more =
                if count > 1 { format!(" (and in {} more)", count - 1) } else { String::new() };
            tell(&format!("warning: {place}: {problem}{more}"));
        }
    }
}

fn is_clutter(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    let is_a_log =
        [".aider.chat.history", ".claude", ".codex"].iter().any(|it| name.starts_with(it));
    name == "node_modules" || (name.starts_with('.') && !is_a_log)
}

fn has_extension(file: &Path, extensions: &[&str]) -> bool {
    let is_listed = |found: &OsStr| extensions.iter().any(|it| found.eq_ignore_ascii_case(it));
    file.extension().is_some_and(is_listed)
}
