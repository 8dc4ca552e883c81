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
    serde_saphyr::from_slice(bytes).map_err(|error| {
        let message = error.render_with_formatter(&serde_saphyr::UserMessageFormatter);
        let message = message.trim_start_matches("error: ");
        let cure = cure(message, &String::from_utf8_lossy(bytes)).map(|cure| format!("\n{cure}"));
        YamlError::Invalid {
            path: path.to_owned(),
            message: format!("{message}{}", cure.unwrap_or_default()),
        }
    })
}

/// For the slips that the parser describes in its own terms.
fn cure(message: &str, text: &str) -> Option<&'static str> {
    let slips = [
        (text.trim().is_empty(), "The file is empty; `canarygrid schema` shows what it may hold."),
        (
            text.contains(":\u{a0}"),
            "A no-break space follows a colon; replace it with a plain space.",
        ),
        (
            message.contains("invalid u32") || message.contains("invalid u64"),
            "Write a whole number, with no quotes.",
        ),
        (
            message.contains("unknown variant `~`"),
            "This setting has no value; give it one, or remove it.",
        ),
    ];
    slips.into_iter().find_map(|(applies, cure)| applies.then_some(cure))
}
