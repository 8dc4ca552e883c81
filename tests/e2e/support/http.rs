//! This module has a small HTTP server and an HTTP client, both for loopback only.
//!
//! The server stands in for providers, package indexes, download sites and webhooks.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;
use std::thread;

use reqwest::Method;
use serde_json::Value;

use crate::support::wait::WAIT_TIMEOUT;

/// A request that the server has received.
#[derive(Clone)]
pub(crate) struct HttpRequest {
    /// This is the path, with its query if it has one.
    pub(crate) target: String,
    /// The names are in lower case.
    pub(crate) headers: BTreeMap<String, String>,
    pub(crate) body: Vec<u8>,
}

/// A response for the server to send.
pub(crate) struct HttpResponse {
    status: u16,
    content_type: &'static str,
    /// These are more lines of the head, each with its line break.
    other_headers: String,
    body: Vec<u8>,
    delivery: Delivery,
}

/// How much of a response the server sends.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Delivery {
    Whole,
    /// It sends the head and half of the body, and closes the connection.
    HalfThenClose,
    /// It sends the head and half of the body, and waits for the client to leave.
    HalfThenSilence,
    /// It sends nothing, and waits for the client to leave.
    Never,
}

/// A response that the client has received.
pub(crate) struct HttpReply {
    pub(crate) status: u16,
    pub(crate) body: String,
}

impl HttpResponse {
    /// Creates a successful response with the given type of content.
    pub(crate) fn new(content_type: &'static str, body: impl Into<Vec<u8>>) -> Self {
        Self {
            status: 200,
            content_type,
            other_headers: String::new(),
            body: body.into(),
            delivery: Delivery::Whole,
        }
    }

    /// Creates a successful response whose type of content does not matter.
    pub(crate) fn bytes(body: impl Into<Vec<u8>>) -> Self {
        Self::new("application/octet-stream", body)
    }

    /// Creates a successful response that holds JSON.
    pub(crate) fn json(body: &Value) -> Self {
        Self::new("application/json", body.to_string())
    }

    /// Returns the body.
    pub(crate) fn body(&self) -> &[u8] {
        &self.body
    }

    /// Replaces the status.
    pub(crate) fn with_status(self, status: u16) -> Self {
        Self { status, ..self }
    }

    /// Adds a header.
    pub(crate) fn with_header(mut self, name: &str, value: impl std::fmt::Display) -> Self {
        self.other_headers += &format!("{name}: {value}\r\n");
        self
    }

    /// Sets how much of the response is sent.
    pub(crate) fn with_delivery(self, delivery: Delivery) -> Self {
        Self { delivery, ..self }
    }
}

/// Starts a server that answers each request in a thread of its own, and returns its port.
pub(crate) fn serve(answer: impl Fn(&HttpRequest) -> HttpResponse + Send + Sync + 'static) -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    let answer = Arc::new(answer);
    thread::spawn(move || {
        for connection in listener.incoming().flatten() {
            let answer = Arc::clone(&answer);
            // An I/O error only means that the client has gone, which many tests cause on purpose.
            thread::spawn(move || -> io::Result<()> {
                let request = read_request(&connection)?;
                write_response(&connection, &answer(&request))
            });
        }
    });
    port
}

fn read_request(connection: &TcpStream) -> io::Result<HttpRequest> {
    connection.set_read_timeout(Some(WAIT_TIMEOUT))?;
    let mut reader = BufReader::new(connection);

    let mut request_line = String::new();
    reader.read_line(&mut request_line)?;
    let target = request_line.split(' ').nth(1).ok_or(io::ErrorKind::UnexpectedEof)?.to_owned();

    let mut headers = BTreeMap::new();
    for line in reader.by_ref().lines() {
        let line = line?;
        let Some((name, value)) = line.split_once(':') else { break };
        headers.insert(name.to_lowercase(), value.trim().to_owned());
    }

    let length = headers.get("content-length").map_or(0, |length| length.parse().unwrap());
    let mut body = vec![0; length];
    reader.read_exact(&mut body)?;
    Ok(HttpRequest { target, headers, body })
}

fn write_response(mut connection: &TcpStream, response: &HttpResponse) -> io::Result<()> {
    let HttpResponse { status, content_type, other_headers, body, delivery } = response;
    let head = format!(
        "HTTP/1.1 {status} Test\r\ncontent-type: {content_type}\r\ncontent-length: {}\r\n\
         {other_headers}connection: close\r\n\r\n",
        body.len()
    );
    connection.set_write_timeout(Some(WAIT_TIMEOUT))?;
    let sent_body = if *delivery == Delivery::Whole { body } else { &body[..body.len() / 2] };
    if *delivery != Delivery::Never {
        connection.write_all(&[head.as_bytes(), sent_body].concat())?;
    }
    if matches!(delivery, Delivery::Never | Delivery::HalfThenSilence) {
        io::copy(&mut connection, &mut io::sink())?;
    }
    Ok(())
}

/// Sends a GET request.
pub(crate) fn get(url: &str) -> HttpReply {
    send(Method::GET, url, None).unwrap()
}

/// Sends a request, with a JSON body if there is one.
pub(crate) fn send(method: Method, url: &str, body: Option<&Value>) -> reqwest::Result<HttpReply> {
    #[expect(deprecated, reason = "it is the cryptography provider that the binary uses")]
    rustls::crypto::ring::default_provider().install_default().ok();

    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    runtime.block_on(async {
        let client = reqwest::Client::builder().no_proxy().timeout(WAIT_TIMEOUT).build()?;
        let mut request = client.request(method, url);
        if let Some(body) = body {
            request = request.json(body);
        }
        let response = request.send().await?;
        Ok(HttpReply { status: response.status().as_u16(), body: response.text().await? })
    })
}

impl HttpReply {
    /// Fails the test unless the status is 200, and parses the body as JSON.
    #[track_caller]
    pub(crate) fn expect_json(&self) -> Value {
        assert_eq!(self.status, 200, "{:.500}", self.body);
        serde_json::from_str(&self.body).unwrap()
    }
}
