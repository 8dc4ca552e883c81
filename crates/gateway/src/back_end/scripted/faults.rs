//! This module answers a call to the scripted model, with the fault that the scenario injects.

use std::io;

use canarygrid_scenarios::ScriptFault;
use canarygrid_wire::{CallFault, Reply, ReplyFlaw};
use futures::stream;
use http_body_util::{BodyExt, StreamBody};
use hyper::StatusCode;

use crate::back_end::responder::{write_cut_stream, write_flawed_reply, write_reply};
use crate::http::{HttpResponse, LocalResponse, name_error_kind};
use crate::record::{Completion, ObservedResponse, OpenCall};

const FAULT_MESSAGE: &str = "a staged fault";
const UNFINISHED_TEXT: &str = "This reply reaches its limit in the middle of a";
const HTML_PAGE: &str = "<!DOCTYPE html>\n<html><body><h1>Please sign in</h1></body></html>\n";

/// Returns whether the harness still gets the whole reply when the call has `fault`.
pub(super) fn delivers_reply(fault: &ScriptFault, completion: &Completion) -> bool {
    match fault {
        ScriptFault::Spared | ScriptFault::Delay(_) | ScriptFault::UnknownEvent => true,
        ScriptFault::CutStream => !completion.request.stream,
        _ => false,
    }
}

/// Waits for as long as `fault` holds up the response. It never returns if the fault is a hang.
pub(super) async fn wait_out(fault: &ScriptFault) {
    match fault {
        ScriptFault::Delay(delay) => tokio::time::sleep(*delay).await,
        ScriptFault::Hang => std::future::pending().await,
        _ => {}
    }
}

/// Finishes `call` with what `fault` makes of `reply`.
pub(super) fn answer(
    call: OpenCall,
    completion: &Completion,
    reply: Reply,
    fault: &ScriptFault,
) -> HttpResponse {
    let protocol = completion.endpoint.protocol;
    let is_streamed = completion.request.stream;
    let serial = call.index();
    let write_flawed = |reply, flaw| write_flawed_reply(completion, reply, serial, flaw);
    let write_error = |status, kind: Option<&str>, message: Option<&str>| {
        if kind.is_none() && message.is_none() {
            return LocalResponse::error(status, FAULT_MESSAGE);
        }
        let kind = kind.unwrap_or(name_error_kind(status));
        LocalResponse::vendor_error(protocol, status, kind, message.unwrap_or(FAULT_MESSAGE))
    };

    let response = match fault {
        ScriptFault::Error { status, retry_after, kind, message, .. } => {
            let status = StatusCode::from_u16(*status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
            write_error(status, kind.as_deref(), message.as_deref()).with_retry_after(*retry_after)
        }
        ScriptFault::StreamError { kind, message, .. } if is_streamed => {
            let kind = kind.as_deref().unwrap_or("api_error");
            let message = message.as_deref().unwrap_or(FAULT_MESSAGE);
            write_flawed(reply, ReplyFlaw::ErrorEvent { kind, message })
        }
        ScriptFault::StreamError { kind, message, .. } => {
            write_error(StatusCode::INTERNAL_SERVER_ERROR, kind.as_deref(), message.as_deref())
        }
        ScriptFault::ContextOverflow => {
            let (kind, message) = protocol.describe_context_overflow();
            if is_streamed && protocol.streams_context_overflow() {
                write_flawed(Reply::of(Vec::new()), ReplyFlaw::ErrorEvent { kind, message })
            } else {
                write_error(StatusCode::BAD_REQUEST, Some(kind), Some(message))
            }
        }
        ScriptFault::CutStream if is_streamed => write_cut_stream(completion, reply, serial),
        ScriptFault::Disconnect => return disconnect(call),
        ScriptFault::EmptyReply => write_reply(completion, Reply::of(Vec::new()), serial),
        ScriptFault::MaxTokens => {
            write_flawed(Reply::saying(UNFINISHED_TEXT), ReplyFlaw::OutputLimit)
        }
        ScriptFault::NotJson => LocalResponse::stream("text/html", HTML_PAGE.to_owned()),
        ScriptFault::UnknownEvent => write_flawed(reply, ReplyFlaw::UnknownParts),
        _ => write_reply(completion, reply, serial),
    };
    call.answer(response)
}

/// Returns a response whose body fails at once. The server then closes the connection, before it
/// has sent the response's head.
fn disconnect(call: OpenCall) -> HttpResponse {
    let cause = format!("{FAULT_MESSAGE} closed the connection");
    call.finish_forwarded(ObservedResponse::missing(CallFault::Provider(cause)));
    let failure = stream::iter([Err(io::ErrorKind::ConnectionReset.into())]);
    HttpResponse::new(BodyExt::boxed(StreamBody::new(failure)))
}
