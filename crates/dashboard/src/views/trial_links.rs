//! This module gives the templates of `canarygrid-report` the addresses of the trials they link to.

use canarygrid_analysis::TrialRow;
use canarygrid_evidence::Run;
use canarygrid_report::html::Target;

use super::addresses::{Address, FileAddress, PairAddress, TrialAddress};

/// This finds the addresses of trials within the runs that one page shows.
pub(super) struct TrialLinks<'a> {
    /// Each run follows its name.
    runs: Vec<(&'a str, &'a Run)>,
}

impl<'a> TrialLinks<'a> {
    pub(super) fn new(runs: impl Into<Vec<(&'a str, &'a Run)>>) -> Self {
        Self { runs: runs.into() }
    }

    /// Returns the URL of `target`, or `None` if none of the runs has its trial.
    ///
    /// It also returns `None` for [`Target::Rows`], which refers to the current page. A view with a
    /// timeline handles that target itself, with [`format_row_href`].
    pub(super) fn find_href(&self, target: Target) -> Option<String> {
        match target {
            Target::Trial(row) => Some(self.find_trial(row)?.href()),
            Target::Event(row, position) => {
                Some(TrialAddress { event: Some(position + 1), ..self.find_trial(row)? }.href())
            }
            Target::File(row, path) => Some(FileAddress::new(self.find_trial(row)?, path).href()),
            Target::Pair([baseline, candidate]) => {
                let baseline = self.find_trial(baseline)?;
                let candidate = self.find_trial(candidate)?;
                Some(PairAddress::new(&baseline, &candidate).href())
            }
            Target::Rows(_) => None,
        }
    }

    fn find_trial(&self, row: &TrialRow) -> Option<TrialAddress> {
        for (name, run) in &self.runs {
            if let Some(trial) = run.find_trial_of_row(row) {
                return Some(TrialAddress::new(name, trial));
            }
        }
        None
    }
}

/// Returns a URL that opens `page` and scrolls to a row of its timeline. Rows are counted from 1.
pub(super) fn format_row_href(page: &impl Address, row: usize) -> String {
    format!("{}#row-{row}", page.href())
}
