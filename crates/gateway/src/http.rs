//! This module defines the HTTP requests and responses that all stages of the gateway share.

use std::io::{self, Read};

use bytes::Bytes;
use canarygrid_wire::ModelProtocol;
use http_body_util::combinators::BoxBody;
use http_body_util::{BodyExt, Full, LengthLimitError, Limited};
use hyper::body::Incoming;
use hyper::header::{CONTENT_ENCODING, CONTENT_TYPE, HeaderValue, RETRY_AFTER};
use hyper::http::request::Parts;
use hyper::{Response, StatusCode, Uri};
use serde_json::Value;

/// The body of a request, or of a provider's reply, may hold this many mebibytes.
pub(crate) const MAX_BODY_MIB: usize = 32;
/// This is [`MAX_BODY_MIB`] in bytes.
pub(crate) const MAX_BODY_BYTES: usize = MAX_BODY_MIB * 1024 * 1024;

/// These headers carry credentials, so they are neither recorded nor forwarded to a provider.
pub(crate) const CREDENTIAL_HEADERS: [&str; 7] = [
    "authorization",
    "x-api-key",
    "api-key",
    "x-goog-api-key",
    "x-amz-security-token",
    "cookie",
    "proxy-authorization",
];

/// These headers describe one connection, so they are not forwarded in either direction.
///
/// `accept-encoding` is among them because the gateway has to read a reply in order to meter it.
pub(crate) const CONNECTION_HEADERS: [&str; 9] = [
    "host",
    "connection",
    "keep-alive",
    "content-length",
    "transfer-encoding",
    "te",
    "upgrade",
    "expect",
    "accept-encoding",
];

/// A stream of server-sent events has this content type.
pub(crate) const EVENT_STREAM: &str = "text/event-stream";

/// This is a response to the harness. Its body may still be streaming.
pub(crate) type HttpResponse = Response<BoxBody<Bytes, io::Error>>;

/// This is a request from the harness whose whole body has been read.
pub(crate) struct BufferedRequest {
    pub(crate) head: Parts,
    /// These are the bytes that the harness sent, after any compression is undone.
    pub(crate) body: Bytes,
    /// This is the parsed body, or null if the body is not JSON.
    pub(crate) json: Value,
}

impl BufferedRequest {
    /// Reads the body of a request, or returns a refusal if it is too large or is damaged.
    pub(crate) async fn read(mut head: Parts, body: Incoming) -> Result<Self, LocalResponse> {
        let refuse_size = || {
            let reason = format!("a request may hold {MAX_BODY_MIB} MiB");
            LocalResponse::error(StatusCode::PAYLOAD_TOO_LARGE, &reason)
        };
        let refuse = |reason: String| LocalResponse::error(StatusCode::BAD_REQUEST, &reason);

        let mut body = match Limited::new(body, MAX_BODY_BYTES).collect().await {
            Ok(collected) => collected.to_bytes(),
            Err(error) if error.is::<LengthLimitError>() => return Err(refuse_size()),
            Err(error) => return Err(refuse(format!("the request's body is broken off: {error}"))),
        };
        if let Some(encoding) = head.headers.remove(CONTENT_ENCODING) {
            body = decompress(&encoding, &body).map_err(|error| {
                refuse(format!("the request's body cannot be unpacked: {error}"))
            })?;
        }
        if body.len() > MAX_BODY_BYTES {
            return Err(refuse_size());
        }
        let json = serde_json::from_slice(&body).unwrap_or_default();
        Ok(Self { head, body, json })
    }

    /// Returns the path and query that the request asks for.
    pub(crate) fn target(&self) -> &str {
        path_and_query(&self.head.uri)
    }
}

/// Unpacks a body, but stops one byte after the most that a request may hold.
fn decompress(encoding: &HeaderValue, body: &[u8]) -> io::Result<Bytes> {
    let reader: Box<dyn Read> = match encoding.as_bytes().to_ascii_lowercase().as_slice() {
        b"identity" => Box::new(body),
        b"gzip" => Box::new(flate2::read::MultiGzDecoder::new(body)),
        b"deflate" => Box::new(flate2::read::ZlibDecoder::new(body)),
        b"zstd" => Box::new(zstd::Decoder::new(body)?),
        _ => return Err(io::Error::other("the gateway takes gzip, deflate and zstd")),
    };
    let mut unpacked = Vec::new();
    reader.take(MAX_BODY_BYTES as u64 + 1).read_to_end(&mut unpacked)?;
    Ok(unpacked.into())
}

/// Returns the path and query of `uri`, or `/` if it has none.
pub(crate) fn path_and_query(uri: &Uri) -> &str {
    uri.path_and_query().map_or("/", |target| target.as_str())
}

/// This is a response that the gateway writes itself, and that no provider has seen.
pub(crate) struct LocalResponse {
    pub(crate) status: StatusCode,
    pub(crate) body: String,
    content_type: &'static str,
    retry_after_seconds: Option<u32>,
}

impl LocalResponse {
    /// Creates a successful response whose body has this content type.
    pub(crate) fn stream(content_type: &'static str, body: String) -> Self {
        Self { status: StatusCode::OK, body, content_type, retry_after_seconds: None }
    }

    /// Creates a successful response whose body is one JSON document.
    pub(crate) fn json(body: String) -> Self {
        let content_type = "application/json";
        Self { status: StatusCode::OK, body, content_type, retry_after_seconds: None }
    }

    /// Creates a successful response with no body, which is sent as a stream with no events.
    pub(crate) fn empty() -> Self {
        Self::stream(EVENT_STREAM, String::new())
    }

    /// Creates an error response that the clients of every protocol can read.
    pub(crate) fn error(status: StatusCode, reason: &str) -> Self {
        let kind = match status {
            StatusCode::TOO_MANY_REQUESTS => "rate_limit_error",
            _ if status.is_server_error() => "api_error",
            _ => "invalid_request_error",
        };
        let body = ModelProtocol::write_error(kind, &format!("canarygrid: {reason}"));
        Self { status, ..Self::json(body) }
    }

    /// Creates an error response in the form and the words of the protocol's vendor.
    pub(crate) fn vendor_error(
        protocol: ModelProtocol,
        status: StatusCode,
        kind: &str,
        message: &str,
    ) -> Self {
        Self { status, ..Self::json(protocol.write_vendor_error(kind, message)) }
    }

    /// Sets how many seconds the client should wait before it tries again.
    pub(crate) fn with_retry_after(self, seconds: Option<u32>) -> Self {
        Self { retry_after_seconds: seconds, ..self }
    }
}

/// Returns the type that a provider gives an error with this status.
pub(crate) fn name_error_kind(status: StatusCode) -> &'static str {
    match status.as_u16() {
        401 => "authentication_error",
        403 => "permission_error",
        404 => "not_found_error",
        413 => "request_too_large",
        429 => "rate_limit_error",
        529 => "overloaded_error",
        500.. => "api_error",
        _ => "invalid_request_error",
    }
}

impl From<LocalResponse> for HttpResponse {
    fn from(local: LocalResponse) -> Self {
        // Reading a body from memory cannot fail, so its error type has no values to convert.
        let body = Full::new(Bytes::from(local.body)).map_err(|never| match never {});
        let mut response = Response::new(body.boxed());
        *response.status_mut() = local.status;

        let headers = response.headers_mut();
        headers.insert(CONTENT_TYPE, HeaderValue::from_static(local.content_type));
        if let Some(seconds) = local.retry_after_seconds {
            headers.insert(RETRY_AFTER, HeaderValue::from(seconds));
        }
        response
    }
}
