//! Responses that the gateway makes itself.

use bytes::Bytes;
use canarygrid_wire::{Protocol, Reply, Request, Usage};
use http_body_util::combinators::BoxBody;
use http_body_util::{BodyExt, Full};
use hyper::header::{CONTENT_TYPE, HeaderValue, RETRY_AFTER};
use hyper::{Response, StatusCode};

pub(crate) type Body = BoxBody<Bytes, std::io::Error>;

pub(crate) struct Answer {
    pub(crate) status: StatusCode,
    pub(crate) body: String,
    pub(crate) retry_after: Option<u32>,
}

impl Answer {
    pub(crate) fn ok(body: String) -> Self {
        Self { status: StatusCode::OK, body, retry_after: None }
    }

    /// A reply with no usage of its own is given an estimate.
    pub(crate) fn reply(
        protocol: Protocol,
        request: &Request,
        mut reply: Reply,
        serial: usize,
    ) -> Self {
        reply.usage = reply.usage.or_else(|| Some(Usage::estimate(request, &reply.parts)));
        Self::ok(protocol.write_reply(request, &reply, serial))
    }

    pub(crate) fn error(status: StatusCode, reason: &str) -> Self {
        let kind = match status {
            StatusCode::TOO_MANY_REQUESTS => "rate_limit_error",
            _ if status.is_server_error() => "api_error",
            _ => "invalid_request_error",
        };
        Self {
            status,
            body: Protocol::write_error(kind, &format!("canarygrid: {reason}")),
            retry_after: None,
        }
    }
}

impl From<Answer> for Response<Body> {
    fn from(Answer { status, body, retry_after }: Answer) -> Self {
        let content_type =
            if body.starts_with('{') { "application/json" } else { "text/event-stream" };
        let mut response =
            Response::new(Full::new(Bytes::from(body)).map_err(|never| match never {}).boxed());
        *response.status_mut() = status;
        response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(content_type));
        response
            .headers_mut()
            .extend(retry_after.map(|seconds| (RETRY_AFTER, HeaderValue::from(seconds))));
        response
    }
}
