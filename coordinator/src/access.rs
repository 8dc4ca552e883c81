//! This module decides who may call what.
//!
//! One middleware checks every route, so a route that is added later is never open by mistake.

use std::net::IpAddr;
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::header::{AUTHORIZATION, CONTENT_TYPE, HOST, WWW_AUTHENTICATE};
use axum::http::uri::Authority;
use axum::http::{HeaderName, StatusCode, Version};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use axum::{Extension, Router};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use tonic::{Code, Status};

/// These methods of the `Runs` service change nothing, so a viewer may call them.
const READ_ONLY_METHODS: [&str; 5] = ["Watch", "ListRuns", "ListFiles", "GetFile", "ListWorkers"];

/// The tokens that a server accepts. A server with no tokens answers anyone on its own machine.
#[derive(Default)]
pub struct Access {
    tokens: Vec<KnownToken>,
}

/// A token that the operator has set, and the role that it proves.
struct KnownToken {
    /// Hashes compare in constant time, so the time that a refusal takes tells nothing of the token.
    hash: blake3::Hash,
    role: CallerRole,
    submitter: Option<SubmitterName>,
}

/// The name by which a worker's operator refers to a submitter. A request carries it as an extension,
/// which no caller can set.
#[derive(Debug, Clone)]
pub(crate) struct SubmitterName(pub(crate) String);

/// What a token allows its holder to do.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum CallerRole {
    /// A worker takes trials and reports them.
    Worker,
    /// A submitter starts and stops runs, and may do all that a viewer does.
    Submitter,
    /// A viewer only reads.
    Viewer,
}

impl CallerRole {
    fn name(self) -> &'static str {
        match self {
            Self::Worker => "worker",
            Self::Submitter => "submitter",
            Self::Viewer => "viewer",
        }
    }
}

impl Access {
    /// Accepts the given tokens for each of the three roles. One token may have several roles.
    pub fn new(workers: &[String], submitters: &[String], viewers: &[String]) -> Self {
        let mut tokens = Vec::new();
        for (role, secrets) in [
            (CallerRole::Worker, workers),
            (CallerRole::Submitter, submitters),
            (CallerRole::Viewer, viewers),
        ] {
            for secret in secrets {
                let hash = blake3::hash(secret.as_bytes());
                tokens.push(KnownToken { hash, role, submitter: None });
            }
        }
        Self { tokens }
    }

    /// Accepts more submitter's tokens, and records `name` with the runs that they submit.
    pub fn add_named_submitter(&mut self, name: &str, secrets: &[String]) {
        for secret in secrets {
            self.tokens.push(KnownToken {
                hash: blake3::hash(secret.as_bytes()),
                role: CallerRole::Submitter,
                submitter: Some(SubmitterName(name.to_owned())),
            });
        }
    }

    /// Returns `routes` with no access check, and with every caller taken to be the submitter `name`.
    /// This is for callers in the coordinator's own process.
    pub fn trust_as_submitter(name: &str, routes: Router) -> Router {
        routes.layer(Extension(SubmitterName(name.to_owned())))
    }

    /// Returns whether no token is set.
    pub fn is_open(&self) -> bool {
        self.tokens.is_empty()
    }

    /// Returns `routes` with an access check in front of each of them.
    pub fn guard(self, routes: Router) -> Router {
        routes.layer(from_fn_with_state(Arc::new(self), admit_or_refuse))
    }

    fn check(&self, request: &Request) -> Result<(), Status> {
        let Some(allowed_roles) = find_allowed_roles(request.uri().path()) else { return Ok(()) };
        if self.is_open() {
            return check_request_is_local(request);
        }

        let roles = self.find_caller_roles(request);
        if roles.is_empty() {
            return Err(Status::unauthenticated("a valid token is needed; set CANARYGRID_TOKEN"));
        }
        if !roles.iter().any(|role| allowed_roles.contains(role)) {
            let needed = allowed_roles[0].name();
            return Err(Status::permission_denied(format!("this needs a {needed}'s token")));
        }
        Ok(())
    }

    fn find_submitter_name(&self, request: &Request) -> Option<SubmitterName> {
        let hash = blake3::hash(&read_token(request)?);
        self.tokens
            .iter()
            .filter(|known| known.hash == hash)
            .find_map(|known| known.submitter.clone())
    }

    /// Returns the roles of the request's token. There are none if the token is missing or unknown.
    fn find_caller_roles(&self, request: &Request) -> Vec<CallerRole> {
        let Some(token) = read_token(request) else { return Vec::new() };
        let hash = blake3::hash(&token);
        self.tokens.iter().filter(|known| known.hash == hash).map(|known| known.role).collect()
    }
}

/// Returns the roles that may use `path`, with the least powerful first. Returns `None` if the path
/// needs no token, which is true only of the health check.
fn find_allowed_roles(path: &str) -> Option<&'static [CallerRole]> {
    use CallerRole::{Submitter, Viewer, Worker};

    match path.trim_start_matches('/').split_once('/') {
        Some(("grpc.health.v1.Health", "Check" | "Watch")) => None,
        Some(("canarygrid.v1.Workers", _)) => Some(&[Worker]),
        Some(("canarygrid.v1.Probes", _)) => Some(&[Submitter]),
        Some(("canarygrid.v1.Runs", method)) if !READ_ONLY_METHODS.contains(&method) => {
            Some(&[Submitter])
        }
        Some((service, _)) if service.starts_with("grpc.reflection.") => {
            Some(&[Viewer, Submitter, Worker])
        }
        _ => Some(&[Viewer, Submitter]),
    }
}

async fn admit_or_refuse(
    State(access): State<Arc<Access>>,
    mut request: Request,
    next: Next,
) -> Response {
    if let Some(name) = access.find_submitter_name(&request) {
        request.extensions_mut().insert(name);
    }
    match access.check(&request) {
        Ok(()) => next.run(request).await,
        Err(refusal) if is_grpc(&request) => refusal.into_http(),
        Err(refusal) => build_refusal_for_browser(&refusal),
    }
}

fn build_refusal_for_browser(refusal: &Status) -> Response {
    if refusal.code() == Code::Unauthenticated {
        let challenge = [(WWW_AUTHENTICATE, r#"Basic realm="canarygrid""#)];
        let advice = "Give a viewer's token as the password, with any user name.\n";
        return (StatusCode::UNAUTHORIZED, challenge, advice).into_response();
    }
    (StatusCode::FORBIDDEN, format!("{}\n", refusal.message())).into_response()
}

/// Protects a server that has no tokens from web pages. A page on another site could otherwise point
/// its own host name at the loopback address, and read the runs through the user's browser.
fn check_request_is_local(request: &Request) -> Result<(), Status> {
    // A gRPC call cannot come from such a page. Browsers speak HTTP/2 only over TLS, and there the
    // page's host name would not match the certificate.
    if is_grpc(request) || names_a_loopback_host(request) {
        return Ok(());
    }
    Err(Status::permission_denied("with no token set, open this as localhost"))
}

fn is_grpc(request: &Request) -> bool {
    let content_type = read_header(request, CONTENT_TYPE).unwrap_or_default();
    request.version() == Version::HTTP_2 && content_type.starts_with("application/grpc")
}

fn names_a_loopback_host(request: &Request) -> bool {
    let from_header = read_header(request, HOST).and_then(|host| host.parse::<Authority>().ok());
    let Some(authority) = from_header.as_ref().or(request.uri().authority()) else { return false };

    let host = authority.host().trim_matches(['[', ']']);
    host == "localhost" || host.parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
}

/// Returns the bearer token, or the password that a browser asked its user for.
fn read_token(request: &Request) -> Option<Vec<u8>> {
    let (scheme, credentials) = read_header(request, AUTHORIZATION)?.split_once(' ')?;
    if scheme.eq_ignore_ascii_case("bearer") {
        return Some(credentials.into());
    }
    if scheme.eq_ignore_ascii_case("basic") {
        let user_and_password = BASE64_STANDARD.decode(credentials).ok()?;
        let colon = user_and_password.iter().position(|byte| *byte == b':')?;
        return Some(user_and_password[colon + 1..].to_vec());
    }
    None
}

fn read_header(request: &Request, name: HeaderName) -> Option<&str> {
    request.headers().get(name)?.to_str().ok()
}
