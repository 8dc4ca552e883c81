//! What passes between a harness and a model: the protocols, and the log of one trial's calls.
//!
//! Nothing here opens a socket or a file, so the gateway and the analysis share it.

mod anthropic;
mod budget;
mod conversation;
mod event_stream;
mod log;
mod mode;
mod openai_chat;
mod openai_responses;
mod prefix_tree;
mod protocol;
mod usage;

pub use budget::{Budget, Cap};
pub use conversation::{Message, Part, Reply, Request, Role, Tool, ToolCall, ToolResult};
pub use log::{Call, Fault, Lane, LogError, WireLog};
pub use mode::Mode;
pub use protocol::{Endpoint, Protocol};
pub use usage::{Charge, Source, Spend, Usage};
