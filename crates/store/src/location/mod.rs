//! This module hides whether a file is on a disk or in a bucket from the rest of the crate.
//!
//! A [`Location`] passes each call on to `disk` or to `bucket`. It also reads and writes records,
//! which are JSON files that carry a format number.

mod bucket;
mod disk;
mod if_present;

use std::fmt;
use std::path::{Path, PathBuf};

use canarygrid_scenarios::Blob;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

pub(crate) use self::bucket::BucketPath;
pub(crate) use self::disk::lock_for_writing;
use self::if_present::IfPresent;
use crate::StoreError;
use crate::format::{FORMAT, FormatHeader};

/// An S3 key may have 1,024 bytes, and this limit leaves room for the run's own part of it.
const MAX_PATH_BYTES: usize = 900;
/// Linux file systems allow no longer name for one file or folder.
const MAX_FILE_NAME_BYTES: usize = 255;

/// Returns whether `path` stays inside its folder, and every kind of store can hold it.
pub fn is_storable(path: &str) -> bool {
    path.len() <= MAX_PATH_BYTES
        && !path.contains(char::is_control)
        && path.split('/').all(is_plain_file_name)
}

fn is_plain_file_name(name: &str) -> bool {
    !matches!(name, "" | "." | "..") && name.len() <= MAX_FILE_NAME_BYTES
}

/// The address of a file or a folder, which need not exist.
#[derive(Debug, Clone)]
pub(crate) enum Location {
    Disk(PathBuf),
    Bucket(BucketPath),
}

impl Location {
    /// Appends a path that this crate made itself.
    pub(crate) fn join(&self, path: &str) -> Self {
        match self {
            Self::Disk(folder) => Self::Disk(folder.join(path)),
            Self::Bucket(folder) => Self::Bucket(folder.join(path)),
        }
    }

    /// Appends a path that came from outside, and refuses one that is not storable.
    pub(crate) fn join_checked(&self, path: &str) -> Result<Self, StoreError> {
        if !is_storable(path) {
            return Err(StoreError::Escapes(path.to_owned()));
        }
        Ok(self.join(path))
    }

    pub(crate) fn on_disk(&self) -> Option<&Path> {
        match self {
            Self::Disk(path) => Some(path),
            Self::Bucket(_) => None,
        }
    }

    /// Creates the file whole or not at all. Returns `false`, and changes nothing, if it exists.
    pub(crate) fn create(&self, bytes: &[u8]) -> Result<bool, StoreError> {
        self.write(bytes, IfPresent::Keep)
    }

    /// Creates a record as [`Location::create`] creates a file.
    pub(crate) fn create_record(&self, record: &impl Serialize) -> Result<bool, StoreError> {
        self.create(&encode_record(record))
    }

    /// Creates or replaces the file, whole or not at all.
    pub(crate) fn replace(&self, bytes: &[u8]) -> Result<(), StoreError> {
        self.write(bytes, IfPresent::Replace)?;
        Ok(())
    }

    pub(crate) fn replace_record(&self, record: &impl Serialize) -> Result<(), StoreError> {
        self.replace(&encode_record(record))
    }

    fn write(&self, bytes: &[u8], if_present: IfPresent) -> Result<bool, StoreError> {
        match self {
            Self::Disk(path) => disk::write(path, bytes, if_present),
            Self::Bucket(path) => path.write(bytes, if_present),
        }
    }

    /// Does the same as [`Location::create`], a piece at a time.
    pub(crate) fn create_from_blob(&self, content: &Blob) -> Result<bool, StoreError> {
        match self {
            Self::Disk(path) => disk::write(path, content.reader(), IfPresent::Keep),
            Self::Bucket(path) => path.create_from_blob(content),
        }
    }

    /// Does the same as [`Location::read`], and takes no memory for a large file.
    pub(crate) fn open(&self) -> Result<Option<Blob>, StoreError> {
        match self {
            Self::Disk(path) => disk::open(path),
            Self::Bucket(path) => path.download(),
        }
    }

    /// Reads the file, or returns `None` if it does not exist.
    pub(crate) fn read(&self) -> Result<Option<Vec<u8>>, StoreError> {
        match self {
            Self::Disk(path) => disk::read(path),
            Self::Bucket(path) => path.read(),
        }
    }

    /// Reads and parses the record, or returns `None` if it does not exist.
    pub(crate) fn read_record<T: DeserializeOwned>(&self) -> Result<Option<T>, StoreError> {
        match self.read_record_bytes()? {
            Some(bytes) => self.parse(&bytes),
            None => Ok(None),
        }
    }

    /// Reads the record and checks its format number, but leaves the rest for the caller to parse.
    pub(crate) fn read_record_bytes(&self) -> Result<Option<Vec<u8>>, StoreError> {
        let Some(bytes) = self.read()? else { return Ok(None) };
        let FormatHeader { format } = self.parse(&bytes)?;
        if format != FORMAT {
            return Err(StoreError::Newer { place: self.to_string(), format });
        }
        Ok(Some(bytes))
    }

    fn parse<T: DeserializeOwned>(&self, bytes: &[u8]) -> Result<T, StoreError> {
        serde_json::from_slice(bytes)
            .map_err(|source| StoreError::Damaged { place: self.to_string(), source })
    }

    pub(crate) fn is_file(&self) -> Result<bool, StoreError> {
        match self {
            Self::Disk(path) => Ok(path.is_file()),
            Self::Bucket(path) => path.exists(),
        }
    }

    /// Lists the names of the files and folders directly in this folder, in order.
    pub(crate) fn list_children(&self) -> Result<Vec<String>, StoreError> {
        let mut names = match self {
            Self::Disk(path) => disk::list_children(path)?,
            Self::Bucket(path) => path.list_children()?,
        };
        names.sort();
        Ok(names)
    }

    /// Lists the number `n` of each child that is named `<prefix><n>`, in order.
    pub(crate) fn list_numbers(&self, prefix: &str) -> Result<Vec<u32>, StoreError> {
        let names = self.list_children()?;
        let mut numbers: Vec<u32> =
            names.iter().filter_map(|name| name.strip_prefix(prefix)?.parse().ok()).collect();
        numbers.sort_unstable();
        Ok(numbers)
    }

    /// Lists the relative path of every file below this folder, in order.
    pub(crate) fn list_files(&self) -> Result<Vec<String>, StoreError> {
        let mut paths = match self {
            Self::Disk(path) => disk::list_files(path)?,
            Self::Bucket(path) => path.list_files()?,
        };
        paths.sort();
        Ok(paths)
    }

    /// Removes this file, or this folder with all that it holds. It need not exist.
    pub(crate) fn remove(&self) -> Result<(), StoreError> {
        match self {
            Self::Disk(path) => disk::remove(path),
            Self::Bucket(path) => path.remove(),
        }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Disk(path) => path.display().fmt(formatter),
            Self::Bucket(path) => path.fmt(formatter),
        }
    }
}

/// Writes a record as indented JSON with `format` as its first field. A record that has a `format`
/// field of its own keeps that number.
fn encode_record(record: &impl Serialize) -> Vec<u8> {
    let mut document = Map::new();
    document.insert("format".to_owned(), FORMAT.into());
    if let Value::Object(fields) = json!(record) {
        document.extend(fields);
    }
    format!("{:#}\n", Value::Object(document)).into_bytes()
}
