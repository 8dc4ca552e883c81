//! This module finds the files that may be logs, and reads them from the disk.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use canarygrid_store::RunFolder;
use canarygrid_transcript::{Capture, CaptureError, read_capture};
use walkdir::{DirEntry, WalkDir};

use super::warnings::SourceWarnings;

const MAX_FILE_MIB: u64 = 512;
const MAX_FILE_BYTES: u64 = MAX_FILE_MIB * 1024 * 1024;

/// Files with these extensions hold one event a line, and are nearly always logs.
const LINE_LOG_EXTENSIONS: &[&str] = &["jsonl", "ndjson"];
/// Files with these extensions may be logs, but may also be notes, settings or reports.
const OTHER_LOG_EXTENSIONS: &[&str] = &["json", "log", "md"];
const HIDDEN_LOG_PREFIXES: &[&str] = &[".aider.chat.history", ".claude", ".codex"];

/// Returns every file below `folder` that may be a log, in order of name.
pub(super) fn find_logs(folder: &Path, warnings: &mut SourceWarnings) -> Vec<PathBuf> {
    let mut entries = WalkDir::new(folder)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(|entry| entry.depth() == 0 || !is_ignored(entry));

    let mut logs = Vec::new();
    while let Some(entry) = entries.next() {
        let entry = match entry {
            Ok(entry) => entry,
            Err(error) => {
                warnings.add(folder.display(), format!("skipped: {error}"));
                continue;
            }
        };
        let path = entry.path();
        if entry.file_type().is_dir() && RunFolder::at(path).holds_a_run() {
            warnings.add(path.display(), "skipped a run folder; give it as a source itself");
            entries.skip_current_dir();
        } else if may_be_log(path) && path.is_file() {
            logs.push(entry.into_path());
        }
    }
    logs
}

/// Returns the files that may hold subagents of the sessions in `session_file`.
///
/// Claude Code stores them in `<session>/subagents/`, and its early releases beside the session.
pub(super) fn find_subagent_logs(session_file: &Path, session_ids: &[String]) -> Vec<PathBuf> {
    let folder = Path::new(".").join(session_file.parent().unwrap_or(session_file));
    let mut walks = Vec::new();
    for id in session_ids {
        if let Some(name) = Path::new(id).file_name() {
            walks.push(WalkDir::new(folder.join(name).join("subagents")));
        }
    }
    walks.push(WalkDir::new(&folder).max_depth(1));

    let mut logs = Vec::new();
    for entry in walks.into_iter().flat_map(WalkDir::sort_by_file_name).flatten() {
        let name = entry.file_name().to_string_lossy();
        if name.starts_with("agent-") && name.ends_with(".jsonl") {
            logs.push(entry.into_path());
        }
    }
    logs
}

/// Returns true if the file's extension says that it holds one event a line.
pub(super) fn is_line_log(file: &Path) -> bool {
    has_extension(file, LINE_LOG_EXTENSIONS)
}

/// Reads a whole file, unless it is over the size limit.
pub(super) fn read_file(path: &Path) -> io::Result<Vec<u8>> {
    let file = File::open(path)?;
    let size = file.metadata()?.len();
    if size > MAX_FILE_BYTES {
        return Err(too_large());
    }

    // The size of a pipe or a device is not known beforehand, so the reading is limited too.
    let mut bytes = Vec::with_capacity(size as usize);
    file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MAX_FILE_BYTES {
        return Err(too_large());
    }
    Ok(bytes)
}

/// Parses a log that need not be valid UTF-8, since one that was cut short may end in half a
/// character.
pub(super) fn parse_log(bytes: &[u8]) -> Result<Capture, CaptureError> {
    // The strict check comes first because the lossy one is far slower.
    match str::from_utf8(bytes) {
        Ok(text) => read_capture(text),
        Err(_) => read_capture(&String::from_utf8_lossy(bytes)),
    }
}

fn too_large() -> io::Error {
    io::Error::other(format!("is over the limit of {MAX_FILE_MIB} MiB; split it"))
}

fn is_ignored(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    let holds_logs = HIDDEN_LOG_PREFIXES.iter().any(|prefix| name.starts_with(prefix));
    name == "node_modules" || (name.starts_with('.') && !holds_logs)
}

fn may_be_log(file: &Path) -> bool {
    is_line_log(file) || has_extension(file, OTHER_LOG_EXTENSIONS)
}

fn has_extension(file: &Path, extensions: &[&str]) -> bool {
    let Some(actual) = file.extension() else { return false };
    extensions.iter().any(|extension| actual.eq_ignore_ascii_case(extension))
}
