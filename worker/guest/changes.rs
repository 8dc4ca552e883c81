//! This module finds out what the agent changed in the workspace, from the bytes on disk.
//!
//! The worker runs the guest program again, with arguments, for each of these commands. So a
//! command has a timeout, and if it runs out of memory the sandbox survives.

use std::collections::BTreeSet;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::files;
use crate::message::{LIST_CHANGES, NO_GIT_EXIT_CODE, PRINT_PATCH, RECORD_ALL, RECORD_UNIGNORED};
use crate::repository::{Repository, WorkspaceEntry, join_paths};

/// Tools trust what they find in these folders, so a planted file could replace the source code or
/// the result of a linter. The tools rebuild them.
const CACHE_FOLDERS: [&str; 4] = ["__pycache__", ".mypy_cache", ".pytest_cache", ".ruff_cache"];

/// A sparse file can be of any size, and reading more than this would take minutes.
const MAX_FILE_GIB: u64 = 4;

/// Carries out the command in `arguments`, and returns the exit code.
pub(crate) fn run_command(arguments: &[String]) -> io::Result<u8> {
    let [command, workspace, folder, ignored_patterns @ ..] = arguments else {
        return Err(io::ErrorKind::InvalidInput.into());
    };
    let workspace = Path::new(workspace);
    let Some(repository) = Repository::at(Path::new(folder), workspace) else {
        if command == LIST_CHANGES {
            remove_caches(workspace, &mut list_entries(workspace)?, &BTreeSet::new())?;
        }
        return Ok(NO_GIT_EXIT_CODE);
    };

    match command.as_str() {
        RECORD_ALL | RECORD_UNIGNORED => {
            let mut entries = list_entries(workspace)?;
            repository.create(&entries, &ignored_patterns.join("\n"))?;
            if command == RECORD_UNIGNORED {
                let all: Vec<&WorkspaceEntry> = entries.iter().collect();
                let ignored = repository.find_ignored(&all)?;
                entries.retain(|entry| !ignored.contains(&entry.path));
            }
            repository.store_start(&entries)?;
        }
        LIST_CHANGES => {
            io::stdout().write_all(&join_paths(list_changes(workspace, &repository)?))?
        }
        PRINT_PATCH => repository.print_patch()?,
        _ => return Err(io::ErrorKind::Unsupported.into()),
    }
    io::stdout().flush()?;
    Ok(0)
}

/// Removes compiled caches, takes the final snapshot, and returns the changed paths.
fn list_changes(workspace: &Path, repository: &Repository) -> io::Result<BTreeSet<PathBuf>> {
    let starting_paths = repository.read_starting_paths()?;
    let is_new = |entry: &&WorkspaceEntry| !starting_paths.contains(&entry.path);

    let mut entries = list_entries(workspace)?;
    remove_caches(workspace, &mut entries, &starting_paths)?;

    let new_entries: Vec<&WorkspaceEntry> = entries.iter().filter(is_new).collect();
    let ignored = repository.find_ignored(&new_entries)?;
    // Python imports such a file when it has no source, and no completion gate would see it.
    for path in ignored.iter().filter(|path| path.extension() == Some("pyc".as_ref())) {
        fs::remove_file(workspace.join(path))?;
    }
    entries.retain(|entry| !ignored.contains(&entry.path));
    check_storable(&entries)?;

    let mut changed_paths = repository.store_end(&entries)?;
    let special_files = entries.iter().filter(is_new).filter(|entry| entry.is_special());
    changed_paths.extend(special_files.map(|entry| entry.path.clone()));
    Ok(changed_paths)
}

/// Returns everything in the workspace but folders, and but what is inside any `.git`. So the files
/// of a nested repository are ordinary files.
fn list_entries(workspace: &Path) -> io::Result<Vec<WorkspaceEntry>> {
    let mut entries = Vec::new();
    files::walk(workspace, |path, metadata| {
        let path = path.strip_prefix(workspace).unwrap_or(path);
        if !metadata.is_dir() && !path.iter().any(|name| name == ".git") {
            entries.push(WorkspaceEntry { path: path.to_owned(), metadata: metadata.clone() });
        }
    })?;
    // Git builds its trees fastest from sorted paths.
    entries.sort_by(|left, right| left.path.cmp(&right.path));
    Ok(entries)
}

/// Removes the files of compiled caches from the disk and from `entries`, unless the scenario
/// itself has them.
fn remove_caches(
    workspace: &Path,
    entries: &mut Vec<WorkspaceEntry>,
    starting_paths: &BTreeSet<PathBuf>,
) -> io::Result<()> {
    let is_cached = |entry: &mut WorkspaceEntry| {
        let is_in_cache = |cache| entry.path.iter().any(|name| name == cache);
        CACHE_FOLDERS.into_iter().any(is_in_cache) && !starting_paths.contains(&entry.path)
    };
    for entry in entries.extract_if(.., is_cached) {
        fs::remove_file(workspace.join(entry.path))?;
    }
    Ok(())
}

fn check_storable(entries: &[WorkspaceEntry]) -> io::Result<()> {
    for entry in entries {
        let problem = if entry.path.iter().any(|name| name.eq_ignore_ascii_case(".git")) {
            "has a name that git refuses".to_owned()
        } else if entry.metadata.len() > MAX_FILE_GIB << 30 {
            format!("is over {MAX_FILE_GIB} GiB")
        } else {
            continue;
        };
        return Err(io::Error::other(format!("{:?} {problem}", entry.path)));
    }
    Ok(())
}
