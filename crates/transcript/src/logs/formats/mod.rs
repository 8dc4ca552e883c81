//! This module lists the log formats that canarygrid reads.
//!
//! To add a format, write a module here that defines a [`FormatDefinition`], and add it to
//! [`FORMATS`]. The definition says how the format is recognized, how it is read, and how its
//! harness lays out its files. `cursor.rs` is a short example to start from.

mod aider;
mod atif;
mod claude_code;
mod codex_exec;
mod codex_rollout;
mod copilot;
mod cursor;
mod cursor_sdk;

pub(crate) use aider::add_aider_actions;

use super::definition::FormatDefinition;

/// If several formats recognize the same text or event, the first of them in this list is chosen.
pub(super) const FORMATS: &[FormatDefinition] = &[
    aider::FORMAT,
    atif::FORMAT,
    codex_exec::FORMAT,
    codex_rollout::FORMAT,
    copilot::FORMAT,
    cursor_sdk::FORMAT,
    claude_code::FORMAT,
    cursor::FORMAT,
];
