//! This module defines the Agent Trajectory Interchange Format (ATIF), version 1.8.
//!
//! A [`Trajectory`] is a list of [`Step`]s, and a step may hold [`ToolCall`]s. The types have ATIF's
//! own names. ATIF rejects unknown keys, so whatever it lacks goes in an object's `extra` field.

mod parts;
mod reply_mark;
mod step;
mod tool_call;
mod trajectory;
mod unstored;
mod usage;

pub(crate) use reply_mark::{MarkKind, ReplyMark, hash};
pub use step::{Content, Observation, ObservationResult, Speaker, Step};
pub use tool_call::{CallExtra, ToolCall};
pub use trajectory::{Agent, Trajectory, TrajectoryExtra, TrialLabel};
pub use unstored::LinkedFile;
pub(crate) use unstored::{ReplyFacts, ReplyId};
pub(crate) use usage::split_input_tokens;
pub use usage::{Metrics, ModelSpend};

/// This takes the place of a message or a result for which a transcript has no room.
pub(crate) const LEFT_OUT: &str = "[The transcript is full, so this text is only in the wire log.]";
