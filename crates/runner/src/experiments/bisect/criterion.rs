//! This module decides how a release differs from the good one, in the respect that the user named.

use canarygrid_analysis::{
    Comparison, FingerprintChange, Metric, PROBE_PREFIX, Policy, ProbeFinding, Side, Tier,
    check_selector, judge,
};
use canarygrid_report::{describe_change, format_dollars};

use super::error::BisectError;
use super::probe_change::find_probe_change;
use crate::experiments::survey::find_changes;
use crate::probes::ProbeSuite;
use crate::settings::Settings;

/// A scripted trial measures these metrics without noise.
const METRICS: [Metric; 6] = [
    Metric::TokensIn,
    Metric::TokensOut,
    Metric::ToolCallCount,
    Metric::RetryCount,
    Metric::ToolErrors,
    Metric::CostUsd,
];

/// The change that the search looks for.
pub(super) enum Criterion {
    /// The text names a component of the fingerprint, or one of its fields.
    Fingerprint(String),
    Metric(Metric),
    /// A scenario that passed with the good release fails.
    Success,
    /// The text is as the user gave it, and the suite has only the probe that it names.
    Probe(String, ProbeSuite),
}

/// What is known about one release.
pub(super) struct ReleaseEvidence {
    pub(super) survey: Side,
    /// This is empty unless the criterion is a probe.
    pub(super) probes: Vec<ProbeFinding>,
}

/// How a release differs from the good one.
pub(super) struct ReleaseDifference {
    /// A release is bad if this is at least as severe as in the release that the user called bad.
    pub(super) severity: Tier,
    pub(super) summary: Vec<String>,
    pub(super) changes: Vec<FingerprintChange>,
}

impl Criterion {
    pub(super) fn parse(text: &str, settings: &Settings) -> Result<Self, BisectError> {
        let choose_probe = |name: &str| {
            let suite = ProbeSuite::load(settings)?.only(&[name.to_owned()])?;
            Ok::<_, BisectError>(Self::Probe(text.to_owned(), suite))
        };
        if let Some(name) = text.strip_prefix(PROBE_PREFIX) {
            return choose_probe(name);
        }
        if text == "success" {
            return Ok(Self::Success);
        }
        if let Some(metric) = METRICS.into_iter().find(|metric| metric.name() == text) {
            return Ok(Self::Metric(metric));
        }
        match check_selector(text) {
            Ok(()) => Ok(Self::Fingerprint(text.to_owned())),
            Err(problem) => choose_probe(text).map_err(|_| {
                let metrics = METRICS.map(Metric::name).join(", ");
                BisectError::UnknownCriterion { problem, metrics }
            }),
        }
    }

    pub(super) fn name(&self) -> &str {
        match self {
            Self::Fingerprint(text) | Self::Probe(text, _) => text,
            Self::Metric(metric) => metric.name(),
            Self::Success => "success",
        }
    }

    /// Finds how `other` differs from `good` in this respect.
    pub(super) fn find_difference(
        &self,
        good: &ReleaseEvidence,
        other: &ReleaseEvidence,
        policy: &Policy,
    ) -> Result<ReleaseDifference, BisectError> {
        let (good_probes, other_probes) = (&good.probes, &other.probes);
        let (good, other) = (&good.survey, &other.survey);
        match self {
            Self::Probe(..) => {
                let (severity, summary) = find_probe_change(good_probes, other_probes)?;
                Ok(ReleaseDifference { severity, summary, changes: Vec::new() })
            }
            Self::Fingerprint(selector) => compare_fingerprints(selector, good, other),
            Self::Metric(metric) => compare_metric(*metric, &compare(good, other, policy)),
            Self::Success => Ok(compare_success(&compare(good, other, policy))),
        }
    }
}

impl ReleaseDifference {
    /// Builds a difference that has no degrees: it is red if there is anything in the summary.
    fn from_summary(summary: Vec<String>, changes: Vec<FingerprintChange>) -> Self {
        let severity = if summary.is_empty() { Tier::Green } else { Tier::Red };
        Self { severity, summary, changes }
    }
}

fn compare(good: &Side, other: &Side, policy: &Policy) -> Comparison {
    judge([(good, other)], policy).comparisons.remove(0)
}

fn compare_fingerprints(
    selector: &str,
    good: &Side,
    other: &Side,
) -> Result<ReleaseDifference, BisectError> {
    let mut changes = find_changes(good, other)?;
    changes.retain(|change| change.is_under(selector));
    let summary = changes
        .iter()
        .map(|change| format!("{}: {}", change.path(), describe_change(change)))
        .collect();
    Ok(ReleaseDifference::from_summary(summary, changes))
}

fn compare_metric(
    metric: Metric,
    comparison: &Comparison,
) -> Result<ReleaseDifference, BisectError> {
    let Some(change) = comparison.suite.get(&metric) else {
        let arm = comparison.candidate.name.clone();
        return Err(BisectError::MetricUnknown { metric: metric.name(), arm });
    };
    let [before, after] = [change.baseline, change.candidate].map(|value| match metric {
        Metric::CostUsd => format_dollars(value),
        _ => format!("{value:.0}"),
    });
    let summary = format!("{}: {before} → {after}", metric.name());
    Ok(ReleaseDifference { severity: change.tier, summary: vec![summary], changes: Vec::new() })
}

fn compare_success(comparison: &Comparison) -> ReleaseDifference {
    let mut summary = Vec::new();
    for row in &comparison.scenarios {
        if row.success.is_some_and(|change| change.tier == Tier::Red) {
            summary.push(format!("{} fails", row.scenario));
        }
    }
    ReleaseDifference::from_summary(summary, Vec::new())
}

#[cfg(test)]
mod tests {
    use canarygrid_analysis::{Status, TrialRow};
    use canarygrid_wire::Mode;

    use super::*;
    use crate::error::{Classify, ErrorKind};
    use crate::test_support::assert_bad_input;

    fn scripted_side(status: Status, tool_calls: f64) -> Side {
        let mut row = TrialRow { status, mode: Mode::Scripted, ..TrialRow::new("arm", "task", 1) };
        row.measures.values.insert(Metric::ToolCallCount, tool_calls);
        Side::new("arm", vec![row])
    }

    /// Compares `other` with a good release that passes with 100 tool calls.
    fn find_difference(criterion: &str, other: &Side) -> Result<ReleaseDifference, BisectError> {
        let good = scripted_side(Status::Passed, 100.0);
        let [good, other] =
            [good, other.clone()].map(|survey| ReleaseEvidence { survey, probes: Vec::new() });
        parse(criterion)?.find_difference(&good, &other, &Policy::default())
    }

    fn parse(text: &str) -> Result<Criterion, BisectError> {
        Criterion::parse(text, &Settings::default())
    }

    #[test]
    fn a_criterion_is_success_a_metric_a_part_of_the_fingerprint_or_a_probe() {
        assert!(matches!(parse("success"), Ok(Criterion::Success)));
        assert!(matches!(parse("tokens_in"), Ok(Criterion::Metric(Metric::TokensIn))));
        for part in ["sampling.effort", "tools"] {
            assert!(matches!(parse(part), Ok(Criterion::Fingerprint(text)) if text == part));
        }
        for probe in ["probe.tools", "rate_limit"] {
            assert!(matches!(parse(probe), Ok(Criterion::Probe(text, _)) if text == probe));
        }
        assert_bad_input(parse("colour"), "--when: `colour` starts with none of");
        assert_bad_input(parse("probe.colour"), "`colour`, which is no probe");
    }

    #[test]
    fn a_metric_is_as_severe_as_its_tier() {
        let metric = Metric::ToolCallCount.name();
        let same = find_difference(metric, &scripted_side(Status::Passed, 100.0)).unwrap();
        assert_eq!(same.severity, Tier::Green);

        let doubled = find_difference(metric, &scripted_side(Status::Passed, 200.0)).unwrap();
        assert_eq!(doubled.severity, Tier::Red);
        assert_eq!(doubled.summary, [format!("{metric}: 100 → 200")]);
    }

    #[test]
    fn a_metric_that_was_not_measured_is_an_infrastructure_error() {
        let result = find_difference("tokens_in", &scripted_side(Status::Passed, 100.0));
        assert_eq!(result.err().unwrap().kind(), ErrorKind::Infrastructure);
    }

    #[test]
    fn success_ignores_metrics_and_names_the_scenarios_that_fail() {
        let slower = find_difference("success", &scripted_side(Status::Passed, 200.0)).unwrap();
        assert_eq!(slower.severity, Tier::Green);

        let failing = find_difference("success", &scripted_side(Status::Failed, 100.0)).unwrap();
        assert_eq!(failing.severity, Tier::Red);
        assert_eq!(failing.summary, ["task fails"]);
    }
}
