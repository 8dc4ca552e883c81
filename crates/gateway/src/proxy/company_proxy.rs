//! This module reaches a host through the proxy that the worker's own environment names.

use std::io;

use http_body_util::Empty;
use hyper::client::conn::http1;
use hyper::header::{HOST, PROXY_AUTHORIZATION};
use hyper::upgrade::Upgraded;
use hyper::{Request, Uri};
use hyper_util::client::proxy::matcher::{Intercept, Matcher};
use hyper_util::rt::TokioIo;
use tokio::net::TcpStream;

use crate::route::ProxyDestination;

const HTTP_PORT: u16 = 80;

/// This is the proxy through which the worker reaches one destination.
pub(super) struct CompanyProxy(Intercept);

impl CompanyProxy {
    /// Returns the proxy that `HTTPS_PROXY`, `HTTP_PROXY` and `NO_PROXY` choose, if there is one.
    pub(super) fn find(destination: &ProxyDestination, is_tunnel: bool) -> Option<Self> {
        let scheme = if is_tunnel { "https" } else { "http" };
        let uri: Uri = format!("{scheme}://{destination}").parse().ok()?;
        Matcher::from_env().intercept(&uri).map(Self)
    }

    pub(super) async fn connect(&self) -> io::Result<TcpStream> {
        let uri = self.0.uri();
        if uri.scheme_str() != Some("http") {
            return Err(io::Error::other("the worker's own proxy must have an http:// URL"));
        }
        let host = uri.host().unwrap_or_default().trim_matches(['[', ']']);
        TcpStream::connect((host, uri.port_u16().unwrap_or(HTTP_PORT))).await
    }

    pub(super) fn has_password(&self) -> bool {
        self.0.basic_auth().is_some()
    }

    /// Asks the proxy at the other end of `connection` for a tunnel to `destination`.
    pub(super) async fn open_tunnel(
        &self,
        connection: TcpStream,
        destination: &ProxyDestination,
    ) -> io::Result<TokioIo<Upgraded>> {
        let target = destination.to_string();
        let request = Request::connect(&target).header(HOST, &target);
        let mut request = request.body(Empty::<&[u8]>::new()).map_err(io::Error::other)?;
        if let Some(password) = self.0.basic_auth() {
            request.headers_mut().insert(PROXY_AUTHORIZATION, password.clone());
        }

        let handshake = http1::handshake(TokioIo::new(connection));
        let (mut sender, connection) = handshake.await.map_err(io::Error::other)?;
        tokio::spawn(connection.with_upgrades());
        let response = sender.send_request(request).await.map_err(io::Error::other)?;
        if !response.status().is_success() {
            let status = response.status();
            return Err(io::Error::other(format!("the worker's own proxy answered {status}")));
        }
        Ok(TokioIo::new(hyper::upgrade::on(response).await.map_err(io::Error::other)?))
    }
}
