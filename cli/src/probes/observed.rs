//! One probe's trial, and the questions that probes ask of it.

use canarygrid_evidence::Evidence;
use canarygrid_harnesses::Manifest;
use canarygrid_scenarios::Tree;
use canarygrid_store::{Attempt, Failure, Outcome};
use canarygrid_wire::{Call, Lane, Message, Request, ToolResult, WireLog};

use crate::exit::Result;

pub(crate) struct Observed<'a> {
    pub(super) manifest: &'a Manifest,
    pub(super) attempt: Attempt,
    pub(super) wire: WireLog,
    /// The harness's own logs.
    pub(super) home: Tree,
}

impl<'a> Observed<'a> {
    pub(crate) fn new(manifest: &'a Manifest, evidence: Evidence) -> Result<Self> {
        let home = evidence.folder.files(|path| path.starts_with("home/"))?.part("home");
        Ok(Self { manifest, wire: evidence.wire()?, attempt: evidence.attempt, home })
    }

    pub(super) fn main_calls(&self) -> impl DoubleEndedIterator<Item = (usize, &Call)> {
        self.wire.calls().iter().enumerate().filter(|(_, call)| call.lane == Some(Lane::Main))
    }

    pub(super) fn first_request(&self) -> Request {
        self.main_calls().next().and_then(|(index, _)| self.wire.request(index)).unwrap_or_default()
    }

    pub(super) fn last_result(&self) -> Option<ToolResult> {
        self.wire.request(self.main_calls().next_back()?.0)?.tool_results().next_back().cloned()
    }

    /// Whether `marker` is anywhere in the first request, tool descriptions included.
    pub(super) fn opens_with(&self, marker: &str) -> bool {
        let request = self.first_request();
        let descriptions = request.tools.iter().map(|tool| tool.description.clone());
        request
            .messages
            .iter()
            .map(Message::text)
            .chain(descriptions)
            .any(|text| text.contains(marker))
    }

    pub(super) fn passed(&self) -> bool {
        self.attempt.outcome == Outcome::Passed
    }

    pub(super) fn timed_out(&self) -> bool {
        matches!(self.attempt.outcome, Outcome::Failed { reason: Failure::AgentTimedOut, .. })
    }

    pub(super) fn skipped(&self, kind: &str) -> bool {
        self.attempt.skipped_steps.iter().any(|step| step.kind == kind)
    }
}
