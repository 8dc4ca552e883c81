//! Who may call what. One guard stands before every route, so a new one is never open by oversight.

use std::net::IpAddr;
use std::sync::Arc;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::header::{AUTHORIZATION, CONTENT_TYPE, HOST, WWW_AUTHENTICATE};
use axum::http::uri::Authority;
use axum::http::{HeaderName, StatusCode};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use tonic::{Code, Status};

const VIEWING: [&str; 5] = ["Watch", "ListRuns", "ListFiles", "GetFile", "ListWorkers"];

/// The tokens that a server accepts. With none, it answers anyone on its own machine.
#[derive(Default)]
pub struct Access(Vec<(blake3::Hash, Role)>);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Role {
    Worker,
    Submitter,
    Viewer,
}

impl Access {
    pub fn new(workers: &[String], submitters: &[String], viewers: &[String]) -> Self {
        let roles =
            [(workers, Role::Worker), (submitters, Role::Submitter), (viewers, Role::Viewer)];
        // Hashes compare in constant time.
        let hashed = roles.into_iter().flat_map(|(tokens, role)| {
            tokens.iter().map(move |token| (blake3::hash(token.as_bytes()), role))
        });
        Self(hashed.collect())
    }

    pub fn is_open(&self) -> bool {
        self.0.is_empty()
    }

    pub fn guard(self, routes: Router) -> Router {
        routes.layer(from_fn_with_state(Arc::new(self), admit))
    }

    fn check(&self, request: &Request) -> Result<(), Status> {
        let Some(allowed) = roles_for(request.uri().path()) else { return Ok(()) };
        if self.is_open() {
            // A page elsewhere could otherwise point its own name at loopback, and read the runs.
            let is_safe = is_grpc(request) || is_for_loopback(request);
            let refusal = || Status::permission_denied("with no token set, open this as localhost");
            return is_safe.then_some(()).ok_or_else(refusal);
        }
        let token = token(request).map(|token| blake3::hash(&token));
        let mut roles = self.0.iter().filter(|(known, _)| Some(*known) == token).peekable();
        if roles.peek().is_none() {
            return Err(Status::unauthenticated("a valid token is needed; set CANARYGRID_TOKEN"));
        }
        let wanted = format!("{:?}", allowed[0]).to_lowercase();
        let refusal = || Status::permission_denied(format!("this needs a {wanted}'s token"));
        roles.any(|(_, role)| allowed.contains(role)).then_some(()).ok_or_else(refusal)
    }
}

/// `None` for what needs no token, which is only the health check that probes call.
fn roles_for(path: &str) -> Option<&'static [Role]> {
    Some(match path.trim_start_matches('/').split_once('/') {
        Some(("grpc.health.v1.Health", "Check" | "Watch")) => return None,
        Some(("canarygrid.v1.Workers", _)) => &[Role::Worker],
        Some(("canarygrid.v1.Runs", method)) if !VIEWING.contains(&method) => &[Role::Submitter],
        Some((service, _)) if service.starts_with("grpc.reflection.") => {
            &[Role::Viewer, Role::Submitter, Role::Worker]
        }
        _ => &[Role::Viewer, Role::Submitter],
    })
}

async fn admit(State(access): State<Arc<Access>>, request: Request, next: Next) -> Response {
    let Err(refusal) = access.check(&request) else { return next.run(request).await };
    if is_grpc(&request) {
        return refusal.into_http();
    }
    if refusal.code() == Code::Unauthenticated {
        let challenge = [(WWW_AUTHENTICATE, r#"Basic realm="canarygrid""#)];
        let advice = "Give a viewer's token as the password, with any user name.\n";
        return (StatusCode::UNAUTHORIZED, challenge, advice).into_response();
    }
    (StatusCode::FORBIDDEN, format!("{}\n", refusal.message())).into_response()
}

fn header(request: &Request, name: HeaderName) -> Option<&str> {
    request.headers().get(name)?.to_str().ok()
}

/// Browsers speak HTTP/2 only over TLS, where a borrowed name fails the certificate.
fn is_grpc(request: &Request) -> bool {
    request.version() == axum::http::Version::HTTP_2
        && header(request, CONTENT_TYPE).is_some_and(|kind| kind.starts_with("application/grpc"))
}

fn is_for_loopback(request: &Request) -> bool {
    let named = header(request, HOST).and_then(|host| host.parse::<Authority>().ok());
    named.as_ref().or(request.uri().authority()).is_some_and(|authority| {
        let host = authority.host().trim_matches(['[', ']']);
        host == "localhost" || host.parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
    })
}

/// A bearer token, or the password that a browser asked for.
fn token(request: &Request) -> Option<Vec<u8>> {
    let (scheme, credentials) = header(request, AUTHORIZATION)?.split_once(' ')?;
    if scheme.eq_ignore_ascii_case("basic") {
        let pair = BASE64_STANDARD.decode(credentials).ok()?;
        return Some(pair.splitn(2, |byte| *byte == b':').nth(1)?.to_vec());
    }
    scheme.eq_ignore_ascii_case("bearer").then(|| credentials.into())
}
