//! The way to a coordinator in another process.

use std::time::Duration;

use canarygrid_proto::{Link, Token};
use canarygrid_worker::from_env;
use tonic::transport::{Certificate, Channel, ClientTlsConfig, Endpoint};

use super::Client;
use crate::exit::{Failure, Result};

const TOKEN: &str = "CANARYGRID_TOKEN";
const CA_FILE: &str = "CANARYGRID_CA_FILE";
/// How soon a connection that has gone silent is noticed.
pub(super) const KEEP_ALIVE: Duration = Duration::from_secs(10);

#[derive(clap::Args)]
pub(crate) struct Remote {
    /// The coordinator, or several of one grid with commas between. Its token goes in CANARYGRID_TOKEN
    #[arg(
        long,
        value_name = "URL",
        env = "CANARYGRID_COORDINATOR",
        default_value = "http://127.0.0.1:7400"
    )]
    pub(crate) coordinator: String,
}

impl Remote {
    pub(crate) async fn connect(&self) -> Result<Client> {
        Client::reach(&self.coordinator).await
    }
}

/// Nothing is dialled until the first call.
pub(crate) fn link(urls: &str) -> Result<Link> {
    let token = from_env(TOKEN).map(|secret| Token::new(secret.trim())).transpose();
    let token =
        token.map_err(|_| Failure::input(format!("{TOKEN} holds more than a token; check it")))?;
    let endpoints: Vec<Endpoint> = urls.split(',').map(endpoint).collect::<Result<_>>()?;
    let channel = match &endpoints[..] {
        [only] => only.connect_lazy(),
        _ => Channel::balance_list(endpoints.into_iter()),
    };
    Ok(Link::new(channel, token.unwrap_or_default()))
}

fn endpoint(url: &str) -> Result<Endpoint> {
    let url = url.trim();
    let url = if url.contains("://") { url.to_owned() } else { format!("http://{url}") };
    let is_usable = |endpoint: &Endpoint| {
        matches!(endpoint.uri().scheme_str(), Some("http" | "https")) && !url.contains('@')
    };
    let endpoint = Endpoint::from_shared(url.clone()).ok().filter(is_usable).ok_or_else(|| {
        Failure::input(
            "--coordinator takes a URL with no password, such as https://grid.example.com:7400",
        )
    })?;
    let endpoint = endpoint
        .connect_timeout(KEEP_ALIVE)
        .http2_keep_alive_interval(KEEP_ALIVE)
        .keep_alive_timeout(KEEP_ALIVE)
        .keep_alive_while_idle(true);
    if !url.starts_with("https") {
        return Ok(endpoint);
    }
    let tls = match from_env(CA_FILE) {
        None => ClientTlsConfig::new().with_native_roots(),
        Some(path) => ClientTlsConfig::new().ca_certificate(Certificate::from_pem(
            std::fs::read(&path).map_err(|error| {
                Failure::input(format!("cannot read {CA_FILE}, {path}: {error}"))
            })?,
        )),
    };
    endpoint
        .tls_config(tls)
        .map_err(|error| Failure::input(format!("cannot set up TLS: {error}; check {CA_FILE}")))
}
