//! This module is the HTTP client for a live provider, and the only code that holds its key.
//!
//! The live back end uses it to forward a harness's calls. The worker's graders use it to ask
//! questions of their own.

use std::error::Error;
use std::num::NonZero;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use canarygrid_clock::Clock;
use canarygrid_wire::{CallError, ErrorCause, ModelApi, Protocol};
use hyper::header::{HeaderMap, HeaderName, HeaderValue};
use reqwest::Url;
use secrecy::{ExposeSecret, SecretString};
use serde_json::Value;

use crate::http::{BufferedRequest, CONNECTION_HEADERS, CREDENTIAL_HEADERS};
use crate::rate_limiter::RateLimiter;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);
const ASK_TIMEOUT: Duration = Duration::from_mins(5);
/// An error message quotes at most this many characters of the provider's response.
const MAX_QUOTED_CHARS: usize = 300;
/// Anthropic requires this version in a header of every request. Other providers ignore it.
const ANTHROPIC_VERSION: &str = "2023-06-01";
/// A shorter secret is not masked. Local servers take dummy keys such as `none`, and masking such
/// a word would garble replies.
const MIN_SECRET_BYTES: usize = 8;

/// A provider is a server that runs models. Clones share its connections and its rate limit.
#[derive(Debug, Clone)]
pub struct Provider {
    api: ModelApi,
    /// This URL takes the place of `/v1` in the path of a request.
    api_root: String,
    key: Option<SecretString>,
    /// This holds the header that carries the key, or nothing if there is no key.
    key_headers: HeaderMap,
    client: reqwest::Client,
    rate_limiter: Arc<RateLimiter>,
}

/// This says why a provider could not be set up.
#[derive(Debug, thiserror::Error)]
pub enum ProviderError {
    /// The base URL cannot be used.
    #[error(
        "`base_url` must be an http or https URL with no password or query, such as https://llm.example.com/v1"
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

/// This says why a call of our own got no answer.
#[derive(Debug, thiserror::Error)]
#[error("{description}")]
#[non_exhaustive]
pub struct AskError {
    /// This says whose fault it was.
    pub cause: ErrorCause,
    description: String,
}

impl From<reqwest::Error> for AskError {
    fn from(error: reqwest::Error) -> Self {
        Self { cause: ErrorCause::Provider, description: describe_root_cause(&error) }
    }
}

impl Provider {
    /// Creates a provider that speaks `protocol`, with no limit on calls in flight.
    ///
    /// `base_url` is written as the protocol's own client libraries take it. With `None`, calls go
    /// to the protocol's vendor.
    pub fn new(
        protocol: Protocol,
        base_url: Option<&str>,
        key: Option<String>,
    ) -> Result<Self, ProviderError> {
        let api = ModelApi::of_vendor(protocol);
        let key = key.map(|key| SecretString::from(key.trim()));
        let key_headers = match &key {
            Some(key) => build_key_headers(api, key)?,
            None => HeaderMap::new(),
        };
        let client = reqwest::Client::builder()
            .redirect(reqwest::redirect::Policy::none())
            .connect_timeout(CONNECT_TIMEOUT)
            .build()?;
        let api_root = build_api_root(api, base_url.unwrap_or(api.default_base_url()))?;
        let rate_limiter = Arc::new(RateLimiter::new(None));

        Ok(Self { api, api_root, key, key_headers, client, rate_limiter })
    }

    /// Limits how many calls may be in flight. The clones of the result share the limit.
    pub fn limited_to(self, calls_at_once: Option<NonZero<u32>>) -> Self {
        Self { rate_limiter: Arc::new(RateLimiter::new(calls_at_once)), ..self }
    }

    /// Returns the protocol that the provider speaks.
    pub fn protocol(&self) -> Protocol {
        self.api.protocol()
    }

    /// Makes a call of our own, such as a grader's, to `path` below `/v1`.
    ///
    /// The call is a `POST` of `body`, or a `GET` if there is none. Returns the response's body, or
    /// a description of what went wrong.
    pub async fn ask(&self, path: &str, body: Option<&Value>) -> Result<String, String> {
        self.ask_with_cause(path, body).await.map_err(|error| error.to_string())
    }

    /// Does the same as [`Self::ask`], with an error that also says whose fault it was.
    pub async fn ask_with_cause(
        &self,
        path: &str,
        body: Option<&Value>,
    ) -> Result<String, AskError> {
        let _slot = self.rate_limiter.acquire_slot().await;

        let url = format!("{}{path}", self.api_root);
        let request = match body {
            Some(body) => self.client.post(url).json(body),
            None => self.client.get(url),
        };
        let response = request
            .headers(self.key_headers.clone())
            .header("anthropic-version", ANTHROPIC_VERSION)
            .timeout(ASK_TIMEOUT)
            .send()
            .await?;

        let status = response.status();
        if !status.is_success() {
            self.rate_limiter.honor_retry_after(response.headers(), Clock::system().now());
        }

        let text = String::from_utf8_lossy(&self.mask_key(response.bytes().await?)).into_owned();
        let Some(error) = CallError::find_in_response(self.api, status.as_u16(), &text) else {
            return Ok(text);
        };
        let description =
            format!("it answered {}: {:.MAX_QUOTED_CHARS$}", status.as_u16(), text.trim());
        Err(AskError { cause: error.cause, description })
    }

    /// Returns the limiter that every call to this provider must wait for.
    pub(crate) fn rate_limiter(&self) -> &RateLimiter {
        &self.rate_limiter
    }

    /// Sends a harness's request, with the real key in place of the harness's credentials.
    pub(crate) async fn forward(
        &self,
        request: BufferedRequest,
    ) -> reqwest::Result<reqwest::Response> {
        let url = format!("{}{}", self.api_root, request.target().trim_start_matches("/v1"));

        let mut headers = request.head.headers;
        for name in CONNECTION_HEADERS.into_iter().chain(CREDENTIAL_HEADERS) {
            headers.remove(name);
        }
        headers.extend(self.key_headers.clone());

        let method = request.head.method;
        self.client.request(method, url).headers(headers).body(request.body).send().await
    }

    /// Returns the key, unless there is none or it is a dummy.
    pub(crate) fn key_to_mask(&self) -> Option<&str> {
        let key = self.key.as_ref()?.expose_secret();
        if key.len() < MIN_SECRET_BYTES { None } else { Some(key) }
    }

    /// Masks the key in `bytes`, because providers sometimes quote it in their responses.
    pub(crate) fn mask_key(&self, bytes: Bytes) -> Bytes {
        match &self.key {
            Some(key) => mask_secret(bytes, key.expose_secret()),
            None => bytes,
        }
    }
}

/// Overwrites every occurrence of `secret` with asterisks, so that the length stays the same.
///
/// A secret of fewer than eight bytes is taken for a dummy, and is left as it is.
pub fn mask_secret(bytes: Bytes, secret: &str) -> Bytes {
    if secret.len() < MIN_SECRET_BYTES {
        return bytes;
    }
    let starts: Vec<usize> = memchr::memmem::find_iter(&bytes, secret).collect();
    if starts.is_empty() {
        return bytes;
    }

    let mut masked = Vec::from(bytes);
    for start in starts {
        masked[start..start + secret.len()].fill(b'*');
    }
    masked.into()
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

fn build_key_headers(api: ModelApi, key: &SecretString) -> Result<HeaderMap, ProviderError> {
    let (name, value) = api.build_key_header(key.expose_secret());
    let mut value = HeaderValue::try_from(value).map_err(|_| ProviderError::Key)?;
    value.set_sensitive(true);

    let mut headers = HeaderMap::new();
    headers.insert(HeaderName::from_static(name), value);
    Ok(headers)
}

/// Checks `base_url`, and returns the URL that takes the place of `/v1` in the path of a request.
fn build_api_root(api: ModelApi, base_url: &str) -> Result<String, ProviderError> {
    let url = Url::parse(base_url).map_err(|_| ProviderError::BaseUrl)?;
    let is_http = matches!(url.scheme(), "http" | "https");
    if !is_http || url.password().is_some() || url.query().is_some() {
        return Err(ProviderError::BaseUrl);
    }

    let has_path = url.path() != "/";
    Ok(api.build_api_root(url.as_str(), has_path))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_base_url_works_with_or_without_its_version() {
        let anthropic = ModelApi::of_vendor(Protocol::AnthropicMessages);
        let openai = ModelApi::of_vendor(Protocol::OpenaiChat);
        for (api, base_url, api_root) in [
            (anthropic, "http://h/llm/", "http://h/llm/v1"),
            (anthropic, "http://h/v1", "http://h/v1"),
            (openai, "http://h:8080", "http://h:8080/v1"),
            (openai, "http://h/v1beta/openai/", "http://h/v1beta/openai"),
        ] {
            assert_eq!(build_api_root(api, base_url).unwrap(), api_root);
        }
    }

    #[test]
    fn a_base_url_needs_a_scheme() {
        let result = build_api_root(ModelApi::of_vendor(Protocol::OpenaiChat), "localhost:8080");
        assert!(matches!(result, Err(ProviderError::BaseUrl)));
    }
}
