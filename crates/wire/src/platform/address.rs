//! This module says where a provider takes each request, and in which form.

use serde_json::Value;

use super::{Platform, azure, bedrock, vertex};
use crate::{ModelAction, ModelEndpoint, ModelProtocol};

/// This is what a user's settings say about where a provider is.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct ProviderPlace {
    /// This is `None` for a vendor's own API, and for a server that imitates it.
    pub platform: Option<Platform>,
    /// This is written as the protocol's client libraries take it, and may have a query.
    pub base_url: Option<String>,
    /// Bedrock and Vertex need a region.
    pub region: Option<String>,
    /// Vertex needs a project.
    pub project: Option<String>,
}

/// This says why a [`ProviderPlace`] is no address.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum AddressError {
    /// The platform needs this setting.
    #[error("{0} needs `{1}`; add it")]
    Missing(Platform, &'static str),
    /// The provider has no use for this setting.
    #[error("`{0}` has no meaning for this provider; remove it, or correct `platform`")]
    Unused(&'static str),
    /// This setting cannot be part of a URL.
    #[error("`{0}` may hold only letters, digits, dots, colons and dashes")]
    NotAName(&'static str),
    /// The platform does not serve this protocol.
    #[error("{0} does not serve {1}; remove `protocol`")]
    WrongProtocol(Platform, ModelProtocol),
}

/// The address of a provider turns each request into the URL and the body that the provider takes.
#[derive(Debug, Clone)]
pub struct ProviderAddress {
    protocol: ModelProtocol,
    platform: Option<Platform>,
    /// This has no query, and no slash at its end.
    base_url: String,
    query: String,
    region: String,
    project: String,
}

impl ProviderAddress {
    /// Returns the address of a provider that serves `protocol` at `place`.
    pub fn new(protocol: ModelProtocol, place: &ProviderPlace) -> Result<Self, AddressError> {
        let platform = place.platform;
        if let Some(platform) = platform
            && platform.protocol().vendor() != protocol.vendor()
        {
            return Err(AddressError::WrongProtocol(platform, protocol));
        }
        let region =
            read_name("region", &place.region, platform, &[Platform::Bedrock, Platform::Vertex])?;
        let project = read_name("project", &place.project, platform, &[Platform::Vertex])?;

        let url = match (&place.base_url, platform) {
            (Some(url), _) => url.clone(),
            (None, None) => protocol.vendor_api().vendor.base_url.to_owned(),
            (None, Some(Platform::Bedrock)) => bedrock::build_base_url(&region),
            (None, Some(Platform::Vertex)) => vertex::build_base_url(&region),
            (None, Some(platform)) => return Err(AddressError::Missing(platform, "base_url")),
        };
        let (base_url, query) = url.split_once('?').unwrap_or((&url, ""));
        let mut base_url = base_url.trim_end_matches('/').to_owned();
        if platform == Some(Platform::Foundry) && !has_path(&base_url) {
            base_url.push_str("/anthropic");
        }
        Ok(Self { protocol, platform, base_url, query: query.to_owned(), region, project })
    }

    /// Returns the protocol that the provider serves.
    pub fn protocol(&self) -> ModelProtocol {
        self.protocol
    }

    /// Returns the provider's platform, if it is a cloud.
    pub fn platform(&self) -> Option<Platform> {
        self.platform
    }

    /// Returns the provider's region, which is empty on a platform that has none.
    pub fn region(&self) -> &str {
        &self.region
    }

    /// Returns the name, in lower case, and the value of the header that carries `key`.
    pub fn build_key_header(&self, key: &str) -> (&'static str, String) {
        let vendor = self.protocol.vendor_api().vendor;
        match self.platform {
            None | Some(Platform::Foundry) => {
                (vendor.key_header, format!("{}{key}", vendor.key_prefix))
            }
            Some(Platform::Azure) => ("api-key", key.to_owned()),
            Some(Platform::Bedrock | Platform::Vertex) => {
                ("authorization", format!("Bearer {key}"))
            }
        }
    }

    /// Returns whether [`Self::write_request`] changes the body of a request to `endpoint`.
    pub fn changes_body(&self, endpoint: &ModelEndpoint) -> bool {
        matches!(self.platform, Some(Platform::Bedrock | Platform::Vertex))
            || endpoint.model.is_some()
    }

    /// Turns a request into the provider's form, and returns its URL. Returns `None` if the provider
    /// has no such endpoint.
    ///
    /// `body` has been through [`ModelEndpoint::complete_body`]. `query` is the request's own, and
    /// `betas` are the features in its `anthropic-beta` header.
    pub fn write_request(
        &self,
        endpoint: &ModelEndpoint,
        query: &str,
        betas: &[&str],
        body: &mut Value,
    ) -> Option<String> {
        let url = match self.platform {
            Some(Platform::Bedrock) if endpoint.action == ModelAction::Reply => {
                self.base_url.clone() + &bedrock::write_request(body.as_object_mut()?, betas)?
            }
            Some(Platform::Vertex) => {
                let (action, fields) = (endpoint.action, body.as_object_mut()?);
                self.build_api_root()
                    + &vertex::write_request(action, fields, &self.project, &self.region)?
            }
            _ => {
                if let (ModelProtocol::Gemini, Some(fields)) = (self.protocol, body.as_object_mut())
                {
                    fields.retain(|name, _| name != "model" && name != "stream");
                }
                return self.build_url(&endpoint.vendor_path, query, body);
            }
        };
        Some(self.add_query(url, ""))
    }

    /// Returns the URL of `path`, which is below the version in the vendor's own API. Returns `None`
    /// on a platform that does not have the vendor's paths.
    pub fn build_url(&self, path: &str, query: &str, body: &Value) -> Option<String> {
        match self.platform {
            Some(Platform::Bedrock | Platform::Vertex) => None,
            Some(Platform::Azure) => {
                let is_dated = self.query.contains("api-version=20");
                Some(self.add_query(azure::build_url(&self.base_url, is_dated, path, body)?, ""))
            }
            None | Some(Platform::Foundry) => {
                Some(self.add_query(self.build_api_root() + path, query))
            }
        }
    }

    /// Returns the base URL with the API's version.
    fn build_api_root(&self) -> String {
        let (base_url, vendor) = (&self.base_url, self.protocol.vendor_api().vendor);
        let path_is_the_version = vendor.base_url_includes_version && has_path(base_url);
        if path_is_the_version || base_url.ends_with(vendor.version_prefix) {
            base_url.clone()
        } else {
            format!("{base_url}{}", vendor.version_prefix)
        }
    }

    /// Adds the provider's query, and each parameter of the request's that it does not have. The
    /// parameter `key` is left out, because it holds the harness's stand-in for a key.
    fn add_query(&self, url: String, request_query: &str) -> String {
        let name_of = |parameter: &str| parameter.split('=').next().unwrap_or_default().to_owned();
        let mut parameters: Vec<&str> = self.query.split_terminator('&').collect();
        let taken: Vec<String> = parameters.iter().copied().chain(["key"]).map(name_of).collect();
        let others = request_query.split_terminator('&');
        parameters.extend(others.filter(|parameter| !taken.contains(&name_of(parameter))));

        if parameters.is_empty() { url } else { format!("{url}?{}", parameters.join("&")) }
    }
}

/// Returns whether anything follows the host in a URL that does not end with a slash.
fn has_path(url: &str) -> bool {
    url.split_once("://").is_some_and(|(_scheme, rest)| rest.contains('/'))
}

/// Returns a setting that the platforms in `needed_by` must have and no others may, or else nothing.
fn read_name(
    setting: &'static str,
    value: &Option<String>,
    platform: Option<Platform>,
    needed_by: &[Platform],
) -> Result<String, AddressError> {
    let is_allowed = |letter: char| letter.is_ascii_alphanumeric() || "-.:".contains(letter);
    match (value, platform.filter(|platform| needed_by.contains(platform))) {
        (None, None) => Ok(String::new()),
        (None, Some(platform)) => Err(AddressError::Missing(platform, setting)),
        (Some(_), None) => Err(AddressError::Unused(setting)),
        (Some(name), Some(_)) if !name.is_empty() && name.chars().all(is_allowed) => {
            Ok(name.clone())
        }
        (Some(_), Some(_)) => Err(AddressError::NotAName(setting)),
    }
}
