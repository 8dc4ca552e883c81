//! A baseline file: trials reduced to what a comparison needs, small enough to commit and review.

use std::collections::{BTreeMap, BTreeSet};

use canarygrid_transcript::Family;
use canarygrid_wire::{Mode, Source};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{Fingerprint, Metric, Side, Status, TrialRow};

const FORMAT: u32 = 1;
const MARK: &str = "canarygrid_baseline";

#[derive(Debug, thiserror::Error)]
pub enum BaselineError {
    #[error("{0}; restore the baseline from version control, or write it again")]
    Damaged(#[from] serde_json::Error),
    #[error("the baseline has format {0}, and this canarygrid reads {FORMAT}; upgrade canarygrid")]
    Newer(u32),
    #[error("the lists under `{0}` differ in length; restore the baseline, or write it again")]
    Ragged(String),
}

#[derive(Serialize, Deserialize)]
struct File<Arms> {
    canarygrid_baseline: u32,
    arms: Arms,
}

#[derive(Serialize, Deserialize)]
struct StoredArm {
    name: String,
    harness: Option<String>,
    version: Option<String>,
    model: Option<String>,
    mode: Mode,
    resources: Option<String>,
    tokens_source: Source,
    labels: BTreeSet<String>,
    scenarios: BTreeMap<String, StoredScenario>,
    fingerprints: BTreeMap<String, Fingerprint>,
}

/// Each list has one entry per trial, so that a metric's change is one line of a diff.
#[derive(Serialize, Deserialize)]
struct StoredScenario {
    digest: Option<String>,
    success: Vec<Option<bool>>,
    metrics: BTreeMap<Metric, Vec<Option<f64>>>,
    families: BTreeMap<Family, Vec<Option<f64>>>,
    tools: BTreeMap<String, Vec<Option<f64>>>,
}

pub fn is_baseline(text: &str) -> bool {
    text[..text.floor_char_boundary(200)].contains(MARK)
}

/// Keeps the scored trials. The same trials in any order give the same bytes.
pub fn write_baseline(sides: &[Side]) -> String {
    let mut text = String::new();
    lay_out(
        &json!(File {
            canarygrid_baseline: FORMAT,
            arms: Vec::from_iter(sides.iter().map(StoredArm::of))
        }),
        0,
        &mut text,
    );
    text + "\n"
}

pub fn read_baseline(text: &str) -> Result<Vec<Side>, BaselineError> {
    let text = text.trim_start_matches('\u{feff}');
    match serde_json::from_str::<File<serde::de::IgnoredAny>>(text)?.canarygrid_baseline {
        FORMAT => serde_json::from_str::<File<Vec<StoredArm>>>(text)?
            .arms
            .into_iter()
            .map(StoredArm::into_side)
            .collect(),
        newer => Err(BaselineError::Newer(newer)),
    }
}

impl StoredArm {
    fn of(side: &Side) -> Self {
        let summary = side.summary();
        let scenarios = side.by_scenario().into_iter().filter_map(|(name, mut trials)| {
            trials.retain(|trial| trial.status.is_scored());
            (!trials.is_empty())
                .then(|| (name.to_owned(), StoredScenario::of(trials, summary.mode)))
        });
        let first_fingerprint = side
            .fingerprints
            .first_key_value()
            .map(|(scenario, it)| (scenario.clone(), it.clone().abridged()));
        Self {
            scenarios: scenarios.collect(),
            fingerprints: first_fingerprint.into_iter().collect(),
            resources: side.resources.clone(),
            labels: side.labels.clone(),
            name: summary.name,
            harness: summary.harness,
            version: summary.version,
            model: summary.model,
            mode: summary.mode,
            tokens_source: summary.tokens_source,
        }
    }

    fn into_side(self) -> Result<Side, BaselineError> {
        let mut trials = Vec::new();
        for (name, stored) in &self.scenarios {
            let mut lists = stored
                .metrics
                .values()
                .chain(stored.families.values())
                .chain(stored.tools.values());
            if lists.any(|list| list.len() != stored.success.len()) {
                return Err(BaselineError::Ragged(name.clone()));
            }
            for (index, success) in stored.success.iter().enumerate() {
                let mut trial = TrialRow {
                    status: success.map_or(Status::Ungraded, |passed| {
                        if passed { Status::Passed } else { Status::Failed }
                    }),
                    mode: self.mode,
                    harness: self.harness.clone(),
                    version: self.version.clone(),
                    model: self.model.clone(),
                    scenario_digest: stored.digest.clone(),
                    ..TrialRow::new(&self.name, name, index as u32 + 1)
                };
                let measures = &mut trial.measures;
                (measures.values, measures.families) =
                    (entry(&stored.metrics, index), entry(&stored.families, index));
                (measures.tools, measures.tokens_source) =
                    (entry(&stored.tools, index), self.tokens_source);
                trials.push(trial);
            }
        }
        Ok(Side {
            fingerprints: self.fingerprints,
            resources: self.resources,
            labels: self.labels,
            run: Some(MARK.to_owned()),
            ..Side::new(&self.name, trials)
        })
    }
}

impl StoredScenario {
    fn of(trials: Vec<&TrialRow>, mode: Mode) -> Self {
        // Without a live model, times are only noise, and would change the file at every writing.
        let kept = |metric: &Metric, _: &mut f64| {
            mode == Mode::Live || !(metric.is_latency() || *metric == Metric::DurationMs)
        };
        let mut trials: Vec<TrialRow> = trials.into_iter().cloned().collect();
        trials.iter_mut().for_each(|trial| trial.measures.values.retain(kept));
        trials.sort_by_cached_key(|TrialRow { status, measures, .. }| {
            (*status, format!("{:?}", (&measures.values, &measures.families, &measures.tools)))
        });
        let digests: BTreeSet<&str> =
            trials.iter().filter_map(|trial| trial.scenario_digest.as_deref()).collect();
        Self {
            digest: (!digests.is_empty()).then(|| Vec::from_iter(digests).join(", ")),
            success: trials.iter().map(|trial| trial.status.success()).collect(),
            metrics: columns(&trials, |trial| &trial.measures.values),
            families: columns(&trials, |trial| &trial.measures.families),
            tools: columns(&trials, |trial| &trial.measures.tools),
        }
    }
}

fn columns<K: Ord + Clone>(
    trials: &[TrialRow],
    of: impl Fn(&TrialRow) -> &BTreeMap<K, f64>,
) -> BTreeMap<K, Vec<Option<f64>>> {
    let mut columns = BTreeMap::new();
    for (index, trial) in trials.iter().enumerate() {
        for (key, value) in of(trial) {
            columns.entry(key.clone()).or_insert_with(|| vec![None; trials.len()])[index] =
                Some(*value);
        }
    }
    columns
}

fn entry<K: Ord + Clone>(
    columns: &BTreeMap<K, Vec<Option<f64>>>,
    index: usize,
) -> BTreeMap<K, f64> {
    columns.iter().filter_map(|(key, list)| Some((key.clone(), (*list.get(index)?)?))).collect()
}

/// JSON with a line for each field, but each list of plain values on one line.
fn lay_out(value: &Value, depth: usize, text: &mut String) {
    let (brackets, entries): (_, Vec<(String, &Value)>) = match value {
        Value::Object(fields) if fields.len() > 1 || fields.values().any(Value::is_object) => (
            ['{', '}'],
            fields.iter().map(|(name, field)| (format!("{}: ", json!(name)), field)).collect(),
        ),
        Value::Array(items) if items.iter().any(Value::is_object) => {
            (['[', ']'], items.iter().map(|item| (String::new(), item)).collect())
        }
        Value::Array(items) => {
            let spelled = |item: &Value| {
                item.as_f64().map_or_else(|| item.to_string(), |number| number.to_string())
            };
            return text.push_str(&format!(
                "[{}]",
                items.iter().map(spelled).collect::<Vec<_>>().join(", ")
            ));
        }
        plain => return text.push_str(&plain.to_string()),
    };
    text.push(brackets[0]);
    for (position, (label, entry)) in entries.iter().enumerate() {
        text.push_str(&format!(
            "{}\n{}{label}",
            if position == 0 { "" } else { "," },
            "  ".repeat(depth + 1)
        ));
        lay_out(entry, depth + 1, text);
    }
    text.push_str(&format!("\n{}{}", "  ".repeat(depth), brackets[1]));
}
