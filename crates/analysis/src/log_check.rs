//! This module checks what a harness wrote in its own log against what the gateway saw on the wire.

use canarygrid_transcript::Trajectory;
use canarygrid_wire::{Lane, UsageSource};
use serde::Serialize;

/// Aider writes 1,049 as `1.0k`, and nothing that it writes is off by a larger share than this.
const MAX_ROUNDING_ERROR: f64 = 0.05;

/// This is the result of checking one trial's log.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct LogCheck {
    /// This is the name of the arm.
    pub arm: String,
    /// This is the name of the scenario.
    pub scenario: String,
    /// This is the number of the trial.
    pub trial: u32,
    /// This says which of the attempt's files were read as the log.
    pub log: String,
    /// The gateway saw these totals.
    pub wire: TranscriptTotals,
    /// The harness logged these totals.
    pub logged: TranscriptTotals,
    /// This says how well the two agree.
    pub agreement: Agreement,
}

/// These are the totals by which two transcripts of one trial are compared.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub struct TranscriptTotals {
    /// This counts the tool calls.
    pub tool_call_count: u64,
    /// This counts the input tokens, if they are known.
    pub tokens_in: Option<u64>,
    /// This counts the output tokens, if they are known.
    pub tokens_out: Option<u64>,
}

/// This says how well a harness's log agrees with the wire.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Agreement {
    /// All the totals are equal.
    Exact,
    /// The log lacks exactly the side calls and summaries.
    OmitsSideCalls,
    /// The log's numbers are rounded, and the wire's are within that rounding.
    Rounded,
    /// The tool calls agree, but the log or the wire has no token counts.
    TokensUnknown,
    /// The totals differ for no known reason.
    Differs,
}

impl TranscriptTotals {
    /// Adds up a transcript, including its subagents.
    pub fn of(transcript: &Trajectory) -> Self {
        Self {
            tool_call_count: transcript.all_tool_calls().count() as u64,
            tokens_in: transcript.input_tokens(),
            tokens_out: transcript.spend().known().map(|usage| usage.output),
        }
    }

    fn has_tokens(self) -> bool {
        self.tokens_in.is_some() && self.tokens_out.is_some()
    }

    /// Returns whether these token counts could be the `exact` ones after rounding.
    fn is_rounding_of(self, exact: Self) -> bool {
        is_within_rounding(self.tokens_in, exact.tokens_in)
            && is_within_rounding(self.tokens_out, exact.tokens_out)
    }
}

fn is_within_rounding(logged: Option<u64>, exact: Option<u64>) -> bool {
    let (Some(logged), Some(exact)) = (logged, exact) else { return false };
    exact.abs_diff(logged) as f64 <= exact as f64 * MAX_ROUNDING_ERROR
}

impl Agreement {
    /// Compares the transcript from the wire with the transcript from the harness's log.
    pub fn between(wire: &Trajectory, log: &Trajectory) -> Self {
        let all_calls = TranscriptTotals::of(wire);
        let task_calls = TranscriptTotals::of(&remove_side_calls(wire));
        let logged = TranscriptTotals::of(log);
        let is_rounded = log.spend().source == UsageSource::Estimated
            && (logged.is_rounding_of(all_calls) || logged.is_rounding_of(task_calls));

        if logged.tool_call_count != all_calls.tool_call_count {
            Self::Differs
        } else if !logged.has_tokens() || !all_calls.has_tokens() {
            Self::TokensUnknown
        } else if logged == all_calls {
            Self::Exact
        } else if logged == task_calls {
            Self::OmitsSideCalls
        } else if is_rounded {
            Self::Rounded
        } else {
            Self::Differs
        }
    }
}

/// Returns a copy of a transcript without its side calls and summaries.
fn remove_side_calls(transcript: &Trajectory) -> Trajectory {
    let mut copy = transcript.clone();
    copy.subagent_trajectories.retain(|conversation| {
        !matches!(conversation.extra.lane, Some(Lane::Side | Lane::Compaction))
    });
    copy
}
