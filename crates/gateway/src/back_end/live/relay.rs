//! This module copies a provider's response to the harness, chunk by chunk as it arrives.
//!
//! It masks the provider's key on the way, and collects the body for the wire log.

use std::io;

use bytes::Bytes;
use canarygrid_wire::CallFault;
use futures::channel::mpsc;
use futures::{SinkExt, TryStreamExt};
use http_body_util::{BodyExt, StreamBody};
use hyper::body::Frame;
use hyper::header::{HeaderMap, HeaderValue, SET_COOKIE};

use crate::http::{CONNECTION_HEADERS, HttpResponse, MAX_BODY_BYTES, MAX_BODY_MIB};
use crate::provider::{Provider, describe_root_cause};
use crate::record::ObservedResponse;

/// The relay stops reading from the provider while this many chunks wait for the harness.
const MAX_WAITING_CHUNKS: usize = 16;

/// A relay copies one response. The harness sees the body end when the relay is dropped.
pub(super) struct ResponseRelay<'a> {
    provider: &'a Provider,
    upstream: reqwest::Response,
    to_harness: mpsc::Sender<io::Result<Bytes>>,
    /// This is the body so far, in which the key is not masked yet.
    received: Vec<u8>,
}

impl<'a> ResponseRelay<'a> {
    /// Returns a relay for `upstream`, and the response for the harness whose body it will fill.
    pub(super) fn start(
        provider: &'a Provider,
        upstream: reqwest::Response,
    ) -> (Self, HttpResponse) {
        let (to_harness, chunks) = mpsc::channel(MAX_WAITING_CHUNKS);

        let mut response = HttpResponse::new(StreamBody::new(chunks.map_ok(Frame::data)).boxed());
        *response.status_mut() = upstream.status();
        *response.headers_mut() = copy_response_headers(upstream.headers(), provider);

        (Self { provider, upstream, to_harness, received: Vec::new() }, response)
    }

    /// Copies the body until it ends, or until the provider or the harness fails.
    pub(super) async fn copy_body(&mut self) -> Result<(), CallFault> {
        // An error's body is sent only when it is whole. It may quote the key, and masking would
        // miss a key that is split between two chunks.
        let is_error = !self.upstream.status().is_success();

        while let Some(chunk) = self.receive_chunk().await? {
            if !is_error {
                self.send_chunk(chunk).await?;
            }
        }
        if is_error {
            self.send_chunk(Bytes::copy_from_slice(&self.received)).await.ok();
        }
        Ok(())
    }

    /// Returns what the provider has sent, with the key masked, for the wire log.
    pub(super) fn take_observed_response(&mut self, fault: Option<CallFault>) -> ObservedResponse {
        let body = self.provider.mask_key(std::mem::take(&mut self.received).into());
        ObservedResponse {
            status: Some(self.upstream.status()),
            body: String::from_utf8_lossy(&body).into_owned(),
            fault,
        }
    }

    /// Ends the body with an error, so that the harness cannot mistake it for a complete one.
    pub(super) async fn abort(self) {
        let Self { upstream, mut to_harness, .. } = self;
        drop(upstream);
        to_harness.send(Err(io::ErrorKind::UnexpectedEof.into())).await.ok();
    }

    /// Reads and stores the next chunk from the provider. Returns `None` at the end of the body.
    async fn receive_chunk(&mut self) -> Result<Option<Bytes>, CallFault> {
        let chunk = match self.upstream.chunk().await {
            Ok(Some(chunk)) => chunk,
            Ok(None) => return Ok(None),
            Err(error) => return Err(CallFault::Provider(describe_root_cause(&error))),
        };

        self.received.extend_from_slice(&chunk);
        if self.received.len() > MAX_BODY_BYTES {
            return Err(CallFault::Provider(format!("the reply is over {MAX_BODY_MIB} MiB")));
        }
        Ok(Some(chunk))
    }

    async fn send_chunk(&mut self, chunk: Bytes) -> Result<(), CallFault> {
        let masked = self.provider.mask_key(chunk);
        self.to_harness.send(Ok(masked)).await.map_err(|_| CallFault::Abandoned)
    }
}

/// Copies the headers that the harness may see, with the provider's key masked.
fn copy_response_headers(headers: &HeaderMap, provider: &Provider) -> HeaderMap {
    let mut copy = HeaderMap::new();
    for (name, value) in headers {
        if CONNECTION_HEADERS.contains(&name.as_str()) || name == SET_COOKIE {
            continue;
        }
        let masked = provider.mask_key(Bytes::copy_from_slice(value.as_bytes()));
        if let Ok(value) = HeaderValue::from_maybe_shared(masked) {
            copy.append(name, value);
        }
    }
    copy
}
