//! This module is the sandbox's HTTP proxy, which reaches the hosts that a manifest or scenario
//! lists.
//!
//! The wire log records only where the harness asked to connect. The gateway never decrypts or
//! records what passes through the proxy.

mod company_proxy;
mod public_address;

use std::io;
use std::net::SocketAddr;
use std::time::Duration;

use canarygrid_scenarios::HostRule;
use http_body_util::BodyExt;
use hyper::body::Incoming;
use hyper::client::conn::http1;
use hyper::header::PROXY_AUTHORIZATION;
use hyper::upgrade::Upgraded;
use hyper::{Method, Request, StatusCode, Uri};
use hyper_util::rt::TokioIo;
use tokio::net::TcpStream;
use tokio_util::either::Either;

use self::company_proxy::CompanyProxy;
use self::public_address::is_public;
use crate::http::{HttpResponse, LocalResponse};
use crate::record::OpenCall;
use crate::route::ProxyDestination;
use crate::tasks::TaskGroup;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(20);

/// A connection leads to its host or to the worker's own proxy, or is a tunnel through that proxy.
type Connection = Either<TcpStream, TokioIo<Upgraded>>;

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
        let is_tunnel = request.method() == Method::CONNECT;
        let (upstream, next_proxy) = match self.connect(destination, is_tunnel).await {
            Ok(connected) => connected,
            Err(error) => return call.answer(error.to_response(destination)),
        };

        // The log shows that the connection was made, and not what the destination answers.
        let accepted = call.answer(LocalResponse::empty());
        if is_tunnel {
            self.tasks.spawn_until_closed(run_tunnel(request, upstream));
            return accepted;
        }

        match self.forward_plain_http(request, upstream, next_proxy).await {
            Ok(response) => response,
            Err(error) => LocalResponse::error(StatusCode::BAD_GATEWAY, &error.to_string()).into(),
        }
    }

    /// Returns a connection, and the worker's own proxy if the connection leads to that.
    async fn connect(
        &self,
        destination: &ProxyDestination,
        is_tunnel: bool,
    ) -> Result<(Connection, Option<CompanyProxy>), ConnectError> {
        let addresses = self.look_up_allowed(destination).await;
        let may_be_public = match &addresses {
            Ok(addresses) => addresses.iter().all(|address| is_public(address.ip())),
            // Inside a company's network, often only its proxy can look up a public name.
            Err(error) => matches!(error, ConnectError::Unreachable(_)),
        };
        let next_proxy = CompanyProxy::find(destination, is_tunnel).filter(|_| may_be_public);

        let connecting = async {
            let Some(proxy) = next_proxy else {
                // Connecting by name would look it up again, and could reach an address that was
                // not checked.
                return Ok((Either::Left(TcpStream::connect(&*addresses?).await?), None));
            };
            let connection = proxy.connect().await?;
            // A proxy may quote a request in its answer, so the password never goes with the agent's.
            if is_tunnel || proxy.has_password() {
                return Ok((
                    Either::Right(proxy.open_tunnel(connection, destination).await?),
                    None,
                ));
            }
            Ok((Either::Left(connection), Some(proxy)))
        };
        tokio::time::timeout(CONNECT_TIMEOUT, connecting).await.map_err(io::Error::from)?
    }

    /// Returns the addresses of `destination` that the sandbox may reach.
    async fn look_up_allowed(
        &self,
        destination: &ProxyDestination,
    ) -> Result<Vec<SocketAddr>, ConnectError> {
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
            .await?
            .filter(|address| may_be_private || is_public(address.ip()))
            .collect();
        if addresses.is_empty() {
            return Err(ConnectError::NotPublic);
        }
        Ok(addresses)
    }

    async fn forward_plain_http(
        &self,
        mut request: Request<Incoming>,
        upstream: Connection,
        next_proxy: Option<CompanyProxy>,
    ) -> hyper::Result<HttpResponse> {
        let (mut sender, connection) = http1::handshake(TokioIo::new(upstream)).await?;
        self.tasks.spawn_until_closed(connection);

        request.headers_mut().remove(PROXY_AUTHORIZATION);
        if next_proxy.is_none() {
            // A proxy is sent the whole URL, but a server expects only the path and query.
            let path_and_query = request.uri().path_and_query().cloned();
            *request.uri_mut() = path_and_query.map(Uri::from).unwrap_or_default();
        }

        let response = sender.send_request(request).await?;
        Ok(response.map(|body| body.map_err(io::Error::other).boxed()))
    }
}

/// Copies bytes both ways between the harness and `upstream`, until the connection ends.
async fn run_tunnel(request: Request<Incoming>, mut upstream: Connection) {
    if let Ok(harness) = hyper::upgrade::on(request).await {
        tokio::io::copy_bidirectional(&mut TokioIo::new(harness), &mut upstream).await.ok();
    }
}

impl From<io::Error> for ConnectError {
    fn from(error: io::Error) -> Self {
        Self::Unreachable(error)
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
