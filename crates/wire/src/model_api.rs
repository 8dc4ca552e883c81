//! This module pairs each protocol with the platforms that carry it.
//!
//! The gateway uses a [`ModelApi`] for everything that depends on either of the two, so it never
//! has to ask which protocol or platform it is serving.

use serde_json::Value;

use crate::platform::Platform;
use crate::provider_compaction::COMPACTION_PATH;
use crate::{Protocol, Reply, ReplyFlaw, ReplySummary, Request};

/// A model API is one protocol on one platform, such as Messages on Anthropic's own API.
#[derive(Debug, Clone, Copy)]
pub struct ModelApi {
    protocol: Protocol,
    platform: &'static dyn Platform,
}

impl ModelApi {
    /// Returns every API that the gateway serves. Each platform is listed here.
    fn all() -> impl Iterator<Item = Self> {
        Protocol::ALL.into_iter().map(Self::of_vendor)
    }

    /// Returns `protocol` as its own vendor serves it.
    pub fn of_vendor(protocol: Protocol) -> Self {
        Self { protocol, platform: protocol.vendor_api() }
    }

    /// Returns the API from which a request asks for a reply, or `None` if it asks for no reply.
    ///
    /// `target` is a path with an optional query.
    pub fn find(method: &str, target: &str) -> Option<Self> {
        if method != "POST" {
            return None;
        }
        let path = strip_query(target);
        if path == COMPACTION_PATH {
            return Some(Self::of_vendor(Protocol::OpenaiResponses));
        }
        Self::all().find(|api| api.platform.is_completion_path(path))
    }

    /// Returns the protocol that this API's bodies follow.
    pub fn protocol(self) -> Protocol {
        self.protocol
    }

    /// Returns the base URL to use when the user's settings name none.
    pub fn default_base_url(self) -> &'static str {
        self.platform.default_base_url()
    }

    /// Returns the URL that takes the place of `/v1` in the path of a request.
    ///
    /// `has_path` says whether `base_url` has a path other than `/` after its host.
    pub fn build_api_root(self, base_url: &str, has_path: bool) -> String {
        self.platform.build_api_root(base_url.trim_end_matches('/'), has_path)
    }

    /// Returns the name, in lower case, and the value of the header that carries `key`.
    pub fn build_key_header(self, key: &str) -> (&'static str, String) {
        self.platform.build_key_header(key)
    }

    /// Returns the content type of a streamed reply.
    pub fn stream_content_type(self) -> &'static str {
        self.platform.stream_content_type()
    }

    /// Reads the id and the bill of the reply in a response body.
    pub fn read_summary(self, body: &str) -> ReplySummary {
        self.protocol.read_summary_on(self.platform, body)
    }

    /// Reads a response body, which is either one JSON document or a stream.
    pub fn read_reply(self, body: &str) -> Reply {
        self.protocol.read_reply_on(self.platform, body)
    }

    /// Splits a streamed response into its events.
    pub(crate) fn read_stream(self, body: &str) -> Vec<Value> {
        self.platform.read_stream(body)
    }

    /// Writes a response body in the form that `request` asked for.
    ///
    /// The ids in the body are made from `serial`, so each reply should have a different one.
    pub fn write_reply(self, request: &Request, reply: &Reply, serial: usize) -> String {
        self.protocol.write_reply_on(self.platform, request, reply, serial)
    }

    /// Writes a response body that has `flaw`, in the form that `request` asked for.
    pub fn write_flawed_reply(
        self,
        request: &Request,
        reply: &Reply,
        serial: usize,
        flaw: ReplyFlaw,
    ) -> String {
        self.protocol.write_flawed_reply_on(self.platform, request, reply, serial, flaw)
    }

    /// Writes a stream that breaks off after the first event that brings some of `reply`.
    pub fn write_cut_stream(self, request: &Request, reply: &Reply, serial: usize) -> String {
        self.protocol.write_cut_stream_on(self.platform, request, reply, serial)
    }
}

/// Returns the path of a request's target, without the query that may follow it.
pub(crate) fn strip_query(target: &str) -> &str {
    match target.split_once('?') {
        Some((path, _query)) => path,
        None => target,
    }
}
