//! This module holds what the store says about one submission, in the form that the coordinator
//! passes around.

use canarygrid_store::{Demands, Plan, RunFolder, RunOptions, SubmissionEnd, SubmissionFolder};
use tonic::Status;

use crate::queue::SubmissionId;
use crate::store_calls::call_store;

/// The records of one submission. They never change, so they may be cached.
pub(crate) struct StoredSubmission {
    pub(crate) id: SubmissionId,
    pub(crate) run_folder: RunFolder,
    pub(crate) plan: Plan,
    pub(crate) options: RunOptions,
    pub(crate) demands: Demands,
}

impl StoredSubmission {
    pub(crate) fn folder(&self) -> SubmissionFolder {
        self.run_folder.submission(self.id.number)
    }

    /// Returns how many trials the submission covers, including those that have a result already.
    pub(crate) fn planned_trials(&self) -> u32 {
        self.plan.count_within(self.options.rounds)
    }

    /// Reads how the submission ended, or returns `None` if it has not.
    pub(crate) async fn read_end(&self) -> Result<Option<SubmissionEnd>, Status> {
        let folder = self.folder();
        call_store(move || folder.end()).await
    }
}
