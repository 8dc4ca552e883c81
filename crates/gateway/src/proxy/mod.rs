//! This module is the sandbox's HTTP proxy, which reaches the hosts that a manifest or scenario
//! lists.
//!
//! The wire log records only where the harness asked to connect. The gateway never decrypts or
//! records what passes through the proxy.

mod public_address;

use std::io;
use std::net::SocketAddr;
use std::time::Duration;

use canarygrid_scenarios::HostRule;
use http_body_util::BodyExt;
use hyper::body::Incoming;
use hyper::client::conn::http1;
use hyper::header::PROXY_AUTHORIZATION;
use hyper::{Method, Request, StatusCode, Uri};
use hyper_util::rt::TokioIo;
use tokio::net::TcpStream;

use self::public_address::is_public;
use crate::http::{HttpResponse, LocalResponse};
use crate::record::OpenCall;
use crate::route::ProxyDestination;
use crate::tasks::TaskGroup;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(20);

/// This is the proxy of one trial.
pub(crate) struct Proxy {
    allowed_hosts: Vec<HostRule>,
    tasks: TaskGroup,
}

/// This says why the proxy did not connect to a destination.
enum ConnectError {
    NotListed,
    NotPublic,
    Unreachable(io::Error),
}

impl Proxy {
    /// Creates a proxy that connects only to `allowed_hosts`, and runs its connections in `tasks`.
    pub(crate) fn new(allowed_hosts: Vec<HostRule>, tasks: TaskGroup) -> Self {
        Self { allowed_hosts, tasks }
    }

    /// Connects to `destination` if that is allowed, and opens a tunnel or forwards the request.
    pub(crate) async fn serve(
        &self,
        request: Request<Incoming>,
        destination: &ProxyDestination,
        call: OpenCall,
    ) -> HttpResponse {
        let upstream = match self.connect(destination).await {
            Ok(upstream) => upstream,
            Err(error) => return call.answer(error.to_response(destination)),
        };

        // The log shows that the connection was made, and not what the destination answers.
        let accepted = call.answer(LocalResponse::empty());
        if request.method() == Method::CONNECT {
            self.tasks.spawn_until_closed(run_tunnel(request, upstream));
            return accepted;
        }

        match self.forward_plain_http(request, upstream).await {
            Ok(response) => response,
            Err(error) => LocalResponse::error(StatusCode::BAD_GATEWAY, &error.to_string()).into(),
        }
    }

    async fn connect(&self, destination: &ProxyDestination) -> Result<TcpStream, ConnectError> {
        let host = destination.host.as_str();
        let port = destination.port;

        // A name that is not listed is not even looked up, because a look-up can carry data out.
        let rules: Vec<&HostRule> =
            self.allowed_hosts.iter().filter(|rule| rule.matches(host, port)).collect();
        if rules.is_empty() {
            return Err(ConnectError::NotListed);
        }

        let may_be_private = rules.iter().any(|rule| rule.is_private());
        let addresses: Vec<SocketAddr> = tokio::net::lookup_host((host, port))
            .await
            .map_err(ConnectError::Unreachable)?
            .filter(|address| may_be_private || is_public(address.ip()))
            .collect();
        if addresses.is_empty() {
            return Err(ConnectError::NotPublic);
        }

        // Connecting by name would look it up again, and could reach an address that was not
        // checked.
        let connecting = TcpStream::connect(addresses.as_slice());
        match tokio::time::timeout(CONNECT_TIMEOUT, connecting).await {
            Ok(result) => result.map_err(ConnectError::Unreachable),
            Err(timeout) => Err(ConnectError::Unreachable(timeout.into())),
        }
    }

    async fn forward_plain_http(
        &self,
        mut request: Request<Incoming>,
        upstream: TcpStream,
    ) -> hyper::Result<HttpResponse> {
        let (mut sender, connection) = http1::handshake(TokioIo::new(upstream)).await?;
        self.tasks.spawn_until_closed(connection);

        // A proxy is sent the whole URL, but a server expects only the path and query.
        let path_and_query = request.uri().path_and_query().cloned();
        *request.uri_mut() = path_and_query.map(Uri::from).unwrap_or_default();
        request.headers_mut().remove(PROXY_AUTHORIZATION);

        let response = sender.send_request(request).await?;
        Ok(response.map(|body| body.map_err(io::Error::other).boxed()))
    }
}

/// Copies bytes both ways between the harness and `upstream`, until the connection ends.
async fn run_tunnel(request: Request<Incoming>, mut upstream: TcpStream) {
    if let Ok(harness) = hyper::upgrade::on(request).await {
        tokio::io::copy_bidirectional(&mut TokioIo::new(harness), &mut upstream).await.ok();
    }
}

impl ConnectError {
    fn to_response(&self, destination: &ProxyDestination) -> LocalResponse {
        let (status, reason) = match self {
            Self::NotListed => (
                StatusCode::FORBIDDEN,
                format!(
                    "{destination} is not listed under `network` in the manifest or the scenario"
                ),
            ),
            Self::NotPublic => (
                StatusCode::FORBIDDEN,
                format!(
                    "{destination} is not a public address; to allow it, list it as private:{destination}"
                ),
            ),
            Self::Unreachable(error) => {
                (StatusCode::BAD_GATEWAY, format!("{destination}: {error}"))
            }
        };
        LocalResponse::error(status, &reason)
    }
}
