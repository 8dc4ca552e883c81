//! This module decides whose fault it is when a model call fails. No other code decides that.
//!
//! `words` finds what the provider said, wherever it appears in a response. `cause` decides from
//! those words, in the same way for every protocol. `conversation` finds the error, if there is
//! one, that ended an agent's conversation.

mod cause;
mod conversation;
mod words;

use std::fmt;

use serde_json::Value;

pub use self::cause::ErrorCause;
use self::words::ErrorWords;
use crate::call::SUCCESS_STATUSES;
use crate::{Call, CallFault, server_sent_events};

/// A call error says why a provider gave no reply, in the provider's own words if it gave any.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct CallError {
    /// This says whose fault the error is.
    pub cause: ErrorCause,
    description: String,
}

impl CallError {
    /// Returns the error in a response, or `None` if the response reports none.
    ///
    /// A response with a successful status can hold an error too, as a document or as an event.
    pub fn find_in_response(status: u16, body: &str) -> Option<Self> {
        let documents = match serde_json::from_str(body) {
            Ok(Value::Array(documents)) => documents,
            Ok(document) => vec![document],
            Err(_) => server_sent_events::read_events(body),
        };

        let (words, description) = if SUCCESS_STATUSES.contains(&status) {
            let words = ErrorWords::find_in_success(&documents)?;
            let description = format!("the provider's reply is an error: {}", words.summarize());
            (words, description)
        } else {
            let words = ErrorWords::read_refusal(status, &documents, body);
            let description = format!("the provider answered {status}: {}", words.summarize());
            (words, description)
        };
        Some(Self { cause: ErrorCause::decide(&words), description })
    }

    /// Returns why `call` failed. Returns `None` if it succeeded, if it asked for no reply, or if
    /// the harness stopped waiting for a provider that had reported no error.
    pub fn find_in_call(call: &Call) -> Option<Self> {
        if call.model_protocol().is_none() || call.succeeded() {
            return None;
        }

        let reported =
            call.status.and_then(|status| Self::find_in_response(status, &call.response));
        match (reported, &call.fault) {
            (Some(error), _) => Some(error),
            (None, Some(CallFault::Provider(description))) => {
                Some(Self { cause: ErrorCause::Provider, description: description.clone() })
            }
            (None, Some(CallFault::Abandoned) | None) => None,
        }
    }
}

impl fmt::Display for CallError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.description)
    }
}
