//! Every request that one attempt sent to the gateway, with its response.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::prefix_tree::{Body, Field, Link, PrefixTree};
use crate::{Endpoint, Protocol, Reply, Request, Spend};

const FORMAT: u32 = 1;

/// Which of a harness's conversations a model call belongs to.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Lane {
    Main,
    /// Numbered in the order that the model asked for them.
    Subagent(usize),
    Compaction,
    /// Titles, summaries, warm-ups and the like.
    Side,
}

/// Why a response is not all there.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fault {
    /// The provider could not be reached, or broke off its reply.
    Provider(String),
    /// The harness hung up, or was stopped, first.
    Abandoned,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Call {
    pub method: String,
    /// The path and query, or for a request to the proxy, the host and port.
    pub target: String,
    /// Without credentials.
    pub headers: BTreeMap<String, String>,
    /// `None` for a request that asks no model for a reply.
    pub lane: Option<Lane>,
    pub started_at: Timestamp,
    pub ended_at: Timestamp,
    pub status: Option<u16>,
    pub response: String,
    pub fault: Option<Fault>,
    /// `None` where nothing was billed: an error, or no model call.
    pub spend: Option<Spend>,
}

impl Call {
    pub fn protocol(&self) -> Option<Protocol> {
        match Endpoint::of(&self.method, &self.target)? {
            Endpoint::Completion(protocol) => Some(protocol),
            Endpoint::CountTokens | Endpoint::Models => None,
        }
    }

    /// The host that the harness asked the proxy for.
    pub fn host(&self) -> Option<&str> {
        (!self.target.starts_with('/')).then_some(&self.target)
    }

    /// Whether a whole, successful response came back.
    pub fn succeeded(&self) -> bool {
        self.fault.is_none() && self.status.is_some_and(|status| (200..300).contains(&status))
    }

    /// What the model said, if this was a model call that succeeded.
    pub fn reply(&self) -> Option<Reply> {
        self.protocol()
            .filter(|_| self.succeeded())
            .map(|protocol| protocol.read_reply(&self.response))
    }
}

#[derive(Debug, Default)]
pub struct WireLog {
    calls: Vec<Call>,
    bodies: Vec<Body>,
    tree: PrefixTree,
}

/// A line of the stored log. Values and links are numbered from 0 in the order written.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Line {
    Format(u32),
    Value(Value),
    Link(Link),
    Call(Box<(Call, Body)>),
}

#[derive(Debug, thiserror::Error)]
pub enum LogError {
    #[error("line {line}: {source}")]
    Malformed { line: usize, source: serde_json::Error },
    #[error("line {line}: refers to a line that is missing")]
    Dangling { line: usize },
    #[error("wire log format {0} is newer than this canarygrid reads; upgrade canarygrid")]
    Newer(u32),
}

impl WireLog {
    /// Adds a call as it starts, and returns its index.
    pub fn push(&mut self, call: Call, body: &Value) -> usize {
        self.calls.push(call);
        self.bodies.push(self.tree.insert(body));
        self.calls.len() - 1
    }

    pub fn calls(&self) -> &[Call] {
        &self.calls
    }

    pub fn call_mut(&mut self, index: usize) -> Option<&mut Call> {
        self.calls.get_mut(index)
    }

    /// The JSON that the harness sent with the call at `index`.
    pub fn body(&self, index: usize) -> Option<Value> {
        self.bodies.get(index).map(|body| self.tree.expand(body))
    }

    pub fn request(&self, index: usize) -> Option<Request> {
        Some(self.calls.get(index)?.protocol()?.read_request(&self.body(index)?))
    }

    pub fn spend(&self) -> Spend {
        self.calls.iter().filter_map(|call| call.spend).sum()
    }

    pub fn to_jsonl(&self) -> String {
        let values = self.tree.values.iter().map(|value| json!({"value": value}));
        let links = self.tree.links.iter().map(|link| json!({"link": link}));
        let calls = self.calls.iter().zip(&self.bodies).map(|call| json!({"call": call}));
        let lines = [json!({"format": FORMAT})].into_iter().chain(values).chain(links).chain(calls);
        lines.map(|line| format!("{line}\n")).collect()
    }

    pub fn from_jsonl(text: &str) -> Result<Self, LogError> {
        let mut log = Self::default();
        for (line, text) in (1..).zip(text.lines()) {
            let require = |held: bool| held.then_some(()).ok_or(LogError::Dangling { line });
            match serde_json::from_str(text)
                .map_err(|source| LogError::Malformed { line, source })?
            {
                Line::Format(FORMAT) => {}
                Line::Format(other) => return Err(LogError::Newer(other)),
                Line::Value(value) => log.tree.values.push(value),
                Line::Link((previous, value)) => {
                    require(log.tree.holds(Field::Value(value)))?;
                    require(previous.is_none_or(|link| log.tree.holds(Field::List(link))))?;
                    log.tree.links.push((previous, value));
                }
                Line::Call(entry) => {
                    let (call, body) = *entry;
                    require(body.iter().all(|(_, field)| log.tree.holds(*field)))?;
                    log.calls.push(call);
                    log.bodies.push(body);
                }
            }
        }
        Ok(log)
    }
}
