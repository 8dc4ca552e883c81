//! Forwards one call to a provider, passing each chunk of the reply on as it arrives.

use std::error::Error;
use std::io;

use bytes::Bytes;
use canarygrid_wire::Fault;
use futures::channel::{mpsc, oneshot};
use futures::{SinkExt, StreamExt};
use http_body_util::{BodyExt, StreamBody};
use hyper::body::Frame;
use hyper::header::HeaderValue;
use hyper::http::request::Parts;
use hyper::{Response, StatusCode};
use tokio_util::sync::CancellationToken;

use crate::Provider;
use crate::answer::{Answer, Body};
use crate::provider::HOP_HEADERS;
use crate::recorder::Ending;
use crate::server::MAX_BODY_BYTES;

type Chunks = mpsc::Sender<io::Result<Bytes>>;

/// Calls `record` before the harness sees the reply end, so its next request finds the log current.
pub(crate) async fn forward(
    provider: &Provider,
    (head, body): (Parts, Bytes),
    respond: oneshot::Sender<Response<Body>>,
    abandon: &CancellationToken,
    record: impl FnOnce(Ending),
) {
    let upstream = match abandon.run_until_cancelled(provider.send(&head, body)).await {
        Some(Ok(upstream)) => upstream,
        Some(Err(error)) => {
            let cause = format!("cannot reach the provider: {}", describe(&error));
            let answer = Answer::error(StatusCode::BAD_GATEWAY, &cause);
            record(Ending { fault: Some(Fault::Provider(cause)), ..Ending::default() });
            respond.send(answer.into()).ok();
            return;
        }
        None => return record(Ending { fault: Some(Fault::Abandoned), ..Ending::default() }),
    };

    if !upstream.status().is_success() {
        provider.pace().heed(upstream.headers());
    }
    let status = Some(upstream.status().as_u16());
    let (mut chunks, body) = mpsc::channel(16);
    respond.send(response_like(&upstream, provider, body)).ok();
    let mut received = Vec::new();
    let relayed =
        abandon.run_until_cancelled(relay(upstream, provider, &mut chunks, &mut received)).await;
    let fault = relayed.unwrap_or(Err(Fault::Abandoned)).err();

    let broken = fault.is_some();
    let response = String::from_utf8_lossy(&provider.mask(received.into())).into_owned();
    record(Ending { status, response, fault, estimated: false });
    if broken {
        abandon.run_until_cancelled(chunks.send(Err(io::ErrorKind::UnexpectedEof.into()))).await;
    }
}

fn response_like(
    upstream: &reqwest::Response,
    provider: &Provider,
    chunks: mpsc::Receiver<io::Result<Bytes>>,
) -> Response<Body> {
    let frames = chunks.map(|chunk| chunk.map(Frame::data));
    let mut response = Response::new(BodyExt::boxed(StreamBody::new(frames)));
    *response.status_mut() = upstream.status();
    let passed = |name: &str| !HOP_HEADERS.contains(&name) && name != "set-cookie";
    for (name, value) in upstream.headers().iter().filter(|(name, _)| passed(name.as_str())) {
        if let Ok(value) =
            HeaderValue::from_maybe_shared(provider.mask(Bytes::copy_from_slice(value.as_bytes())))
        {
            response.headers_mut().append(name, value);
        }
    }
    response
}

async fn relay(
    mut upstream: reqwest::Response,
    provider: &Provider,
    chunks: &mut Chunks,
    received: &mut Vec<u8>,
) -> Result<(), Fault> {
    // An error is held back whole, as it is where a key may be quoted across two chunks.
    let streaming = upstream.status().is_success();
    let mut pass =
        async |bytes| chunks.send(Ok(provider.mask(bytes))).await.map_err(|_| Fault::Abandoned);
    while let Some(chunk) =
        upstream.chunk().await.map_err(|error| Fault::Provider(describe(&error)))?
    {
        received.extend_from_slice(&chunk);
        if received.len() > MAX_BODY_BYTES {
            return Err(Fault::Provider(format!("the reply is over {} MiB", MAX_BODY_BYTES >> 20)));
        }
        if streaming {
            pass(chunk).await?;
        }
    }
    if !streaming {
        pass(Bytes::copy_from_slice(received)).await.ok();
    }
    Ok(())
}

/// The outer message says only that a request failed; the reason is the innermost.
pub(crate) fn describe(error: &(dyn Error + 'static)) -> String {
    std::iter::successors(Some(error), |&error| error.source()).last().unwrap_or(error).to_string()
}
