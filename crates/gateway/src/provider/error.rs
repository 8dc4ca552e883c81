//! This module defines the errors of setting a provider up, and of calling it.

use std::error::Error;

use canarygrid_wire::{AddressError, ErrorCause};

/// This says why a provider could not be set up.
#[derive(Debug, thiserror::Error)]
pub enum ProviderError {
    /// The base URL cannot be used.
    #[error(
        "`base_url` must be an http or https URL with no password, such as https://llm.example.com/v1"
    )]
    BaseUrl,
    /// The key cannot be sent in an HTTP header.
    #[error(
        "its key holds characters that no header can carry; check the variable for a stray line break"
    )]
    Key,
    /// The HTTP client could not be created.
    #[error("cannot set up an HTTP client: {0}")]
    Client(#[from] reqwest::Error),
}

/// This says why a provider's options cannot be used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ProviderOptionsError {
    /// The base URL or the key cannot be used.
    #[error(transparent)]
    Provider(#[from] ProviderError),
    /// The settings do not say where the platform is.
    #[error(transparent)]
    Address(#[from] AddressError),
    /// The header with this name cannot be sent. Its value may be a secret.
    #[error("the header {0:?} has a name or a value that HTTP cannot carry; correct it")]
    Header(String),
}

/// This says why a request did not reach the provider.
#[derive(Debug, thiserror::Error)]
pub(crate) enum SendError {
    #[error("the provider has no such endpoint")]
    NotServed,
    /// The library's own error may quote a secret, and this message reaches the harness and the log.
    #[error("found no credentials for {cloud}; `canarygrid doctor` says why")]
    Credentials { cloud: &'static str },
    #[error("the credentials for {cloud} expired, and could not be renewed")]
    Renewal { cloud: &'static str },
    #[error("{}", describe_root_cause(.0))]
    Unreachable(#[from] reqwest::Error),
}

/// This says why a call of our own got no answer.
#[derive(Debug, thiserror::Error)]
#[error("{description}")]
#[non_exhaustive]
pub struct AskError {
    /// This says whose fault it was.
    pub cause: ErrorCause,
    pub(super) description: String,
}

impl From<SendError> for AskError {
    fn from(error: SendError) -> Self {
        let is_key = matches!(error, SendError::Credentials { .. });
        let cause = if is_key { ErrorCause::Key } else { ErrorCause::Provider };
        Self { cause, description: error.to_string() }
    }
}

/// Returns the message of the innermost cause, because the outer error says only that a request
/// failed.
pub(crate) fn describe_root_cause(error: &dyn Error) -> String {
    let mut cause = error;
    while let Some(inner) = cause.source() {
        cause = inner;
    }
    cause.to_string()
}
