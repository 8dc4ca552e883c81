//! These tests check which tokens may use which gRPC methods and pages.

use axum::Router;
use axum::body::Body;
use axum::http::{Request, StatusCode};
use canarygrid_coordinator::{Access, Coordinator};
use canarygrid_proto::{CancelResponse as EmptyMessage, DESCRIPTORS, Link, Token};
use canarygrid_store::Store;
use prost::Message;
use prost_types::FileDescriptorSet;
use tonic::Code;
use tonic::transport::Channel;
use tower::ServiceExt;

use crate::pipe::serve;

/// The token of each role is the role's name.
const ROLES: [&str; 3] = ["worker", "submitter", "viewer"];

/// A method of `grid.proto`, and the roles that should be able to call it.
struct GrpcMethod {
    path: String,
    allowed_roles: &'static [&'static str],
}

fn build_routes(access: Access) -> Router {
    access.guard(Coordinator::embedded(Store::at("/nonexistent")).routes())
}

fn build_routes_with_tokens() -> Router {
    let [workers, submitters, viewers] = ROLES.map(|role| [role.to_owned()]);
    build_routes(Access::new(&workers, &submitters, &viewers))
}

/// Reads the methods from the contract, so that one which is added later is tested too.
fn list_methods() -> Vec<GrpcMethod> {
    let files = FileDescriptorSet::decode(DESCRIPTORS).unwrap().file;
    let mut methods = Vec::new();
    for service in files.iter().flat_map(|file| &file.service) {
        for method in &service.method {
            let name = method.name();
            let only_reads = ["List", "Get", "Watch"].iter().any(|verb| name.starts_with(verb));
            let allowed_roles: &[&str] = match service.name() {
                "Workers" => &["worker"],
                _ if only_reads => &["submitter", "viewer"],
                _ => &["submitter"],
            };
            let path = format!("/canarygrid.v1.{}/{name}", service.name());
            methods.push(GrpcMethod { path, allowed_roles });
        }
    }
    methods
}

/// Calls a method of any kind with one empty message, and returns the status code.
async fn call(channel: &Channel, token: Option<&str>, path: &str) -> Code {
    let token = token.map(|secret| Token::new(secret).unwrap()).unwrap_or_default();
    let mut client = tonic::client::Grpc::new(Link::new(channel.clone(), token));
    client.ready().await.unwrap();

    let request = tonic::Request::new(futures::stream::iter([EmptyMessage {}]));
    let codec = tonic_prost::ProstCodec::<EmptyMessage, EmptyMessage>::default();
    match client.streaming(request, path.parse().unwrap(), codec).await {
        Ok(_) => Code::Ok,
        Err(status) => status.code(),
    }
}

/// Requests `/metrics` with one header, and returns the status code.
async fn get_page(routes: Router, header: &str, value: &str) -> StatusCode {
    let request = Request::get("/metrics").header(header, value).body(Body::empty()).unwrap();
    routes.oneshot(request).await.unwrap().status()
}

#[tokio::test]
async fn every_method_refuses_a_missing_token_and_the_token_of_another_role() {
    let channel = serve(build_routes_with_tokens());
    let methods = list_methods();
    assert!(methods.len() >= 15);

    for GrpcMethod { path, allowed_roles } in methods {
        for wrong_token in [None, Some("guess"), Some("")] {
            assert_eq!(call(&channel, wrong_token, &path).await, Code::Unauthenticated, "{path}");
        }
        for role in ROLES {
            let code = call(&channel, Some(role), &path).await;
            assert!(![Code::Unauthenticated, Code::Unimplemented].contains(&code), "{path}");

            let is_admitted = code != Code::PermissionDenied;
            assert_eq!(is_admitted, allowed_roles.contains(&role), "{role} {path}");
        }
    }
}

#[tokio::test]
async fn the_health_check_needs_no_token_but_reflection_does() {
    let channel = serve(build_routes_with_tokens());
    let reflection = "/grpc.reflection.v1.ServerReflection/ServerReflectionInfo";

    assert_eq!(call(&channel, None, "/grpc.health.v1.Health/Check").await, Code::Ok);
    assert_eq!(call(&channel, None, reflection).await, Code::Unauthenticated);
}

#[tokio::test]
async fn a_page_takes_a_viewers_token_as_a_bearer_token_or_as_a_password() {
    for (authorization, expected) in [
        ("Bearer viewer", StatusCode::OK),
        ("Bearer worker", StatusCode::FORBIDDEN),
        // This is "any:viewer", with the token as the password.
        ("Basic YW55OnZpZXdlcg==", StatusCode::OK),
        // This is "viewer:", with the token as the user name.
        ("Basic dmlld2VyOg==", StatusCode::UNAUTHORIZED),
    ] {
        let status = get_page(build_routes_with_tokens(), "authorization", authorization).await;
        assert_eq!(status, expected, "{authorization}");
    }
}

#[tokio::test]
async fn with_no_token_set_a_page_is_served_only_under_a_local_name() {
    for (host, expected) in [
        ("localhost:7400", StatusCode::OK),
        ("[::1]:7400", StatusCode::OK),
        ("example.com", StatusCode::FORBIDDEN),
    ] {
        assert_eq!(
            get_page(build_routes(Access::default()), "host", host).await,
            expected,
            "{host}"
        );
    }
}
