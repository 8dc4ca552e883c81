//! This crate gives every harness one transcript format, ATIF, whose main type is [`Trajectory`].
//!
//! A transcript is built from what the gateway recorded ([`from_wire()`]) or from a log that a
//! harness wrote itself ([`parse_log`]). The crate also classifies tool calls and prices tokens. It
//! does no I/O: `canarygrid-evidence` finds and reads the files.

mod atif;
mod classify;
mod code_mode;
mod compat;
mod edits;
mod family;
mod from_wire;
mod logs;
mod native_log;
mod prices;
mod shell;
mod time;

pub use atif::{
    Agent, CallExtra, Content, LinkedFile, Metrics, ModelSpend, Observation, ObservationResult,
    Speaker, Step, ToolCall, Trajectory, TrajectoryExtra, TrialLabel,
};
pub use classify::ToolFamilies;
pub use compat::*;
pub use edits::{EditKind, FileEdit};
pub use family::Family;
pub use from_wire::{from_wire, from_wire_with_simulated_cache};
pub use logs::{
    CopiedReplies, History, LogWarning, ParseLogError, ParsedLog, Session, SubagentSearch,
    parse_log, paths,
};
pub use native_log::LogFormat;
pub use prices::{Prices, find_cache_min_tokens};
pub use shell::shell_family;
