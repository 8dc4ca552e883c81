//! This module keeps earlier names of public items, so that programs written against them still build.

pub use crate::AttemptStart as Start;
pub use crate::InfraError as Breakdown;
pub use crate::Requirement as Need;
pub use crate::RunOptions as Terms;
pub use crate::SubmissionEnd as End;
pub use crate::SubmissionFolder as SittingFolder;
use crate::{InfraError, Outcome, RunFolder, RunOptions, StoreError, SubmissionFolder};

impl Outcome {
    /// This is the earlier name of [`Outcome::infra_error`].
    #[deprecated(note = "use `infra_error`")]
    pub fn broke(reason: InfraError, detail: impl ToString) -> Self {
        Self::infra_error(reason, detail)
    }

    /// This is the earlier name of [`Outcome::infra_error_reason`].
    #[deprecated(note = "use `infra_error_reason`")]
    pub fn breakdown(&self) -> Option<InfraError> {
        self.infra_error_reason()
    }
}

impl RunFolder {
    /// This is the earlier name of [`RunFolder::submission`].
    #[deprecated(note = "use `submission`")]
    pub fn sitting(&self, number: u32) -> SubmissionFolder {
        self.submission(number)
    }

    /// This is the earlier name of [`RunFolder::last_submission`].
    #[deprecated(note = "use `last_submission`")]
    pub fn last_sitting(&self) -> Result<Option<SubmissionFolder>, StoreError> {
        self.last_submission()
    }

    /// This is the earlier name of [`RunFolder::put_derived`].
    #[deprecated(note = "use `put_derived`")]
    pub fn keep_derived(&self, name: &str, bytes: &[u8]) -> Result<(), StoreError> {
        self.put_derived(name, bytes)
    }
}

impl SubmissionFolder {
    /// This is the earlier name of [`SubmissionFolder::options`].
    #[deprecated(note = "use `options`")]
    pub fn terms(&self) -> Result<Option<RunOptions>, StoreError> {
        self.options()
    }
}
