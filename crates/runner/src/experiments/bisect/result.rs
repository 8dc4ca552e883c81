//! This module holds what a search has found so far. At the end it is the command's JSON output.

use canarygrid_analysis::FingerprintChange;
use serde::Serialize;

use super::criterion::ReleaseDifference;

const FORMAT: u32 = 1;

/// The two releases between which the change happened, and how the search reached them.
#[derive(Serialize)]
pub struct BisectResult {
    format: u32,
    /// This is the harness as the user named it.
    pub harness: String,
    #[serde(rename = "when")]
    pub criterion: String,
    pub last_good: String,
    pub first_bad: String,
    /// These lines say how `first_bad` differs from the release that the user called good.
    pub summary: Vec<String>,
    changes: Vec<FingerprintChange>,
    /// The versions are in the order in which they were tried, starting with the two ends.
    pub tried: Vec<String>,
    pub skipped: Vec<SkippedVersion>,
    /// This is false if a skipped release lies between `last_good` and `first_bad`.
    pub exact: bool,
}

/// A release that could not be judged.
#[derive(Serialize)]
pub struct SkippedVersion {
    pub version: String,
    #[serde(rename = "why")]
    pub reason: String,
    /// This is the release's position in the package index.
    #[serde(skip)]
    pub(super) position: usize,
}

impl BisectResult {
    /// Starts from the two ends of the search, and the difference between them.
    pub(super) fn new(
        harness: &str,
        criterion: &str,
        good: String,
        bad: String,
        difference: ReleaseDifference,
    ) -> Self {
        Self {
            format: FORMAT,
            harness: harness.to_owned(),
            criterion: criterion.to_owned(),
            tried: vec![good.clone(), bad.clone()],
            last_good: good,
            first_bad: bad,
            summary: difference.summary,
            changes: difference.changes,
            skipped: Vec::new(),
            exact: true,
        }
    }

    /// Returns the command that shows everything that changed between the two releases.
    pub fn diff_command(&self) -> String {
        let Self { harness, last_good, first_bad, .. } = self;
        format!("canarygrid diff {harness}@{last_good} {harness}@{first_bad}")
    }

    pub(super) fn record_bad(&mut self, version: String, difference: ReleaseDifference) {
        self.first_bad = version;
        self.summary = difference.summary;
        self.changes = difference.changes;
    }

    /// Records a skipped release. The reason is put on one line, to fit in a list.
    pub(super) fn record_skipped(&mut self, version: String, position: usize, reason: &str) {
        let reason = reason.split_whitespace().collect::<Vec<_>>().join(" ");
        self.skipped.push(SkippedVersion { version, reason, position });
    }
}
