//! This module defines the addresses of the views that other views link to.
//!
//! An address is a struct whose fields are the parameters of the query. The same struct is parsed
//! from a request and written into a link, so the two cannot disagree. The addresses are kept apart
//! from their views because views link to each other in both directions.

use canarygrid_store::Trial;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// The path and the query of a view.
pub(super) trait Address: Serialize + DeserializeOwned {
    /// The path has no slash. Links between views are then relative, and a proxy may serve the
    /// dashboard under any prefix.
    const PATH: &str;

    /// Returns the relative URL of this address.
    fn href(&self) -> String {
        let query = serde_urlencoded::to_string(self).unwrap_or_default();
        if query.is_empty() { Self::PATH.to_owned() } else { format!("{}?{query}", Self::PATH) }
    }
}

/// The address of one page of the list of runs.
#[derive(Serialize, Deserialize)]
pub(super) struct RunListAddress {
    /// If this is set, only the runs of this series are listed.
    pub(super) series: Option<String>,
    /// Pages are counted from 1.
    pub(super) page: Option<usize>,
}

impl Address for RunListAddress {
    const PATH: &str = "runs";
}

/// The address of one run's progress or report.
#[derive(Serialize, Deserialize)]
pub(super) struct RunAddress {
    pub(super) run: String,
}

impl Address for RunAddress {
    const PATH: &str = "run";
}

/// The address of the charts of one series of runs.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct TrendsAddress {
    /// The default is the series with the most runs.
    pub(super) series: Option<String>,
    /// This metric gets the large chart.
    pub(super) metric: Option<String>,
    /// This many of the latest runs are drawn.
    pub(super) last: Option<usize>,
}

impl Address for TrendsAddress {
    const PATH: &str = "trends";
}

impl TrendsAddress {
    pub(super) fn for_series(series: &str) -> Self {
        Self { series: Some(series.to_owned()), metric: None, last: None }
    }
}

/// The address of a comparison. Each side is written as `RUN` or `RUN/ARM`.
#[derive(Serialize, Deserialize)]
pub(super) struct CompareAddress {
    pub(super) baseline: Option<String>,
    pub(super) candidate: Option<String>,
}

impl Address for CompareAddress {
    const PATH: &str = "compare";
}

/// The address of one trial.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct TrialAddress {
    pub(super) run: String,
    pub(super) arm: String,
    pub(super) scenario: String,
    pub(super) trial: u32,
    /// The page shows the part of the timeline that holds this row. Rows are counted from 1.
    pub(super) row: Option<usize>,
    /// The page shows only the event in this row, with all of its text.
    pub(super) event: Option<usize>,
}

impl Address for TrialAddress {
    const PATH: &str = "trial";
}

impl TrialAddress {
    pub(super) fn new(run: &str, trial: Trial) -> Self {
        let Trial { arm, scenario, number } = trial;
        Self { run: run.to_owned(), arm, scenario, trial: number, row: None, event: None }
    }

    /// Returns the trial as the store identifies it.
    pub(super) fn to_trial(&self) -> Trial {
        Trial { arm: self.arm.clone(), scenario: self.scenario.clone(), number: self.trial }
    }
}

/// The address of one stored file of a trial.
#[derive(Serialize, Deserialize)]
pub(super) struct FileAddress {
    pub(super) run: String,
    pub(super) arm: String,
    pub(super) scenario: String,
    pub(super) trial: u32,
    pub(super) path: String,
}

impl Address for FileAddress {
    const PATH: &str = "file";
}

impl FileAddress {
    pub(super) fn new(trial: TrialAddress, path: &str) -> Self {
        let TrialAddress { run, arm, scenario, trial, .. } = trial;
        Self { run, arm, scenario, trial, path: path.to_owned() }
    }
}

/// The address of two trials of one scenario, side by side. Each side is written as `RUN/ARM`.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct PairAddress {
    pub(super) scenario: String,
    baseline: String,
    baseline_trial: u32,
    candidate: String,
    candidate_trial: u32,
    /// The page shows the part of the timelines that holds this row. Rows are counted from 1, and
    /// the default is the first row in which the trials diverge.
    pub(super) row: Option<usize>,
}

impl Address for PairAddress {
    const PATH: &str = "pair";
}

impl PairAddress {
    pub(super) fn new(baseline: &TrialAddress, candidate: &TrialAddress) -> Self {
        Self {
            scenario: baseline.scenario.clone(),
            baseline: format_side(&baseline.run, Some(&baseline.arm)),
            baseline_trial: baseline.trial,
            candidate: format_side(&candidate.run, Some(&candidate.arm)),
            candidate_trial: candidate.trial,
            row: None,
        }
    }

    pub(super) fn baseline(&self) -> TrialAddress {
        self.build_trial_address(&self.baseline, self.baseline_trial)
    }

    pub(super) fn candidate(&self) -> TrialAddress {
        self.build_trial_address(&self.candidate, self.candidate_trial)
    }

    fn build_trial_address(&self, side: &str, number: u32) -> TrialAddress {
        let (run, arm) = parse_side(side);
        let arm = arm.unwrap_or_default().to_owned();
        TrialAddress::new(run, Trial { arm, scenario: self.scenario.clone(), number })
    }
}

/// Writes a side as `RUN/ARM`, or as `RUN` if it has no arm.
pub(super) fn format_side(run: &str, arm: Option<&str>) -> String {
    match arm {
        Some(arm) => format!("{run}/{arm}"),
        None => run.to_owned(),
    }
}

/// Splits `RUN` or `RUN/ARM` into the names of the run and the arm. The name of an arm may contain
/// slashes, but the name of a run cannot.
pub(super) fn parse_side(side: &str) -> (&str, Option<&str>) {
    match side.split_once('/') {
        Some((run, arm)) => (run, Some(arm)),
        None => (side, None),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pair_keeps_an_arm_whose_name_has_a_slash() {
        let trial = Trial { arm: "team/agent".into(), scenario: "bug_fix".into(), number: 2 };
        let baseline = TrialAddress::new("monday", trial.clone());
        let candidate = TrialAddress::new("tuesday", trial);

        let pair = PairAddress::new(&baseline, &candidate);
        assert_eq!(
            pair.href(),
            "pair?scenario=bug_fix&baseline=monday%2Fteam%2Fagent&baseline_trial=2\
             &candidate=tuesday%2Fteam%2Fagent&candidate_trial=2"
        );
        assert_eq!(pair.baseline().href(), baseline.href());
        assert_eq!(pair.candidate().href(), candidate.href());
    }
}
