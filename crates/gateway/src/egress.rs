//! A proxy to the hosts that a manifest or scenario lists. Tunnels are never opened up or recorded.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::time::Duration;

use canarygrid_scenarios::HostRule;
use http_body_util::BodyExt;
use hyper::body::Incoming;
use hyper::header::PROXY_AUTHORIZATION;
use hyper::{Method, Request, Response, StatusCode};
use hyper_util::rt::TokioIo;
use tokio::net::TcpStream;

use crate::answer::{Answer, Body};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(20);

/// The host and port that a request asks the proxy for, if it asks for any.
pub(crate) fn destination<B>(request: &Request<B>) -> Option<(String, u16)> {
    let uri = request.uri();
    let default_port = if request.method() == Method::CONNECT { 443 } else { 80 };
    Some((
        uri.host()?.trim_matches(['[', ']']).to_lowercase(),
        uri.port_u16().unwrap_or(default_port),
    ))
}

/// Connects to the very addresses that were checked, so a second look-up cannot change the answer.
pub(crate) async fn connect(
    rules: &[HostRule],
    host: &str,
    port: u16,
) -> Result<TcpStream, Answer> {
    let refuse = |why: &str| Answer::error(StatusCode::FORBIDDEN, &format!("{host}:{port} {why}"));
    let unreachable = |error: std::io::Error| {
        Answer::error(StatusCode::BAD_GATEWAY, &format!("{host}:{port}: {error}"))
    };
    let matching: Vec<&HostRule> = rules.iter().filter(|rule| rule.matches(host, port)).collect();
    // An unlisted name is not even looked up, since a look-up can carry data out.
    if matching.is_empty() {
        return Err(refuse("is not listed under `network` in the manifest or the scenario"));
    }
    let may_be_private = matching.iter().any(|rule| rule.is_private());
    let addresses = tokio::net::lookup_host((host, port)).await.map_err(unreachable)?;
    let addresses: Vec<SocketAddr> =
        addresses.filter(|address| may_be_private || is_public(address.ip())).collect();
    if addresses.is_empty() {
        return Err(refuse(&format!(
            "is not a public address; to allow it, list it as private:{host}:{port}"
        )));
    }
    let connecting = tokio::time::timeout(CONNECT_TIMEOUT, TcpStream::connect(&addresses[..]));
    connecting.await.unwrap_or_else(|elapsed| Err(elapsed.into())).map_err(unreachable)
}

pub(crate) async fn tunnel(request: Request<Incoming>, mut upstream: TcpStream) {
    if let Ok(upgraded) = hyper::upgrade::on(request).await {
        tokio::io::copy_bidirectional(&mut TokioIo::new(upgraded), &mut upstream).await.ok();
    }
}

/// Passes on a plain HTTP request. The second future drives its connection.
pub(crate) async fn pass_on(
    mut request: Request<Incoming>,
    upstream: TcpStream,
) -> hyper::Result<(impl Future<Output = hyper::Result<Response<Body>>>, impl Future<Output = ()>)>
{
    let (mut sender, connection) =
        hyper::client::conn::http1::handshake(TokioIo::new(upstream)).await?;
    *request.uri_mut() =
        request.uri().path_and_query().cloned().map_or_else(Default::default, Into::into);
    request.headers_mut().remove(PROXY_AUTHORIZATION);
    let response = async move {
        Ok(sender
            .send_request(request)
            .await?
            .map(|body| body.map_err(std::io::Error::other).boxed()))
    };
    Ok((response, async { drop(connection.await) }))
}

fn is_public(address: IpAddr) -> bool {
    match address.to_canonical() {
        IpAddr::V4(address) => is_public_v4(address),
        IpAddr::V6(address) => match address.segments() {
            // NAT64 and 6to4 carry an IPv4 address, which is where they lead.
            [0x64, 0xff9b, 0, 0, 0, 0, high, low] | [0x2002, high, low, ..] => {
                is_public_v4(Ipv4Addr::from_bits(u32::from(high) << 16 | u32::from(low)))
            }
            [first, ..] => first & 0xe000 == 0x2000,
        },
    }
}

fn is_public_v4(address: Ipv4Addr) -> bool {
    let is_special = matches!(
        address.octets(),
        [0 | 224.., ..] | [100, 64..128, ..] | [192, 0, 0, _] | [198, 18..20, ..]
    );
    !(is_special
        || address.is_private()
        || address.is_loopback()
        || address.is_link_local()
        || address.is_documentation())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_globally_routed_addresses_are_public() {
        let private = "127.0.0.1 0.0.0.0 10.1.2.3 172.17.0.1 192.168.0.1 169.254.0.9 100.64.0.1 255.255.255.255 \
                       ::1 :: fd00::1 fe80::1 ::ffff:10.0.0.1 64:ff9b::a00:1 2002:7f00:1::";
        for address in private.split_whitespace() {
            assert!(!is_public(address.parse().unwrap()), "{address}");
        }
        for address in ["93.184.216.34", "100.128.0.1", "2606:2800::1", "64:ff9b::5db8:d822"] {
            assert!(is_public(address.parse().unwrap()), "{address}");
        }
    }
}
