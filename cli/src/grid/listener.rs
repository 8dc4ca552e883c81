//! One port for gRPC and HTTP, behind tokens and TLS.

use std::io;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use axum::Router;
use canarygrid_coordinator::Access;
use canarygrid_worker::from_env;
use futures::StreamExt;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio::net::TcpListener;
use tokio_rustls::TlsAcceptor;
use tonic::transport::Server;
use tonic::transport::server::TcpIncoming;

use super::remote::KEEP_ALIVE;
use crate::exit::{Failure, Result};
use crate::output::tell;

const TOKENS: [&str; 3] =
    ["CANARYGRID_WORKER_TOKEN", "CANARYGRID_SUBMITTER_TOKEN", "CANARYGRID_VIEWER_TOKEN"];
const HANDSHAKES_AT_ONCE: usize = 1024;

#[derive(clap::Args)]
pub(crate) struct Listening {
    /// Beyond loopback, a token is required: CANARYGRID_WORKER_TOKEN, CANARYGRID_SUBMITTER_TOKEN
    /// and CANARYGRID_VIEWER_TOKEN each take one, or several with commas between
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:7400")]
    listen: String,
    /// The certificate chain, as PEM
    #[arg(long, value_name = "FILE", requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    /// Its private key, as PEM
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
}

pub(crate) struct Listener {
    socket: TcpListener,
    access: Access,
    tls: Option<TlsAcceptor>,
}

impl Listening {
    pub(crate) async fn bind(&self) -> Result<Listener> {
        let [workers, submitters, viewers] = TOKENS.map(|variable| {
            let tokens = from_env(variable).unwrap_or_default();
            tokens
                .split(',')
                .map(str::trim)
                .filter(|it| !it.is_empty())
                .map(String::from)
                .collect::<Vec<_>>()
        });
        let (access, listen) = (Access::new(&workers, &submitters, &viewers), &self.listen);
        let addresses = tokio::net::lookup_host(listen).await.map_err(|error| {
            Failure::input(format!("--listen {listen}: {error}; write it as 127.0.0.1:7400"))
        })?;
        let addresses: Vec<SocketAddr> = addresses.collect();
        let tls =
            self.tls_cert.as_deref().zip(self.tls_key.as_deref()).map(acceptor).transpose()?;
        if addresses.iter().any(|address| !address.ip().is_loopback()) {
            if access.is_open() {
                let tokens = TOKENS.join(", ");
                return Err(Failure::input(format!(
                    "{listen} is open to other machines; set {tokens}"
                )));
            }
            if tls.is_none() {
                tracing::warn!(
                    "with no --tls-cert, tokens and runs cross the network in the clear"
                );
            }
        }
        let socket = TcpListener::bind(&addresses[..]).await.map_err(|error| {
            Failure::infrastructure(format!(
                "cannot listen on {listen}: {error}; choose another --listen"
            ))
        })?;
        Ok(Listener { socket, access, tls })
    }
}

impl Listener {
    /// Says where it listens, and returns only if it fails.
    pub(crate) async fn serve(self, routes: Router) -> Failure {
        let Self { socket, access, tls } = self;
        if let Ok(address) = socket.local_addr() {
            let url = format!("{}://{address}", if tls.is_some() { "https" } else { "http" });
            if tracing::enabled!(tracing::Level::INFO) {
                tracing::info!("listening on {url}");
            } else {
                tell(&format!("listening on {url}"));
            }
        }
        let server = Server::builder()
            .accept_http1(true)
            .http2_keepalive_interval(Some(KEEP_ALIVE))
            .add_routes(access.guard(routes).into());
        let connections = TcpIncoming::from(socket).with_nodelay(Some(true));
        let served = match tls {
            None => server.serve_with_incoming(connections).await,
            Some(tls) => {
                let handshakes = connections.map(|connection| {
                    let handshake = connection.map(|connection| tls.accept(connection));
                    async { tokio::time::timeout(KEEP_ALIVE, handshake.ok()?).await.ok()?.ok() }
                });
                let secured =
                    handshakes.buffer_unordered(HANDSHAKES_AT_ONCE).filter_map(std::future::ready);
                server.serve_with_incoming(secured.map(io::Result::Ok)).await
            }
        };
        Failure::infrastructure(format!("the server stopped: {served:?}"))
    }
}

/// tonic's own acceptor offers only HTTP/2, which would shut out plain HTTP clients.
fn acceptor((chain, key): (&Path, &Path)) -> Result<TlsAcceptor> {
    fn unusable<E: std::fmt::Display>(path: &Path) -> impl Fn(E) -> Failure {
        move |error| Failure::input(format!("cannot use {} for TLS: {error}", path.display()))
    }
    let certificates = CertificateDer::pem_file_iter(chain).and_then(Iterator::collect);
    let private_key = PrivateKeyDer::from_pem_file(key).map_err(unusable(key))?;
    let mut config = rustls::ServerConfig::builder_with_provider(crate::cryptography().into())
        .with_safe_default_protocol_versions()
        .map_err(Failure::infrastructure)?
        .with_no_client_auth()
        .with_single_cert(certificates.map_err(unusable(chain))?, private_key)
        .map_err(unusable(chain))?;
    config.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
    Ok(Arc::new(config).into())
}
