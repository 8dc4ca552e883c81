//! This module makes the mock provider fail a call, in the way that each vendor does.

use serde_json::{Value, json};

use super::fault::{MockError, MockFault};
use super::reply::build_event_stream;
use super::request::{MockProtocol, MockRequest};
use crate::support::http::{Delivery, HttpResponse};

impl MockFault {
    /// Returns what the provider sends in place of the good response `reply`.
    pub(super) fn apply(self, request: &MockRequest, reply: HttpResponse) -> HttpResponse {
        let build_document = |error| HttpResponse::json(&build_body(request.protocol, error));
        match self {
            Self::InStream(error) if request.wants_stream() => {
                build_stream(request.protocol, error)
            }
            Self::Status(error) | Self::InStream(error) => {
                build_document(error).with_status(error.status)
            }
            Self::RetryAfter(error, seconds) => {
                build_document(error).with_status(error.status).with_header("retry-after", seconds)
            }
            Self::InDocument(error) => build_document(error),
            Self::NeverAnswers => reply.with_delivery(Delivery::Never),
            Self::Stalls => reply.with_delivery(Delivery::HalfThenSilence),
            Self::BreaksOff => reply.with_delivery(Delivery::HalfThenClose),
        }
    }
}

fn build_body(protocol: MockProtocol, error: MockError) -> Value {
    match protocol {
        MockProtocol::AnthropicMessages => {
            json!({"type": "error", "error": {"type": error.anthropic_type, "message": error.message}})
        }
        MockProtocol::OpenaiChat | MockProtocol::OpenaiResponses => {
            json!({"error": {"code": error.openai_code, "message": error.message, "param": null}})
        }
    }
}

fn build_stream(protocol: MockProtocol, error: MockError) -> HttpResponse {
    let mut body = build_body(protocol, error);
    match protocol {
        MockProtocol::AnthropicMessages => build_event_stream(&[json!({"type": "ping"}), body]),
        MockProtocol::OpenaiChat => {
            body["choices"] = json!([{"index": 0, "delta": {}, "finish_reason": "error"}]);
            HttpResponse::new("text/event-stream", format!("data: {body}\n\ndata: [DONE]\n\n"))
        }
        MockProtocol::OpenaiResponses => {
            let started = json!({"id": "resp_0", "status": "in_progress", "output": []});
            let failed =
                json!({"id": "resp_0", "status": "failed", "output": [], "error": body["error"]});
            build_event_stream(&[
                json!({"type": "response.created", "response": started}),
                json!({"type": "response.failed", "response": failed}),
            ])
        }
    }
}
