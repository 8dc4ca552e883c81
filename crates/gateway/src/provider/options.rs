//! This module defines what a provider is made from, and turns that into the headers of its requests.

use canarygrid_wire::{ProviderAddress, ProviderPlace};
use hyper::header::{HeaderMap, HeaderName, HeaderValue};

use super::error::{ProviderError, ProviderOptionsError};
use super::secrets::Secrets;

/// These options say where a provider is, and how to be let in. They hold secrets.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct ProviderOptions {
    /// This says where the provider is.
    pub place: ProviderPlace,
    /// This says how a request proves who sends it.
    pub credentials: ProviderCredentials,
    /// Every request gets these headers, each as its name and its value.
    pub headers: Vec<(String, String)>,
    /// Every request gets these headers too, and their values are masked in every response.
    pub secret_headers: Vec<(String, String)>,
}

/// This says how a request proves who sends it.
#[derive(Clone, Default)]
#[non_exhaustive]
pub enum ProviderCredentials {
    /// The server needs no proof, or takes it from another header.
    #[default]
    None,
    /// This key is sent in the header that the protocol or the platform has for it.
    Key(String),
    /// This token is sent as `Authorization: Bearer`.
    BearerToken(String),
    /// The platform's own library finds credentials in its usual places, and renews them.
    Cloud,
}

impl ProviderOptions {
    /// Returns the headers that every request gets, and the secrets in them.
    pub(super) fn build_headers(
        &self,
        address: &ProviderAddress,
    ) -> Result<(HeaderMap, Secrets), ProviderOptionsError> {
        let mut headers = HeaderMap::new();
        let mut secrets = Secrets::default();
        for (name, value) in self.headers.iter().chain(&self.secret_headers) {
            insert_header(&mut headers, name, value.trim())
                .ok_or_else(|| ProviderOptionsError::Header(name.clone()))?;
        }
        for (_name, value) in &self.secret_headers {
            // A provider would quote a token without the word, such as `Bearer`, that comes before it.
            secrets.add(value.split_whitespace().next_back().unwrap_or_default());
        }

        let (secret, (name, value)) = match &self.credentials {
            ProviderCredentials::None | ProviderCredentials::Cloud => {
                return Ok((headers, secrets));
            }
            ProviderCredentials::Key(key) => (key, address.build_key_header(key.trim())),
            ProviderCredentials::BearerToken(token) => {
                (token, ("authorization", format!("Bearer {}", token.trim())))
            }
        };
        insert_header(&mut headers, name, &value).ok_or(ProviderError::Key)?;
        secrets.add(secret.trim());
        Ok((headers, secrets))
    }
}

/// Adds a header that no log will print. Returns `None` if HTTP cannot carry it.
pub(super) fn insert_header(headers: &mut HeaderMap, name: &str, value: &str) -> Option<()> {
    let mut value = HeaderValue::try_from(value).ok()?;
    value.set_sensitive(true);
    headers.insert(HeaderName::try_from(name).ok()?, value);
    Some(())
}
