//! These tests check the scripted back end, and the replay of what it has recorded.

use std::io::Read;
use std::sync::Arc;

use canarygrid_clock::Clock;
use canarygrid_gateway::{BackEnd, Gateway, Recording, Script};
use canarygrid_scenarios::Scenario;
use canarygrid_wire::{Lane, WireLog};
use jiff::Timestamp;
use serde_json::json;
use tokio::io::AsyncWriteExt;

use crate::client::{claude_code, post, read_status_line, read_until, send};

const NOW: Timestamp = Timestamp::constant(1_700_000_000, 0);

/// Returns a back end that plays one step, which starts a subagent.
fn scripted_back_end() -> BackEnd {
    let definition = "prompt: Do the task.\nsuccess: 'true'\nsolution: [delegate: Look around.]";
    let scenario = Scenario::of("task", definition, &[]).unwrap();
    let steps = scenario.definition.steps(None);
    BackEnd::Scripted(Arc::new(Script::new(&claude_code(), Arc::new(scenario), steps)))
}

/// Makes one call in the main lane that offers the tool `tool_name`, and returns the wire log.
async fn make_one_call(back_end: BackEnd, tool_name: &str) -> WireLog {
    let clock = Clock::fixed(NOW);
    let gateway = Gateway::with_clock(&claude_code(), "Do the task.", back_end, Vec::new(), clock);
    let body = json!({
        "messages": [{"role": "user", "content": "Do the task."}],
        "tools": [{"name": tool_name}],
    });

    let mut harness = post(&gateway, "/v1/messages", &body.to_string()).await;
    assert_eq!(read_status_line(&mut harness).await, "HTTP/1.1 200 OK");
    gateway.close().await
}

#[tokio::test]
async fn a_call_is_recorded_with_its_lane_and_the_clocks_time_but_not_its_key() {
    let log = make_one_call(scripted_back_end(), "Agent").await;

    let call = &log.calls()[0];
    assert_eq!(call.lane, Some(Lane::Main));
    assert_eq!(call.started_at, NOW);
    assert_eq!(call.ended_at, NOW);
    assert_eq!(call.headers["x-beta"], "1");
    assert!(!call.headers.contains_key("x-api-key"));
}

#[tokio::test]
async fn a_replayed_tool_call_takes_the_name_that_the_harness_offers() {
    let recorded_log = make_one_call(scripted_back_end(), "Task").await;
    let recording = Recording::new(&claude_code(), &recorded_log);
    let replayed_log = make_one_call(BackEnd::Replay(Box::new(recording)), "Agent").await;

    let reply = replayed_log.calls()[0].reply().unwrap();
    let tool_call = reply.tool_calls().next().unwrap();
    assert_eq!(tool_call.name, "Agent");
    assert_eq!(tool_call.arguments["prompt"], "Look around.");
}

#[tokio::test]
async fn a_compressed_request_is_read_and_a_damaged_one_is_refused() {
    let body = json!({"model": "m", "messages": [{"role": "user", "content": "Hi"}]}).to_string();
    let mut gzipped = Vec::new();
    let mut encoder = flate2::read::GzEncoder::new(body.as_bytes(), flate2::Compression::fast());
    encoder.read_to_end(&mut gzipped).unwrap();
    let gateway = Gateway::new(&claude_code(), "Hi", scripted_back_end(), Vec::new());

    for (encoding, bytes, status) in [
        ("gzip", gzipped.as_slice(), "200 OK"),
        ("zstd", &zstd::encode_all(body.as_bytes(), 1).unwrap(), "200 OK"),
        ("gzip", &gzipped[..20], "400 Bad Request"),
        ("br", &gzipped, "400 Bad Request"),
    ] {
        let headers = format!("content-encoding: {encoding}\r\ncontent-length: {}", bytes.len());
        let head = format!("POST /v1/messages HTTP/1.1\r\n{headers}\r\n\r\n");
        let mut harness = send(&gateway, &head).await;
        harness.write_all(bytes).await.unwrap();
        assert_eq!(read_status_line(&mut harness).await, format!("HTTP/1.1 {status}"));
    }
}

#[tokio::test]
async fn a_model_is_described_by_its_name() {
    let gateway = Gateway::new(&claude_code(), "Hi", scripted_back_end(), Vec::new());

    let mut harness = send(&gateway, "GET /v1/models/gpt-5.5 HTTP/1.1\r\n\r\n").await;

    assert_eq!(read_status_line(&mut harness).await, "HTTP/1.1 200 OK");
    assert!(read_until(&mut harness, "}").await.contains(r#""id":"gpt-5.5""#));
}
