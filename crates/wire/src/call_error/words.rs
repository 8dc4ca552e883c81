//! This module finds what a provider says about an error, in whichever form it says it.
//!
//! It does not ask which protocol a response follows, because gateways and compatible servers
//! borrow each other's forms of error.

use std::ops::Range;

use serde_json::Value;

/// A description quotes at most this many characters of the provider's message.
const MAX_QUOTED_CHARS: usize = 500;
const ERROR_STATUSES: Range<u16> = 400..600;
/// With these reasons, a server ends a reply in Chat Completions that it could not finish.
const FAILED_FINISH_REASONS: [&str; 4] =
    ["error", "abort", "network_error", "insufficient_system_resource"];

/// These are the parts of an error that say what it is about.
#[derive(Debug, Default)]
pub(super) struct ErrorWords {
    /// This is the status of the response, or else the one that the error gives as its code.
    pub(super) status: Option<u16>,
    /// These are the error's code and type, such as `context_length_exceeded`.
    pub(super) names: Vec<String>,
    /// This is the field of the request that the error points at.
    pub(super) parameter: Option<String>,
    pub(super) message: String,
}

impl ErrorWords {
    /// Reads a response whose status is not a success. `documents` is the JSON in `body`, if any.
    pub(super) fn read_refusal(status: u16, documents: &[Value], body: &str) -> Self {
        let error = documents.iter().find_map(find_error).or(documents.first());
        let mut words = error.map(Self::read).unwrap_or_default();
        if words.is_empty() {
            body.clone_into(&mut words.message);
        }
        Self { status: Some(status), ..words }
    }

    /// Finds an error in the document, or among the events, of a response with a successful status.
    pub(super) fn find_in_success(documents: &[Value]) -> Option<Self> {
        if let Some(error) = documents.iter().find_map(find_error) {
            return Some(Self::read(error));
        }
        let message = documents.iter().find_map(describe_unexplained_failure)?;
        Some(Self { message, ..Self::default() })
    }

    /// Returns the provider's message and its most exact name for the error, on one short line.
    pub(super) fn summarize(&self) -> String {
        let words: Vec<&str> = self.message.split_whitespace().collect();
        let message = format!("{:.MAX_QUOTED_CHARS$}", words.join(" "));
        match self.names.first() {
            Some(name) if message.is_empty() => format!("{name:.MAX_QUOTED_CHARS$}"),
            Some(name) => format!("{message} ({name:.MAX_QUOTED_CHARS$})"),
            None if message.is_empty() => "no reason is given".to_owned(),
            None => message,
        }
    }

    fn read(error: &Value) -> Self {
        let mut words = Self {
            parameter: error["param"].as_str().filter(|name| !name.is_empty()).map(str::to_owned),
            message: read_message(error),
            ..Self::default()
        };
        for field in ["code", "type", "status"] {
            if let Some(status) = read_status(&error[field]) {
                words.status.get_or_insert(status);
            } else if let Some(name) = error[field].as_str()
                && !matches!(name, "" | "error" | "None")
            {
                words.names.push(name.to_owned());
            }
        }
        words
    }

    fn is_empty(&self) -> bool {
        self.message.is_empty() && self.names.is_empty() && self.status.is_none()
    }
}

/// Returns the part of a document or an event that describes an error.
fn find_error(document: &Value) -> Option<&Value> {
    let places =
        [&document["error"], &document["response"]["error"], &document["choices"][0]["error"]];
    // Some servers send an `error` with empty fields in every good reply.
    if let Some(error) = places.into_iter().find(|error| !ErrorWords::read(error).is_empty()) {
        return Some(error);
    }

    // Every reply and every event has one of these fields, so a document with none is all error.
    let is_reply = ["type", "object", "choices", "content", "output", "usage", "data"]
        .iter()
        .any(|field| document.get(field).is_some());
    let has_only_a_message =
        document.is_object() && !is_reply && !read_message(document).is_empty();
    if document["type"] == "error" || document["object"] == "error" || has_only_a_message {
        return Some(document);
    }
    None
}

/// Describes a document or an event that says that the reply failed, but not why.
fn describe_unexplained_failure(document: &Value) -> Option<String> {
    if document["type"] == "response.failed" || document["status"] == "failed" {
        return Some("the response failed, and no reason is given".to_owned());
    }
    let reason = document["choices"][0]["finish_reason"].as_str()?;
    if FAILED_FINISH_REASONS.contains(&reason) {
        return Some(format!("it ends with finish_reason \"{reason}\""));
    }
    None
}

fn read_message(error: &Value) -> String {
    let places = [error, &error["message"], &error["Message"], &error["detail"]];
    let message = places.into_iter().find_map(Value::as_str).unwrap_or_default();

    // OpenRouter's own message says little, and the words of the provider behind it are here.
    match error["metadata"]["raw"].as_str() {
        Some(original) => format!("{message}: {original}"),
        None => message.to_owned(),
    }
}

/// Reads an HTTP status that an error gives as a number or as text.
fn read_status(value: &Value) -> Option<u16> {
    let status = match value {
        Value::String(text) => text.parse().ok()?,
        number => u16::try_from(number.as_u64()?).ok()?,
    };
    if ERROR_STATUSES.contains(&status) { Some(status) } else { None }
}
