//! This module defines the trait that the module of each protocol implements.

use serde_json::Value;

use super::vendor_api::VendorApi;
use crate::{Bill, Reply, Request};

/// A codec converts between one protocol's JSON and our own [`Request`] and [`Reply`].
///
/// It sees a stream as a list of JSON events, and leaves their framing to other code. Reading never
/// fails, because a field that we do not know is no reason to stop a harness.
pub(super) trait Codec {
    /// Returns the protocol's name, as users write it in manifests and settings.
    fn name(&self) -> &'static str;

    /// Returns how the protocol's own vendor serves it.
    fn vendor_api(&self) -> &'static VendorApi;

    /// Reads the body of a request.
    fn read_request(&self, body: &Value) -> Request;

    /// Reads a reply that came as one JSON document.
    fn read_document(&self, document: &Value) -> Reply;

    /// Reads a reply that came as a stream of events.
    fn read_events(&self, events: &[Value]) -> Reply;

    /// Returns as much of the JSON document that a stream stands for as its id, its model and its
    /// bill depend on.
    fn summarize_events(&self, events: &[Value]) -> Value;

    /// Reads the bill in a reply's JSON document.
    fn read_bill(&self, document: &Value) -> Option<Bill>;

    /// Returns the id of the reply or conversation that the provider stores and a request continues.
    fn find_continued_id<'a>(&self, _body: &'a Value) -> Option<&'a str> {
        None
    }

    /// Writes `reply` as one JSON document. The ids in it are made from `serial`.
    fn write_document(&self, request: &Request, reply: &Reply, serial: usize) -> Value;

    /// Writes `reply` as a stream of events. The ids in it are made from `serial`.
    fn write_events(&self, request: &Request, reply: &Reply, serial: usize) -> Vec<Value>;

    /// Returns whether `event` brings some of what the model says, such as a piece of text.
    fn is_content_event(&self, event: &Value) -> bool;

    /// Writes the body of a request that asks a model one question.
    fn write_question(&self, model: &str, instructions: &str, question: &str) -> Value;
}
