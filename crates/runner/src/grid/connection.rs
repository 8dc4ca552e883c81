//! This module builds the connection to a coordinator in another process. It reads the token and
//! the certificate authority from the environment.

use std::time::Duration;

use canarygrid_proto::{Link, Token};
use canarygrid_worker::from_env;
use tonic::transport::{Certificate, Channel, ClientTlsConfig, Endpoint};

use super::error::GridError;

/// A connection that has gone silent is noticed after this long.
pub(crate) const KEEP_ALIVE: Duration = Duration::from_secs(10);

/// Returns the cryptography that all of canarygrid's TLS uses.
#[expect(deprecated, reason = "the post-quantum provider is a large C build")]
pub fn crypto_provider() -> rustls::crypto::CryptoProvider {
    rustls::crypto::ring::default_provider()
}

/// Builds a link to one coordinator, or to several whose URLs are separated by commas. It does not
/// connect until the first call.
pub(crate) fn build_link(urls: &str) -> Result<Link, GridError> {
    let token = match from_env("CANARYGRID_TOKEN") {
        Some(secret) => Token::new(secret.trim()).map_err(|_| GridError::BadToken)?,
        None => Token::default(),
    };
    let endpoints: Vec<Endpoint> = urls.split(',').map(build_endpoint).collect::<Result<_, _>>()?;

    let channel = match &endpoints[..] {
        [only] => only.connect_lazy(),
        _ => Channel::balance_list(endpoints.into_iter()),
    };
    Ok(Link::new(channel, token))
}

fn build_endpoint(url: &str) -> Result<Endpoint, GridError> {
    let url = url.trim();
    let url = if url.contains("://") { url.to_owned() } else { format!("http://{url}") };
    let endpoint = Endpoint::from_shared(url.clone()).map_err(|_| GridError::BadUrl)?;
    if url.contains('@') || !matches!(endpoint.uri().scheme_str(), Some("http" | "https")) {
        return Err(GridError::BadUrl);
    }

    let endpoint = endpoint
        .connect_timeout(KEEP_ALIVE)
        .http2_keep_alive_interval(KEEP_ALIVE)
        .keep_alive_timeout(KEEP_ALIVE)
        .keep_alive_while_idle(true);
    if url.starts_with("https") {
        endpoint.tls_config(build_tls_config()?).map_err(GridError::Tls)
    } else {
        Ok(endpoint)
    }
}

fn build_tls_config() -> Result<ClientTlsConfig, GridError> {
    let Some(path) = from_env("CANARYGRID_CA_FILE") else {
        return Ok(ClientTlsConfig::new().with_native_roots());
    };
    let pem =
        std::fs::read(&path).map_err(|source| GridError::UnreadableCaFile { path, source })?;
    Ok(ClientTlsConfig::new().ca_certificate(Certificate::from_pem(pem)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::test_support::assert_bad_input;

    #[test]
    fn an_address_without_a_scheme_uses_http() {
        let endpoint = build_endpoint(" grid.invalid:7400 ").unwrap();
        assert_eq!(endpoint.uri(), "http://grid.invalid:7400/");
    }

    #[test]
    fn a_password_or_another_scheme_is_refused() {
        for url in ["http://user:s3cret@grid.invalid", "ftp://grid.invalid", "not a url"] {
            assert_bad_input(build_endpoint(url), "takes a URL with no password");
        }
    }
}
