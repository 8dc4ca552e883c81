//! This module describes a vendor's own API, which many other servers imitate.
//!
//! Every vendor's API takes a key in a header and streams server-sent events. They differ only in
//! a few details, so each protocol's module describes its vendor's API as a [`VendorApi`] value.

use serde_json::Value;

use super::server_sent_events;

/// This describes where and how a vendor serves one of its own protocols.
#[derive(Debug)]
pub(crate) struct VendorApi {
    pub(crate) vendor: &'static Vendor,
    /// A request for a reply goes to this path below the version. It may hold `{model}`.
    pub(crate) completion_path: &'static str,
    pub(crate) stream_style: StreamStyle,
}

/// This holds the details that all of one vendor's protocols share.
#[derive(Debug)]
pub(crate) struct Vendor {
    /// This is the name that client libraries use in `vendor/model`.
    pub(crate) name: &'static str,
    pub(crate) base_url: &'static str,
    /// Every path of the API starts with this.
    pub(crate) version_prefix: &'static str,
    /// This is true if the vendor's client libraries expect a base URL to include the API version,
    /// and false if they add the version themselves.
    pub(crate) base_url_includes_version: bool,
    /// This is the name of the header that carries the key, in lower case.
    pub(crate) key_header: &'static str,
    /// This text comes before the key in that header.
    pub(crate) key_prefix: &'static str,
}

/// This says which conventions of server-sent events a stream follows.
#[derive(Debug)]
pub(crate) enum StreamStyle {
    /// Each event is named after the `type` field of its data.
    NamedEvents,
    /// Events have no names, and the stream ends with the data `[DONE]`.
    EndsWithDone,
    /// Events have no names, and nothing follows the last.
    Plain,
}

impl VendorApi {
    /// Frames one event of a streamed reply.
    pub(super) fn write_event(&self, event: &Value) -> String {
        let name = match self.stream_style {
            StreamStyle::NamedEvents => event["type"].as_str(),
            StreamStyle::EndsWithDone | StreamStyle::Plain => None,
        };
        server_sent_events::write_event(name, event)
    }

    /// Returns the text that follows the last event of a complete stream.
    pub(super) fn end_of_stream(&self) -> &'static str {
        match self.stream_style {
            StreamStyle::NamedEvents | StreamStyle::Plain => "",
            StreamStyle::EndsWithDone => "data: [DONE]\n\n",
        }
    }
}
