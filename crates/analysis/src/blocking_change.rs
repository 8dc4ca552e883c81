//! This module describes the changes that block an upgrade, and finds those that a team has accepted.
//!
//! An accepted change covers a later one only in the same upgrade, with the same value, and at no
//! greater size. So accepting what one run found does not accept whatever the next one finds.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::upgrade::Upgrade;

/// One change that blocks an upgrade, or that would if it had not been accepted.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct BlockingChange {
    /// This names what changed, as in `sampling.effort`, `probe.hooks` or `metric.tokens_in`.
    pub change: String,
    /// This says what kind of harm it does.
    pub kind: ChangeKind,
    /// This describes the change, with no full stop.
    pub sentence: String,
    /// This is true if the change no longer blocks.
    pub accepted: bool,
    /// This is the reason that was given for accepting it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// This entry for `gate.accept` would accept it in every upgrade, if there is such an entry.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub entry: Option<String>,
    /// This is the position of the comparison in its judgement, counted from 0.
    pub comparison: usize,
    /// A comparison lists the change among its reasons in these words, if they are not the sentence.
    /// Programs read those reasons, so they keep the wording of the first release.
    #[serde(skip)]
    pub(crate) released_wording: Option<String>,
    /// This tells the change from any other to the same thing.
    #[serde(skip)]
    pub(crate) value: Option<String>,
    /// This holds the change's size in each place that has it, such as a scenario.
    #[serde(skip)]
    pub(crate) sizes: BTreeMap<String, ChangeSize>,
}

/// The kinds of change that block. The most harmful comes first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ChangeKind {
    /// Tasks or tool calls that worked now fail.
    Failure,
    /// The requests have lost something, such as a tool.
    Loss,
    /// A probe shows a loss.
    Probe,
    /// Dollars, tokens or tool calls have changed.
    Metric,
    /// A part of the requests that `gate.block_on` lists has changed.
    Setting,
    /// Live trials were stopped by a regression before they could rule out this other change.
    Doubt,
}

/// How large a change is. A fall is negative.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct ChangeSize {
    pub(crate) measured: f64,
    /// Another run of the same arms may measure up to this.
    pub(crate) limit: f64,
}

/// The changes that a team has accepted in one upgrade.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct AcceptedUpgrade {
    /// The changes are accepted in this upgrade, and in no other.
    pub upgrade: Upgrade,
    /// This says why.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// These are the changes.
    pub changes: Vec<AcceptedChange>,
}

/// One accepted change, as it is stored.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct AcceptedChange {
    change: String,
    /// This is for whoever reviews the file, and is never compared.
    #[serde(default)]
    what: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    value: Option<String>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    up_to: BTreeMap<String, f64>,
}

/// This collects the blocking changes of one comparison, and marks those that are accepted.
pub(crate) struct ChangeReview<'a> {
    accepted: Vec<&'a AcceptedUpgrade>,
    comparison: usize,
    pub(crate) changes: Vec<BlockingChange>,
}

impl BlockingChange {
    pub(crate) fn new(kind: ChangeKind, change: String, sentence: String) -> Self {
        Self {
            change,
            kind,
            sentence,
            accepted: false,
            reason: None,
            entry: None,
            comparison: 0,
            released_wording: None,
            value: None,
            sizes: BTreeMap::new(),
        }
    }

    /// Marks the change as one that the `gate.accept` setting accepts.
    pub(crate) fn accept_by_setting(&mut self) {
        self.accepted = true;
        self.reason = Some("it is listed under gate.accept".to_owned());
    }

    /// Returns whether accepting either of the two changes accepts the other too.
    pub fn is_same_as(&self, other: &Self) -> bool {
        (&self.change, &self.value, &self.sizes) == (&other.change, &other.value, &other.sizes)
    }
}

impl ChangeSize {
    /// Returns a size whose limit is further from zero by `allowance`, and is rounded for a reader.
    pub(crate) fn new(measured: f64, allowance: f64) -> Self {
        let limit = ((measured.abs() + allowance) * 10.0).ceil() / 10.0;
        Self { measured, limit: limit.copysign(measured) }
    }
}

impl AcceptedUpgrade {
    /// Creates the record that accepts `changes` in `upgrade`.
    pub fn new(upgrade: Upgrade, reason: Option<String>, changes: &[&BlockingChange]) -> Self {
        let changes = changes.iter().copied().map(AcceptedChange::new).collect();
        Self { upgrade, reason, changes }
    }
}

impl AcceptedChange {
    /// Creates the record that covers `found`, and the same change in another run.
    pub fn new(found: &BlockingChange) -> Self {
        Self {
            change: found.change.clone(),
            what: found.sentence.clone(),
            value: found.value.clone(),
            up_to: found.sizes.iter().map(|(place, size)| (place.clone(), size.limit)).collect(),
        }
    }

    /// Returns whether `found` is this change, and is no larger.
    pub fn covers(&self, found: &BlockingChange) -> bool {
        let is_within_limit = |(place, size): (&String, &ChangeSize)| {
            let limit = self.up_to.get(place);
            limit.is_some_and(|limit| (limit.min(0.0)..=limit.max(0.0)).contains(&size.measured))
        };
        self.change == found.change
            && self.value == found.value
            && found.sizes.iter().all(is_within_limit)
    }
}

impl<'a> ChangeReview<'a> {
    pub(crate) fn new(all: &'a [AcceptedUpgrade], upgrade: &Upgrade, comparison: usize) -> Self {
        let accepted = all.iter().filter(|entry| entry.upgrade == *upgrade).collect();
        Self { accepted, comparison, changes: Vec::new() }
    }

    pub(crate) fn accepts(&self, change: &BlockingChange) -> bool {
        self.find_entry(change).is_some()
    }

    /// Records a change. Returns the reason to list if it blocks, and `None` if it is accepted.
    pub(crate) fn add(&mut self, mut change: BlockingChange) -> Option<String> {
        change.comparison = self.comparison;
        if let Some(entry) = self.find_entry(&change) {
            change.accepted = true;
            change.reason.clone_from(&entry.reason);
        }
        let reason = change.released_wording.as_ref().unwrap_or(&change.sentence);
        let reason = (!change.accepted).then(|| reason.clone());
        self.changes.push(change);
        reason
    }

    fn find_entry(&self, change: &BlockingChange) -> Option<&'a AcceptedUpgrade> {
        let mut entries = self.accepted.iter().copied();
        entries.find(|entry| entry.changes.iter().any(|accepted| accepted.covers(change)))
    }
}

#[cfg(test)]
mod tests {
    use canarygrid_wire::{Mode, Route};
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::{Judgement, Metric, Policy, Side, Status, TrialRow, Verdict, judge};

    /// Builds a side with six trials of each scenario, which use about the given tokens.
    fn build_side(mode: Mode, version: &str, tokens: &[f64]) -> Side {
        let mut rows = Vec::new();
        for (scenario, tokens) in tokens.iter().enumerate() {
            for trial in 1..=6 {
                let mut row = TrialRow::new(version, &format!("task{scenario}"), trial);
                (row.status, row.mode) = (Status::Passed, mode);
                (row.harness, row.version) = (Some("agent".to_owned()), Some(version.to_owned()));
                row.measures.values.insert(Metric::TokensIn, tokens + f64::from(trial));
                rows.push(row);
            }
        }
        Side::new(version, rows)
    }

    fn judge_upgrade(mode: Mode, version: &str, tokens: &[f64], policy: &Policy) -> Judgement {
        let baseline = build_side(mode, "1", &vec![1000.0; tokens.len()]);
        judge([(&baseline, &build_side(mode, version, tokens))], policy)
    }

    fn accept_all(judgement: &Judgement) -> Policy {
        let changes: Vec<&BlockingChange> = judgement.blocking.iter().collect();
        let reason = Some("it is worth it".to_owned());
        let entry = AcceptedUpgrade::new(judgement.upgrades[0].clone(), reason, &changes);
        Policy::default().accept([entry])
    }

    #[test]
    fn only_the_same_change_in_the_same_upgrade_is_accepted() {
        let accepted_tokens = [1500.0, 1200.0, 1000.0];
        let judge_scripted = |version, tokens: [f64; 3], policy| {
            judge_upgrade(Mode::Scripted, version, &tokens, policy)
        };
        let strict = Policy::default();
        let policy = accept_all(&judge_scripted("2", accepted_tokens, &strict));

        let again = judge_scripted("2", [1505.0, 1180.0, 1000.0], &policy);
        assert_eq!(again.verdict, Verdict::Pass);
        assert_eq!(again.blocking[0].reason.as_deref(), Some("it is worth it"));

        for (version, tokens) in [
            ("3", accepted_tokens),
            ("2", [1500.0, 1300.0, 1000.0]),
            ("2", [1500.0, 1200.0, 1200.0]),
        ] {
            assert_eq!(judge_scripted(version, tokens, &policy).verdict, Verdict::Regression);
        }
    }

    #[test]
    fn an_accepted_rise_in_live_trials_covers_neither_a_larger_one_nor_a_fall() {
        let judge_live = |tokens, policy| judge_upgrade(Mode::Live, "2", &[tokens; 8], policy);
        let strict = Policy::default();
        let policy = accept_all(&judge_live(1400.0, &strict));

        assert_eq!(judge_live(1400.0, &strict).verdict, Verdict::Regression);
        assert_eq!(judge_live(1420.0, &policy).verdict, Verdict::Pass);
        assert_eq!(judge_live(1800.0, &policy).verdict, Verdict::Regression);
        assert_eq!(judge_live(750.0, &policy).verdict, Verdict::Regression);
    }

    #[test]
    fn an_accepted_rise_in_live_dollars_covers_neither_costly_outliers_nor_another_route() {
        let judge_costs = |outlier: f64, route, policy: &Policy| {
            let mut sides = ["1", "2"].map(|version| build_side(Mode::Live, version, &[1000.0; 8]));
            for (side, usd) in sides.iter_mut().zip([1.0, 1.4]) {
                for (index, row) in side.trials.iter_mut().enumerate() {
                    let factor = if index == 0 && usd > 1.0 { outlier } else { 1.0 };
                    row.measures
                        .values
                        .insert(Metric::CostUsd, (usd + f64::from(row.trial) / 1e3) * factor);
                }
                if route == Route::Direct {
                    side.mark_as_direct();
                }
            }
            judge([(&sides[0], &sides[1])], policy)
        };
        let policy = accept_all(&judge_costs(1.0, Route::Direct, &Policy::default()));

        assert_eq!(judge_costs(1.0, Route::Direct, &policy).verdict, Verdict::Pass);
        assert_eq!(judge_costs(200.0, Route::Direct, &policy).verdict, Verdict::Regression);
        assert_eq!(judge_costs(1.0, Route::Proxy, &policy).verdict, Verdict::Regression);
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..Default::default()
        })]

        #[test]
        fn accepting_all_that_blocks_gives_a_pass(tokens in prop::collection::vec(1.0..1e6, 1..5)) {
            let blocked = judge_upgrade(Mode::Scripted, "2", &tokens, &Policy::default());
            let accepted = judge_upgrade(Mode::Scripted, "2", &tokens, &accept_all(&blocked));
            prop_assert_eq!(accepted.verdict, Verdict::Pass);
        }
    }
}
