//! This crate describes what passes between a harness and a model, and the log of those calls.
//!
//! A *protocol* is the shape of a request's and a reply's body. A *platform* is the host, the path,
//! the framing of a stream and the credentials. A [`ModelEndpoint`] says which a request uses.
//!
//! Nothing here opens a socket or a named file, so both the gateway and the analysis can use it.

mod bill;
mod budget;
mod built_in_tools;
mod cache;
mod call;
mod call_error;
mod compat;
mod conversation;
mod estimate;
mod log;
mod mode;
mod offered_tools;
mod platform;
mod prefix_tree;
mod protocol;
mod provider_compaction;
mod route;
mod usage;
mod value_store;
mod web_tools;

pub use bill::{Bill, BillItem, read_count};
pub use budget::{Budget, Cap};
pub use cache::{
    CacheSimulation, PrefixBreak, SimulatedCall, find_breaks_with_billing_block, simulate_cache,
};
pub use call::{Call, CallFault, Lane};
pub use call_error::{CallError, ErrorCause};
pub use compat::*;
pub use conversation::{Message, Part, Reply, Request, Role, Tool, ToolCall, ToolResult};
pub use log::{LogError, WireLog};
pub use mode::Mode;
pub use offered_tools::{OfferedTool, ToolAccess, deferred_namespaces, offered_tools};
pub use platform::{
    AddressError, ModelAction, ModelEndpoint, Platform, ProviderAddress, ProviderPlace,
};
pub use protocol::{ModelProtocol, ReplyFlaw, ReplySummary, server_sent_events};
pub use route::Route;
pub use usage::{Charge, Spend, Usage, UsageSource};
pub use web_tools::remove_web_tools;
