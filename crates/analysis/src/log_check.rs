//! Sets what a harness logged against what the gateway saw.

use canarygrid_transcript::Trajectory;
use canarygrid_wire::{Lane, Source};
use serde::Serialize;

/// Aider writes 1,049 as `1.0k`, and nothing that it writes is further off.
const MAX_ROUNDING_ERROR: f64 = 0.05;

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct LogCheck {
    pub arm: String,
    pub scenario: String,
    pub trial: u32,
    /// Which of the attempt's files were read.
    pub log: String,
    pub wire: Totals,
    pub logged: Totals,
    pub agreement: Agreement,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub struct Totals {
    pub tool_call_count: u64,
    pub tokens_in: Option<u64>,
    pub tokens_out: Option<u64>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Agreement {
    Exact,
    /// The log lacks exactly the side calls and summaries.
    OmitsSideCalls,
    /// The log's figures are rounded, and the wire's are within that rounding.
    Rounded,
    /// The calls agree, and one side has no token counts.
    TokensUnknown,
    Differs,
}

impl Totals {
    pub fn of(transcript: &Trajectory) -> Self {
        Self {
            tool_call_count: transcript.all_tool_calls().count() as u64,
            tokens_in: transcript.input_tokens(),
            tokens_out: transcript.spend().known().map(|usage| usage.output),
        }
    }

    fn tokens(self) -> Option<[u64; 2]> {
        Some([self.tokens_in?, self.tokens_out?])
    }
}

impl Agreement {
    pub fn between(wire: &Trajectory, log: &Trajectory) -> Self {
        let mut on_task = wire.clone();
        on_task
            .subagent_trajectories
            .retain(|it| !matches!(it.extra.lane, Some(Lane::Side | Lane::Compaction)));
        let [all, on_task, logged] = [wire, &on_task, log].map(Totals::of);
        let is_rounded = |exact: Totals| {
            let close = |(exact, logged): (u64, u64)| {
                exact.abs_diff(logged) as f64 <= exact as f64 * MAX_ROUNDING_ERROR
            };
            let both = exact.tokens().zip(logged.tokens());
            log.spend().source == Source::Estimated
                && both.is_some_and(|(exact, logged)| exact.into_iter().zip(logged).all(close))
        };
        if all.tool_call_count != logged.tool_call_count {
            Self::Differs
        } else if all.tokens().is_none() || logged.tokens().is_none() {
            Self::TokensUnknown
        } else if logged == all {
            Self::Exact
        } else if logged == on_task {
            Self::OmitsSideCalls
        } else if is_rounded(all) || is_rounded(on_task) {
            Self::Rounded
        } else {
            Self::Differs
        }
    }
}
