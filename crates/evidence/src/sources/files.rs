//! This module finds the files that may be logs, and reads them from the disk. Which names
//! and places count is decided by the file layouts in `canarygrid-transcript`.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use canarygrid_store::RunFolder;
use canarygrid_transcript::paths::{is_hidden_log_name, may_be_log};
use canarygrid_transcript::{ParseLogError, ParsedLog, SubagentSearch, parse_log};
use walkdir::{DirEntry, WalkDir};

use super::warnings::SourceWarnings;

const MAX_FILE_MIB: u64 = 512;
const MAX_FILE_BYTES: u64 = MAX_FILE_MIB * 1024 * 1024;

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

/// Returns the files that match any of the searches. A folder that cannot be listed is passed over.
pub(super) fn find_subagent_logs(searches: &[SubagentSearch]) -> Vec<PathBuf> {
    let mut logs = Vec::new();
    for search in searches {
        let max_depth = if search.includes_subfolders { usize::MAX } else { 1 };
        let walk = WalkDir::new(&search.folder).max_depth(max_depth).sort_by_file_name();
        for entry in walk.into_iter().flatten() {
            if search.matches(entry.file_name()) {
                logs.push(entry.into_path());
            }
        }
    }
    logs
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
pub(super) fn parse_log_bytes(bytes: &[u8]) -> Result<ParsedLog, ParseLogError> {
    // The strict check comes first because the lossy one is far slower.
    match str::from_utf8(bytes) {
        Ok(text) => parse_log(text),
        Err(_) => parse_log(&String::from_utf8_lossy(bytes)),
    }
}

fn too_large() -> io::Error {
    io::Error::other(format!("is over the limit of {MAX_FILE_MIB} MiB; split it"))
}

fn is_ignored(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    name == "node_modules" || (name.starts_with('.') && !is_hidden_log_name(&name))
}
