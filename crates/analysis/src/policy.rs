//! This module holds the user's choices about how to reach a verdict.

use canarygrid_wire::Mode;

use crate::allowance::MissingEvidence;
use crate::blocking_change::AcceptedUpgrade;
use crate::gaps::Gap;
use crate::{BlockingRules, InterimAnalysis, Margins, Rule, Side, Status, Thresholds};

/// A policy holds the user's choices about how to reach a verdict.
#[derive(Debug, Clone, Default)]
pub struct Policy {
    /// This rule judges live trials, and it is the gate by default. The tiers judge all others.
    pub rule: Option<Rule>,
    /// These are the limits of the tiers.
    pub thresholds: Thresholds,
    /// These say which changes to a fingerprint are regressions.
    pub blocking: BlockingRules,
    /// These are the margins of the gate.
    pub margins: Margins,
    /// This is the current interim analysis, if the trials are judged more than once as they arrive.
    pub look: Option<InterimAnalysis>,
}

impl Policy {
    /// Returns this policy, under which a pass may also lack these kinds of evidence.
    #[must_use]
    pub fn allow_missing(mut self, kinds: impl IntoIterator<Item = MissingEvidence>) -> Self {
        self.margins.pass.allowed_missing.extend(kinds);
        self
    }

    /// Returns this policy, under which the changes in `upgrades` no longer block.
    #[must_use]
    pub fn accept(mut self, upgrades: impl IntoIterator<Item = AcceptedUpgrade>) -> Self {
        self.margins.pass.accepted.extend(upgrades);
        self
    }

    pub(crate) fn accepted(&self) -> &[AcceptedUpgrade] {
        &self.margins.pass.accepted
    }

    /// Returns the rule that judges trials of this mode.
    pub(crate) fn choose_rule(&self, mode: Mode) -> Rule {
        if mode == Mode::Live { self.rule.unwrap_or(Rule::Gate) } else { Rule::Tiers }
    }

    /// Returns whether the user has allowed this kind of evidence to be missing.
    pub(crate) fn may_lack(&self, kind: MissingEvidence) -> bool {
        self.margins.pass.allowed_missing.contains(&kind)
    }

    /// Returns whether a pass may have this gap. A user who asks for the tiers on a source that has
    /// no grades at all, such as a harness's own logs, asks to judge it by its numbers alone.
    pub(crate) fn allows(&self, gap: &Gap, sides: [&Side; 2]) -> bool {
        let has_grades = |side: &Side| side.count(Status::Passed) + side.count(Status::Failed) > 0;
        let asks_for_metrics_alone =
            self.rule == Some(Rule::Tiers) && !sides.into_iter().any(has_grades);

        self.may_lack(gap.kind) || (gap.kind == MissingEvidence::Grades && asks_for_metrics_alone)
    }
}
