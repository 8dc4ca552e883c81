//! This module sends requests to a provider, in its platform's form and with its credentials.

use std::num::NonZero;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use canarygrid_clock::Clock;
use canarygrid_wire::{
    CallError, ErrorCause, ModelEndpoint, ModelProtocol, Platform, ProviderAddress,
};
use hyper::Method;
use hyper::header::{CONTENT_TYPE, HeaderMap, HeaderValue};
use reqwest::Url;
use serde_json::Value;

use super::cloud::CloudCredentials;
use super::error::{AskError, ProviderError, ProviderOptionsError, SendError};
use super::options::{ProviderCredentials, ProviderOptions};
use super::secrets::Secrets;
use crate::http::{BufferedRequest, CONNECTION_HEADERS, CREDENTIAL_HEADERS};
use crate::rate_limiter::RateLimiter;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);
const ASK_TIMEOUT: Duration = Duration::from_mins(5);
/// An error message quotes at most this many characters of the provider's response.
const MAX_QUOTED_CHARS: usize = 300;
/// Anthropic requires this version in a header of every request. Other providers ignore it.
const ANTHROPIC_VERSION: &str = "2023-06-01";
/// A provider is a server that runs models. Clones share its connections and its rate limit.
#[derive(Debug, Clone)]
pub struct Provider {
    address: ProviderAddress,
    /// Every request gets these headers, which hold `secrets`.
    headers: HeaderMap,
    secrets: Secrets,
    cloud: Option<Arc<CloudCredentials>>,
    client: reqwest::Client,
    rate_limiter: Arc<RateLimiter>,
}

impl Provider {
    /// Creates a provider that speaks `protocol`, with no limit on calls in flight. It looks for a
    /// cloud's credentials only when it first needs them.
    pub fn with_options(
        protocol: ModelProtocol,
        options: &ProviderOptions,
    ) -> Result<Self, ProviderOptionsError> {
        if options.place.base_url.as_deref().is_some_and(|url| !is_usable_base_url(url)) {
            return Err(ProviderError::BaseUrl.into());
        }
        let address = ProviderAddress::new(protocol, &options.place)?;
        let (headers, secrets) = options.build_headers(&address)?;
        let cloud = match options.credentials {
            ProviderCredentials::Cloud => CloudCredentials::of(&address).map(Arc::new),
            _ => None,
        };
        let client = reqwest::Client::builder()
            .redirect(reqwest::redirect::Policy::none())
            .connect_timeout(CONNECT_TIMEOUT)
            .build()
            .map_err(ProviderError::Client)?;

        let rate_limiter = Arc::new(RateLimiter::new(None));
        Ok(Self { address, headers, secrets, cloud, client, rate_limiter })
    }

    /// Limits how many calls may be in flight. The clones of the result share the limit.
    pub fn limited_to(self, calls_at_once: Option<NonZero<u32>>) -> Self {
        Self { rate_limiter: Arc::new(RateLimiter::new(calls_at_once)), ..self }
    }

    /// Returns the protocol that the provider speaks.
    pub fn model_protocol(&self) -> ModelProtocol {
        self.address.protocol()
    }

    /// Returns the provider's platform, if it is a cloud.
    pub fn platform(&self) -> Option<Platform> {
        self.address.platform()
    }

    /// Looks for the cloud's credentials if the provider uses them, and calls no model.
    ///
    /// An error quotes the cloud's library, so show it only to the one whose credentials they are.
    pub async fn find_credentials(&self) -> Result<(), AskError> {
        if let Some(cloud) = &self.cloud {
            let as_error = |description| AskError { cause: ErrorCause::Key, description };
            cloud.find().await.map_err(as_error)?;
        }
        Ok(())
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

        let method = if body.is_some() { Method::POST } else { Method::GET };
        let mut json = body.cloned().unwrap_or_default();
        let url = match ModelEndpoint::find_below_version(method.as_str(), path) {
            Some(endpoint) => self.address.write_request(&endpoint, "", &[], &mut json),
            None => self.address.build_url(path, "", &json),
        };
        let mut request = self
            .client
            .request(method, url.ok_or(SendError::NotServed)?)
            .header("anthropic-version", ANTHROPIC_VERSION)
            .timeout(ASK_TIMEOUT);
        if body.is_some() {
            request = request.json(&json);
        }
        let (response, secrets) = self.send(request).await?;

        let status = response.status();
        if !status.is_success() {
            self.rate_limiter.honor_retry_after(response.headers(), Clock::system().now());
        }
        let bytes = response.bytes().await.map_err(SendError::from)?;
        let text = String::from_utf8_lossy(&secrets.mask(bytes)).into_owned();
        let Some(error) = CallError::find_in_response(status.as_u16(), &text) else {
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

    /// Sends a harness's request, with the real credentials in place of the harness's. Returns the
    /// response, and the secrets to mask in it.
    pub(crate) async fn forward(
        &self,
        endpoint: &ModelEndpoint,
        request: BufferedRequest,
    ) -> Result<(reqwest::Response, Secrets), SendError> {
        let BufferedRequest { head, mut body, mut json } = request;
        let betas = head.headers.get_all("anthropic-beta").into_iter();
        let betas = betas.filter_map(|value| value.to_str().ok()).flat_map(|list| list.split(','));
        let betas: Vec<&str> = betas.map(str::trim).collect();
        let query = head.uri.query().unwrap_or_default();
        let url = self.address.write_request(endpoint, query, &betas, &mut json);

        let mut headers = head.headers;
        for name in CONNECTION_HEADERS.into_iter().chain(CREDENTIAL_HEADERS) {
            headers.remove(name);
        }
        if json.is_object() && self.address.changes_body(endpoint) {
            body = Bytes::from(json.to_string());
            headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        }
        let request = self.client.request(head.method, url.ok_or(SendError::NotServed)?);
        self.send(request.headers(headers).body(body)).await
    }

    async fn send(
        &self,
        request: reqwest::RequestBuilder,
    ) -> Result<(reqwest::Response, Secrets), SendError> {
        let mut request = request.headers(self.headers.clone()).build()?;
        let mut secrets = self.secrets.clone();
        if let Some(cloud) = &self.cloud {
            cloud.authorize(&mut request, &mut secrets).await?;
        }
        Ok((self.client.execute(request).await?, secrets))
    }
}

fn is_usable_base_url(text: &str) -> bool {
    Url::parse(text).is_ok_and(|url| {
        matches!(url.scheme(), "http" | "https")
            && url.password().is_none()
            && url.fragment().is_none()
    })
}
