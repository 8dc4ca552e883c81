//! This module defines what an attempt records about the harness's own processes.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::format::FORMAT;

/// The file that holds the [`HarnessProcess`] record. Release 0.1.0 writes none.
pub const PROCESS: &str = "process.json";
/// The folder that holds the output of a scenario's `launch.inspect`, by position from 0.
pub const INSPECTIONS: &str = "inspections";

/// What the harness used, and when it ran. The times are on the wire log's clock, so they include
/// simulated idle time.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct HarnessProcess {
    format: u32,
    /// The processor time of the harness, and of its children that have ended.
    pub cpu_ms: u64,
    /// The most memory that any one of those processes held.
    pub peak_memory_kb: u64,
    /// When the first turn began.
    pub started_at: Timestamp,
    /// When the last process ended.
    pub ended_at: Timestamp,
    /// The turns that began, in order.
    pub turns: Vec<TurnRecord>,
}

/// When one turn began and ended.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TurnRecord {
    /// When the process was started, or was given the turn's prompt.
    pub started_at: Timestamp,
    /// When the process ended, or said that it was ready for the next turn.
    pub ended_at: Timestamp,
    /// This is `None` if the process was killed, or went on to the next turn.
    pub exit_code: Option<i32>,
}

impl HarnessProcess {
    /// Returns the record of a harness that took `turns`, or `None` if it took none.
    pub fn new(cpu_ms: u64, peak_memory_kb: u64, turns: Vec<TurnRecord>) -> Option<Self> {
        let (started_at, ended_at) = (turns.first()?.started_at, turns.last()?.ended_at);
        Some(Self { format: FORMAT, cpu_ms, peak_memory_kb, started_at, ended_at, turns })
    }
}

impl TurnRecord {
    /// Returns the record of a turn with these values.
    pub fn new(started_at: Timestamp, ended_at: Timestamp, exit_code: Option<i32>) -> Self {
        Self { started_at, ended_at, exit_code }
    }
}
