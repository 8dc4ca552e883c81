//! Durable writes and versioned reads.

use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::FORMAT;

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("cannot read {path}: {source}")]
    Read { path: PathBuf, source: io::Error },
    #[error("cannot write {path}: {source}")]
    Write { path: PathBuf, source: io::Error },
    #[error("the disk that holds {0} is full; free some space and run the same command to resume")]
    Full(PathBuf),
    #[error("{path} is damaged: {source}")]
    Damaged { path: PathBuf, source: serde_json::Error },
    #[error("{path} has format {format}, and this canarygrid reads {FORMAT}; upgrade canarygrid")]
    Newer { path: PathBuf, format: u32 },
    #[error("{0} is in use by another canarygrid; wait for it, or choose another --out")]
    Busy(PathBuf),
    #[error("{0} holds files but no run; choose a new or empty folder for --out")]
    Foreign(PathBuf),
}

impl StoreError {
    pub(crate) fn writing(path: &Path) -> impl Fn(io::Error) -> Self {
        move |source| match source.kind() {
            io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => {
                Self::Full(path.to_owned())
            }
            _ => Self::Write { path: path.to_owned(), source },
        }
    }
}

/// Creates the file whole or not at all. Gives `false`, changing nothing, if it is there already.
pub(crate) fn create(path: &Path, bytes: &[u8]) -> Result<bool, StoreError> {
    let folder = path.parent().unwrap_or(Path::new("."));
    let write = || {
        fs::create_dir_all(folder)?;
        let mut draft = tempfile::Builder::new()
            .permissions(Permissions::from_mode(0o666))
            .tempfile_in(folder)?;
        draft.write_all(bytes)?;
        draft.as_file().sync_data()?;
        match draft.persist_noclobber(path) {
            Ok(_) => File::open(folder)?.sync_all().map(|()| true),
            Err(refused) if refused.error.kind() == io::ErrorKind::AlreadyExists => Ok(false),
            Err(refused) => Err(refused.error),
        }
    };
    write().map_err(StoreError::writing(path))
}

pub(crate) fn create_record(path: &Path, record: &impl Serialize) -> Result<bool, StoreError> {
    let json = serde_json::to_string_pretty(record)
        .map_err(|error| StoreError::writing(path)(error.into()))?;
    create(path, (json + "\n").as_bytes())
}

pub(crate) fn read(path: &Path) -> Result<Option<Vec<u8>>, StoreError> {
    match fs::read(path) {
        Ok(bytes) => Ok(Some(bytes)),
        Err(absent) if absent.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(source) => Err(StoreError::Read { path: path.to_owned(), source }),
    }
}

pub(crate) fn read_record<T: DeserializeOwned>(path: &Path) -> Result<Option<T>, StoreError> {
    #[derive(Deserialize)]
    struct Versioned {
        format: u32,
    }

    let Some(bytes) = read(path)? else { return Ok(None) };
    let damaged = |source| StoreError::Damaged { path: path.to_owned(), source };
    match serde_json::from_slice(&bytes).map_err(damaged)? {
        Versioned { format: FORMAT } => serde_json::from_slice(&bytes).map_err(damaged),
        Versioned { format } => Err(StoreError::Newer { path: path.to_owned(), format }),
    }
}
