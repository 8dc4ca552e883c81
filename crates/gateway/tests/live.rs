//! Live forwarding, byte by byte, against a provider on loopback.
#![cfg(test)]

use canarygrid_gateway::{Gateway, Ledger, Meter, Model, Provider};
use canarygrid_wire::Charge;
use canarygrid_wire::{Fault, Protocol, Source};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt, DuplexStream};
use tokio::net::{TcpListener, TcpStream};

const BODY: &str = "{ \"stream\":true,\t\"unknown\" : 1.50 }";
const HEAD: &str =
    "HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\nconnection: close\r\n\r\n";
const START: &str = "data: {\"type\":\"message_start\",\"message\":{\"usage\":{\"input_tokens\":70,\"output_tokens\":1}}}\n\n";
const END: &str = "data: {\"type\":\"message_delta\",\"usage\":{\"output_tokens\":9}}\n\ndata: {\"type\":\"message_stop\"}\n\n";

async fn read_until(stream: &mut (impl AsyncRead + Unpin), end: &str) -> String {
    let mut text = String::new();
    while !text.ends_with(end) {
        text.push(stream.read_u8().await.unwrap().into());
    }
    text
}

async fn send(target: &str) -> (Gateway, DuplexStream, TcpListener) {
    #[expect(deprecated)]
    rustls::crypto::ring::default_provider().install_default().ok();
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let provider =
        Provider::new(Protocol::AnthropicMessages, Some(&url), Some("the-real-key".into()))
            .unwrap();
    let gateway = Gateway::new(
        &canarygrid_harnesses::builtin("claude-code").unwrap().unwrap(),
        "task",
        Model::Live(
            provider,
            Meter::new(Default::default(), Default::default(), std::sync::Arc::new(Alone)).into(),
        ),
        Vec::new(),
    );
    let (mut harness, connection) = tokio::io::duplex(4096);
    gateway.serve(connection);
    let request = format!(
        "POST {target} HTTP/1.1\r\nx-api-key: stand-in\r\nx-beta: 1\r\ncontent-length: {}\r\n\r\n{BODY}",
        BODY.len()
    );
    harness.write_all(request.as_bytes()).await.unwrap();
    (gateway, harness, listener)
}

/// A call whose reply has begun, with the request that the provider saw.
async fn begin() -> (Gateway, DuplexStream, TcpStream, String) {
    let (gateway, mut harness, listener) = send("/v1/messages?beta=true").await;
    let (mut provider, _) = listener.accept().await.unwrap();
    let seen = read_until(&mut provider, BODY).await;
    provider.write_all([HEAD, START].concat().as_bytes()).await.unwrap();
    // A gateway that buffered would hang here, as the provider has not sent the rest.
    read_until(&mut harness, START).await;
    (gateway, harness, provider, seen)
}

#[tokio::test]
async fn bytes_pass_unchanged_and_unbuffered_with_the_key_swapped() {
    let (gateway, mut harness, mut provider, seen) = begin().await;
    assert!(
        seen.starts_with("POST /v1/messages?beta=true ") && seen.contains("x-beta: 1"),
        "{seen}"
    );
    assert!(seen.contains("x-api-key: the-real-key") && !seen.contains("stand-in"), "{seen}");

    provider.write_all(END.as_bytes()).await.unwrap();
    drop(provider);
    read_until(&mut harness, END).await;
    let spend = gateway.close().await.spend();
    assert_eq!((spend.usage.input(), spend.usage.output, spend.source), (70, 9, Source::Wire));
}

#[tokio::test]
async fn a_cut_stream_is_the_providers_fault_and_still_costs() {
    let (gateway, mut harness, provider, _) = begin().await;
    drop(provider);
    read_until(&mut harness, "0\r\n\r\n").await;
    let log = gateway.close().await;
    assert!(matches!(log.calls()[0].fault, Some(Fault::Provider(_))));
    assert_eq!((log.spend().usage.input(), log.spend().source), (70, Source::Estimated));
}

#[tokio::test]
async fn the_key_is_lent_to_model_calls_only() {
    let (gateway, mut harness, _listener) = send("/v1/organizations/api_keys").await;
    assert_eq!(read_until(&mut harness, "\r\n").await, "HTTP/1.1 404 Not Found\r\n");
    assert_eq!(gateway.close().await.calls()[0].spend, None);
}

/// The ledger of a run with no other attempt.
struct Alone;

impl Ledger for Alone {
    fn enter(&self, so_far: Charge) -> futures::future::BoxFuture<'_, Option<Charge>> {
        Box::pin(async move { Some(so_far) })
    }
}
