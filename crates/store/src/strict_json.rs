//! This module parses JSON that a newer release may have written, and drops nothing in silence.
//!
//! Plans and run options are read through it. If a field were dropped, two arms that differ only in
//! that field would run alike, and the gate would pass a change that it never tested.

use serde::de::DeserializeOwned;

use crate::Features;

/// Why a plan or run options cannot be read from JSON.
///
/// Each message that asks for an upgrade ends in "upgrade canarygrid". Workers rely on those words
/// to tell that they should try another coordinator.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ReadJsonError {
    /// The plan has a format number that this release does not know.
    #[error("the plan has format {0}, which this canarygrid cannot read; upgrade canarygrid")]
    UnknownFormat(u32),
    /// The plan requires these features, which the reader lacks.
    #[error("the plan requires {0}, which this canarygrid lacks; upgrade canarygrid")]
    MissingFeatures(Features),
    /// The JSON has a field, or a choice in a field, that this release does not know.
    #[error(
        "{problem} in {document}, at {path}; a newer canarygrid probably wrote it, so upgrade canarygrid"
    )]
    UnknownField {
        /// What was being read, such as "the plan".
        document: &'static str,
        /// Where the field is, such as `arms[0].route`.
        path: String,
        /// What is unknown, such as "unknown field `route`".
        problem: String,
    },
    /// The text is not JSON, or a known field is missing or has the wrong type.
    #[error("{document}: {source}")]
    Malformed {
        /// What was being read, such as "the plan".
        document: &'static str,
        /// What the parser found wrong.
        source: serde_json::Error,
    },
}

/// Parses `json`, and tells unknown fields apart from malformed ones. Only the types that have
/// `#[serde(deny_unknown_fields)]` report their unknown fields.
pub(crate) fn parse<T: DeserializeOwned>(
    document: &'static str,
    json: &[u8],
) -> Result<T, ReadJsonError> {
    let mut deserializer = serde_json::Deserializer::from_slice(json);
    let value = serde_path_to_error::deserialize(&mut deserializer)
        .map_err(|error| classify_error(document, error))?;
    deserializer.end().map_err(|source| ReadJsonError::Malformed { document, source })?;
    Ok(value)
}

fn classify_error(
    document: &'static str,
    error: serde_path_to_error::Error<serde_json::Error>,
) -> ReadJsonError {
    // Serde has no error kinds, so its wording is the only sign of an unknown field.
    let message = error.inner().to_string();
    if !message.starts_with("unknown field") && !message.starts_with("unknown variant") {
        return ReadJsonError::Malformed { document, source: error.into_inner() };
    }

    // The rest of the message lists every known field, which does not help with an upgrade.
    let problem = match message.split_once(", expected") {
        Some((problem, _)) => problem.to_owned(),
        None => message,
    };
    ReadJsonError::UnknownField { document, path: error.path().to_string(), problem }
}
