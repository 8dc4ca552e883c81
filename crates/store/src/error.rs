//! What can go wrong with a store. Each place is a path or a URL.

use std::io;

use crate::FORMAT;

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("cannot read {place}: {source}")]
    Read { place: String, source: io::Error },
    #[error("cannot write {place}: {source}")]
    Write { place: String, source: io::Error },
    #[error(
        "the disk that holds {0} is full; free 32 MiB or more, and run the same command to resume"
    )]
    Full(String),
    #[error("cannot use {place}: {cause}")]
    Bucket { place: String, cause: String },
    #[error("{0} is not a store; give a folder, or a URL such as s3://bucket/prefix")]
    Unknown(String),
    #[error("{place} is damaged: {source}")]
    Damaged { place: String, source: serde_json::Error },
    #[error("{place} has format {format}, and this canarygrid reads {FORMAT}; upgrade canarygrid")]
    Newer { place: String, format: u32 },
    #[error("{0} is in use by another canarygrid; wait for it, or choose another --out")]
    Busy(String),
    #[error("{0} holds files but no run; choose a new or empty folder for --out")]
    Foreign(String),
    #[error("{0:?} is not a plain name or a path inside a run")]
    Escapes(String),
}
