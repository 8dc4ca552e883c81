//! This module holds the data behind a trend: the finished runs of one series, and the moments at
//! which a harness version or the setup changed between two of them.

use canarygrid_analysis::Metric;
use canarygrid_report::{MetricValue, format_rate};
use canarygrid_wire::UsageSource;
use jiff::Timestamp;
use serde::Serialize;

use crate::overview::{ArmOverview, RunOverview};

/// Something about an arm that a trend can draw.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum TrendMetric {
    /// This is the share of the graded trials that passed.
    Success,
    /// This is the mean of a metric per scored trial.
    Mean(Metric),
}

impl TrendMetric {
    pub(super) fn all() -> impl Iterator<Item = Self> {
        [Self::Success].into_iter().chain(Metric::ALL.map(Self::Mean))
    }

    pub(super) fn from_name(name: &str) -> Option<Self> {
        Self::all().find(|metric| metric.name() == name)
    }

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Success => "success",
            Self::Mean(metric) => metric.name(),
        }
    }

    /// Returns the arm's value of this metric, or `None` if it is unknown.
    pub(super) fn read_value(self, arm: &ArmOverview) -> Option<f64> {
        let graded = arm.passed + arm.failed;
        match self {
            Self::Success if graded == 0 => None,
            Self::Success => Some(arm.passed as f64 / graded as f64),
            Self::Mean(metric) => arm.means.get(&metric).copied(),
        }
    }

    pub(super) fn format_value(self, value: f64, tokens_source: UsageSource) -> String {
        match self {
            Self::Success => format_rate(value),
            Self::Mean(metric) => {
                MetricValue { metric, value: Some(value), tokens_source }.to_string()
            }
        }
    }
}

/// The finished runs of one series, and the changes between them. Both are ordered oldest first.
pub(super) struct SeriesHistory {
    pub(super) runs: Vec<RunOverview>,
    pub(super) changes: Vec<SeriesChange>,
}

/// A difference between a run and the run before it. Either one arm has a new harness version, or
/// the setup of the whole run changed.
#[derive(Serialize)]
pub(super) struct SeriesChange {
    /// The later run was created at this time.
    pub(super) at: Timestamp,
    pub(super) run_before: String,
    pub(super) run: String,
    /// This names the arm with the new version, if that arm has the same name in both runs.
    pub(super) arm: Option<String>,
    /// This is the new version. It is `None` for a change of the setup.
    pub(super) version: Option<String>,
    pub(super) description: String,
}

impl SeriesHistory {
    /// Returns the history of `runs`, which must be ordered oldest first.
    pub(super) fn new(runs: Vec<RunOverview>) -> Self {
        let changes = runs.windows(2).flat_map(|pair| find_changes(&pair[0], &pair[1])).collect();
        Self { runs, changes }
    }

    /// Returns whether any arm of any run has a value for `metric`.
    pub(super) fn has_values(&self, metric: TrendMetric) -> bool {
        self.arms().any(|arm| metric.read_value(arm).is_some())
    }

    /// Returns the metric that gets the large chart if the address names none.
    pub(super) fn choose_default_metric(&self) -> TrendMetric {
        let input_tokens = TrendMetric::Mean(Metric::TokensIn);
        if self.has_values(input_tokens) { input_tokens } else { TrendMetric::Success }
    }

    /// Returns [`UsageSource::Estimated`] if the tokens of any arm in any run are an estimate.
    pub(super) fn tokens_source(&self) -> UsageSource {
        let has_estimates = self.arms().any(|arm| arm.tokens_source == UsageSource::Estimated);
        if has_estimates { UsageSource::Estimated } else { UsageSource::Wire }
    }

    fn arms(&self) -> impl Iterator<Item = &ArmOverview> {
        self.runs.iter().flat_map(|run| &run.arms)
    }
}

/// Returns when the run was created. Only a run with an unreadable plan has no such time, and it
/// has no overview either.
pub(super) fn creation_time(run: &RunOverview) -> Timestamp {
    run.entry.created_at.unwrap_or_default()
}

fn find_changes(before: &RunOverview, after: &RunOverview) -> Vec<SeriesChange> {
    let mut changes = Vec::new();
    for (old_arm, new_arm) in before.arms.iter().zip(&after.arms) {
        if let (Some(old_version), Some(new_version)) = (&old_arm.version, &new_arm.version)
            && old_version != new_version
        {
            let harness = new_arm.harness.as_ref().unwrap_or(&new_arm.name);
            let description = format!("{harness} {old_version} → {new_version}");
            let mut change = SeriesChange::between(before, after, description);
            change.version = Some(new_version.clone());
            if old_arm.name == new_arm.name {
                change.arm = Some(new_arm.name.clone());
            }
            changes.push(change);
        }
    }

    if before.setup_digest != after.setup_digest {
        let description = "The scenarios, a model or the mode changed".to_owned();
        changes.push(SeriesChange::between(before, after, description));
    }
    changes
}

impl SeriesChange {
    /// Returns a change that names no arm and no version.
    fn between(before: &RunOverview, after: &RunOverview, description: String) -> Self {
        Self {
            at: creation_time(after),
            run_before: before.entry.name.clone(),
            run: after.entry.name.clone(),
            arm: None,
            version: None,
            description,
        }
    }
}
