//! This module keeps earlier names of public items, so that programs written against them still build.

use canarygrid_analysis::{Prices, TrialRow};
use canarygrid_store::Trial;

pub use crate::AlignedRow as Row;
pub use crate::CallDifference as Departure;
pub use crate::StoredAttempt as Evidence;
pub use crate::TimelineEvent as Event;
pub use crate::TrialDetails as Dossier;
use crate::error::Result;
use crate::{Run, StoredAttempt, TrialDetails};

impl Run {
    /// This is the earlier name of [`Self::trial_details`].
    #[deprecated(note = "use `trial_details`")]
    pub fn dossier(&self, trial: &Trial, prices: &Prices) -> Result<Option<TrialDetails>> {
        self.trial_details(trial, prices)
    }

    /// This is the earlier name of [`Self::final_attempt`].
    #[deprecated(note = "use `final_attempt`")]
    pub fn last_word(&self, trial: &Trial) -> Result<Option<StoredAttempt>> {
        self.final_attempt(trial)
    }

    /// This is the earlier name of [`Self::find_trial_of_row`].
    #[deprecated(note = "use `find_trial_of_row`")]
    pub fn trial_behind(&self, row: &TrialRow) -> Option<Trial> {
        self.find_trial_of_row(row)
    }
}
