//! This module collects what an attempt measures and writes, and packs it for the coordinator.

use std::collections::BTreeMap;

use bytes::Bytes;
use canarygrid_scenarios::{Tree, TreeEntry};
use canarygrid_store::{ATTEMPT, Attempt, Outcome, SkippedStep, is_storable};
use canarygrid_wire::{Charge, Spend};
use jiff::Timestamp;
use serde_json::json;

use crate::capabilities::Capabilities;

/// This file of an attempt holds the agent's standard output.
pub(super) const STDOUT_LOG: &str = "stdout.log";
/// This file of an attempt holds the agent's standard error.
pub(super) const STDERR_LOG: &str = "stderr.log";
/// If an attempt's patch is too large to store, this file takes its place and says so.
pub(super) const PATCH_OMITTED: &str = "patch-omitted.txt";
/// This folder of an attempt holds the files that were copied from the agent's home.
pub(super) const HOME_FILES: &str = "home";

/// An attempt's files, by their paths in its folder.
pub(super) type AttemptFiles = BTreeMap<String, Vec<u8>>;

/// What an attempt has measured and written so far. It has no outcome until it becomes a report.
///
/// The measurements mean the same as the fields of [`Attempt`] that have the same names.
#[derive(Clone)]
pub(super) struct AttemptRecord {
    pub(super) started_at: Timestamp,
    pub(super) files: AttemptFiles,
    pub(super) duration_ms: Option<u64>,
    pub(super) exit_code: Option<i32>,
    pub(super) spend: Spend,
    pub(super) charged: Charge,
    pub(super) work_of: Option<u32>,
    pub(super) skipped_steps: Vec<SkippedStep>,
    pub(super) reward: Option<f64>,
    pub(super) shared_sandbox: bool,
    pub(super) similarity: Option<f64>,
    pub(super) judgement: Option<String>,
    pub(super) stops_run: bool,
}

/// An attempt in the form that the coordinator stores.
pub(crate) struct AttemptReport {
    pub(crate) attempt: Attempt,
    files: AttemptFiles,
}

impl AttemptRecord {
    /// Returns the record of an attempt that has measured nothing yet.
    pub(super) fn new(started_at: Timestamp) -> Self {
        Self {
            started_at,
            files: AttemptFiles::new(),
            duration_ms: None,
            exit_code: None,
            spend: Spend::default(),
            charged: Charge::default(),
            work_of: None,
            skipped_steps: Vec::new(),
            reward: None,
            shared_sandbox: false,
            similarity: None,
            judgement: None,
            stops_run: false,
        }
    }

    /// Adds a file, or replaces the one at that path.
    pub(super) fn add_file(&mut self, path: &str, bytes: impl Into<Vec<u8>>) {
        self.files.insert(path.to_owned(), bytes.into());
    }

    /// Takes over the measurements of an earlier attempt whose work is graded again. What the
    /// completion gates measured is left out, because they measure it anew.
    pub(super) fn copy_measurements(&mut self, earlier: &Attempt) {
        self.duration_ms = earlier.duration_ms;
        self.exit_code = earlier.exit_code;
        self.spend = earlier.spend;
        self.skipped_steps.clone_from(&earlier.skipped_steps);
        self.reward = earlier.reward;
        self.shared_sandbox = earlier.shared_sandbox;
    }

    /// Returns the report of an attempt that ended with `outcome`. The coordinator fills in the
    /// attempt's number and the worker's name.
    pub(super) fn into_report(self, outcome: Outcome, ended_at: Timestamp) -> AttemptReport {
        let mut attempt = Attempt::new_at(outcome, ended_at);
        attempt.duration_ms = self.duration_ms;
        attempt.exit_code = self.exit_code;
        attempt.spend = self.spend;
        attempt.charged = self.charged;
        attempt.work_of = self.work_of;
        attempt.skipped_steps = self.skipped_steps;
        attempt.reward = self.reward;
        attempt.shared_sandbox = self.shared_sandbox;
        attempt.similarity = self.similarity;
        attempt.judgement = self.judgement;
        attempt.stops_run = self.stops_run;
        AttemptReport { attempt, files: self.files }
    }
}

impl AttemptReport {
    /// Packs the report into one archive, with every secret masked. This is the only way in which
    /// an attempt's files leave the worker, so no secret leaves with them.
    pub(crate) fn pack(mut self, capabilities: &Capabilities) -> Bytes {
        self.files.insert(ATTEMPT.to_owned(), json!(self.attempt).to_string().into_bytes());

        let mut tree = Tree::default();
        for (path, bytes) in self.files {
            if is_storable(&path) {
                tree.insert(path, TreeEntry::text(capabilities.mask_secrets(bytes.into())));
            }
        }
        tree.pack().unwrap_or_default().into()
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use super::*;

    #[test]
    fn a_packed_report_holds_no_secret() {
        let secret = "a-made-up-secret-value";
        let secrets = HashMap::from([("TOKEN".to_owned(), secret.to_owned())]);
        let capabilities = Capabilities { secrets, ..Default::default() };
        let mut record = AttemptRecord::new(Timestamp::UNIX_EPOCH);
        record.add_file("stdout.log", format!("the token is {secret}"));
        let outcome = Outcome::Unsupported { detail: secret.to_owned() };

        let packed = record.into_report(outcome, Timestamp::UNIX_EPOCH).pack(&capabilities);

        let archive = String::from_utf8_lossy(&packed);
        assert!(archive.contains("the token is "));
        assert!(!archive.contains(secret));
    }
}
