//! Durable files in a folder.

use std::fs::{self, File, FileType, Permissions, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use walkdir::WalkDir;

use super::IfPresent;
use crate::StoreError;

/// Starts the name of a file that is still being written, or whose writer was killed.
const DRAFT: &str = ".canarygrid-draft-";
/// With less than this free, a run is refused rather than left to fail partway.
const MIN_FREE_BYTES: u64 = 32 << 20;

pub(super) fn write(path: &Path, bytes: &[u8], if_present: IfPresent) -> Result<bool, StoreError> {
    let folder = path.parent().unwrap_or(Path::new("."));
    let write = || {
        fs::create_dir_all(folder)?;
        let mut draft = tempfile::Builder::new()
            .prefix(DRAFT)
            .permissions(Permissions::from_mode(0o666))
            .tempfile_in(folder)?;
        draft.write_all(bytes)?;
        draft.as_file().sync_data()?;
        let persisted = match if_present {
            IfPresent::Keep => draft.persist_noclobber(path),
            IfPresent::Replace => draft.persist(path),
        };
        match persisted {
            Ok(_) => File::open(folder)?.sync_all().map(|()| true),
            Err(refused) if refused.error.kind() == ErrorKind::AlreadyExists => Ok(false),
            Err(refused) => Err(refused.error),
        }
    };
    write().map_err(writing(path))
}

pub(super) fn read(path: &Path) -> Result<Option<Vec<u8>>, StoreError> {
    absent_as_none(fs::read(path)).map_err(reading(path))
}

pub(super) fn list(
    folder: &Path,
    depth: usize,
    is_wanted: fn(FileType) -> bool,
) -> Result<Vec<String>, StoreError> {
    let mut paths = Vec::new();
    for entry in WalkDir::new(folder).min_depth(1).max_depth(depth) {
        let entry = entry.map_err(|error| error.into_io_error().unwrap_or(ErrorKind::Other.into()));
        let entry = absent_as_none(entry).map_err(reading(folder))?.filter(|entry| {
            is_wanted(entry.file_type()) && !entry.file_name().to_string_lossy().starts_with(DRAFT)
        });
        paths.extend(
            entry.and_then(|it| Some(it.path().strip_prefix(folder).ok()?.to_str()?.into())),
        );
    }
    Ok(paths)
}

pub(super) fn remove(path: &Path) -> Result<(), StoreError> {
    let removed = if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) };
    absent_as_none(removed).map(drop).map_err(writing(path))
}

/// Makes the folder ready for writing, and keeps other processes out until the lock is dropped.
pub(crate) fn claim(folder: &Path) -> Result<File, StoreError> {
    let (failed, place) = (writing(folder), || folder.display().to_string());
    fs::create_dir_all(folder).map_err(&failed)?;
    let lock = File::open(folder).map_err(&failed)?;
    lock.try_lock().map_err(|error| match error {
        TryLockError::WouldBlock => StoreError::Busy(place()),
        TryLockError::Error(source) => failed(source),
    })?;
    let disk = rustix::fs::fstatvfs(&lock).map_err(|error| failed(error.into()))?;
    if disk.f_bavail.saturating_mul(disk.f_frsize) < MIN_FREE_BYTES {
        return Err(StoreError::Full(place()));
    }
    tempfile::tempfile_in(folder).map_err(&failed)?;
    Ok(lock)
}

fn absent_as_none<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(None)
        }
        other => other.map(Some),
    }
}

fn reading(path: &Path) -> impl Fn(io::Error) -> StoreError {
    move |source| StoreError::Read { place: path.display().to_string(), source }
}

fn writing(path: &Path) -> impl Fn(io::Error) -> StoreError {
    move |source| {
        let place = path.display().to_string();
        match source.kind() {
            ErrorKind::StorageFull | ErrorKind::QuotaExceeded => StoreError::Full(place),
            _ => StoreError::Write { place, source },
        }
    }
}
