//! This module writes and reads baseline files. Such a file holds trials that are reduced to what a
//! comparison needs, so it is small enough to commit and to review.

use std::collections::{BTreeMap, BTreeSet};

use canarygrid_transcript::Family;
use canarygrid_wire::{Mode, UsageSource};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::arm_probes::{ArmProbes, ProbesByArm};
use crate::fingerprint::{FingerprintDetails, select_for_baseline};
use crate::json_layout::format_for_review;
use crate::scenario_identity::summarize_digests;
use crate::{Fingerprint, Measures, Metric, Side, Status, TrialRow};

const FORMAT: u32 = 1;

/// This key holds the format, and tells a baseline from any other JSON.
const FORMAT_KEY: &str = "canarygrid_baseline";

/// This error says why a baseline file cannot be read.
#[derive(Debug, thiserror::Error)]
pub enum BaselineError {
    /// The file is not the JSON of a baseline.
    #[error("{0}; restore the baseline from version control, or write it again")]
    Damaged(#[from] serde_json::Error),
    /// The file has a format that this version does not know.
    #[error("the baseline has format {0}, and this canarygrid reads {FORMAT}; upgrade canarygrid")]
    Newer(u32),
    /// The lists of the named scenario disagree on the number of trials.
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
    tokens_source: UsageSource,
    labels: BTreeSet<String>,
    scenarios: BTreeMap<String, StoredScenario>,
    fingerprints: BTreeMap<String, Fingerprint>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    probes: Option<ArmProbes>,
    /// These are kept apart from their fingerprints, so that the first release can read the file.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    fingerprint_details: BTreeMap<String, FingerprintDetails>,
}

/// Each list has one entry for each trial, so that a change to a metric is one line of a diff.
type Columns<Key> = BTreeMap<Key, Vec<Option<f64>>>;

#[derive(Serialize, Deserialize)]
struct StoredScenario {
    digest: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    aliases: Vec<String>,
    success: Vec<Option<bool>>,
    metrics: Columns<Metric>,
    families: Columns<Family>,
    tools: Columns<String>,
}

/// Returns whether the text is a baseline file, whatever the order and the layout of its keys.
pub fn is_baseline(text: &str) -> bool {
    let text = text.trim_start_matches('\u{feff}');
    let quoted_key = format!("\"{FORMAT_KEY}\"");
    let mut after_each_key = text.split(&quoted_key).skip(1);
    if !after_each_key.any(|rest| rest.trim_start().starts_with(':')) {
        return false;
    }

    // A log may hold the key too, but not at the top level of its first event.
    let mut values = serde_json::Deserializer::from_str(text).into_iter();
    match values.next() {
        Some(Ok::<Value, _>(first)) => first.get(FORMAT_KEY).is_some(),
        // A damaged baseline counts, so that reading it says what is wrong.
        _ => true,
    }
}

/// Returns a baseline file of the scored trials. The same trials in any order give the same bytes.
pub fn write_baseline(sides: &[Side]) -> String {
    write_baseline_with_probes(sides, &ProbesByArm::new())
}

/// Does the same as [`write_baseline`], and also keeps what the probes found on the sides.
pub fn write_baseline_with_probes(sides: &[Side], probes: &ProbesByArm) -> String {
    let arms: Vec<StoredArm> =
        sides.iter().map(|side| StoredArm::from_side(side, probes.get(&side.name))).collect();
    format_for_review(&json!(File { canarygrid_baseline: FORMAT, arms }))
}

/// Returns one side for each arm of a baseline file.
pub fn read_baseline(text: &str) -> Result<Vec<Side>, BaselineError> {
    Ok(read_baseline_with_probes(text)?.0)
}

/// Does the same as [`read_baseline`], and also returns what the probes found on the arms.
pub fn read_baseline_with_probes(text: &str) -> Result<(Vec<Side>, ProbesByArm), BaselineError> {
    let text = text.trim_start_matches('\u{feff}');

    // The format is read first, because the arms of a newer format may not parse.
    let format = serde_json::from_str::<File<IgnoredAny>>(text)?.canarygrid_baseline;
    if format != FORMAT {
        return Err(BaselineError::Newer(format));
    }

    let file: File<Vec<StoredArm>> = serde_json::from_str(text)?;
    let mut sides = Vec::new();
    let mut probes = ProbesByArm::new();
    for mut arm in file.arms {
        probes.extend(arm.probes.take().map(|found| (arm.name.clone(), found)));
        sides.push(arm.into_side()?);
    }
    Ok((sides, probes))
}

impl StoredArm {
    fn from_side(side: &Side, probes: Option<&ArmProbes>) -> Self {
        let summary = side.summary();

        let mut scenarios = BTreeMap::new();
        for (name, mut trials) in side.by_scenario() {
            trials.retain(|trial| trial.status.is_scored());
            if !trials.is_empty() {
                scenarios
                    .insert(name.to_owned(), StoredScenario::from_trials(&trials, summary.mode));
            }
        }

        let mut fingerprints = select_for_baseline(&side.fingerprints);
        let fingerprint_details = fingerprints
            .iter_mut()
            .filter_map(|(scenario, fingerprint)| {
                Some((scenario.clone(), fingerprint.details.take()?))
            })
            .collect();

        Self {
            name: summary.name,
            harness: summary.harness,
            version: summary.version,
            model: summary.model,
            mode: summary.mode,
            resources: side.resources.clone(),
            tokens_source: summary.tokens_source,
            labels: side.labels.clone(),
            scenarios,
            fingerprints,
            probes: probes.cloned().map(ArmProbes::without_evidence),
            fingerprint_details,
        }
    }

    fn into_side(mut self) -> Result<Side, BaselineError> {
        for (scenario, fingerprint) in &mut self.fingerprints {
            fingerprint.details = self.fingerprint_details.remove(scenario);
        }

        let mut trials = Vec::new();
        for (name, scenario) in &self.scenarios {
            if !scenario.has_lists_of_equal_length() {
                return Err(BaselineError::Ragged(name.clone()));
            }
            for index in 0..scenario.success.len() {
                trials.push(self.restore_trial(name, scenario, index));
            }
        }

        Ok(Side {
            name: self.name,
            trials,
            fingerprints: self.fingerprints,
            resources: self.resources,
            run: Some(FORMAT_KEY.to_owned()),
            labels: self.labels,
        })
    }

    fn restore_trial(&self, name: &str, scenario: &StoredScenario, index: usize) -> TrialRow {
        let mut trial = TrialRow {
            status: match scenario.success[index] {
                Some(true) => Status::Passed,
                Some(false) => Status::Failed,
                None => Status::Ungraded,
            },
            measures: Measures {
                values: read_row(&scenario.metrics, index),
                families: read_row(&scenario.families, index),
                tools: read_row(&scenario.tools, index),
                tokens_source: self.tokens_source,
                ..Measures::default()
            },
            mode: self.mode,
            harness: self.harness.clone(),
            version: self.version.clone(),
            model: self.model.clone(),
            scenario_digest: scenario.digest.clone(),
            ..TrialRow::new(&self.name, name, index as u32 + 1)
        };
        trial.add_scenario_aliases(&scenario.aliases);
        trial
    }
}

impl StoredScenario {
    fn from_trials(trials: &[&TrialRow], mode: Mode) -> Self {
        let mut trials: Vec<TrialRow> = trials.iter().copied().cloned().collect();

        // Without a live model, times are only noise, and would change the file at every writing.
        if mode != Mode::Live {
            for trial in &mut trials {
                trial.measures.values.retain(|metric, _| !metric.kind().is_time());
            }
        }
        trials.sort_by_cached_key(|TrialRow { status, measures, .. }| {
            (*status, format!("{:?}", (&measures.values, &measures.families, &measures.tools)))
        });

        let (digest, aliases) = summarize_digests(&trials);
        Self {
            digest,
            aliases,
            success: trials.iter().map(|trial| trial.status.success()).collect(),
            metrics: build_columns(&trials, |measures| &measures.values),
            families: build_columns(&trials, |measures| &measures.families),
            tools: build_columns(&trials, |measures| &measures.tools),
        }
    }

    fn has_lists_of_equal_length(&self) -> bool {
        let mut lists =
            self.metrics.values().chain(self.families.values()).chain(self.tools.values());
        lists.all(|list| list.len() == self.success.len())
    }
}

fn build_columns<Key: Ord + Clone>(
    trials: &[TrialRow],
    select_values: impl Fn(&Measures) -> &BTreeMap<Key, f64>,
) -> Columns<Key> {
    let mut columns = Columns::new();
    for (index, trial) in trials.iter().enumerate() {
        for (key, value) in select_values(&trial.measures) {
            let column = columns.entry(key.clone()).or_insert_with(|| vec![None; trials.len()]);
            column[index] = Some(*value);
        }
    }
    columns
}

/// Returns the known values of the trial at `index`.
fn read_row<Key: Ord + Clone>(columns: &Columns<Key>, index: usize) -> BTreeMap<Key, f64> {
    let mut row = BTreeMap::new();
    for (key, column) in columns {
        if let Some(Some(value)) = column.get(index) {
            row.insert(key.clone(), *value);
        }
    }
    row
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_baseline_is_read_with_its_keys_sorted_and_in_any_layout() {
        let rows = (1..=9).map(|number| TrialRow::new("arm", &format!("task{number}"), 1));
        let written = write_baseline(&Side::group(rows));
        let mut sorted: Value = serde_json::from_str(&written).unwrap();
        sorted.sort_all_objects();

        let spaced = format!("\u{feff}{}{sorted:#}", "\r\n".repeat(200)).replace("\":", "\" :");
        for text in [sorted.to_string(), spaced] {
            assert!(is_baseline(&text));
            assert_eq!(read_baseline(&text).unwrap(), read_baseline(&written).unwrap());
        }
    }

    #[test]
    fn a_damaged_baseline_is_one_and_a_file_that_only_mentions_the_key_is_not() {
        assert!(is_baseline(r#"{"canarygrid_baseline": 1, "arms": ["#));
        assert!(!is_baseline("arm,scenario\ncanarygrid_baseline,task\n"));
        assert!(!is_baseline(r#"{"type": "user", "result": {"canarygrid_baseline": 1}}"#));
    }
}
