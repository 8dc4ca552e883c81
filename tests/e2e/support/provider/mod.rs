//! This module is a mock model provider on loopback, which speaks three protocols.
//!
//! Each protocol's replies are written out as JSON and server-sent events, following its vendor's
//! API reference. The mock shares no code with canarygrid's own readers and writers, because a
//! mistake that both sides made would go unnoticed.

mod anthropic_messages;
mod fault;
mod fault_response;
mod openai_chat;
mod openai_responses;
mod reply;
mod request;
mod server;

pub(crate) use self::fault::{MockError, MockFault};
pub(crate) use self::reply::{MockReply, MockUsage};
pub(crate) use self::request::{MockProtocol, MockRequest};
pub(crate) use self::server::{API_KEY, API_KEY_VARIABLE, MockProvider};
