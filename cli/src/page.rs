//! The report as one HTML file.

use std::path::Path;

use canarygrid_analysis::{Prices, TrialRow};
use canarygrid_evidence::{Findings, Run};
use canarygrid_store::RunFolder;

use crate::exit::Result;

/// Trials have pages of their own if they come from one of `sources` that is a run folder.
pub(crate) fn page(
    findings: &Findings,
    sources: &[impl AsRef<Path>],
    prices: &Prices,
) -> Result<String> {
    let folders = sources.iter().map(|source| RunFolder::at(source.as_ref()));
    let runs = folders.filter(RunFolder::holds_a_run).map(Run::open);
    let runs = runs.collect::<std::result::Result<Vec<_>, _>>()?;
    let load = |row: &TrialRow| {
        let found = runs.iter().find_map(|run| Some((run, run.trial_behind(row)?)));
        found.map_or(Ok(None), |(run, trial)| run.dossier(&trial, prices))
    };
    Ok(canarygrid_report::html::standalone(findings, load)?)
}
