//! These tests check the proxy against a server that they start on loopback.

use canarygrid_gateway::{BackEnd, Gateway};
use canarygrid_scenarios::HostRule;
use tokio::io::AsyncWriteExt;
use tokio::net::TcpListener;

use crate::client::{claude_code, read_status_line, read_until, send};

/// Starts a server, and returns it with its host and port.
async fn start_server() -> (TcpListener, String) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap().to_string();
    (listener, address)
}

fn start_proxy(rule: String) -> Gateway {
    Gateway::new(&claude_code(), "task", BackEnd::Absent, vec![HostRule::try_from(rule).unwrap()])
}

#[tokio::test]
async fn a_tunnel_carries_bytes_and_the_log_holds_only_its_host() {
    let (listener, address) = start_server().await;
    let gateway = start_proxy(format!("private:{address}"));

    let mut harness = send(&gateway, &format!("CONNECT {address} HTTP/1.1\r\n\r\n")).await;
    assert!(read_until(&mut harness, "\r\n\r\n").await.starts_with("HTTP/1.1 200 OK"));
    harness.write_all(b"a secret").await.unwrap();
    let (mut server, _) = listener.accept().await.unwrap();
    assert_eq!(read_until(&mut server, "secret").await, "a secret");

    let log = gateway.close().await;
    assert_eq!(log.calls()[0].host(), Some(address.as_str()));
    assert!(!log.to_jsonl().contains("secret"));
}

#[tokio::test]
async fn a_plain_request_reaches_the_server_with_only_its_path() {
    let (listener, address) = start_server().await;
    let gateway = start_proxy(format!("private:{address}"));

    let mut harness = send(&gateway, &format!("GET http://{address}/a?b HTTP/1.1\r\n\r\n")).await;
    let (mut server, _) = listener.accept().await.unwrap();
    assert_eq!(read_until(&mut server, "\r\n\r\n").await, "GET /a?b HTTP/1.1\r\n\r\n");

    server.write_all(b"HTTP/1.1 204 No Content\r\n\r\n").await.unwrap();
    assert_eq!(read_status_line(&mut harness).await, "HTTP/1.1 204 No Content");
}

#[tokio::test]
async fn a_loopback_server_is_refused_without_a_private_rule() {
    let (_listener, address) = start_server().await;
    for (rule, reason) in
        [("other.example", "is not listed"), (address.as_str(), "is not a public address")]
    {
        let gateway = start_proxy(rule.to_owned());
        let mut harness = send(&gateway, &format!("CONNECT {address} HTTP/1.1\r\n\r\n")).await;

        assert_eq!(read_status_line(&mut harness).await, "HTTP/1.1 403 Forbidden");
        assert!(gateway.close().await.calls()[0].response.contains(reason));
    }
}
