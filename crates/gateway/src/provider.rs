//! A live model provider, and the only holder of its key.

use std::num::NonZero;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use canarygrid_wire::Protocol;
use hyper::header::{AUTHORIZATION, HeaderName, HeaderValue};
use hyper::http::request::Parts;
use reqwest::Url;
use secrecy::{ExposeSecret, SecretString};
use serde_json::Value;

use crate::live::describe;
use crate::pace::Pace;
use crate::recorder::CREDENTIAL_HEADERS;

/// Local servers take stand-in keys such as `none`, and masking those would garble replies.
const SHORTEST_SECRET: usize = 8;
const ASK_TIMEOUT: Duration = Duration::from_mins(5);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);

/// Headers about one connection. `accept-encoding` goes too, since we must read replies to meter them.
pub(crate) const HOP_HEADERS: [&str; 9] = [
    "host",
    "connection",
    "keep-alive",
    "content-length",
    "transfer-encoding",
    "te",
    "upgrade",
    "expect",
    "accept-encoding",
];

#[derive(Debug, Clone)]
pub struct Provider {
    protocol: Protocol,
    /// What stands in for `/v1` in the path of a request.
    api_root: String,
    key: Option<SecretString>,
    credential: Option<(HeaderName, HeaderValue)>,
    client: reqwest::Client,
    pace: Arc<Pace>,
}

#[derive(Debug, thiserror::Error)]
pub enum ProviderError {
    #[error(
        "`base_url` must be an http or https URL with no password or query, such as https://llm.example.com/v1"
    )]
    BaseUrl,
    #[error(
        "its key holds characters that no header can carry; check the variable for a stray line break"
    )]
    Key,
    #[error("cannot set up an HTTP client: {0}")]
    Client(#[from] reqwest::Error),
}

impl Provider {
    /// `base_url` is as the protocol's own client libraries take it; `None` means the vendor's.
    pub fn new(
        protocol: Protocol,
        base_url: Option<&str>,
        key: Option<String>,
    ) -> Result<Self, ProviderError> {
        let key = key.map(|key| SecretString::from(key.trim()));
        let credential = key.as_ref().map(|key| credential(protocol, key)).transpose()?;
        let client = reqwest::Client::builder()
            .redirect(reqwest::redirect::Policy::none())
            .connect_timeout(CONNECT_TIMEOUT)
            .build()?;
        Ok(Self {
            protocol,
            api_root: api_root(protocol, base_url)?,
            key,
            credential,
            client,
            pace: Arc::new(Pace::new(None)),
        })
    }

    /// Clones share the limit.
    pub fn limited_to(self, calls_at_once: Option<NonZero<u32>>) -> Self {
        Self { pace: Arc::new(Pace::new(calls_at_once)), ..self }
    }

    pub(crate) fn pace(&self) -> &Pace {
        &self.pace
    }

    /// A call of our own to `path` below `/v1`, such as a grader's. With no body, it is a GET.
    pub async fn ask(&self, path: &str, body: Option<&Value>) -> Result<String, String> {
        let _turn = self.pace.turn().await;
        let url = format!("{}{path}", self.api_root);
        let request =
            body.map_or_else(|| self.client.get(&url), |body| self.client.post(&url).json(body));
        let request = request
            .headers(self.credential.clone().into_iter().collect())
            .header("anthropic-version", "2023-06-01");
        let response =
            request.timeout(ASK_TIMEOUT).send().await.map_err(|error| describe(&error))?;
        let status = response.status();
        if !status.is_success() {
            self.pace.heed(response.headers());
        }
        let bytes = self.mask(response.bytes().await.map_err(|error| describe(&error))?);
        let text = String::from_utf8_lossy(&bytes);
        if status.is_success() {
            Ok(text.into_owned())
        } else {
            Err(format!("it answered {}: {:.300}", status.as_u16(), text.trim()))
        }
    }

    pub fn protocol(&self) -> Protocol {
        self.protocol
    }

    pub(crate) async fn send(
        &self,
        head: &Parts,
        body: Bytes,
    ) -> reqwest::Result<reqwest::Response> {
        let target = head.uri.path_and_query().map_or("", |target| target.as_str());
        let url = format!("{}{}", self.api_root, target.trim_start_matches("/v1"));
        let mut headers = head.headers.clone();
        for name in HOP_HEADERS.iter().chain(&CREDENTIAL_HEADERS) {
            headers.remove(*name);
        }
        headers.extend(self.credential.clone());
        self.client.request(head.method.clone(), url).headers(headers).body(body).send().await
    }

    /// Masks the key, which providers sometimes quote back.
    pub(crate) fn mask(&self, bytes: Bytes) -> Bytes {
        self.key.iter().fold(bytes, |bytes, key| mask(bytes, key.expose_secret()))
    }
}

/// Overwrites every occurrence of `secret`, keeping the length.
pub fn mask(bytes: Bytes, secret: &str) -> Bytes {
    let places: Vec<usize> = memchr::memmem::find_iter(&bytes, secret).collect();
    if secret.len() < SHORTEST_SECRET || places.is_empty() {
        return bytes;
    }
    let mut masked = Vec::from(bytes);
    places.into_iter().for_each(|start| masked[start..start + secret.len()].fill(b'*'));
    masked.into()
}

fn credential(
    protocol: Protocol,
    key: &SecretString,
) -> Result<(HeaderName, HeaderValue), ProviderError> {
    let (name, value) = match protocol {
        Protocol::AnthropicMessages => {
            (HeaderName::from_static("x-api-key"), key.expose_secret().to_owned())
        }
        Protocol::OpenaiChat | Protocol::OpenaiResponses => {
            (AUTHORIZATION, format!("Bearer {}", key.expose_secret()))
        }
    };
    let mut value = HeaderValue::try_from(value).map_err(|_| ProviderError::Key)?;
    value.set_sensitive(true);
    Ok((name, value))
}

fn api_root(protocol: Protocol, base_url: Option<&str>) -> Result<String, ProviderError> {
    let base_url = base_url.unwrap_or(match protocol {
        Protocol::AnthropicMessages => "https://api.anthropic.com",
        Protocol::OpenaiChat | Protocol::OpenaiResponses => "https://api.openai.com",
    });
    let usable = |url: &Url| {
        matches!(url.scheme(), "http" | "https")
            && url.password().is_none()
            && url.query().is_none()
    };
    let url = Url::parse(base_url).ok().filter(usable).ok_or(ProviderError::BaseUrl)?;
    let base = url.as_str().trim_end_matches('/');
    // OpenAI's clients expect the version in the base URL, and Anthropic's add it themselves.
    let versioned =
        base.ends_with("/v1") || (protocol != Protocol::AnthropicMessages && url.path() != "/");
    Ok(if versioned { base.to_owned() } else { format!("{base}/v1") })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_base_url_works_with_or_without_its_version() {
        for (protocol, base_url, root) in [
            (Protocol::AnthropicMessages, "http://h/llm/", "http://h/llm/v1"),
            (Protocol::AnthropicMessages, "http://h/v1", "http://h/v1"),
            (Protocol::OpenaiChat, "http://h:8080", "http://h:8080/v1"),
            (Protocol::OpenaiChat, "http://h/v1beta/openai/", "http://h/v1beta/openai"),
        ] {
            assert_eq!(api_root(protocol, Some(base_url)).unwrap(), root);
        }
        assert!(api_root(Protocol::OpenaiChat, Some("localhost:8080")).is_err());
    }
}
