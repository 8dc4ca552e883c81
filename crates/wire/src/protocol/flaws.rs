//! This module writes the errors and the unusual replies with which a harness can be tried, each as
//! the protocol's vendor would send it.

use serde_json::{Value, json};

use crate::{ModelProtocol, Reply, Request};

/// No release of any protocol has an event or a field of this name.
const UNKNOWN_NAME: &str = "canarygrid_novelty";

/// A flaw is something unusual about a response that has a successful status.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub enum ReplyFlaw<'a> {
    /// The stream ends in an error event, after the start of the reply's content if it has any.
    ErrorEvent {
        /// This is the error's type.
        kind: &'a str,
        /// This is the error's message.
        message: &'a str,
    },
    /// The reply says that it stopped at the limit on output tokens.
    OutputLimit,
    /// The reply has fields, and its stream an event, that no client knows.
    UnknownParts,
}

impl ModelProtocol {
    /// Writes the body of an error response as the protocol's vendor does.
    pub fn write_vendor_error(self, kind: &str, message: &str) -> String {
        match self {
            Self::AnthropicMessages => Self::write_error(kind, message),
            Self::OpenaiChat | Self::OpenaiResponses => {
                json!({"error": describe_openai_error(kind, message)}).to_string()
            }
            Self::Gemini => describe_gemini_error(kind, message).to_string(),
        }
    }

    /// Returns the type and the message of the vendor's error for a prompt that is too long.
    /// Harnesses recognize it by these words.
    pub fn describe_context_overflow(self) -> (&'static str, &'static str) {
        match self {
            Self::AnthropicMessages => {
                ("invalid_request_error", "prompt is too long: 200100 tokens > 200000 maximum")
            }
            Self::OpenaiChat | Self::OpenaiResponses => (
                "context_length_exceeded",
                "The input exceeds the context window: it is over the maximum context length.",
            ),
            Self::Gemini => (
                "INVALID_ARGUMENT",
                "The input token count (1048600) exceeds the maximum number of tokens allowed (1048576).",
            ),
        }
    }

    /// Returns whether the vendor begins a stream before it finds that the prompt is too long.
    pub fn streams_context_overflow(self) -> bool {
        self == Self::OpenaiResponses
    }

    /// Writes a response body that has `flaw`, in the form that `request` asked for.
    pub fn write_flawed_reply(
        self,
        request: &Request,
        reply: &Reply,
        serial: usize,
        flaw: ReplyFlaw,
    ) -> String {
        let codec = self.codec();
        if !request.stream {
            let mut document = codec.write_document(request, reply, serial);
            match flaw {
                ReplyFlaw::ErrorEvent { kind, message } => {
                    return self.write_vendor_error(kind, message);
                }
                ReplyFlaw::OutputLimit => mark_output_limit(&mut document),
                ReplyFlaw::UnknownParts => add_unknown_fields(&mut document),
            }
            return document.to_string();
        }

        let mut events = codec.write_events(request, reply, serial);
        let mut end = self.vendor_api().end_of_stream();
        match flaw {
            ReplyFlaw::ErrorEvent { kind, message } => {
                let last_sent = events.iter().position(|event| codec.is_content_event(event));
                events.truncate(last_sent.unwrap_or(0) + 1);
                events.push(self.write_error_event(&events[0], kind, message));
                end = "";
            }
            ReplyFlaw::OutputLimit => events.iter_mut().for_each(mark_output_limit),
            ReplyFlaw::UnknownParts => {
                events.insert(1, self.write_unknown_event(&events[0]));
                events.iter_mut().for_each(add_unknown_fields);
            }
        }
        self.write_stream(&events) + end
    }

    fn write_error_event(self, first_event: &Value, kind: &str, message: &str) -> Value {
        match self {
            Self::AnthropicMessages => {
                json!({"type": "error", "error": {"type": kind, "message": message}})
            }
            Self::OpenaiChat => json!({"error": describe_openai_error(kind, message)}),
            Self::Gemini => describe_gemini_error(kind, message),
            Self::OpenaiResponses => {
                let mut response = first_event["response"].clone();
                response["status"] = json!("failed");
                response["error"] = json!({"code": kind, "message": message});
                json!({"type": "response.failed", "response": response})
            }
        }
    }

    fn write_unknown_event(self, first_event: &Value) -> Value {
        if self != Self::OpenaiChat {
            return json!({"type": UNKNOWN_NAME});
        }
        // All chunks have one type, so a new kind of chunk is one that has no choices.
        let mut chunk = first_event.clone();
        chunk["choices"] = json!([]);
        chunk
    }
}

/// Some clients tell OpenAI's errors apart by their type, and others by their code.
fn describe_openai_error(kind: &str, message: &str) -> Value {
    json!({"message": message, "type": kind, "param": null, "code": kind})
}

fn describe_gemini_error(kind: &str, message: &str) -> Value {
    json!({"error": {"message": message, "status": kind}})
}

/// Changes the reason for stopping, if this document or event gives one.
fn mark_output_limit(value: &mut Value) {
    for (pointer, reason) in [
        ("/stop_reason", "max_tokens"),
        ("/delta/stop_reason", "max_tokens"),
        ("/choices/0/finish_reason", "length"),
        ("/candidates/0/finishReason", "MAX_TOKENS"),
    ] {
        if let Some(field) = value.pointer_mut(pointer).filter(|field| field.is_string()) {
            *field = json!(reason);
        }
    }

    if value["type"] == "response.completed" {
        value["type"] = json!("response.incomplete");
        mark_output_limit(&mut value["response"]);
    } else if value["object"] == "response" {
        value["status"] = json!("incomplete");
        value["incomplete_details"] = json!({"reason": "max_output_tokens"});
    }
}

/// Adds a field to a document or an event, and to the objects in it that describe the whole reply.
fn add_unknown_fields(value: &mut Value) {
    for pointer in ["", "/usage", "/message", "/message/usage", "/response", "/response/usage"] {
        if let Some(Value::Object(fields)) = value.pointer_mut(pointer) {
            fields.insert(UNKNOWN_NAME.to_owned(), json!({"level": 1}));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{CallError, ErrorCause};

    fn each_form() -> impl Iterator<Item = (ModelProtocol, Request)> {
        ModelProtocol::ALL.iter().flat_map(|&protocol| {
            [false, true].map(|stream| (protocol, Request { stream, ..Request::default() }))
        })
    }

    #[test]
    fn a_reply_with_unknown_parts_or_at_the_limit_is_still_whole() {
        for (protocol, request) in each_form() {
            let limit = match protocol {
                ModelProtocol::AnthropicMessages => r#""stop_reason":"max_tokens""#,
                ModelProtocol::OpenaiChat => r#""finish_reason":"length""#,
                ModelProtocol::OpenaiResponses => r#""reason":"max_output_tokens""#,
                ModelProtocol::Gemini => r#""finishReason":"MAX_TOKENS""#,
            };
            for (flaw, sign) in
                [(ReplyFlaw::OutputLimit, limit), (ReplyFlaw::UnknownParts, UNKNOWN_NAME)]
            {
                let body = protocol.write_flawed_reply(&request, &Reply::saying("Hi"), 0, flaw);
                let reply = protocol.read_reply(&body);
                assert!(body.contains(sign) && reply.complete && reply.text() == "Hi", "{body}");
            }
        }
    }

    #[test]
    fn an_overflow_reads_as_the_requests_fault_in_a_refusal_and_in_a_stream() {
        for (protocol, request) in each_form() {
            let (kind, message) = protocol.describe_context_overflow();
            let flaw = ReplyFlaw::ErrorEvent { kind, message };
            let body = protocol.write_flawed_reply(&request, &Reply::saying("Hi"), 0, flaw);

            let status = if request.stream { 200 } else { 400 };
            let error = CallError::find_in_response(status, &body).unwrap();
            assert_eq!(error.cause, ErrorCause::Request, "{body}");
            assert!(!protocol.read_reply(&body).complete, "{body}");
        }
    }
}
