//! Reads the YAML files that users write.

use std::io::Read;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;

const MAX_BYTES: u64 = 8 << 20;

#[derive(Debug, thiserror::Error)]
pub enum YamlError {
    #[error("cannot read {path}: {source}")]
    Unreadable { path: PathBuf, source: std::io::Error },
    #[error("{path} is over the limit of {} MiB", MAX_BYTES >> 20)]
    TooLarge { path: PathBuf },
    #[error("{path}: {message}")]
    Invalid { path: PathBuf, message: String },
}

pub fn read_yaml<T: DeserializeOwned>(path: &Path) -> Result<T, YamlError> {
    let mut bytes = Vec::new();
    std::fs::File::open(path)
        .and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes))
        .map_err(|source| YamlError::Unreadable { path: path.to_owned(), source })?;
    parse_yaml(path, &bytes)
}

/// `path` is only for messages.
pub fn parse_yaml<T: DeserializeOwned>(path: &Path, bytes: &[u8]) -> Result<T, YamlError> {
    if bytes.len() as u64 > MAX_BYTES {
        return Err(YamlError::TooLarge { path: path.to_owned() });
    }
    serde_saphyr::from_slice(bytes).map_err(|error| YamlError::Invalid {
        path: path.to_owned(),
        message: error
            .render_with_formatter(&serde_saphyr::UserMessageFormatter)
            .trim_start_matches("error: ")
            .to_owned(),
    })
}
