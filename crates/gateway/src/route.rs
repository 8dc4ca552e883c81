//! Routing is the first stage. It decides what a request is for, without reading its body.

use std::fmt;

use canarygrid_wire::ModelEndpoint;
use hyper::header::UPGRADE;
use hyper::{Method, Request};

use crate::http::path_and_query;

/// The gateway appears at this port of the sandbox's loopback address.
pub const PORT: u16 = 7411;

const LOOPBACK: &str = "127.0.0.1";
const HTTP_PORT: u16 = 80;
pub(crate) const HTTPS_PORT: u16 = 443;

/// This says who a request is addressed to.
pub(crate) enum Recipient {
    /// The request is for the gateway itself.
    Gateway(Purpose),
    /// The request asks the gateway to act as a proxy to another host.
    Proxy(ProxyDestination),
}

/// This says what a request wants from the gateway itself.
pub(crate) enum Purpose {
    /// The request is for a provider of models.
    Provider(ModelEndpoint),
    /// The request only checks that the host is there, as some harnesses do before they start.
    HostCheck,
    /// The request asks for a websocket, on which the gateway could not tell one call from the next.
    WebSocket,
    /// The request is for a path that the gateway does not serve.
    Refused,
}

/// This is the host and port that a request asks the proxy to connect to.
pub(crate) struct ProxyDestination {
    /// The host is in lower case, and an IPv6 address has no brackets.
    pub(crate) host: String,
    pub(crate) port: u16,
}

/// Decides who `request` is addressed to, and what it is for.
pub(crate) fn find_recipient<B>(request: &Request<B>) -> Recipient {
    // A client that ignores `no_proxy` asks the proxy for the gateway itself.
    if let Some(destination) = find_destination(request)
        && !destination.is_the_gateway()
    {
        return Recipient::Proxy(destination);
    }
    let upgrade = request.headers().get(UPGRADE);
    if upgrade.is_some_and(|protocol| protocol.as_bytes().eq_ignore_ascii_case(b"websocket")) {
        return Recipient::Gateway(Purpose::WebSocket);
    }
    Recipient::Gateway(find_purpose(request.method(), path_and_query(request.uri())))
}

/// Returns the host in the request's URI. Only a request to a proxy names a host there.
fn find_destination<B>(request: &Request<B>) -> Option<ProxyDestination> {
    let host = request.uri().host()?.trim_matches(['[', ']']).to_lowercase();
    let default_port = if request.method() == Method::CONNECT { HTTPS_PORT } else { HTTP_PORT };
    let port = request.uri().port_u16().unwrap_or(default_port);
    Some(ProxyDestination { host, port })
}

fn find_purpose(method: &Method, target: &str) -> Purpose {
    match ModelEndpoint::find(method.as_str(), target) {
        Some(endpoint) => Purpose::Provider(endpoint),
        None if method == Method::HEAD => Purpose::HostCheck,
        None => Purpose::Refused,
    }
}

impl Purpose {
    /// Returns the endpoint of a request that is for a provider.
    pub(crate) fn endpoint(&self) -> Option<&ModelEndpoint> {
        match self {
            Self::Provider(endpoint) => Some(endpoint),
            Self::HostCheck | Self::WebSocket | Self::Refused => None,
        }
    }
}

impl ProxyDestination {
    fn is_the_gateway(&self) -> bool {
        self.host == LOOPBACK && self.port == PORT
    }
}

impl fmt::Display for ProxyDestination {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}:{}", self.host, self.port)
    }
}

#[cfg(test)]
mod tests {
    use canarygrid_wire::ModelProtocol;

    use super::*;

    fn route(method: &str, uri: &str) -> Recipient {
        find_recipient(&Request::builder().method(method).uri(uri).body(()).unwrap())
    }

    #[test]
    fn a_uri_with_another_host_goes_to_the_proxy() {
        for (method, uri, expected) in [
            ("CONNECT", "Example.com:8443", "example.com:8443"),
            ("POST", "http://example.com/v1/messages", "example.com:80"),
        ] {
            let Recipient::Proxy(destination) = route(method, uri) else { panic!("{uri}") };
            assert_eq!(destination.to_string(), expected);
        }
    }

    #[test]
    fn a_proxy_request_for_the_gateway_itself_is_served_directly() {
        let Recipient::Gateway(purpose) = route("POST", "http://127.0.0.1:7411/v1/responses")
        else {
            panic!("the request went to the proxy");
        };
        assert_eq!(purpose.endpoint().unwrap().protocol, ModelProtocol::OpenaiResponses);
    }

    #[test]
    fn an_unknown_path_is_refused_unless_it_is_a_host_check() {
        assert!(matches!(route("GET", "/"), Recipient::Gateway(Purpose::Refused)));
        assert!(matches!(route("HEAD", "/"), Recipient::Gateway(Purpose::HostCheck)));
    }
}
