//! This module loads a probe's trial from the store, and answers the questions that probes ask of it.

use canarygrid_evidence::{EvidenceError, StoredAttempt};
use canarygrid_harnesses::Manifest;
use canarygrid_scenarios::Tree;
use canarygrid_store::{Attempt, Failure, Outcome};
use canarygrid_wire::{Call, Lane, Request, ToolResult, WireLog};

/// Everything that was observed in one trial of a probe.
pub(crate) struct ProbeTrial<'a> {
    pub(crate) manifest: &'a Manifest,
    pub(crate) attempt: Attempt,
    pub(crate) wire: WireLog,
    /// These are the harness's own logs, from the agent's home.
    pub(crate) logs: Tree,
}

impl<'a> ProbeTrial<'a> {
    pub(crate) fn load(
        manifest: &'a Manifest,
        evidence: StoredAttempt,
    ) -> Result<Self, EvidenceError> {
        let logs = evidence.folder.files(|path| path.starts_with("home/"))?.part("home");
        Ok(Self { manifest, wire: evidence.wire()?, attempt: evidence.attempt, logs })
    }

    /// Returns the calls of the main conversation, each with its index in the wire log.
    pub(crate) fn main_calls(&self) -> impl DoubleEndedIterator<Item = (usize, &Call)> {
        self.wire.calls().iter().enumerate().filter(|(_, call)| call.lane == Some(Lane::Main))
    }

    pub(crate) fn first_request(&self) -> Request {
        self.main_calls().next().and_then(|(index, _)| self.wire.request(index)).unwrap_or_default()
    }

    /// Returns whether `text` is in the first request's messages or tool descriptions.
    pub(crate) fn first_request_contains(&self, text: &str) -> bool {
        let request = self.first_request();
        request.messages.iter().any(|message| message.text().contains(text))
            || request.tools.iter().any(|tool| tool.description.contains(text))
    }

    /// Returns the last result of a tool that the harness sent to the model.
    pub(crate) fn last_tool_result(&self) -> Option<ToolResult> {
        let (index, _) = self.main_calls().next_back()?;
        self.wire.request(index)?.tool_results().next_back().cloned()
    }

    pub(crate) fn passed(&self) -> bool {
        self.attempt.outcome == Outcome::Passed
    }

    pub(crate) fn timed_out(&self) -> bool {
        matches!(self.attempt.outcome, Outcome::Failed { reason: Failure::AgentTimedOut, .. })
    }

    /// Returns whether the harness had no way to perform a scripted step of this kind.
    pub(crate) fn skipped_step(&self, kind: &str) -> bool {
        self.attempt.skipped_steps.iter().any(|step| step.kind == kind)
    }
}
