//! This module defines what can go wrong with one call to the scripted model.
//!
//! The doc comments on [`ScriptFault`] are the help that users see in their editor.

use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;

/// This says what happens to one call to the scripted model.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
#[schemars(rename = "StagedFault")]
#[non_exhaustive]
pub enum ScriptFault {
    /// The call is answered as usual.
    Spared,
    /// The call is answered with an HTTP error.
    #[non_exhaustive]
    Error {
        /// This is the HTTP status, such as 429 or 500.
        status: u16,
        /// The `Retry-After` header asks the harness to wait for this many seconds.
        retry_after: Option<u32>,
        /// This is the error's type, such as `overloaded_error`. The default follows the status.
        #[serde(rename = "type")]
        kind: Option<String>,
        /// This is the error's message.
        message: Option<String>,
    },
    /// A streamed reply breaks off inside its first block. A reply that is not streamed is sent
    /// whole.
    CutStream,
    /// The call is never answered.
    Hang,
    /// The call is answered as usual after this long, such as `5s`.
    Delay(
        #[serde(with = "humantime_serde")]
        #[schemars(with = "String")]
        Duration,
    ),
    /// A streamed reply begins, and ends in an error event. A reply that is not streamed is an
    /// error with status 500.
    #[non_exhaustive]
    StreamError {
        /// This is the error's type, such as `overloaded_error`.
        #[serde(rename = "type")]
        kind: Option<String>,
        /// This is the error's message.
        message: Option<String>,
    },
    /// The connection closes with no response.
    Disconnect,
    /// The reply is whole, and has no content.
    EmptyReply,
    /// The reply is text that stops at the limit on output tokens.
    MaxTokens,
    /// The response has status 200, and is an HTML page.
    NotJson,
    /// The usual reply comes with an event and fields that no harness knows.
    UnknownEvent,
    /// The call is refused with the protocol's own error for a prompt that is too long.
    ContextOverflow,
}

/// These are the faults that every release can inject. [`ScriptFault`] has them all, and more.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum InjectedFault {
    /// The call is answered as usual.
    Spared,
    /// The call is answered with an HTTP error.
    Error {
        /// This is the HTTP status, such as 429 or 500.
        status: u16,
        /// The `Retry-After` header asks the harness to wait for this many seconds.
        retry_after: Option<u32>,
    },
    /// A streamed reply breaks off inside its first block.
    CutStream,
    /// The call is never answered.
    Hang,
}

impl From<InjectedFault> for ScriptFault {
    fn from(fault: InjectedFault) -> Self {
        match fault {
            InjectedFault::Spared => Self::Spared,
            InjectedFault::Error { status, retry_after } => {
                Self::Error { status, retry_after, kind: None, message: None }
            }
            InjectedFault::CutStream => Self::CutStream,
            InjectedFault::Hang => Self::Hang,
        }
    }
}

impl ScriptFault {
    /// Returns the same fault as an [`InjectedFault`], if that type has it.
    pub(crate) fn to_injected(&self) -> Option<InjectedFault> {
        match *self {
            Self::Spared => Some(InjectedFault::Spared),
            Self::Error { status, retry_after, kind: None, message: None } => {
                Some(InjectedFault::Error { status, retry_after })
            }
            Self::CutStream => Some(InjectedFault::CutStream),
            Self::Hang => Some(InjectedFault::Hang),
            _ => None,
        }
    }
}
