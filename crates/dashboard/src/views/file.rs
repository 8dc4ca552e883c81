//! This view serves one stored file of a trial, such as its patch or its wire log, as plain text.

use canarygrid_store::Trial;

use super::addresses::FileAddress;
use super::view::{ResponseFormat, View, ViewResponse};
use crate::context::ViewContext;
use crate::error::{Result, ViewError};

impl View for FileAddress {
    fn show(self, context: &ViewContext, _: ResponseFormat) -> Result<ViewResponse> {
        let run = context.runs.open(&self.run)?;
        let trial = Trial { arm: self.arm, scenario: self.scenario, number: self.trial };

        // The file comes from the attempt that is the trial's result, or else from the last
        // attempt.
        if let Some(attempt) = run.final_attempt(&trial)?
            && let Some(bytes) = attempt.folder.file(&self.path)?
        {
            return Ok(ViewResponse::PlainText(bytes));
        }
        Err(ViewError::not_found(format!("{:?} in that trial", self.path)))
    }
}
