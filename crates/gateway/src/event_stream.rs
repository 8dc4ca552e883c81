//! This module converts between Bedrock's binary event streams and server-sent events.
//!
//! The gateway converts at its two edges. So the wire log, the meter and the masking of secrets
//! see the same text on every platform.

use std::io;

use aws_smithy_eventstream::error::Error as FrameError;
use aws_smithy_eventstream::frame::{DecodedFrame, MessageFrameDecoder, write_message_to};
use aws_smithy_types::event_stream::{Header, HeaderValue, Message};
use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::{Bytes, BytesMut};
use canarygrid_wire::server_sent_events;
use futures::StreamExt;
use http_body_util::{BodyExt, StreamBody};
use hyper::HeaderMap;
use hyper::body::Frame;
use hyper::header::CONTENT_TYPE;
use serde_json::{Value, json};

use crate::http::{EVENT_STREAM, HttpResponse};

const BINARY_STREAM: &str = "application/vnd.amazon.eventstream";

/// This turns the chunks of a binary stream into server-sent events.
#[derive(Default)]
pub(crate) struct BinaryStreamReader {
    decoder: MessageFrameDecoder,
    unread: BytesMut,
}

impl BinaryStreamReader {
    /// Returns a reader if `headers` announce a binary stream, and makes them announce its events.
    pub(crate) fn take_over(headers: &mut HeaderMap) -> Option<Self> {
        replace_content_type(headers, BINARY_STREAM, EVENT_STREAM).then(Self::default)
    }

    /// Returns the events that `chunk` completes.
    pub(crate) fn read(&mut self, chunk: &[u8]) -> Result<Bytes, FrameError> {
        self.unread.extend_from_slice(chunk);
        let mut text = String::new();
        while let DecodedFrame::Complete(message) = self.decoder.decode_frame(&mut self.unread)? {
            let event = read_message(&message);
            text += &server_sent_events::write_event(event["type"].as_str(), &event);
        }
        Ok(text.into())
    }
}

/// Returns `response` as Bedrock would frame it. A response that is no stream stays as it is.
pub(crate) fn to_binary_stream(mut response: HttpResponse) -> HttpResponse {
    if !replace_content_type(response.headers_mut(), EVENT_STREAM, BINARY_STREAM) {
        return response;
    }
    let mut unsent = BytesMut::new();
    let convert = move |chunk: io::Result<Bytes>| {
        unsent.extend_from_slice(&chunk?);
        let whole_events = memchr::memmem::rfind(&unsent, b"\n\n").map_or(0, |start| start + 2);
        write_messages(&String::from_utf8_lossy(&unsent.split_to(whole_events))).map(Frame::data)
    };
    response.map(|body| BodyExt::boxed(StreamBody::new(body.into_data_stream().map(convert))))
}

fn replace_content_type(headers: &mut HeaderMap, old: &str, new: &'static str) -> bool {
    let has_old =
        headers.get(CONTENT_TYPE).is_some_and(|value| value.as_bytes().starts_with(old.as_bytes()));
    if has_old {
        headers.insert(CONTENT_TYPE, hyper::header::HeaderValue::from_static(new));
    }
    has_old
}

/// An event is in base64 inside its message. An exception becomes an event of the type `error`.
fn read_message(message: &Message) -> Value {
    let find_header = |name: &str| {
        let header = message.headers().iter().find(|header| header.name().as_str() == name)?;
        Some(header.value().as_string().ok()?.as_str())
    };
    let payload: Value = serde_json::from_slice(message.payload()).unwrap_or_default();
    if let Some(kind) = find_header(":exception-type").or(find_header(":error-code")) {
        let words = payload["message"].as_str().or(find_header(":error-message"));
        return json!({"type": "error", "error": {"type": kind, "message": words}});
    }
    let bytes = payload["bytes"].as_str().and_then(|text| BASE64_STANDARD.decode(text).ok());
    bytes.and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or(payload)
}

fn write_messages(events: &str) -> io::Result<Bytes> {
    let mut bytes = BytesMut::new();
    for event in server_sent_events::read_events(events) {
        write_message_to(&build_message(&event), &mut bytes).map_err(io::Error::other)?;
    }
    Ok(bytes.freeze())
}

fn build_message(event: &Value) -> Message {
    let exception = event["error"]["type"].as_str().filter(|kind| kind.ends_with("Exception"));
    let (message_type, kind, payload) = match exception {
        Some(kind) => ("exception", kind, json!({"message": event["error"]["message"]})),
        None => ("event", "chunk", json!({"bytes": BASE64_STANDARD.encode(event.to_string())})),
    };
    let header =
        |name: String, value: &str| Header::new(name, HeaderValue::String(value.to_owned().into()));
    Message::new(payload.to_string())
        .add_header(header(format!(":{message_type}-type"), kind))
        .add_header(header(":content-type".to_owned(), "application/json"))
        .add_header(header(":message-type".to_owned(), message_type))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn events_and_exceptions_survive_however_the_network_splits_them() {
        let events = [
            json!({"type": "content_block_delta", "delta": {"text": "héllo\n\n"}}),
            json!({"type": "error", "error": {"type": "throttlingException", "message": "Slow."}}),
        ];
        let text: String = events
            .iter()
            .map(|event| server_sent_events::write_event(event["type"].as_str(), event))
            .collect();
        let binary = write_messages(&text).unwrap();

        for size in 1..binary.len() {
            let mut reader = BinaryStreamReader::default();
            let read: Vec<u8> =
                binary.chunks(size).flat_map(|chunk| reader.read(chunk).unwrap()).collect();
            assert_eq!(String::from_utf8(read).unwrap(), text);
        }
    }

    #[test]
    fn a_damaged_message_is_an_error() {
        let mut binary = write_messages("data: {}\n\n").unwrap().to_vec();
        binary[20] ^= 1;
        assert!(BinaryStreamReader::default().read(&binary).is_err());
    }
}
