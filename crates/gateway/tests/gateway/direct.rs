//! These tests play a harness on the direct route, which calls its vendor through the proxy.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use canarygrid_gateway::{BackEnd, Gateway, GatewayOptions, Recording, VendorIdentity};
use canarygrid_wire::{Lane, WireLog};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, UnixTime};
use rustls::time_provider::TimeProvider;
use rustls::{ClientConfig, RootCertStore};
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt, DuplexStream};
use tokio_rustls::TlsConnector;
use tokio_rustls::client::TlsStream;

use crate::client::{claude_code, read_status_line, read_until, send};

const VENDOR: &str = "api.vendor.test";
const TEN_YEARS: Duration = Duration::from_hours(10 * 365 * 24);

/// This is the clock of a sandbox that has been idle for ten years.
#[derive(Debug)]
struct MovedClock;

impl TimeProvider for MovedClock {
    fn current_time(&self) -> Option<UnixTime> {
        Some(UnixTime::since_unix_epoch(Duration::from_secs(UnixTime::now().as_secs()) + TEN_YEARS))
    }
}

fn generate_identity() -> VendorIdentity {
    VendorIdentity::generate(&[VENDOR.to_owned()]).unwrap()
}

/// Starts a gateway that says "Done." to every model call, and may reach no host.
fn start_gateway(identity: &VendorIdentity) -> Gateway {
    let mut options = GatewayOptions::default();
    options.vendor = Some(identity.clone());
    let back_end = BackEnd::Replay(Box::new(Recording::new(&claude_code(), &WireLog::default())));
    Gateway::with_options(&claude_code(), "task", back_end, Vec::new(), options)
}

/// Opens a tunnel to the vendor, as a client that trusts only the authority of `trusted`.
async fn connect(
    gateway: &Gateway,
    trusted: &VendorIdentity,
) -> io::Result<TlsStream<DuplexStream>> {
    let mut tunnel = send(gateway, &format!("CONNECT {VENDOR}:443 HTTP/1.1\r\n\r\n")).await;
    assert!(read_until(&mut tunnel, "\r\n\r\n").await.starts_with("HTTP/1.1 200 OK"));

    let mut roots = RootCertStore::empty();
    roots.add(CertificateDer::from_pem_slice(trusted.authority_pem().as_bytes()).unwrap()).unwrap();
    #[expect(deprecated)]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let config = ClientConfig::builder_with_details(provider, Arc::new(MovedClock))
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_root_certificates(roots)
        .with_no_client_auth();
    TlsConnector::from(Arc::new(config)).connect(VENDOR.try_into().unwrap(), tunnel).await
}

/// Posts `body` to the vendor, and returns the JSON of the response.
async fn post(gateway: &Gateway, identity: &VendorIdentity, path: &str, body: Value) -> Value {
    let mut harness = connect(gateway, identity).await.unwrap();
    let body = body.to_string();
    let headers = format!("connection: close\r\ncontent-length: {}\r\n", body.len());
    let request = format!("POST {path} HTTP/1.1\r\n{headers}\r\n{body}");
    harness.write_all(request.as_bytes()).await.unwrap();

    read_until(&mut harness, "\r\n\r\n").await;
    let mut response = String::new();
    harness.read_to_string(&mut response).await.unwrap();
    serde_json::from_str(&response).unwrap()
}

#[tokio::test]
async fn a_call_to_the_vendor_is_logged_as_on_the_proxy_route_even_ten_years_on() {
    let identity = generate_identity();
    let gateway = start_gateway(&identity);
    let body =
        json!({"tools": [{"name": "Bash"}], "messages": [{"role": "user", "content": "task"}]});

    let reply = post(&gateway, &identity, "/v1/messages", body).await;

    assert_eq!(reply["content"][0]["text"], "Done.");
    let log = gateway.close().await;
    let calls: Vec<_> = log.calls().iter().map(|call| (call.target.as_str(), call.lane)).collect();
    assert_eq!(calls, [("/v1/messages", Some(Lane::Main))]);
    assert!(!identity.authority_pem().contains("PRIVATE"));
}

#[tokio::test]
async fn the_authority_of_one_trial_is_no_good_in_another() {
    let gateway = start_gateway(&generate_identity());

    let error = connect(&gateway, &generate_identity()).await.unwrap_err();

    assert!(error.to_string().contains("invalid peer certificate"), "{error}");
}

#[tokio::test]
async fn a_failed_handshake_is_in_the_log() {
    let gateway = start_gateway(&generate_identity());
    let mut tunnel = send(&gateway, &format!("CONNECT {VENDOR}:443 HTTP/1.1\r\n\r\n")).await;
    read_until(&mut tunnel, "\r\n\r\n").await;

    tunnel.write_all(b"GET / HTTP/1.1\r\n\r\n").await.unwrap();
    tunnel.read_to_end(&mut Vec::new()).await.unwrap();

    let log = gateway.close().await;
    assert_eq!(log.calls()[0].host(), Some("api.vendor.test:443"));
    assert!(log.calls()[0].response.contains("direct.certificate_env"));
}

#[tokio::test]
async fn other_hosts_and_ports_and_a_tunnel_in_the_tunnel_are_still_refused() {
    let identity = generate_identity();
    let gateway = start_gateway(&identity);

    for address in ["other.test:443", "api.vendor.test:8443"] {
        let mut harness = send(&gateway, &format!("CONNECT {address} HTTP/1.1\r\n\r\n")).await;
        assert_eq!(read_status_line(&mut harness).await, "HTTP/1.1 403 Forbidden");
    }
    let mut harness = connect(&gateway, &identity).await.unwrap();
    harness.write_all(format!("CONNECT {VENDOR}:443 HTTP/1.1\r\n\r\n").as_bytes()).await.unwrap();
    assert_eq!(read_until(&mut harness, "\r\n").await, "HTTP/1.1 403 Forbidden\r\n");
}

#[tokio::test]
async fn a_websocket_is_told_to_fall_back() {
    let gateway = start_gateway(&generate_identity());
    let request = "GET /v1/responses HTTP/1.1\r\nconnection: Upgrade\r\nupgrade: WebSocket\r\n\r\n";

    let mut harness = send(&gateway, request).await;

    assert_eq!(read_status_line(&mut harness).await, "HTTP/1.1 426 Upgrade Required");
}

#[tokio::test]
async fn either_way_of_asking_the_provider_to_compact_gets_one_compaction_item() {
    let identity = generate_identity();
    let gateway = start_gateway(&identity);
    let task = json!({"role": "user", "content": "task"});

    for (path, input) in [
        ("/v1/responses", json!([task, {"type": "compaction_trigger"}])),
        ("/v1/responses/compact", json!([task])),
    ] {
        let reply = post(&gateway, &identity, path, json!({"input": input})).await;
        assert_eq!(reply["output"], json!([{"type": "compaction", "encrypted_content": "Done."}]));
    }

    let log = gateway.close().await;
    let lanes: Vec<_> = log.calls().iter().map(|call| call.lane).collect();
    assert_eq!(lanes, [Some(Lane::Compaction); 2]);
}
