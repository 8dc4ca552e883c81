//! This module reads the YAML files that users write: scenarios, manifests and settings.
//!
//! Its errors name the file and the line, and add a hint for some common mistakes.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;

const MAX_MIB: u64 = 8;
const MAX_BYTES: u64 = MAX_MIB * 1024 * 1024;

/// This says why a YAML file could not be used.
#[derive(Debug, thiserror::Error)]
pub enum YamlError {
    /// The file cannot be opened or read.
    #[error("cannot read {path}: {source}")]
    Unreadable {
        /// This is the file's path.
        path: PathBuf,
        /// This is the operating system's error.
        source: io::Error,
    },
    /// The file is too large to be one that a user wrote.
    #[error("{path} is over the limit of {MAX_MIB} MiB")]
    TooLarge {
        /// This is the file's path.
        path: PathBuf,
    },
    /// The file is not YAML, or does not have the expected fields.
    #[error("{path}: {message}")]
    Invalid {
        /// This is the file's path.
        path: PathBuf,
        /// This is the parser's message, which may be followed by a hint.
        message: String,
    },
}

/// Reads and parses the YAML file at `path`.
pub fn read_yaml<T: DeserializeOwned>(path: &Path) -> Result<T, YamlError> {
    // One byte more than the limit is enough to show that a file is too large.
    let bytes = read_at_most(path, MAX_BYTES + 1)
        .map_err(|source| YamlError::Unreadable { path: path.to_owned(), source })?;
    parse_yaml(path, &bytes)
}

/// Parses `bytes` as YAML. `path` is used only in error messages.
pub fn parse_yaml<T: DeserializeOwned>(path: &Path, bytes: &[u8]) -> Result<T, YamlError> {
    if bytes.len() as u64 > MAX_BYTES {
        return Err(YamlError::TooLarge { path: path.to_owned() });
    }
    serde_saphyr::from_slice(bytes).map_err(|error| YamlError::Invalid {
        path: path.to_owned(),
        message: describe_error(&error, &String::from_utf8_lossy(bytes)),
    })
}

fn read_at_most(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(limit).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn describe_error(error: &serde_saphyr::Error, yaml: &str) -> String {
    let rendered = error.render_with_formatter(&serde_saphyr::UserMessageFormatter);
    let message = rendered.trim_start_matches("error: ");
    match find_hint(message, yaml) {
        Some(hint) => format!("{message}\n{hint}"),
        None => message.to_owned(),
    }
}

/// Returns advice for the mistakes that the parser's `message` describes only in its own terms.
fn find_hint(message: &str, yaml: &str) -> Option<&'static str> {
    if yaml.trim().is_empty() {
        Some("The file is empty; `canarygrid schema` shows what it may hold.")
    } else if yaml.contains(":\u{a0}") {
        Some("A no-break space follows a colon; replace it with a plain space.")
    } else if message.contains("invalid u32") || message.contains("invalid u64") {
        Some("Write a whole number, with no quotes.")
    } else if message.contains("unknown variant `~`") {
        Some("This setting has no value; give it one, or remove it.")
    } else if message.contains(": !") {
        Some("YAML reads a `!` before a value as a tag; put all of the value in quotes.")
    } else {
        None
    }
}
