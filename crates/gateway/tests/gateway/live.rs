//! These tests check the live back end against a provider on loopback.
//!
//! The provider's replies are literal text, so that a mistake in our own codec cannot hide itself.

use std::sync::Arc;
use std::time::Duration;

use canarygrid_gateway::{BackEnd, Gateway, GatewayOptions, Ledger, Meter, Provider};
use canarygrid_wire::{CallFault, Charge, ErrorCause, Protocol, Spend, Usage, UsageSource};
use futures::future::BoxFuture;
use tokio::io::{AsyncWriteExt, DuplexStream};
use tokio::net::{TcpListener, TcpStream};

use crate::client::{claude_code, post, read_status_line, read_until, send};

const KEY: &str = "the-real-key";
/// The odd spacing and the trailing zero would be lost if the gateway rewrote the body.
const REQUEST_BODY: &str = "{ \"stream\":true,\t\"unknown\" : 1.50 }";
const STREAM_HEADERS: &str =
    "HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\nconnection: close\r\n\r\n";
const FIRST_EVENT: &str = r#"data: {"type":"message_start","message":{"usage":{"input_tokens":70,"output_tokens":1}}}

"#;
const LAST_EVENTS: &str = r#"data: {"type":"message_delta","usage":{"output_tokens":9}}

data: {"type":"message_stop"}

"#;
const END_OF_CHUNKED_BODY: &str = "0\r\n\r\n";

/// This is the ledger of a run that has no other attempt.
struct SingleAttemptLedger;

impl Ledger for SingleAttemptLedger {
    fn enter(&self, so_far: Charge) -> BoxFuture<'_, Option<Charge>> {
        Box::pin(async move { Some(so_far) })
    }
}

/// Starts a live gateway, and returns it with the socket at which it expects its provider.
async fn start_gateway(protocol: Protocol) -> (Gateway, TcpListener) {
    #[expect(deprecated)]
    rustls::crypto::ring::default_provider().install_default().ok();

    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let base_url = format!("http://{}", listener.local_addr().unwrap());
    let provider = Provider::new(protocol, Some(&base_url), Some(KEY.into())).unwrap();
    let meter = Meter::new(Default::default(), Default::default(), Arc::new(SingleAttemptLedger));

    let back_end = BackEnd::Live(provider, Arc::new(meter));
    let mut options = GatewayOptions::default();
    options.agent_timeout = Duration::from_mins(10);
    options.allows_web_tools = false;
    (Gateway::with_options(&claude_code(), "task", back_end, Vec::new(), options), listener)
}

/// This is a call whose request has reached the provider. The test plays both of its ends.
struct ForwardedCall {
    gateway: Gateway,
    harness: DuplexStream,
    provider: TcpStream,
    /// This is the request as the provider received it.
    request: String,
}

impl ForwardedCall {
    async fn start(protocol: Protocol, target: &str) -> Self {
        let (gateway, listener) = start_gateway(protocol).await;
        let harness = post(&gateway, target, REQUEST_BODY).await;
        let (mut provider, _) = listener.accept().await.unwrap();
        let request = read_until(&mut provider, REQUEST_BODY).await;
        Self { gateway, harness, provider, request }
    }

    /// Starts a call in Anthropic's protocol, and lets the first event reach the harness.
    async fn start_streaming() -> Self {
        let mut call = Self::start(Protocol::AnthropicMessages, "/v1/messages?beta=true").await;
        call.write_response(&[STREAM_HEADERS, FIRST_EVENT].concat()).await;
        // A gateway that buffered the reply would fail here, because the rest has not been sent.
        read_until(&mut call.harness, FIRST_EVENT).await;
        call
    }

    async fn write_response(&mut self, text: &str) {
        self.provider.write_all(text.as_bytes()).await.unwrap();
    }

    /// Ends the provider's response, and returns what the harness then receives.
    async fn end_response(&mut self) -> String {
        self.provider.shutdown().await.unwrap();
        read_until(&mut self.harness, &format!("\n{END_OF_CHUNKED_BODY}")).await
    }
}

#[tokio::test]
async fn bytes_pass_unchanged_and_unbuffered_with_the_real_key() {
    let mut call = ForwardedCall::start_streaming().await;
    let request = &call.request;
    assert!(request.starts_with("POST /v1/messages?beta=true "), "{request}");
    assert!(request.contains("x-beta: 1"), "{request}");
    assert!(request.contains("x-api-key: the-real-key"), "{request}");
    assert!(!request.contains("stand-in"), "{request}");

    call.write_response(LAST_EVENTS).await;
    assert!(call.end_response().await.contains(LAST_EVENTS));

    let usage = Usage { uncached_input: 70, output: 9, ..Usage::default() };
    assert_eq!(call.gateway.close().await.spend(), Spend { usage, source: UsageSource::Wire });
}

#[tokio::test]
async fn both_openai_protocols_get_a_bearer_key_and_are_metered() {
    let chat_stream = r#"data: {"choices":[{"delta":{"content":"Hi."},"finish_reason":"stop"}]}

data: {"choices":[],"usage":{"prompt_tokens":70,"completion_tokens":9,"prompt_tokens_details":{"cached_tokens":64}}}

data: [DONE]

"#;
    let responses_stream = r#"event: response.completed
data: {"type":"response.completed","response":{"output":[],"usage":{"input_tokens":70,"input_tokens_details":{"cached_tokens":64},"output_tokens":9}}}

"#;

    for (protocol, target, stream) in [
        (Protocol::OpenaiChat, "/v1/chat/completions", chat_stream),
        (Protocol::OpenaiResponses, "/v1/responses", responses_stream),
    ] {
        let mut call = ForwardedCall::start(protocol, target).await;
        assert!(call.request.contains("authorization: Bearer the-real-key"), "{}", call.request);

        call.write_response(&[STREAM_HEADERS, stream].concat()).await;
        call.end_response().await;

        let usage = Usage { uncached_input: 6, cache_read: 64, cache_write: 0, output: 9 };
        assert_eq!(call.gateway.close().await.spend(), Spend { usage, source: UsageSource::Wire });
    }
}

#[tokio::test]
async fn a_cut_stream_is_the_providers_fault_and_still_costs() {
    let mut call = ForwardedCall::start_streaming().await;
    call.end_response().await;

    let log = call.gateway.close().await;
    assert!(matches!(log.calls()[0].fault, Some(CallFault::Provider(_))));
    assert_eq!(log.spend().usage.input(), 70);
    assert_eq!(log.spend().source, UsageSource::Estimated);
}

#[tokio::test]
async fn a_key_that_an_error_quotes_is_masked() {
    let mut call = ForwardedCall::start(Protocol::AnthropicMessages, "/v1/messages").await;
    call.write_response("HTTP/1.1 401 Unauthorized\r\nconnection: close\r\n\r\n").await;
    call.write_response(r#"{"error":"the-real-key is wrong"}"#).await;

    let masked_body = r#"{"error":"************ is wrong"}"#;
    assert!(call.end_response().await.contains(masked_body));
    let log = call.gateway.close().await;
    assert_eq!(log.calls()[0].response, masked_body);
    assert_eq!(log.calls()[0].spend, None);
}

#[tokio::test]
async fn only_model_calls_are_forwarded_with_the_key() {
    let (gateway, _listener) = start_gateway(Protocol::AnthropicMessages).await;
    let mut harness = post(&gateway, "/v1/organizations/api_keys", REQUEST_BODY).await;

    assert_eq!(read_status_line(&mut harness).await, "HTTP/1.1 404 Not Found");
    assert_eq!(gateway.close().await.calls()[0].spend, None);
}

#[tokio::test]
async fn a_key_that_two_chunks_of_a_stream_split_is_masked() {
    let mut call = ForwardedCall::start_streaming().await;
    call.write_response(": first\n: the-real").await;
    read_until(&mut call.harness, ": first\n").await;
    call.write_response("-key\n\n").await;

    assert!(call.end_response().await.contains(": ************\n"));
    assert!(call.gateway.close().await.calls()[0].response.ends_with(": ************\n\n"));
}

#[tokio::test]
async fn an_error_inside_a_stream_is_not_billed_if_nothing_came_before_it() {
    let mut call = ForwardedCall::start(Protocol::OpenaiChat, "/v1/chat/completions").await;
    let event = r#"data: {"error":{"message":"No credit."},"choices":[{"finish_reason":"error"}]}"#;
    call.write_response(&[STREAM_HEADERS, event].concat()).await;
    call.end_response().await;

    let error = call.gateway.find_final_error(false).await.unwrap();
    assert_eq!(error.to_string(), "the provider's reply is an error: No credit.");
    assert_eq!(call.gateway.close().await.calls()[0].spend, None);
}

#[tokio::test]
async fn a_stream_that_stalls_is_the_providers_fault_although_it_sends_pings() {
    let mut call = ForwardedCall::start_streaming().await;
    let ping = "event: ping\ndata: {\"type\": \"ping\"}\n\n";
    call.write_response(ping).await;
    read_until(&mut call.harness, ping).await;

    tokio::time::pause();
    let error = call.gateway.find_final_error(true).await.unwrap();

    assert_eq!(error.cause, ErrorCause::Provider);
    assert!(error.to_string().starts_with("the provider did not answer"), "{error}");
}

#[tokio::test]
async fn a_provider_that_answers_after_the_agents_timeout_is_not_at_fault() {
    let ForwardedCall { gateway, mut provider, harness: _harness, .. } =
        ForwardedCall::start(Protocol::AnthropicMessages, "/v1/messages").await;
    let reply = [STREAM_HEADERS, FIRST_EVENT, LAST_EVENTS].concat();

    let (error, ()) = tokio::join!(gateway.find_final_error(true), async move {
        provider.write_all(reply.as_bytes()).await.unwrap();
    });

    assert_eq!(error, None);
}

#[tokio::test]
async fn a_web_tool_is_not_forwarded_and_stays_in_the_log() {
    let (gateway, listener) = start_gateway(Protocol::OpenaiResponses).await;
    let body = r#"{"tools":[{"type":"web_search"}],"model":"m"}"#;
    let _harness = post(&gateway, "/v1/responses", body).await;

    let (mut provider, _) = listener.accept().await.unwrap();
    let request = read_until(&mut provider, "}").await;
    drop(provider);

    assert!(request.ends_with("\r\n{\"model\":\"m\"}"), "{request}");
    assert_eq!(gateway.close().await.body(0).unwrap().to_string(), body);
}

#[tokio::test]
async fn a_request_that_is_too_large_or_broken_off_is_refused_and_logged() {
    let (gateway, _listener) = start_gateway(Protocol::AnthropicMessages).await;
    let head = "POST /v1/messages HTTP/1.1\r\ntransfer-encoding: chunked\r\n\r\n";

    let mut harness = send(&gateway, &format!("{head}2\r\n{{}}\r\nnot a length\r\n")).await;
    assert_eq!(read_status_line(&mut harness).await, "HTTP/1.1 400 Bad Request");

    let too_large = " ".repeat(32 * 1024 * 1024 + 1);
    let mut harness = send(&gateway, &format!("{head}{:x}\r\n{too_large}", too_large.len())).await;
    assert_eq!(read_status_line(&mut harness).await, "HTTP/1.1 413 Payload Too Large");

    let log = gateway.close().await;
    let statuses: Vec<_> = log.calls().iter().map(|call| call.status).collect();
    assert_eq!(statuses, [Some(400), Some(413)]);
}
