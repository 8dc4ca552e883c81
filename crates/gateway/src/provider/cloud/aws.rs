//! This module finds AWS's keys, and signs a request to Bedrock with them.

use std::time::SystemTime;

use aws_config::{BehaviorVersion, Region};
use aws_credential_types::Credentials;
use aws_credential_types::provider::ProvideCredentials;
use aws_sigv4::http_request::{SignableBody, SignableRequest, SigningSettings};
use aws_sigv4::sign::v4::SigningParams;
use aws_smithy_http_client::proxy::ProxyConfig;
use aws_smithy_http_client::tls::{self, rustls_provider::CryptoMode};
use aws_smithy_http_client::{Builder, Connector};

use super::credential::{Credential, LookupError};
use crate::provider::options::insert_header;

/// Looks in the variables, the profile with its SSO or its process, the web identity, the container
/// and the instance, in that order.
pub(super) async fn find_keys(region: &str) -> Result<Credential, LookupError> {
    let client = Builder::new().build_with_connector_fn(|settings, components| {
        let mut connector = Connector::builder().proxy_config(ProxyConfig::from_env());
        connector.set_connector_settings(settings.cloned());
        connector.set_sleep_impl(components.and_then(|components| components.sleep_impl()));
        connector.tls_provider(tls::Provider::Rustls(CryptoMode::Ring)).build()
    });
    let loader = aws_config::defaults(BehaviorVersion::latest())
        .http_client(client)
        .region(Region::new(region.to_owned()));
    let chain = Box::pin(loader.load()).await.credentials_provider().ok_or("there is no chain")?;
    Ok(Credential::AwsKeys(chain.provide_credentials().await?))
}

/// Adds a signature of version 4. It covers the host, the path and the body, and leaves out the
/// harness's headers, which a company's proxy may change.
pub(super) fn sign(
    request: &mut reqwest::Request,
    keys: &Credentials,
    region: &str,
    now: SystemTime,
) -> Result<(), LookupError> {
    let identity = keys.clone().into();
    let parameters = SigningParams::builder()
        .identity(&identity)
        .region(region)
        .name("bedrock")
        .time(now)
        .settings(SigningSettings::default())
        .build()?;
    let body = request.body().and_then(reqwest::Body::as_bytes).unwrap_or_default();
    let signable = SignableRequest::new(
        request.method().as_str(),
        request.url().as_str(),
        std::iter::empty(),
        SignableBody::Bytes(body),
    )?;

    let (signed, _signature) =
        aws_sigv4::http_request::sign(signable, &parameters.into())?.into_parts();
    for (name, value) in signed.headers() {
        insert_header(request.headers_mut(), name, value).ok_or("a key has a stray character")?;
    }
    Ok(())
}
