//! This module collects what an attempt measures and writes, and packs it for the coordinator.

use std::collections::BTreeMap;
use std::io::{self, Write};

use canarygrid_scenarios::{Blob, StoredEntry, Tree};
use canarygrid_store::{
    ATTEMPT, Attempt, InfraError, Outcome, SkippedStep, TRANSCRIPT, WIRE_LOG, is_storable,
};
use canarygrid_transcript::Trajectory;
use canarygrid_wire::{Charge, Spend, WireLog};
use jiff::Timestamp;
use serde_json::json;

use crate::attempt_error::AttemptError;
use crate::secret_mask::SecretMask;
use crate::sync::run_blocking;

/// If an attempt's patch is too large to store, this file takes its place and says so.
pub(super) const PATCH_OMITTED: &str = "patch-omitted.txt";

/// An attempt's files, by their paths in its folder.
type AttemptFiles = BTreeMap<String, Blob>;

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
        self.files.insert(path.to_owned(), Blob::from(bytes.into()));
    }

    pub(super) fn add_wire_log(&mut self, log: &WireLog) -> Result<(), AttemptError> {
        self.write_file(WIRE_LOG, |file| log.write(file))
    }

    pub(super) fn add_transcript(&mut self, transcript: &Trajectory) -> Result<(), AttemptError> {
        self.write_file(TRANSCRIPT, |file| {
            serde_json::to_writer_pretty(&mut *file, transcript)?;
            file.write_all(b"\n")
        })
    }

    fn write_file(
        &mut self,
        path: &str,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<(), AttemptError> {
        self.files.insert(path.to_owned(), Blob::write(write).map_err(blame_disk)?);
        Ok(())
    }

    /// Returns the content of a file, which is empty if there is no such file.
    pub(super) fn read_file(&self, path: &str) -> Result<Vec<u8>, AttemptError> {
        self.files.get(path).map_or(Ok(Vec::new()), Blob::to_vec).map_err(blame_disk)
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
    pub(crate) async fn pack(&self, mask: SecretMask) -> Result<Blob, AttemptError> {
        let mut files = self.files.clone();
        files.insert(ATTEMPT.to_owned(), json!(self.attempt).to_string().into_bytes().into());

        let pack = move || {
            let mut tree = Tree::default();
            for (path, file) in files.into_iter().filter(|(path, _)| is_storable(path)) {
                tree.insert_stored(path, StoredEntry::text(mask.apply(file)?)?);
            }
            tree.pack_as_blob()
        };
        run_blocking(pack).await.map_err(blame_disk)
    }

    /// Gives up the files because of `error`. What the attempt spent is still reported.
    pub(crate) fn lose_files(&mut self, error: AttemptError) {
        self.attempt.outcome = error.into();
        self.files.clear();
    }
}

fn blame_disk(error: io::Error) -> AttemptError {
    let detail = format!("the worker cannot keep the attempt's files: {error}");
    AttemptError::new(InfraError::Sandbox, detail)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_packed_report_holds_no_secret() {
        let secret = "a-made-up-secret-value";
        let mask = SecretMask::new(vec![secret.to_owned()]);
        let mut record = AttemptRecord::new(Timestamp::UNIX_EPOCH);
        record.add_file("stdout.log", format!("the token is {secret}"));
        let outcome = Outcome::Unsupported { detail: secret.to_owned() };

        let report = record.into_report(outcome, Timestamp::UNIX_EPOCH);
        let packed = report.pack(mask).await.unwrap().to_vec().unwrap();

        let archive = String::from_utf8_lossy(&packed);
        assert!(archive.contains("the token is "));
        assert!(!archive.contains(secret));
    }
}
