//! The wire log holds every request that one attempt sent to the gateway, with its response.
//!
//! This module also converts the log to and from the JSON lines that are stored with the attempt.

use std::borrow::Cow;
use std::io::{self, BufRead, Write};

use serde::de::Error as _;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::prefix_tree::{FieldRef, Link, PrefixTree, StoredBody, StoredItem};
use crate::{Call, Request, Spend};

/// This release writes and reads this version of the stored log.
const FORMAT: u32 = 1;

/// A wire log holds the calls of one attempt, in the order in which they started. The requests of a
/// large log are kept on disk, and the responses in memory.
#[derive(Debug, Default)]
pub struct WireLog {
    calls: Vec<Call>,
    /// Each call's request body has the same index as the call.
    bodies: Vec<StoredBody>,
    tree: PrefixTree,
}

/// This is one line of a stored log. Values and links are each numbered from 0, in file order.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum WireLogLine<'a> {
    Format(u32),
    Value(Cow<'a, Value>),
    Link(Link),
    Call(Box<(Cow<'a, Call>, Cow<'a, StoredBody>)>),
}

/// This says why a stored wire log cannot be read. Lines are counted from 1.
#[derive(Debug, thiserror::Error)]
pub enum LogError {
    /// A line is not the JSON that a wire log holds.
    #[error("line {line}: {source}")]
    Malformed {
        /// This is the number of the line.
        line: usize,
        /// This is the parser's error.
        source: serde_json::Error,
    },
    /// A line refers to a value or a link that no earlier line defines.
    #[error("line {line}: refers to a line that is missing")]
    Dangling {
        /// This is the number of the line.
        line: usize,
    },
    /// A later release wrote the log, in the format with this number.
    #[error("wire log format {0} is newer than this canarygrid reads; upgrade canarygrid")]
    Newer(u32),
}

impl WireLog {
    /// Adds a call that has just started, with its request's body. Returns the call's index.
    pub fn push(&mut self, call: Call, body: &Value) -> usize {
        self.calls.push(call);
        self.bodies.push(self.tree.insert_body(body));
        self.calls.len() - 1
    }

    /// Returns about how many bytes the bodies given to [`Self::push`] take. What they share counts once.
    pub fn request_bytes(&self) -> usize {
        self.tree.values.bytes() + self.tree.links.len() * size_of::<Link>()
    }

    /// Returns the calls in the order in which they started.
    pub fn calls(&self) -> &[Call] {
        &self.calls
    }

    /// Returns the call at `index`, so that its response can be filled in.
    pub fn call_mut(&mut self, index: usize) -> Option<&mut Call> {
        self.calls.get_mut(index)
    }

    /// Returns the JSON that the harness sent with the call at `index`.
    pub fn body(&self, index: usize) -> Option<Value> {
        self.tree.expand_body(self.bodies.get(index)?).ok()
    }

    /// Returns the request of the call at `index`, if that call asked a model for a reply.
    pub fn request(&self, index: usize) -> Option<Request> {
        let protocol = self.calls.get(index)?.model_protocol()?;
        let body = self.body(index)?;
        Some(protocol.read_request(&body))
    }

    /// Returns what all the calls used together.
    pub fn spend(&self) -> Spend {
        self.calls.iter().filter_map(|call| call.spend).sum()
    }

    /// Writes the log as it is stored, with one JSON object on each line.
    pub fn write(&self, mut output: impl Write) -> io::Result<()> {
        let mut write_line = |line: WireLogLine| {
            serde_json::to_writer(&mut output, &line)?;
            output.write_all(b"\n")
        };
        write_line(WireLogLine::Format(FORMAT))?;
        for id in 0..self.tree.values.count() {
            write_line(WireLogLine::Value(self.tree.values.get(id)?))?;
        }
        for link in &self.tree.links {
            write_line(WireLogLine::Link(*link))?;
        }
        for (call, body) in self.calls.iter().zip(&self.bodies) {
            write_line(WireLogLine::Call(Box::new((Cow::Borrowed(call), Cow::Borrowed(body)))))?;
        }
        Ok(())
    }

    /// Returns what [`Self::write`] writes. If the disk fails, the text ends with the error, and so
    /// cannot be taken for a whole log.
    pub fn to_jsonl(&self) -> String {
        let mut text = Vec::new();
        if let Err(error) = self.write(&mut text) {
            text.extend(error.to_string().bytes());
        }
        String::from_utf8_lossy(&text).into_owned()
    }

    /// Reads a log that [`Self::to_jsonl`] returned.
    pub fn from_jsonl(text: &str) -> Result<Self, LogError> {
        Self::read(text.as_bytes())
    }

    /// Reads a log that [`Self::write`] wrote, a line at a time.
    pub fn read(input: impl BufRead) -> Result<Self, LogError> {
        let mut log = Self::default();
        for (line, bytes) in (1..).zip(input.split(b'\n')) {
            let malformed = |source| LogError::Malformed { line, source };
            let bytes = bytes.map_err(serde_json::Error::custom).map_err(malformed)?;
            let parsed =
                serde_json::from_str(&String::from_utf8_lossy(&bytes)).map_err(malformed)?;
            if !log.has_all_references(&parsed) {
                return Err(LogError::Dangling { line });
            }

            match parsed {
                WireLogLine::Format(FORMAT) => {}
                WireLogLine::Format(other) => return Err(LogError::Newer(other)),
                WireLogLine::Value(value) => {
                    log.tree.values.push(value, bytes.len());
                }
                WireLogLine::Link(link) => log.tree.links.push(link),
                WireLogLine::Call(call_and_body) => {
                    let (call, body) = *call_and_body;
                    log.calls.push(call.into_owned());
                    log.bodies.push(body.into_owned());
                }
            }
        }
        Ok(log)
    }

    /// Returns a field of a call's body without copying it. A missing field or a list gives null.
    pub(crate) fn read_field(&self, index: usize, name: &str) -> &Value {
        match self.find_field(index, name) {
            Some(FieldRef::Value(id)) => self.tree.values.get_and_keep(id),
            Some(FieldRef::List(_)) | None => &Value::Null,
        }
    }

    /// Returns the items of a field of a call's body, without copying them.
    pub(crate) fn list_items(&self, index: usize, name: &str) -> Vec<StoredItem> {
        self.find_field(index, name).map(|field| self.tree.list_items(field)).unwrap_or_default()
    }

    /// Returns the content of an item. It is null if the disk fails.
    pub(crate) fn read_item(&self, item: &StoredItem) -> Cow<'_, Value> {
        self.tree.values.get(item.id).unwrap_or_default()
    }

    fn find_field(&self, index: usize, name: &str) -> Option<FieldRef> {
        let (_, field) = self.bodies.get(index)?.iter().find(|(stored, _)| stored == name)?;
        Some(*field)
    }

    /// Returns whether the log already holds every value and link that `line` refers to.
    fn has_all_references(&self, line: &WireLogLine) -> bool {
        match line {
            WireLogLine::Format(_) | WireLogLine::Value(_) => true,
            WireLogLine::Link((previous_link, value)) => {
                self.tree.contains(FieldRef::Value(*value))
                    && previous_link.is_none_or(|link| self.tree.contains(FieldRef::List(link)))
            }
            WireLogLine::Call(call_and_body) => {
                let (_call, body) = &**call_and_body;
                body.iter().all(|(_name, field)| self.tree.contains(*field))
            }
        }
    }
}
