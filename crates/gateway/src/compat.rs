//! This module keeps earlier names of public items, so that programs written against them still build.

pub use crate::BackEnd as Model;
pub use crate::SkippedStep as Skipped;
pub use crate::mask_secret as mask;

use canarygrid_wire::Protocol;

use crate::{
    Gateway, Halt, Provider, ProviderCredentials, ProviderError, ProviderOptions,
    ProviderOptionsError,
};

impl Gateway {
    /// Returns why a budget refused a call, if one has.
    #[deprecated(note = "use `halt_reason`")]
    pub fn halt(&self) -> Option<Halt> {
        self.halt_reason()
    }
}

impl Provider {
    /// Creates a provider that takes a key, at `base_url` or else at the protocol's vendor. See
    /// [`Self::with_options`].
    pub fn new(
        protocol: Protocol,
        base_url: Option<&str>,
        key: Option<String>,
    ) -> Result<Self, ProviderError> {
        let mut options = ProviderOptions::default();
        options.place.base_url = base_url.map(String::from);
        options.credentials = key.map(ProviderCredentials::Key).unwrap_or_default();
        Self::with_options(protocol.into(), &options).map_err(|error| match error {
            ProviderOptionsError::Provider(error) => error,
            _ => ProviderError::BaseUrl,
        })
    }

    /// See [`Self::model_protocol`]. A protocol that the first release did not have is given as Chat
    /// Completions.
    pub fn protocol(&self) -> Protocol {
        Protocol::of(self.model_protocol()).unwrap_or(Protocol::OpenaiChat)
    }
}
