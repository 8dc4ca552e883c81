//! This module defines the interface between the server and a back end.
//!
//! It also writes the responses of the back ends that have no provider to ask.

use std::sync::Arc;

use canarygrid_wire::{ModelAction, ModelEndpoint, Reply, ReplyFlaw, Usage};
use futures::future::BoxFuture;
use serde_json::json;

use crate::http::{BufferedRequest, EVENT_STREAM, HttpResponse, LocalResponse};
use crate::record::{Completion, OpenCall};

/// A responder answers the calls of one trial. Every back end implements this trait.
///
/// Each method must finish `call` with the response, so that the wire log holds it.
pub(crate) trait Responder: Send + Sync {
    /// Answers a request for a model's reply.
    fn answer_completion(
        &self,
        completion: Arc<Completion>,
        request: BufferedRequest,
        call: OpenCall,
    ) -> BoxFuture<'_, HttpResponse>;

    /// Answers a request for information. By default, the gateway makes up a harmless answer.
    fn answer_query(
        &self,
        endpoint: ModelEndpoint,
        request: BufferedRequest,
        call: OpenCall,
    ) -> BoxFuture<'_, HttpResponse> {
        let answer = make_up_answer(&endpoint, &request);
        Box::pin(async move { call.answer(answer) })
    }
}

/// Returns a harmless answer to a request for information.
pub(super) fn make_up_answer(endpoint: &ModelEndpoint, request: &BufferedRequest) -> LocalResponse {
    // Each answer has the fields that the clients of any protocol look for.
    let answer = match endpoint.action {
        ModelAction::CountTokens => {
            let tokens =
                Usage::estimate(&endpoint.protocol.read_request(&request.json), &[]).input();
            json!({"input_tokens": tokens, "totalTokens": tokens})
        }
        ModelAction::DescribeModel => {
            let name = &endpoint.model;
            json!({"id": name, "name": name, "display_name": name, "object": "model", "type": "model"})
        }
        _ => json!({"object": "list", "data": []}),
    };
    LocalResponse::json(answer.to_string())
}

/// Writes `reply` in the form that `completion` asked for, with ids made from `serial`.
pub(super) fn write_reply(completion: &Completion, reply: Reply, serial: usize) -> LocalResponse {
    let Completion { endpoint, request, .. } = completion;
    let reply = if completion.provider_compacts { reply.into_provider_compaction() } else { reply };
    respond_with(
        completion,
        endpoint.protocol.write_reply(request, &with_usage(completion, reply), serial),
    )
}

/// Writes `reply` as [`write_reply`] does, but with `flaw`.
pub(super) fn write_flawed_reply(
    completion: &Completion,
    reply: Reply,
    serial: usize,
    flaw: ReplyFlaw,
) -> LocalResponse {
    let Completion { endpoint, request, .. } = completion;
    let reply = with_usage(completion, reply);
    respond_with(completion, endpoint.protocol.write_flawed_reply(request, &reply, serial, flaw))
}

fn respond_with(completion: &Completion, body: String) -> LocalResponse {
    if completion.request.stream {
        LocalResponse::stream(EVENT_STREAM, body)
    } else {
        LocalResponse::json(body)
    }
}

/// Writes `reply` as a stream that breaks off soon after its content has begun.
pub(super) fn write_cut_stream(
    completion: &Completion,
    reply: Reply,
    serial: usize,
) -> LocalResponse {
    let Completion { endpoint, request, .. } = completion;
    let body = endpoint.protocol.write_cut_stream(request, &with_usage(completion, reply), serial);
    LocalResponse::stream(EVENT_STREAM, body)
}

/// Adds an estimated usage to a reply that has none of its own.
fn with_usage(completion: &Completion, mut reply: Reply) -> Reply {
    if reply.usage.is_none() {
        reply.usage = Some(Usage::estimate(&completion.request, &reply.parts));
    }
    reply
}
