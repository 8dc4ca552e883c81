//! A platform is the way to reach a model: the host, the path, the framing and the credentials.
//!
//! A platform knows nothing about the shape of a body, which is the job of a protocol. To add a
//! platform, write a module here that implements [`Platform`], and list it in `ModelApi::all` with
//! the protocol that it carries.

pub(crate) mod server_sent_events;
pub(crate) mod vendor_api;

use std::fmt::Debug;

use serde_json::Value;

/// This trait says how the requests and replies of one protocol travel over HTTP.
pub(crate) trait Platform: Debug + Sync {
    /// Returns the base URL to use when the user's settings name none.
    fn default_base_url(&self) -> &'static str;

    /// Returns the URL that takes the place of `/v1` in the path of a request.
    ///
    /// `base_url` has no slash at its end, and `has_path` says whether anything follows its host.
    fn build_api_root(&self, base_url: &str, has_path: bool) -> String;

    /// Returns whether a `POST` to `path` asks a model for a reply.
    fn is_completion_path(&self, path: &str) -> bool;

    /// Returns the name and the value of the header that carries `key`.
    fn build_key_header(&self, key: &str) -> (&'static str, String);

    /// Returns the content type of a streamed reply.
    fn stream_content_type(&self) -> &'static str;

    /// Splits a streamed reply into its events. Anything that is not JSON is left out.
    fn read_stream(&self, body: &str) -> Vec<Value>;

    /// Frames one event of a streamed reply.
    fn write_event(&self, event: &Value) -> String;

    /// Returns the text that follows the last event of a complete stream. It may be empty.
    fn end_of_stream(&self) -> &'static str;
}
