//! A file or folder, on disk or in a bucket, and the versioned records kept there.

mod bucket;
mod disk;

use std::fmt;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub(crate) use self::bucket::Key;
pub(crate) use self::disk::claim;
use crate::{FORMAT, StoreError};

/// Leaves room for the run's own part within the 1,024 bytes of an S3 key.
const MAX_PATH_BYTES: usize = 900;

#[derive(Debug, Clone)]
pub(crate) enum Location {
    Disk(PathBuf),
    Bucket(Key),
}

/// What a write does to a file that is there already.
#[derive(Clone, Copy)]
enum IfPresent {
    Keep,
    Replace,
}

/// Whether `path` stays inside its folder, and every kind of store can hold it.
pub fn is_storable(path: &str) -> bool {
    path.len() <= MAX_PATH_BYTES
        && !path.contains(char::is_control)
        && path.split('/').all(|part| !matches!(part, "" | "." | "..") && part.len() <= 255)
}

impl Location {
    pub(crate) fn join(&self, path: &str) -> Self {
        match self {
            Self::Disk(folder) => Self::Disk(folder.join(path)),
            Self::Bucket(key) => Self::Bucket(key.join(path)),
        }
    }

    /// For a path that came from outside.
    pub(crate) fn inside(&self, path: &str) -> Result<Self, StoreError> {
        is_storable(path).then(|| self.join(path)).ok_or_else(|| StoreError::Escapes(path.into()))
    }

    pub(crate) fn on_disk(&self) -> Option<&Path> {
        if let Self::Disk(path) = self { Some(path) } else { None }
    }

    /// Creates the file whole or not at all. Gives `false`, changing nothing, if it is there already.
    pub(crate) fn create(&self, bytes: &[u8]) -> Result<bool, StoreError> {
        self.write(bytes, IfPresent::Keep)
    }

    pub(crate) fn create_record(&self, record: &impl Serialize) -> Result<bool, StoreError> {
        self.create(&versioned(record))
    }

    pub(crate) fn replace(&self, bytes: &[u8]) -> Result<(), StoreError> {
        self.write(bytes, IfPresent::Replace).map(drop)
    }

    pub(crate) fn replace_record(&self, record: &impl Serialize) -> Result<(), StoreError> {
        self.replace(&versioned(record))
    }

    fn write(&self, bytes: &[u8], if_present: IfPresent) -> Result<bool, StoreError> {
        match self {
            Self::Disk(path) => disk::write(path, bytes, if_present),
            Self::Bucket(key) => key.write(bytes, if_present),
        }
    }

    pub(crate) fn read(&self) -> Result<Option<Vec<u8>>, StoreError> {
        match self {
            Self::Disk(path) => disk::read(path),
            Self::Bucket(key) => key.read(),
        }
    }

    pub(crate) fn record<T: DeserializeOwned>(&self) -> Result<Option<T>, StoreError> {
        #[derive(Deserialize)]
        struct Versioned {
            format: u32,
        }

        let Some(bytes) = self.read()? else { return Ok(None) };
        let damaged = |source| StoreError::Damaged { place: self.to_string(), source };
        match serde_json::from_slice(&bytes).map_err(damaged)? {
            Versioned { format: FORMAT } => serde_json::from_slice(&bytes).map_err(damaged),
            Versioned { format } => Err(StoreError::Newer { place: self.to_string(), format }),
        }
    }

    pub(crate) fn is_file(&self) -> Result<bool, StoreError> {
        match self {
            Self::Disk(path) => Ok(path.is_file()),
            Self::Bucket(key) => key.exists(),
        }
    }

    /// The names of the files and folders directly in this one, in order.
    pub(crate) fn children(&self) -> Result<Vec<String>, StoreError> {
        let mut names = match self {
            Self::Disk(path) => disk::list(path, 1, |_| true),
            Self::Bucket(key) => key.children(),
        }?;
        names.sort();
        Ok(names)
    }

    /// The `n` of each child that is named `<prefix><n>`, in order.
    pub(crate) fn numbered(&self, prefix: &str) -> Result<Vec<u32>, StoreError> {
        let number = |name: &String| name.strip_prefix(prefix)?.parse().ok();
        let mut numbers: Vec<u32> = self.children()?.iter().filter_map(number).collect();
        numbers.sort_unstable();
        Ok(numbers)
    }

    /// The relative path of every file below this folder, in order.
    pub(crate) fn files(&self) -> Result<Vec<String>, StoreError> {
        let mut paths = match self {
            Self::Disk(path) => disk::list(path, usize::MAX, |kind| kind.is_file()),
            Self::Bucket(key) => key.descendants(),
        }?;
        paths.sort();
        Ok(paths)
    }

    /// Removes this file, or this folder with all that it holds.
    pub(crate) fn remove(&self) -> Result<(), StoreError> {
        match self {
            Self::Disk(path) => disk::remove(path),
            Self::Bucket(key) => key.remove(),
        }
    }
}

fn versioned(record: &impl Serialize) -> Vec<u8> {
    let mut document = json!({"format": FORMAT});
    if let (Value::Object(document), Value::Object(fields)) = (&mut document, json!(record)) {
        document.extend(fields);
    }
    format!("{document:#}\n").into_bytes()
}

impl fmt::Display for Location {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Disk(path) => path.display().fmt(out),
            Self::Bucket(key) => key.fmt(out),
        }
    }
}
