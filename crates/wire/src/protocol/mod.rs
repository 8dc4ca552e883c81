//! A protocol is the shape of the bodies that a harness and a model exchange.
//!
//! Each protocol has one module here that implements [`Codec`], and one entry in the list below.
//! No other code chooses between protocols.

mod anthropic_messages;
mod codec;
mod flaws;
mod gemini;
pub(crate) mod json;
mod model_parts;
mod openai_chat;
mod openai_responses;
mod openai_shared;
pub mod server_sent_events;
mod summary;
mod vendor_api;
mod vendor_rules;

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use self::codec::Codec;
pub use self::flaws::ReplyFlaw;
use self::server_sent_events::read_events;
pub use self::summary::ReplySummary;
use self::vendor_api::VendorApi;
use crate::{Reply, Request};

/// Defines the `ModelProtocol` enum, `ModelProtocol::ALL` and `ModelProtocol::codec` from one list, so that the
/// three cannot disagree.
macro_rules! define_protocols {
    ($($(#[$doc:meta])* $variant:ident => $codec:expr,)+) => {
        /// A protocol is the format of the requests that a harness sends, and of the model's
        /// replies.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
        #[serde(rename_all = "kebab-case")]
        #[schemars(rename = "Protocol")]
        #[non_exhaustive]
        pub enum ModelProtocol {
            $($(#[$doc])* $variant,)+
        }

        impl ModelProtocol {
            /// This lists every protocol.
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            fn codec(self) -> &'static dyn Codec {
                match self {
                    $(Self::$variant => &$codec,)+
                }
            }
        }
    };
}

define_protocols! {
    /// This is Anthropic's Messages API.
    AnthropicMessages => anthropic_messages::MessagesCodec,
    /// This is OpenAI's Chat Completions API, which most other model servers also speak.
    OpenaiChat => openai_chat::ChatCodec,
    /// This is OpenAI's Responses API.
    OpenaiResponses => openai_responses::ResponsesCodec,
    /// This is Google's Gemini API.
    Gemini => gemini::GeminiCodec,
}

impl ModelProtocol {
    /// Returns who defined the protocol, as client libraries spell it in `vendor/model`.
    pub fn vendor(self) -> &'static str {
        self.vendor_api().vendor.name
    }

    /// Reads the body of a request.
    ///
    /// This never fails, because a field that we do not know is no reason to stop a harness.
    pub fn read_request(self, body: &Value) -> Request {
        self.codec().read_request(body)
    }

    /// Returns the id of the reply or conversation that the body of a request continues. Such a
    /// request holds only the new messages, because the provider stores the earlier ones.
    pub fn find_continued_id(self, body: &Value) -> Option<&str> {
        self.codec().find_continued_id(body)
    }

    /// Reads a response body, which is either one JSON document or a stream.
    pub fn read_reply(self, body: &str) -> Reply {
        match serde_json::from_str(body) {
            Ok(document) => self.codec().read_document(&document),
            Err(_) => self.codec().read_events(&read_events(body)),
        }
    }

    /// Reads the id and the bill of the reply in a response body.
    pub fn read_summary(self, body: &str) -> ReplySummary {
        let document = match serde_json::from_str(body) {
            Ok(document) => document,
            Err(_) => self.codec().summarize_events(&read_events(body)),
        };
        let bill = self.codec().read_bill(&document);
        ReplySummary {
            id: document["id"].as_str().map(String::from),
            bill: bill.map(|bill| bill.with_model(document["model"].as_str())),
        }
    }

    /// Writes a response body in the form that `request` asked for.
    ///
    /// The ids in the body are made from `serial`, so each reply should have a different one.
    pub fn write_reply(self, request: &Request, reply: &Reply, serial: usize) -> String {
        if !request.stream {
            return self.codec().write_document(request, reply, serial).to_string();
        }
        let events = self.codec().write_events(request, reply, serial);
        self.write_stream(&events) + self.vendor_api().end_of_stream()
    }

    /// Writes a stream that breaks off after the first event that brings some of `reply`.
    pub fn write_cut_stream(self, request: &Request, reply: &Reply, serial: usize) -> String {
        let codec = self.codec();
        let mut events = codec.write_events(request, reply, serial);
        let last_sent = events.iter().position(|event| codec.is_content_event(event));
        events.truncate(last_sent.unwrap_or(0) + 1);
        self.write_stream(&events)
    }

    /// Returns the path below the API's version, and the body, of a request that asks a model one
    /// question.
    pub fn write_question(
        self,
        model: &str,
        instructions: &str,
        question: &str,
    ) -> (String, Value) {
        let body = self.codec().write_question(model, instructions, question);
        (self.vendor_api().completion_path.replace("{model}", model), body)
    }

    /// Writes an error body that the clients of every protocol can read.
    pub fn write_error(kind: &str, message: &str) -> String {
        json!({"type": "error", "error": {"type": kind, "message": message}}).to_string()
    }

    pub(crate) fn vendor_api(self) -> &'static VendorApi {
        self.codec().vendor_api()
    }

    fn write_stream(self, events: &[Value]) -> String {
        events.iter().map(|event| self.vendor_api().write_event(event)).collect()
    }
}

impl fmt::Display for ModelProtocol {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.codec().name())
    }
}
