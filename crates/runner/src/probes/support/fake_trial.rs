//! This module builds trials by hand, so that a probe can be tested without running a harness.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use canarygrid_harnesses::Manifest;
use canarygrid_scenarios::Tree;
use canarygrid_store::{Attempt, Failure, Outcome, SkippedStep};
use canarygrid_wire::{Call, Lane, WireLog};
use jiff::Timestamp;
use serde_json::{Value, json};

use super::trial::ProbeTrial;

/// This harness has everything that the probes examine.
static MANIFEST: LazyLock<Manifest> =
    LazyLock::new(|| canarygrid_harnesses::builtin("claude-code").unwrap().unwrap());

pub(crate) fn timed_out() -> Outcome {
    Outcome::Failed { reason: Failure::AgentTimedOut, detail: String::new() }
}

impl ProbeTrial<'static> {
    /// Returns a trial that ended with `outcome`, and made no call.
    pub(crate) fn fake(outcome: Outcome) -> Self {
        let attempt = Attempt::new_at(outcome, Timestamp::UNIX_EPOCH);
        Self { manifest: &MANIFEST, attempt, wire: WireLog::default(), logs: Tree::default() }
    }

    /// Adds `count` calls with an empty request to the main conversation.
    pub(crate) fn with_main_calls(mut self, count: usize) -> Self {
        for _ in 0..count {
            self = self.with_call(Lane::Main, &json!({}));
        }
        self
    }

    /// Adds a call in Anthropic's protocol.
    pub(crate) fn with_call(mut self, lane: Lane, body: &Value) -> Self {
        let call = Call {
            method: "POST".to_owned(),
            target: "/v1/messages".to_owned(),
            headers: BTreeMap::new(),
            lane: Some(lane),
            started_at: Timestamp::UNIX_EPOCH,
            ended_at: Timestamp::UNIX_EPOCH,
            status: Some(200),
            response: String::new(),
            fault: None,
            spend: None,
        };
        self.wire.push(call, body);
        self
    }

    pub(crate) fn with_skipped_step(mut self, kind: &str) -> Self {
        self.attempt.skipped_steps.push(SkippedStep { number: 1, kind: kind.to_owned() });
        self
    }
}
