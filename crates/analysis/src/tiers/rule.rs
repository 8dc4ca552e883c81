//! This module says which red tiers are regressions, when the tiers decide a verdict.

use canarygrid_wire::Mode;

use super::scenario::ScenarioTiers;
use super::thresholds::Tier;
use crate::Metric;

/// This holds what the answer depends on, apart from the tiers themselves.
#[derive(Debug, Clone, Copy)]
pub(crate) struct TierRule {
    pub(crate) mode: Mode,
    /// With the model's replies held fixed, fewer tokens are a saving and not less effort. So they
    /// block only if the user asks for the tiers by name.
    pub(crate) blocks_fall_in_tokens: bool,
}

impl TierRule {
    /// Returns whether any measure makes the scenario a regression.
    pub(crate) fn blocks(self, tiers: &ScenarioTiers) -> bool {
        tiers.has_red_success()
            || tiers.has_red_tool_shift()
            || Metric::ALL.into_iter().any(|metric| self.blocks_metric(tiers, metric))
    }

    /// Returns whether the metric makes the scenario a regression.
    pub(crate) fn blocks_metric(self, tiers: &ScenarioTiers, metric: Metric) -> bool {
        let is_red = tiers.metrics.get(&metric).is_some_and(|change| change.tier == Tier::Red);
        is_red && metric.affects_verdict_in(self.mode) && !self.excuses(tiers, metric)
    }

    /// Returns whether the metric is red only because of a fall in tokens that does not block.
    pub(crate) fn excuses(self, tiers: &ScenarioTiers, metric: Metric) -> bool {
        let Some(change) = tiers.metrics.get(&metric) else { return false };
        !self.blocks_fall_in_tokens
            && matches!(metric, Metric::TokensIn | Metric::TokensOut)
            && change.tier == Tier::Red
            && change.candidate < change.baseline
    }
}
