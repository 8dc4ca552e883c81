//! This module is the HTTP client for a live provider, and the only code that holds its credentials.
//!
//! The live back end uses it to forward a harness's calls. The worker's graders use it to ask
//! questions of their own.

mod client;
mod cloud;
mod error;
mod options;
mod secrets;

pub use self::client::Provider;
pub use self::error::{AskError, ProviderError, ProviderOptionsError};
pub(crate) use self::error::{SendError, describe_root_cause};
pub use self::options::{ProviderCredentials, ProviderOptions};
pub(crate) use self::secrets::Secrets;
pub use self::secrets::mask_secret;
