//! This module says what a gate check must provide, and holds the helpers that checks share.
//!
//! A check runs in three steps. It first arranges the samples into strata. If it needs a permutation
//! test, it then describes its test statistic. Last, it reports the effects that it measured.

use crate::gate::effect::{Effect, Finding, Measure};
use crate::gate::margins::Margins;
use crate::gate::observation::{LogMetric, ScenarioSample};
use crate::gate::permutation::{NullDistribution, TestStatistic};

/// A gate check is one statistical test of the gate.
pub(super) struct GateCheck {
    /// This is the check's share of the gate's false-alarm rate.
    pub(super) alpha: f64,
    /// The check reads the logarithms of these metrics. Success and the tool mix are always there.
    pub(super) metrics: &'static [LogMetric],
    /// The check's test statistic has this many variables. An exact test has none.
    pub(super) permuted_variables: usize,
    /// This function arranges the samples for the check.
    pub(super) prepare: for<'a> fn(&[ScenarioSample<'a>]) -> Box<dyn PreparedCheck + 'a>,
}

/// A prepared check holds the data of one comparison, arranged for one gate check.
pub(super) trait PreparedCheck {
    /// Returns the statistic for the permutation test, or `None` if the check uses an exact test.
    fn test_statistic(&self) -> Option<TestStatistic<'_>> {
        None
    }

    /// Returns the changes that the check measured. There are none if its measure is unknown.
    fn measure_effects(&self, context: &CheckContext) -> Vec<Effect>;

    /// Returns how much of the suite the check could test. Only one check reports on each measure.
    fn coverage(&self) -> Vec<Coverage> {
        Vec::new()
    }
}

/// The gate hands this to a check when it asks for the check's effects.
pub(super) struct CheckContext<'a> {
    pub(super) margins: &'a Margins,
    /// This is the part of the check's alpha that the current analysis may spend.
    pub(super) alpha: f64,
    /// Each confidence bound must hold with this probability.
    pub(super) confidence: f64,
    /// This belongs to the check's test statistic. It is empty if the check has none.
    pub(super) null_distribution: NullDistribution,
}

/// This says in how many scenarios both sides know a measure.
pub(crate) struct Coverage {
    pub(crate) measure: Measure,
    pub(crate) scenarios: usize,
}

/// Returns the effects that bear on the verdict, worst first. If none does, it returns the one that
/// comes closest.
pub(super) fn select_notable_effects(mut effects: Vec<Effect>) -> Vec<Effect> {
    effects.sort_by(|left, right| {
        let worst_finding_first = right.finding().cmp(&left.finding());
        let smallest_p_value_first = left.p_value.total_cmp(&right.p_value);
        let largest_harm_first = right.harm().total_cmp(&left.harm());
        worst_finding_first.then(smallest_p_value_first).then(largest_harm_first)
    });

    let notable = effects.partition_point(|effect| effect.finding() != Finding::Clear);
    effects.truncate(notable.max(1));
    effects
}

/// Converts a difference between two logarithms into a change in percent.
pub(super) fn log_ratio_to_percent(log_ratio: f64) -> f64 {
    100.0 * log_ratio.exp_m1()
}
