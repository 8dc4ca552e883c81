//! These tests play made-up requests against the simulated cache. This file holds their helpers.

mod anthropic;
mod breaks;
mod openai;
mod properties;

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::{CacheSimulation, simulate_cache};
use crate::{Call, Lane, ModelEndpoint, Part, Reply, Spend, ToolCall, Usage, UsageSource, WireLog};

const MESSAGES: &str = "/v1/messages";
const CHAT: &str = "/v1/chat/completions";
const RESPONSES: &str = "/v1/responses";

/// This writes a log as the gateway does in a scripted trial.
struct Trial {
    log: WireLog,
    target: &'static str,
    now: Timestamp,
    /// The model answers with a tool call, so that its turn goes on, while this is true.
    calls_tools: bool,
}

impl Trial {
    fn new(target: &'static str) -> Self {
        Self { log: WireLog::default(), target, now: Timestamp::UNIX_EPOCH, calls_tools: false }
    }

    /// Returns a trial whose main lane sent these bodies.
    fn of(target: &'static str, bodies: &[&Value]) -> Self {
        let mut trial = Self::new(target);
        for body in bodies {
            trial.send(Lane::Main, body);
        }
        trial
    }

    fn send(&mut self, lane: Lane, body: &Value) -> &mut Self {
        let protocol = ModelEndpoint::find("POST", self.target).unwrap().protocol;
        let request = protocol.read_request(body);
        let part = if self.calls_tools {
            Part::ToolCall(ToolCall { id: "1".into(), name: "run".into(), arguments: json!({}) })
        } else {
            Part::Text("Done.".into())
        };
        let reply = Reply::of(vec![part]);
        let usage = Usage::estimate(&request, &reply.parts);
        let call = Call {
            method: "POST".into(),
            target: self.target.into(),
            headers: Default::default(),
            lane: Some(lane),
            started_at: self.now,
            ended_at: self.now,
            status: Some(200),
            response: protocol.write_reply(&request, &reply, 0),
            fault: None,
            spend: Some(Spend { usage, source: UsageSource::Estimated }),
        };
        self.log.push(call, body);
        self
    }

    fn wait(&mut self, seconds: i64) -> &mut Self {
        self.now += SignedDuration::from_secs(seconds);
        self
    }

    fn simulate(&self) -> CacheSimulation {
        simulate_cache(&self.log, |model| model.contains("haiku").then_some(4096))
    }

    /// Returns the tokens that the last call read, wrote, and did not cache.
    fn divide_last_input(&self) -> [u64; 3] {
        let usage = self.simulate().calls.last().unwrap().bill.usage();
        [usage.cache_read, usage.cache_write, usage.uncached_input]
    }

    /// Returns the tokens that the last call read, to the nearest thousand.
    fn count_thousands_read(&self) -> u64 {
        (self.divide_last_input()[0] + 500) / 1000
    }

    fn list_broken_places(&self) -> Vec<String> {
        self.simulate().breaks.into_iter().map(|found| found.place).collect()
    }
}

/// Returns a text block of this many tokens, which starts with `label`.
fn text(label: &str, tokens: usize) -> Value {
    json!({"type": "text", "text": label.to_owned() + &".".repeat(tokens * 4 - label.len())})
}

fn with(mut object: Value, field: &str, value: Value) -> Value {
    object[field] = value;
    object
}

fn marked(block: Value) -> Value {
    with(block, "cache_control", json!({"type": "ephemeral"}))
}

fn user(blocks: &[Value]) -> Value {
    json!({"role": "user", "content": blocks})
}

fn assistant(blocks: &[Value]) -> Value {
    json!({"role": "assistant", "content": blocks})
}

/// Returns a request to Claude whose system prompt has 2,000 tokens and a mark.
fn ask_claude(messages: &[Value]) -> Value {
    json!({"model": "claude-opus-4-8", "system": [marked(text("rules", 2000))], "messages": messages})
}
