//! One arm's trials: a side of a comparison.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use canarygrid_wire::{Mode, Source};
use serde::Serialize;

use crate::metric::mean;
use crate::{Fingerprint, Metric, Status, TrialRow};

#[derive(Debug, Clone, PartialEq)]
pub struct Side {
    pub name: String,
    pub trials: Vec<TrialRow>,
    /// By scenario, where the source kept the wire.
    pub fingerprints: BTreeMap<String, Fingerprint>,
    /// The sandbox's limits, in words.
    pub resources: Option<String>,
    /// Sides from one run were interleaved. `None` where the source does not say.
    pub run: Option<String>,
    /// What must be said wherever the side is shown.
    pub labels: BTreeSet<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct ArmSummary {
    pub name: String,
    pub harness: Option<String>,
    pub version: Option<String>,
    pub model: Option<String>,
    pub mode: Mode,
    /// Trials by the name of their status.
    pub trials: BTreeMap<&'static str, usize>,
    /// Per scored trial.
    pub means: BTreeMap<Metric, f64>,
    pub tokens_source: Source,
    /// How many scripted steps of each kind the harness could not perform.
    pub skipped_steps: BTreeMap<String, usize>,
}

impl Side {
    pub fn new(name: &str, trials: Vec<TrialRow>) -> Self {
        Self {
            name: name.to_owned(),
            trials,
            fingerprints: BTreeMap::new(),
            resources: None,
            run: None,
            labels: BTreeSet::new(),
        }
    }

    /// Splits rows by arm, in the order that arms first appear. A copied trial counts once.
    pub fn group(rows: impl IntoIterator<Item = TrialRow>) -> Vec<Self> {
        let mut sides: Vec<Self> = Vec::new();
        let mut positions = BTreeMap::new();
        let mut seen = HashSet::new();
        for row in
            rows.into_iter().filter(|row| row.trial_id.clone().is_none_or(|id| seen.insert(id)))
        {
            let position = *positions.entry(row.arm.clone()).or_insert_with(|| {
                sides.push(Self::new(&row.arm, Vec::new()));
                sides.len() - 1
            });
            sides[position].trials.push(row);
        }
        sides
    }

    pub fn count(&self, status: Status) -> usize {
        self.trials.iter().filter(|trial| trial.status == status).count()
    }

    pub fn by_scenario(&self) -> BTreeMap<&str, Vec<&TrialRow>> {
        let mut scenarios: BTreeMap<&str, Vec<&TrialRow>> = BTreeMap::new();
        for trial in &self.trials {
            scenarios.entry(&trial.scenario).or_default().push(trial);
        }
        scenarios
    }

    pub fn summary(&self) -> ArmSummary {
        let scored = || self.trials.iter().filter(|trial| trial.status.is_scored());
        let distinct = |field: fn(&TrialRow) -> Option<&str>| {
            let values: BTreeSet<&str> = self.trials.iter().filter_map(field).collect();
            (!values.is_empty()).then(|| Vec::from_iter(values).join(", "))
        };
        let mean_of =
            |metric| Some((metric, mean(scored().filter_map(|trial| trial.measures.get(metric)))?));
        let mut skipped_steps = BTreeMap::new();
        for kind in self.trials.iter().flat_map(|trial| &trial.skipped_steps) {
            *skipped_steps.entry(kind.clone()).or_default() += 1;
        }
        ArmSummary {
            name: self.name.clone(),
            harness: distinct(|trial| trial.harness.as_deref()),
            version: distinct(|trial| trial.version.as_deref()),
            model: distinct(|trial| trial.model.as_deref()),
            mode: self.trials.first().map_or(Mode::Live, |trial| trial.mode),
            trials: Status::ALL.map(|status| (status.name(), self.count(status))).into(),
            means: Metric::ALL.into_iter().filter_map(mean_of).collect(),
            tokens_source: scored()
                .map(|trial| trial.measures.tokens_source)
                .max()
                .unwrap_or(Source::Unknown),
            skipped_steps,
        }
    }
}

impl ArmSummary {
    pub fn count(&self, status: Status) -> usize {
        self.trials.get(status.name()).copied().unwrap_or(0)
    }
}
