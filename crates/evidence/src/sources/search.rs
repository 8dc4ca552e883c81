//! This module finds the files in a folder that may be logs. Which names and places count is decided
//! by the file layouts in `canarygrid-transcript`.

use std::path::{Path, PathBuf};

use canarygrid_store::RunFolder;
use canarygrid_transcript::SubagentSearch;
use canarygrid_transcript::paths::{is_hidden_log_name, may_be_log, strip_compression};
use walkdir::{DirEntry, WalkDir};

use super::files::starts_like_log;
use super::harbor_folder::HarborTrial;
use super::warnings::SourceWarnings;

/// Files with these extensions may hold logs, but cannot be read as they are.
const ARCHIVE_EXTENSIONS: &[&str] = &["7z", "br", "bz2", "lz4", "rar", "tar", "tgz", "xz", "zip"];

/// This is what a search of a folder has found, in order of name.
#[derive(Default)]
pub(super) struct FolderContents {
    pub(super) logs: Vec<PathBuf>,
    pub(super) harbor_trials: Vec<HarborTrial>,
}

/// Returns every file below `folder` that may be a log, and every trial of a Harbor job.
pub(super) fn search_folder(folder: &Path, warnings: &mut SourceWarnings) -> FolderContents {
    let mut entries = WalkDir::new(folder)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(|entry| entry.depth() == 0 || !is_ignored(entry));

    let mut contents = FolderContents::default();
    while let Some(entry) = entries.next() {
        let entry = match entry {
            Ok(entry) => entry,
            Err(error) => {
                warnings.add(folder.display(), format!("skipped: {error}"));
                continue;
            }
        };
        let path = entry.path();
        if !entry.file_type().is_dir() && entry.depth() > 0 || path.is_file() {
            contents.add_file(path, warnings);
        } else if RunFolder::at(path).holds_a_run() {
            warnings.add(path.display(), "skipped a run folder; give it as a source itself");
            entries.skip_current_dir();
        } else if contents.harbor_trials.last().is_none_or(|trial| !path.starts_with(&trial.folder))
        {
            contents.harbor_trials.extend(HarborTrial::open(path));
        }
    }
    contents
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

impl FolderContents {
    /// Adds an entry that is not itself a folder, if it may be a log.
    fn add_file(&mut self, path: &Path, warnings: &mut SourceWarnings) {
        if path.is_dir() {
            warnings.add(path.display(), "skipped a link to a folder; give it as a source itself");
        } else if is_archive(path) {
            warnings.add(path.display(), "skipped an archive; unpack it if it holds logs");
        } else if !path.is_file() {
            if may_be_log(path) {
                warnings.add(path.display(), "skipped a broken link or a special file");
            }
        } else if may_be_log(path) || starts_like_log(path) {
            self.logs.push(path.to_owned());
        }
    }
}

fn is_archive(path: &Path) -> bool {
    let uncompressed = strip_compression(path);
    let extension = uncompressed.extension().unwrap_or_default();
    ARCHIVE_EXTENSIONS.iter().any(|archive| extension.eq_ignore_ascii_case(archive))
}

fn is_ignored(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    name == "node_modules" || (name.starts_with('.') && !is_hidden_log_name(&name))
}
