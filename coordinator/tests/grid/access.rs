use axum::body::Body;
use axum::http::{Request, StatusCode};
use canarygrid_coordinator::{Access, Coordinator};
use canarygrid_proto::{CancelResponse as Empty, DESCRIPTORS, Link, Token};
use canarygrid_store::Store;
use prost::Message;
use tonic::Code;
use tower::ServiceExt;

use crate::serve;

fn guarded(access: Access) -> axum::Router {
    access.guard(Coordinator::embedded(Store::at("/nonexistent")).routes())
}

fn with_tokens() -> axum::Router {
    let [workers, submitters, viewers] =
        ["worker", "submitter", "viewer"].map(|it| [it.to_owned()]);
    guarded(Access::new(&workers, &submitters, &viewers))
}

/// The status of a call with one empty message, whatever the method's own kind.
async fn call(link: Link, path: &str) -> Code {
    let mut client = tonic::client::Grpc::new(link);
    client.ready().await.unwrap();
    let request = tonic::Request::new(futures::stream::iter([Empty {}]));
    let codec = tonic_prost::ProstCodec::<Empty, Empty>::default();
    let response = client.streaming(request, path.parse().unwrap(), codec).await;
    response.map_or_else(|status| status.code(), |_| Code::Ok)
}

#[tokio::test]
async fn every_method_refuses_a_missing_or_wrong_role_token() {
    let channel = serve(with_tokens());
    let link = |token: &str| Link::new(channel.clone(), Token::new(token).unwrap());
    let files = prost_types::FileDescriptorSet::decode(DESCRIPTORS).unwrap().file;
    let mut walked = 0;
    for service in files.iter().flat_map(|file| &file.service) {
        for method in service.method.iter().map(|method| method.name()) {
            let only_reads = ["List", "Get", "Watch"].iter().any(|verb| method.starts_with(verb));
            let allowed: &[&str] = match service.name() {
                "Workers" => &["worker"],
                _ if only_reads => &["submitter", "viewer"],
                _ => &["submitter"],
            };
            let path = format!("/canarygrid.v1.{}/{method}", service.name());
            for stranger in [Link::new(channel.clone(), Token::default()), link("guess"), link("")]
            {
                assert_eq!(call(stranger, &path).await, Code::Unauthenticated, "{path}");
            }
            for role in ["worker", "submitter", "viewer"] {
                let code = call(link(role), &path).await;
                assert!(![Code::Unauthenticated, Code::Unimplemented].contains(&code), "{path}");
                assert_eq!(
                    code != Code::PermissionDenied,
                    allowed.contains(&role),
                    "{role} {path}"
                );
            }
            walked += 1;
        }
    }
    assert!(walked >= 15);

    let nobody = || Link::new(channel.clone(), Token::default());
    assert_eq!(call(nobody(), "/grpc.health.v1.Health/Check").await, Code::Ok);
    let reflection = "/grpc.reflection.v1.ServerReflection/ServerReflectionInfo";
    assert_eq!(call(nobody(), reflection).await, Code::Unauthenticated);
}

#[tokio::test]
async fn a_page_takes_a_viewers_token_or_with_none_set_only_a_local_name() {
    let get = async |routes: axum::Router, name, value| {
        let request = Request::get("/metrics").header(name, value).body(Body::empty()).unwrap();
        routes.oneshot(request).await.unwrap().status()
    };
    for (value, status) in [
        ("Bearer viewer", StatusCode::OK),
        ("Basic YW55OnZpZXdlcg==", StatusCode::OK),
        ("Bearer worker", StatusCode::FORBIDDEN),
        ("Basic dmlld2VyOg==", StatusCode::UNAUTHORIZED),
    ] {
        assert_eq!(get(with_tokens(), "authorization", value).await, status, "{value}");
    }
    for (host, is_local) in [("localhost:7400", true), ("[::1]:7400", true), ("example.com", false)]
    {
        assert_eq!(
            get(guarded(Access::default()), "host", host).await.is_success(),
            is_local,
            "{host}"
        );
    }
}
