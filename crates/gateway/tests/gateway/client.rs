//! This module plays the harness's side of a connection to the gateway.

use std::time::Duration;

use canarygrid_gateway::Gateway;
use canarygrid_harnesses::Manifest;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt, DuplexStream};

/// A test that waits this long for some text has hung.
const READ_TIMEOUT: Duration = Duration::from_mins(1);
const PIPE_BYTES: usize = 4096;

/// Returns the manifest of the harness that the tests pretend to be.
pub(crate) fn claude_code() -> Manifest {
    canarygrid_harnesses::builtin("claude-code").unwrap().unwrap()
}

/// Opens a connection to `gateway` and writes `request` to it.
pub(crate) async fn send(gateway: &Gateway, request: &str) -> DuplexStream {
    let (mut harness, connection) = tokio::io::duplex(PIPE_BYTES);
    gateway.serve(connection);
    harness.write_all(request.as_bytes()).await.unwrap();
    harness
}

/// Posts `body` to `target`, with a dummy key and one other header.
pub(crate) async fn post(gateway: &Gateway, target: &str, body: &str) -> DuplexStream {
    let length = body.len();
    let headers = format!("x-api-key: stand-in\r\nx-beta: 1\r\ncontent-length: {length}\r\n");
    send(gateway, &format!("POST {target} HTTP/1.1\r\n{headers}\r\n{body}")).await
}

/// Reads from `stream` until the text so far ends with `end`, and returns that text.
pub(crate) async fn read_until(stream: &mut (impl AsyncRead + Unpin), end: &str) -> String {
    let mut text = String::new();
    while !text.ends_with(end) {
        match tokio::time::timeout(READ_TIMEOUT, stream.read_u8()).await {
            Ok(Ok(byte)) => text.push(byte.into()),
            failure => panic!("expected {end:?} after {text:?}, but got {failure:?}"),
        }
    }
    text
}

/// Reads the first line of a response, such as `HTTP/1.1 200 OK`.
pub(crate) async fn read_status_line(harness: &mut DuplexStream) -> String {
    read_until(harness, "\r\n").await.trim_end().to_owned()
}
