//! This module stores files on a disk, so that a crash never leaves half of a file behind.
//!
//! Each file is written as a draft, flushed to the disk, and only then renamed to its real name.

use std::fs::{self, File, FileType, Permissions, TryLockError};
use std::io::{self, ErrorKind, Read};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use canarygrid_scenarios::Blob;
use walkdir::WalkDir;

use super::if_present::IfPresent;
use crate::StoreError;

/// This starts the name of a file that is still being written, or whose writer was killed.
const DRAFT_PREFIX: &str = ".canarygrid-draft-";
/// A temporary file is private by default. With this mode the user's umask decides instead.
const FILE_MODE: u32 = 0o666;
/// With less free space than this, a run is refused instead of being left to fail partway.
const MIN_FREE_BYTES: u64 = 32 * 1024 * 1024;

/// Writes the file whole or not at all. Returns `false` if an existing file was kept.
pub(super) fn write(
    path: &Path,
    content: impl Read,
    if_present: IfPresent,
) -> Result<bool, StoreError> {
    write_through_draft(path, content, if_present).map_err(|error| write_error(path, error))
}

fn write_through_draft(
    path: &Path,
    mut content: impl Read,
    if_present: IfPresent,
) -> io::Result<bool> {
    let folder = path.parent().unwrap_or(Path::new("."));
    fs::create_dir_all(folder)?;

    let mut draft = tempfile::Builder::new()
        .prefix(DRAFT_PREFIX)
        .permissions(Permissions::from_mode(FILE_MODE))
        .tempfile_in(folder)?;
    io::copy(&mut content, draft.as_file_mut())?;
    draft.as_file().sync_data()?;

    let renamed = match if_present {
        IfPresent::Keep => draft.persist_noclobber(path),
        IfPresent::Replace => draft.persist(path),
    };
    match renamed {
        Ok(_) => {
            // The new name survives a crash only once its folder is flushed too.
            File::open(folder)?.sync_all()?;
            Ok(true)
        }
        Err(failure) if failure.error.kind() == ErrorKind::AlreadyExists => Ok(false),
        Err(failure) => Err(failure.error),
    }
}

pub(super) fn read(path: &Path) -> Result<Option<Vec<u8>>, StoreError> {
    unless_absent(path, fs::read(path))
}

pub(super) fn open(path: &Path) -> Result<Option<Blob>, StoreError> {
    unless_absent(path, File::open(path).and_then(Blob::of_file))
}

fn unless_absent<T>(path: &Path, result: io::Result<T>) -> Result<Option<T>, StoreError> {
    match result {
        Ok(content) => Ok(Some(content)),
        Err(error) if is_absent(&error) => Ok(None),
        Err(error) => Err(read_error(path, error)),
    }
}

pub(super) fn list_children(folder: &Path) -> Result<Vec<String>, StoreError> {
    list(folder, 1, |_| true)
}

pub(super) fn list_files(folder: &Path) -> Result<Vec<String>, StoreError> {
    list(folder, usize::MAX, |kind| kind.is_file())
}

/// Lists relative paths below `folder`. Drafts and paths that are not UTF-8 are left out.
fn list(
    folder: &Path,
    max_depth: usize,
    is_wanted: fn(FileType) -> bool,
) -> Result<Vec<String>, StoreError> {
    let mut paths = Vec::new();
    for entry in WalkDir::new(folder).min_depth(1).max_depth(max_depth) {
        let entry = entry.map_err(|error| error.into_io_error().unwrap_or(ErrorKind::Other.into()));
        let entry = match entry {
            Ok(entry) => entry,
            // The folder may not exist yet, or another process may be removing a part of it.
            Err(error) if is_absent(&error) => continue,
            Err(error) => return Err(read_error(folder, error)),
        };

        let is_draft = entry.file_name().to_string_lossy().starts_with(DRAFT_PREFIX);
        if is_wanted(entry.file_type())
            && !is_draft
            && let Ok(relative) = entry.path().strip_prefix(folder)
            && let Some(relative) = relative.to_str()
        {
            paths.push(relative.to_owned());
        }
    }
    Ok(paths)
}

pub(super) fn remove(path: &Path) -> Result<(), StoreError> {
    let removed = if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) };
    match removed {
        Err(error) if !is_absent(&error) => Err(write_error(path, error)),
        _ => Ok(()),
    }
}

/// Creates the folder, checks that it can be written, and keeps other processes out of it until the
/// returned lock is dropped.
pub(crate) fn lock_for_writing(folder: &Path) -> Result<File, StoreError> {
    let to_store_error = |error| write_error(folder, error);
    fs::create_dir_all(folder).map_err(to_store_error)?;

    let lock = File::open(folder).map_err(to_store_error)?;
    lock.try_lock().map_err(|error| match error {
        TryLockError::WouldBlock => StoreError::Busy(folder.display().to_string()),
        TryLockError::Error(error) => to_store_error(error),
    })?;

    if read_free_bytes(&lock).map_err(to_store_error)? < MIN_FREE_BYTES {
        return Err(StoreError::Full(folder.display().to_string()));
    }
    // Creating a file is the only sure test of permissions and of a read-only mount.
    tempfile::tempfile_in(folder).map_err(to_store_error)?;
    Ok(lock)
}

/// Returns the free space on the disk that holds `file`.
fn read_free_bytes(file: &File) -> io::Result<u64> {
    let disk = rustix::fs::fstatvfs(file)?;
    Ok(disk.f_bavail.saturating_mul(disk.f_frsize))
}

fn is_absent(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
}

fn read_error(path: &Path, source: io::Error) -> StoreError {
    StoreError::Read { place: path.display().to_string(), source }
}

fn write_error(path: &Path, source: io::Error) -> StoreError {
    let place = path.display().to_string();
    match source.kind() {
        ErrorKind::StorageFull | ErrorKind::QuotaExceeded => StoreError::Full(place),
        _ => StoreError::Write { place, source },
    }
}
