//! Finds transcripts on disk, joins subagents to their sessions, and drops copies.

use std::collections::{BTreeMap, HashMap};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use canarygrid_store::RunFolder;
use canarygrid_transcript::{Capture, CaptureError, CaptureFormat, Session, read_capture};
use walkdir::{DirEntry, WalkDir};

use super::read_file;
use crate::output::tell;

const EXTENSIONS: [&str; 5] = ["jsonl", "ndjson", "json", "log", "md"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Keep {
    Everything,
    /// Only what metrics need, so that months of logs fit in memory.
    Figures,
}

pub(super) struct Found {
    pub(super) file: PathBuf,
    pub(super) session: Session,
}

pub(super) struct Collector {
    keep: Keep,
    found: Vec<Found>,
    /// Each problem's first place, and how many more files have it.
    warnings: BTreeMap<String, (String, usize)>,
}

impl Collector {
    pub(super) fn new(keep: Keep) -> Self {
        Self { keep, found: Vec::new(), warnings: BTreeMap::new() }
    }

    /// A file that cannot be read costs a warning, not the folder.
    pub(super) fn add_folder(&mut self, folder: &Path) {
        let walk = WalkDir::new(folder).sort_by_file_name().into_iter();
        let mut entries = walk.filter_entry(|entry| entry.depth() == 0 || !is_clutter(entry));
        while let Some(entry) = entries.next() {
            match entry.as_ref().map(DirEntry::path) {
                Ok(path) if RunFolder::at(path).holds_a_run() => {
                    self.warn(path.display(), "skipped a run folder; give it as a source itself");
                    entries.skip_current_dir();
                }
                Ok(path) if path.is_file() && has_extension(path, &EXTENSIONS) => {
                    self.add_file(path)
                }
                Ok(_) => {}
                Err(error) => self.warn(folder.display(), format!("skipped: {error}")),
            }
        }
    }

    pub(super) fn add_file(&mut self, file: &Path) {
        match read_file(file).map(|bytes| read_capture(&String::from_utf8_lossy(&bytes))) {
            Ok(Ok(capture)) => self.add(file, capture),
            // Folders of logs also hold notes, settings and reports.
            Ok(Err(CaptureError::Unrecognized)) if !has_extension(file, &["jsonl", "ndjson"]) => {}
            Ok(Err(error)) => self.warn(file.display(), format!("skipped: {error}")),
            Err(failure) => tell(&format!("warning: skipped {}", failure.message)),
        }
    }

    /// Claude Code keeps subagents in `<session>/subagents/`, and once kept them beside the session.
    pub(super) fn add_with_subagents(&mut self, file: &Path, capture: Capture) {
        let has_more = capture.format == CaptureFormat::ClaudeCode;
        let ids: Vec<String> =
            capture.sessions.iter().filter_map(|it| it.trajectory.session_id.clone()).collect();
        self.add(file, capture);
        let Some(folder) = file.parent().filter(|_| has_more) else { return };
        let folder = Path::new(".").join(folder);
        let below = ids.iter().filter_map(|id| Path::new(id).file_name());
        let below = below.map(|id| WalkDir::new(folder.join(id).join("subagents")));
        let walks = below.chain([WalkDir::new(&folder).max_depth(1)]);

        let mut nearby = Self::new(self.keep);
        for entry in walks.flat_map(WalkDir::sort_by_file_name).flatten() {
            let name = entry.file_name().to_string_lossy();
            if name.starts_with("agent-") && name.ends_with(".jsonl") {
                nearby.add_file(entry.path());
            }
        }
        let is_ours = |it: &Found| it.session.parent.as_ref().is_some_and(|id| ids.contains(id));
        self.found.extend(nearby.found.into_iter().filter(is_ours));
        for (problem, place) in nearby.warnings {
            self.warnings.entry(problem).or_insert(place);
        }
    }

    fn add(&mut self, file: &Path, capture: Capture) {
        for warning in capture.warnings {
            self.warn(format!("{}: line {}", file.display(), warning.line), warning.problem);
        }
        for mut session in capture.sessions {
            if self.keep == Keep::Figures {
                session.trajectory.forget_prose();
            }
            self.found.push(Found { file: file.to_owned(), session });
        }
    }

    fn warn(&mut self, place: impl ToString, problem: impl Into<String>) {
        let entry = self.warnings.entry(problem.into());
        entry.and_modify(|(_, more)| *more += 1).or_insert_with(|| (place.to_string(), 0));
    }

    /// Prints the warnings, and gives each session once, in the order of their files.
    pub(super) fn finish(mut self) -> Vec<Found> {
        let sessions = self.join_subagents();
        for (problem, (place, more)) in &self.warnings {
            let more = if *more > 0 { format!(" (and in {more} more)") } else { String::new() };
            tell(&format!("warning: {place}: {problem}{more}"));
        }
        without_copies(sessions)
    }

    fn join_subagents(&mut self) -> Vec<Found> {
        let (subagents, mut sessions): (Vec<Found>, Vec<Found>) =
            self.found.drain(..).partition(|found| found.session.parent.is_some());
        if sessions.is_empty() {
            return subagents;
        }
        // A session's id leads to every copy of it, and so does the id of any of its subagents.
        let mut owners: HashMap<String, Vec<usize>> = HashMap::new();
        for (position, found) in sessions.iter().enumerate() {
            if let Some(id) = &found.session.trajectory.session_id {
                owners.entry(id.clone()).or_default().push(position);
            }
        }
        for Found { file, session } in subagents {
            let Some(positions) = session.parent.and_then(|id| owners.get(&id).cloned()) else {
                self.warn(file.display(), "skipped a subagent whose session is not in this source");
                continue;
            };
            for position in &positions {
                sessions[*position].session.trajectory.embed(session.trajectory.clone());
            }
            if let Some(id) = session.trajectory.session_id {
                owners.entry(id).or_insert(positions);
            }
        }
        sessions
    }
}

/// Keeps the copy that records the most.
fn without_copies(sessions: Vec<Found>) -> Vec<Found> {
    let fullness = |found: &Found| {
        let transcript = &found.session.trajectory;
        let tokens = transcript.spend().known().map(|usage| (usage.input(), usage.output));
        (tokens, transcript.all_tool_calls().count(), transcript.extra.compactions.is_some())
    };
    let (mut kept, mut positions) = (Vec::<Found>::new(), HashMap::new());
    for found in sessions {
        let label = found.session.trajectory.extra.trial.as_ref().and_then(|it| it.id.as_ref());
        let identity = label.unwrap_or(&found.session.identity).clone();
        let position = *positions.entry(identity).or_insert(kept.len());
        match kept.get_mut(position) {
            Some(earlier) if fullness(&found) > fullness(earlier) => *earlier = found,
            Some(_) => {}
            None => kept.push(found),
        }
    }
    kept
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
