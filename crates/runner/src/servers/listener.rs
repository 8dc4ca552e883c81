//! This module serves gRPC and HTTP on one port, behind tokens and optionally TLS. It refuses to
//! listen beyond this machine unless a token is set in the environment.

use std::fmt::Display;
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
use tokio::net::{TcpListener, TcpStream};
use tokio_rustls::TlsAcceptor;
use tokio_rustls::server::TlsStream;
use tonic::transport::Server;
use tonic::transport::server::TcpIncoming;

use super::error::ServerError;
use crate::grid::{KEEP_ALIVE, crypto_provider};

const TOKEN_VARIABLES: [&str; 3] =
    ["CANARYGRID_WORKER_TOKEN", "CANARYGRID_SUBMITTER_TOKEN", "CANARYGRID_VIEWER_TOKEN"];
/// The rest of such a variable's name, in lower case, is the name of a submitter.
const NAMED_SUBMITTER_PREFIX: &str = "CANARYGRID_SUBMITTER_TOKEN_FOR_";
const PARALLEL_HANDSHAKES: usize = 1024;

/// Says where a server listens. It uses TLS if it has both a certificate and a key.
pub struct ListenOptions {
    /// This is a host and a port, such as `127.0.0.1:7400`.
    pub address: String,
    /// This is the path of the certificate chain, in PEM format.
    pub tls_cert: Option<PathBuf>,
    /// This is the path of the private key, in PEM format.
    pub tls_key: Option<PathBuf>,
}

/// A port that is open, but on which nothing is served yet.
pub(super) struct GuardedListener {
    socket: TcpListener,
    access: Access,
    tls: Option<TlsAcceptor>,
}

impl GuardedListener {
    pub(super) async fn bind(options: &ListenOptions) -> Result<Self, ServerError> {
        let address = options.address.clone();
        let [workers, submitters, viewers] = TOKEN_VARIABLES.map(read_tokens);
        let mut access = Access::new(&workers, &submitters, &viewers);
        add_named_submitters(&mut access);
        let resolved: Vec<SocketAddr> = match tokio::net::lookup_host(&options.address).await {
            Ok(resolved) => resolved.collect(),
            Err(source) => return Err(ServerError::BadAddress { address, source }),
        };
        let tls = match (&options.tls_cert, &options.tls_key) {
            (Some(chain), Some(key)) => Some(build_tls_acceptor(chain, key)?),
            _ => None,
        };

        if resolved.iter().any(|socket| !socket.ip().is_loopback()) {
            if access.is_open() {
                let variables = TOKEN_VARIABLES.join(", ");
                return Err(ServerError::TokenRequired { address, variables });
            }
            if tls.is_none() {
                tracing::warn!(
                    "with no --tls-cert, tokens and runs cross the network in the clear"
                );
            }
        }

        match TcpListener::bind(&resolved[..]).await {
            Ok(socket) => Ok(Self { socket, access, tls }),
            Err(source) => Err(ServerError::CannotListen { address, source }),
        }
    }

    /// Returns the URL of the open port, or `None` if the system cannot say which port it is.
    pub(super) fn url(&self) -> Option<String> {
        let scheme = if self.tls.is_some() { "https" } else { "http" };
        Some(format!("{scheme}://{}", self.socket.local_addr().ok()?))
    }

    /// Serves `routes`, and returns only if the server stops by itself.
    pub(super) async fn serve(self, routes: Router) -> ServerError {
        let server = Server::builder()
            .accept_http1(true)
            .http2_keepalive_interval(Some(KEEP_ALIVE))
            .add_routes(self.access.guard(routes).into());
        let connections = TcpIncoming::from(self.socket).with_nodelay(Some(true));

        let Some(tls) = self.tls else {
            return ServerError::Stopped(server.serve_with_incoming(connections).await);
        };
        let secured = connections
            .map(|connection| accept_tls(tls.clone(), connection))
            .buffer_unordered(PARALLEL_HANDSHAKES)
            .filter_map(std::future::ready)
            .map(io::Result::Ok);
        ServerError::Stopped(server.serve_with_incoming(secured).await)
    }
}

fn add_named_submitters(access: &mut Access) {
    for (variable, _) in std::env::vars_os() {
        if let Some(variable) = variable.to_str()
            && let Some(name) = variable.strip_prefix(NAMED_SUBMITTER_PREFIX)
        {
            access.add_named_submitter(&name.to_lowercase(), &read_tokens(variable));
        }
    }
}

/// Reads the tokens in a variable, which are separated by commas.
fn read_tokens(variable: &str) -> Vec<String> {
    let text = from_env(variable).unwrap_or_default();
    text.split(',').map(str::trim).filter(|token| !token.is_empty()).map(String::from).collect()
}

/// Makes the TLS handshake. One that fails or takes too long only drops its own connection.
async fn accept_tls(
    tls: TlsAcceptor,
    connection: io::Result<TcpStream>,
) -> Option<TlsStream<TcpStream>> {
    let handshake = tls.accept(connection.ok()?);
    tokio::time::timeout(KEEP_ALIVE, handshake).await.ok()?.ok()
}

/// Builds an acceptor for both HTTP/2 and HTTP/1.1. The acceptor in tonic offers only HTTP/2, which
/// would shut out plain HTTP clients.
fn build_tls_acceptor(chain: &Path, key: &Path) -> Result<TlsAcceptor, ServerError> {
    let private_key =
        PrivateKeyDer::from_pem_file(key).map_err(|error| bad_tls_file(key, error))?;
    let certificates = CertificateDer::pem_file_iter(chain)
        .and_then(Iterator::collect)
        .map_err(|error| bad_tls_file(chain, error))?;

    let mut config = rustls::ServerConfig::builder_with_provider(crypto_provider().into())
        .with_safe_default_protocol_versions()
        .map_err(ServerError::TlsUnavailable)?
        .with_no_client_auth()
        .with_single_cert(certificates, private_key)
        .map_err(|error| bad_tls_file(chain, error))?;
    config.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
    Ok(Arc::new(config).into())
}

fn bad_tls_file(path: &Path, cause: impl Display) -> ServerError {
    ServerError::BadTlsFile { path: path.to_owned(), cause: cause.to_string() }
}
