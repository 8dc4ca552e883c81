//! This module copies a provider's response to the harness, chunk by chunk as it arrives.
//!
//! It masks the provider's key on the way, and collects the body for the wire log.

use std::io;

use bytes::Bytes;
use canarygrid_wire::{CallError, CallFault, ModelProtocol};
use futures::channel::mpsc;
use futures::{SinkExt, TryStreamExt};
use http_body_util::{BodyExt, StreamBody};
use hyper::StatusCode;
use hyper::body::Frame;
use hyper::header::{HeaderMap, HeaderValue, SET_COOKIE};

use super::masked_body::MaskedBody;
use super::silence::{SilenceTimer, is_keep_alive};
use crate::event_stream::BinaryStreamReader;
use crate::http::{CONNECTION_HEADERS, HttpResponse, MAX_BODY_BYTES, MAX_BODY_MIB};
use crate::provider::{Secrets, describe_root_cause};
use crate::record::ObservedResponse;

/// The relay stops reading from the provider while this many chunks wait for the harness.
const MAX_WAITING_CHUNKS: usize = 16;

/// A relay copies one response. The harness sees the body end when the relay is dropped.
pub(super) struct ResponseRelay<'a> {
    upstream: reqwest::Response,
    /// This is set if the provider sends a binary stream.
    binary_reader: Option<BinaryStreamReader>,
    to_harness: mpsc::Sender<io::Result<Bytes>>,
    body: MaskedBody<'a>,
    /// This is `None` if the call asks for no reply.
    protocol: Option<ModelProtocol>,
    silence: SilenceTimer,
}

impl<'a> ResponseRelay<'a> {
    /// Returns a relay for `upstream`, and the response for the harness whose body it will fill.
    pub(super) fn start(
        upstream: reqwest::Response,
        secrets: &'a Secrets,
        protocol: Option<ModelProtocol>,
        silence: SilenceTimer,
    ) -> (Self, HttpResponse) {
        let (to_harness, chunks) = mpsc::channel(MAX_WAITING_CHUNKS);

        let mut response = HttpResponse::new(StreamBody::new(chunks.map_ok(Frame::data)).boxed());
        *response.status_mut() = upstream.status();
        *response.headers_mut() = copy_response_headers(upstream.headers(), secrets);
        let binary_reader = BinaryStreamReader::take_over(response.headers_mut());

        let body = MaskedBody::new(secrets.iter());
        (Self { upstream, binary_reader, to_harness, body, protocol, silence }, response)
    }

    /// Copies the body until it ends, or until the provider or the harness fails.
    pub(super) async fn copy_body(&mut self) -> Result<(), CallFault> {
        let result = self.copy_chunks().await;
        let rest = self.body.finish();
        self.send(rest).await.ok();
        result
    }

    /// Returns what the provider has sent, with the key masked, for the wire log.
    pub(super) fn observe_response(&mut self, fault: Option<CallFault>) -> ObservedResponse {
        self.body.finish();
        ObservedResponse {
            status: Some(self.upstream.status()),
            body: String::from_utf8_lossy(self.body.bytes()).into_owned(),
            fault,
        }
    }

    /// Ends the body with an error, so that the harness cannot mistake it for a complete one.
    pub(super) async fn abort(self) {
        let Self { upstream, mut to_harness, .. } = self;
        drop(upstream);
        to_harness.send(Err(io::ErrorKind::UnexpectedEof.into())).await.ok();
    }

    async fn copy_chunks(&mut self) -> Result<(), CallFault> {
        let is_refusal = !self.upstream.status().is_success();

        while let Some(mut chunk) = self.receive_chunk().await? {
            if let Some(reader) = &mut self.binary_reader {
                chunk = reader.read(&chunk).map_err(|error| {
                    CallFault::Provider(format!("the provider's stream is damaged: {error}"))
                })?;
            }
            let released = self.body.push(&chunk);
            if self.body.bytes().len() > MAX_BODY_BYTES {
                return Err(CallFault::Provider(format!("the reply is over {MAX_BODY_MIB} MiB")));
            }
            let sent = self.send(released).await;

            // Even if the harness has gone, the log has to show whether the provider was going to
            // answer, and all of a refusal's words.
            if !is_keep_alive(&chunk) {
                self.silence.restart();
                if !is_refusal {
                    sent?;
                }
            }
        }
        Ok(())
    }

    /// Reads the next chunk from the provider. Returns `None` at the end of the body.
    async fn receive_chunk(&mut self) -> Result<Option<Bytes>, CallFault> {
        let Self { upstream, body, protocol, silence, .. } = self;
        let status = upstream.status();

        let received = silence.wait_for(upstream.chunk(), || has_said_all(*protocol, status, body));
        received.await?.map_err(|error| {
            let cause = describe_root_cause(&error);
            CallFault::Provider(format!("the provider broke off its reply: {cause}"))
        })
    }

    async fn send(&mut self, bytes: Bytes) -> Result<(), CallFault> {
        if bytes.is_empty() {
            return Ok(());
        }
        self.to_harness.send(Ok(bytes)).await.map_err(|_| CallFault::Abandoned)
    }
}

/// Returns whether nothing that could still arrive would change how the call has gone.
fn has_said_all(
    protocol: Option<ModelProtocol>,
    status: StatusCode,
    body: &MaskedBody<'_>,
) -> bool {
    let Some(protocol) = protocol else { return true };
    let text = String::from_utf8_lossy(body.bytes());
    protocol.read_reply(&text).complete
        || CallError::find_in_response(status.as_u16(), &text).is_some()
}

/// Copies the headers that the harness may see, with the provider's key masked.
fn copy_response_headers(headers: &HeaderMap, secrets: &Secrets) -> HeaderMap {
    let mut copy = HeaderMap::new();
    for (name, value) in headers {
        if CONNECTION_HEADERS.contains(&name.as_str()) || name == SET_COOKIE {
            continue;
        }
        let masked = secrets.mask(Bytes::copy_from_slice(value.as_bytes()));
        if let Ok(value) = HeaderValue::from_maybe_shared(masked) {
            copy.append(name, value);
        }
    }
    copy
}
