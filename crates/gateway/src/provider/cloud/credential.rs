//! This module defines what the library of any cloud finds.

use std::error::Error;
use std::time::SystemTime;

use secrecy::SecretString;

/// This says why a cloud's library found no credentials.
pub(super) type LookupError = Box<dyn Error + Send + Sync>;

/// A credential proves to a cloud who sends a request.
#[derive(Debug, Clone)]
pub(super) enum Credential {
    /// Each request is signed with these keys.
    AwsKeys(aws_credential_types::Credentials),
    /// Each request carries this token. `expiry` is `None` if the library does not tell it.
    Token { token: SecretString, expiry: Option<SystemTime> },
}

impl Credential {
    /// Returns when the credential stops working, if that is known.
    pub(super) fn expiry(&self) -> Option<SystemTime> {
        match self {
            Self::AwsKeys(keys) => keys.expiry(),
            Self::Token { expiry, .. } => *expiry,
        }
    }
}
