//! This module defines the one error type that every folder of the store returns.

use std::io;

use crate::ReadJsonError;

/// Why the store cannot do what was asked. Each `place` is a path or a URL.
#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    /// A file cannot be read, or it holds a field or a feature that this release does not know.
    #[error("cannot read {place}: {source}")]
    Read { place: String, source: io::Error },
    /// A file cannot be written or removed.
    #[error("cannot write {place}: {source}")]
    Write { place: String, source: io::Error },
    /// The disk that holds this path is full.
    #[error(
        "the disk that holds {0} is full; free 32 MiB or more, and run the same command to resume"
    )]
    Full(String),
    /// A request to an S3 bucket failed.
    #[error("cannot use {place}: {cause}")]
    Bucket { place: String, cause: String },
    /// The store's address has this URL scheme, which is not supported.
    #[error("{0} is not a store; give a folder, or a URL such as s3://bucket/prefix")]
    Unknown(String),
    /// A record is not the JSON that it should be.
    #[error("{place} is damaged: {source}")]
    Damaged { place: String, source: serde_json::Error },
    /// A record has a format number that this release does not know.
    #[error("{place} has format {format}, which this canarygrid cannot read; upgrade canarygrid")]
    Newer { place: String, format: u32 },
    /// Another process holds the lock on this folder.
    #[error("{0} is in use by another canarygrid; wait for it, or choose another --out")]
    Busy(String),
    /// This folder has files in it that are not those of a run.
    #[error("{0} holds files but no run; choose a new or empty folder for --out")]
    Foreign(String),
    /// This name or path would leave its folder, or some kind of store cannot hold it.
    #[error("{0:?} is not a plain name or a path inside a run")]
    Escapes(String),
}

impl StoreError {
    /// Describes a failure to parse the file at `place`. Only malformed JSON counts as damage.
    pub(crate) fn from_json_error(place: String, error: ReadJsonError) -> Self {
        match error {
            ReadJsonError::Malformed { source, .. } => Self::Damaged { place, source },
            ReadJsonError::UnknownFormat(format) => Self::Newer { place, format },
            ReadJsonError::MissingFeatures(_) | ReadJsonError::UnknownField { .. } => {
                Self::Read { place, source: io::Error::new(io::ErrorKind::Unsupported, error) }
            }
        }
    }
}
