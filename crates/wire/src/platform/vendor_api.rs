//! This platform is a vendor's own API, or any server that imitates it.
//!
//! Every vendor's API takes a key in a header and streams server-sent events. They differ only in
//! a few details, so each protocol's module describes its vendor's API as a [`VendorApi`] value.

use serde_json::Value;

use super::{Platform, server_sent_events};

/// Every path that a harness asks the gateway for starts with this version.
const VERSION_PREFIX: &str = "/v1";

/// This describes where and how a vendor serves one of its own protocols.
#[derive(Debug)]
pub(crate) struct VendorApi {
    pub(crate) vendor: &'static Vendor,
    /// A request for a reply goes to this path below `/v1`.
    pub(crate) completion_path: &'static str,
    pub(crate) stream_style: StreamStyle,
}

/// This holds the details that all of one vendor's protocols share.
#[derive(Debug)]
pub(crate) struct Vendor {
    /// This is the name that client libraries use in `vendor/model`.
    pub(crate) name: &'static str,
    pub(crate) base_url: &'static str,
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
}

impl Platform for VendorApi {
    fn default_base_url(&self) -> &'static str {
        self.vendor.base_url
    }

    fn build_api_root(&self, base_url: &str, has_path: bool) -> String {
        let path_is_the_version = self.vendor.base_url_includes_version && has_path;
        if path_is_the_version || base_url.ends_with(VERSION_PREFIX) {
            base_url.to_owned()
        } else {
            format!("{base_url}{VERSION_PREFIX}")
        }
    }

    fn is_completion_path(&self, path: &str) -> bool {
        path.strip_prefix(VERSION_PREFIX) == Some(self.completion_path)
    }

    fn build_key_header(&self, key: &str) -> (&'static str, String) {
        (self.vendor.key_header, format!("{}{key}", self.vendor.key_prefix))
    }

    fn stream_content_type(&self) -> &'static str {
        server_sent_events::CONTENT_TYPE
    }

    fn read_stream(&self, body: &str) -> Vec<Value> {
        let payloads = server_sent_events::read_payloads(body);
        payloads.iter().filter_map(|payload| serde_json::from_str(payload).ok()).collect()
    }

    fn write_event(&self, event: &Value) -> String {
        let name = match self.stream_style {
            StreamStyle::NamedEvents => event["type"].as_str(),
            StreamStyle::EndsWithDone => None,
        };
        server_sent_events::write_event(name, event)
    }

    fn end_of_stream(&self) -> &'static str {
        match self.stream_style {
            StreamStyle::NamedEvents => "",
            StreamStyle::EndsWithDone => "data: [DONE]\n\n",
        }
    }
}
