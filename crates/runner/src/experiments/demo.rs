//! This module defines the demonstration, which is a scripted run that needs no key.

use std::path::Path;

use canarygrid_store::{RunFolder, StoreError};

use crate::planning::{PlanError, RequestOptions, RunRequest};
use crate::settings::Settings;

const ARMS: [&str; 3] = ["claude-code@2.1.59", "claude-code@2.1.92", "aider@0.86.2"];
const REPORT_FILE: &str = "report.html";

/// The demonstration. It ignores the user's settings, because they could make it a live run.
#[derive(Default)]
pub struct Demo {
    settings: Settings,
}

impl Demo {
    /// Returns the default settings, with which the demonstration is run and judged.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// Builds the request for the demonstration's run in the folder `out`.
    pub fn build_request(&self, out: &Path) -> Result<RunRequest<'_>, PlanError> {
        let arms = ARMS.map(String::from).into();
        let options = RequestOptions { arms, ..RequestOptions::default() };
        options.build_request_on_both_routes(1, out, &self.settings)
    }

    /// Stores the HTML report in the run's folder, and returns its path.
    pub fn store_report(folder: &RunFolder, html: &str) -> Result<String, StoreError> {
        folder.put_derived(REPORT_FILE, html.as_bytes())?;
        Ok(format!("{folder}/derived/{REPORT_FILE}"))
    }
}
