//! The addresses of the trials that a page names.

use canarygrid_analysis::TrialRow;
use canarygrid_evidence::Run;
use canarygrid_report::html::Target;

use crate::views::{Address, File, Pair, Trial};

/// The runs that a page is made from, by name.
pub(crate) struct Origins<'a>(pub(crate) &'a [(&'a str, &'a Run)]);

impl Origins<'_> {
    /// `None` for [`Target::Rows`], which only the page itself can answer.
    pub(crate) fn address(&self, target: Target) -> Option<String> {
        Some(match target {
            Target::Trial(row) => self.trial(row)?.href(),
            Target::Event(row, at) => self.trial(row)?.at_event(at).href(),
            Target::File(row, path) => File::of(self.trial(row)?, path).href(),
            Target::Pair([ours, theirs]) => Pair::of(self.trial(ours)?, self.trial(theirs)?).href(),
            Target::Rows(_) => return None,
        })
    }

    fn trial(&self, row: &TrialRow) -> Option<Trial> {
        self.0.iter().find_map(|(name, run)| Some(Trial::of(name, run.trial_behind(row)?)))
    }
}
