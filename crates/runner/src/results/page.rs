//! This module builds a report as one HTML file, with a page for each trial whose run is at hand.

use std::path::Path;

use canarygrid_analysis::{Prices, TrialRow};
use canarygrid_evidence::{EvidenceError, Findings, Run, TrialDetails};
use canarygrid_store::RunFolder;

/// Builds the report. A trial gets its own page if it is from one of `sources` that is a run folder.
pub fn build_html_report(
    findings: &Findings,
    sources: &[impl AsRef<Path>],
    prices: &Prices,
) -> Result<String, EvidenceError> {
    let folders = sources.iter().map(|source| RunFolder::at(source.as_ref()));
    let runs: Vec<Run> =
        folders.filter(RunFolder::holds_a_run).map(Run::open).collect::<Result<_, _>>()?;
    canarygrid_report::html::standalone(findings, |row: &TrialRow| read_details(&runs, row, prices))
}

fn read_details(
    runs: &[Run],
    row: &TrialRow,
    prices: &Prices,
) -> Result<Option<TrialDetails>, EvidenceError> {
    for run in runs {
        if let Some(trial) = run.find_trial_of_row(row) {
            return run.trial_details(&trial, prices);
        }
    }
    Ok(None)
}
