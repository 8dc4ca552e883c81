//! The layout of one run on disk.
//!
//! ```text
//! plan.json
//! stop.json
//! inputs/<digest>.tar
//! trials/<arm>/<scenario>/<trial>/result.json
//! trials/<arm>/<scenario>/<trial>/attempt-<n>/attempt.json, and the attempt's files
//! ```

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use canarygrid_scenarios::Digest;
use serde::{Deserialize, Serialize};

use crate::files::{create, create_record, read, read_record};
use crate::{Attempt, FORMAT, Plan, StoreError, Trial};

pub const TRANSCRIPT: &str = "transcript.json";
pub const WIRE_LOG: &str = "wire.jsonl";
pub const ATTEMPT: &str = "attempt.json";
pub const CHECK_LOG: &str = "check.log";
pub const FINAL_MESSAGE: &str = "final-message.txt";
pub const PATCH: &str = "patch.diff";

const PLAN: &str = "plan.json";
const STOP: &str = "stop.json";
const INPUTS: &str = "inputs";
const RESULT: &str = "result.json";
/// With less than this free, a run is refused rather than left to fail partway.
const MIN_FREE_BYTES: u64 = 32 << 20;

#[derive(Debug, Clone)]
pub struct RunFolder(PathBuf);

#[derive(Serialize, Deserialize)]
struct Stop {
    format: u32,
    rounds: u32,
}

impl RunFolder {
    pub fn at(path: impl Into<PathBuf>) -> Self {
        Self(path.into())
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn holds_a_run(&self) -> bool {
        self.0.join(PLAN).is_file()
    }

    /// Makes the folder ready for writing, and keeps other processes out until the lock is dropped.
    pub fn claim(&self) -> Result<File, StoreError> {
        let failed = StoreError::writing(&self.0);
        fs::create_dir_all(&self.0).map_err(&failed)?;
        let lock = File::open(&self.0).map_err(&failed)?;
        lock.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => StoreError::Busy(self.0.clone()),
            TryLockError::Error(source) => failed(source),
        })?;
        let mut entries = fs::read_dir(&self.0).map_err(&failed)?.flatten();
        if !self.holds_a_run()
            && entries.any(|entry| entry.file_name() != INPUTS && entry.file_name() != "lost+found")
        {
            return Err(StoreError::Foreign(self.0.clone()));
        }
        let disk = rustix::fs::fstatvfs(&lock).map_err(|error| failed(error.into()))?;
        if disk.f_bavail.saturating_mul(disk.f_frsize) < MIN_FREE_BYTES {
            return Err(StoreError::Full(self.0.clone()));
        }
        tempfile::tempfile_in(&self.0).map_err(&failed)?;
        Ok(lock)
    }

    pub fn plan(&self) -> Result<Option<Plan>, StoreError> {
        read_record(&self.0.join(PLAN))
    }

    /// Stores `plan` unless the folder has one, and gives the plan that now stands.
    pub fn adopt(&self, plan: Plan) -> Result<Plan, StoreError> {
        create_record(&self.0.join(PLAN), &plan)?;
        Ok(self.plan()?.unwrap_or(plan))
    }

    /// Notes that a gate reached its verdict after `rounds` rounds, so the rest are not missing.
    pub fn stop_after(&self, rounds: u32) -> Result<(), StoreError> {
        create_record(&self.0.join(STOP), &Stop { format: FORMAT, rounds }).map(drop)
    }

    pub fn stopped_after(&self) -> Result<Option<u32>, StoreError> {
        Ok(read_record(&self.0.join(STOP))?.map(|stop: Stop| stop.rounds))
    }

    pub fn put_input(&self, packed: &[u8]) -> Result<Digest, StoreError> {
        let digest = Digest::of(packed);
        if !self.has_input(&digest) {
            create(&self.input_path(&digest), packed)?;
        }
        Ok(digest)
    }

    pub fn has_input(&self, digest: &Digest) -> bool {
        self.input_path(digest).is_file()
    }

    pub fn input(&self, digest: &Digest) -> Result<Option<Vec<u8>>, StoreError> {
        read(&self.input_path(digest))
    }

    /// Reserves the trial's next attempt number.
    pub fn begin_attempt(&self, trial: &Trial) -> Result<u32, StoreError> {
        let folder = self.trial_path(trial);
        fs::create_dir_all(&folder).map_err(StoreError::writing(&folder))?;
        let mut number = 1;
        loop {
            match fs::create_dir(self.attempt_path(trial, number)) {
                Err(taken) if taken.kind() == io::ErrorKind::AlreadyExists => number += 1,
                created => return created.map(|()| number).map_err(StoreError::writing(&folder)),
            }
        }
    }

    /// Stores an attempt. Unless it broke down, it becomes the trial's result if there is none yet.
    pub fn record<'a>(
        &self,
        trial: &Trial,
        attempt: &Attempt,
        files: impl IntoIterator<Item = (&'a PathBuf, &'a Vec<u8>)>,
    ) -> Result<(), StoreError> {
        let folder = self.attempt_path(trial, attempt.number);
        // First, so that the money spent is on record even if the disk fills.
        create_record(&folder.join(ATTEMPT), attempt)?;
        for (name, bytes) in files {
            create(&folder.join(name), bytes)?;
        }
        if attempt.outcome.breakdown().is_none() {
            create_record(&self.trial_path(trial).join(RESULT), attempt)?;
        }
        Ok(())
    }

    pub fn result(&self, trial: &Trial) -> Result<Option<Attempt>, StoreError> {
        read_record(&self.trial_path(trial).join(RESULT))
    }

    /// Every attempt that ended, in order.
    pub fn attempts(&self, trial: &Trial) -> Result<Vec<Attempt>, StoreError> {
        let folders = (1..)
            .map(|number| self.attempt_path(trial, number))
            .take_while(|folder| folder.is_dir());
        folders.filter_map(|folder| read_record(&folder.join(ATTEMPT)).transpose()).collect()
    }

    pub fn attempt_path(&self, trial: &Trial, number: u32) -> PathBuf {
        self.trial_path(trial).join(format!("attempt-{number}"))
    }

    fn trial_path(&self, trial: &Trial) -> PathBuf {
        self.0
            .join("trials")
            .join(escape(&trial.arm))
            .join(escape(&trial.scenario))
            .join(trial.number.to_string())
    }

    fn input_path(&self, digest: &Digest) -> PathBuf {
        self.0.join(INPUTS).join(format!("{digest}.tar"))
    }
}

/// A name as one harmless path component. Different names never collide.
fn escape(name: &str) -> String {
    let piece = |(position, byte): (usize, u8)| match byte {
        b'.' if position > 0 => ".".to_owned(),
        _ if byte.is_ascii_alphanumeric() || b"_-@+#".contains(&byte) => {
            char::from(byte).to_string()
        }
        _ => format!("%{byte:02X}"),
    };
    name.bytes().enumerate().map(piece).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Breakdown, Outcome};

    #[test]
    fn a_name_cannot_leave_its_folder() {
        assert_eq!(escape("../x y"), "%2E.%2Fx%20y");
        assert_eq!(escape("claude-code@2.1.92"), "claude-code@2.1.92");
    }

    #[test]
    fn the_first_scored_attempt_is_the_one_result() {
        let root = tempfile::tempdir().unwrap();
        let folder = RunFolder::at(root.path());
        let trial = Trial { arm: "a".into(), scenario: "s".into(), number: 1 };
        let late = Outcome::Unsupported { detail: "late".into() };
        for outcome in [Outcome::broke(Breakdown::Provider, "down"), Outcome::Passed, late] {
            let mut attempt = Attempt::new(outcome);
            attempt.number = folder.begin_attempt(&trial).unwrap();
            folder.record(&trial, &attempt, []).unwrap();
        }
        let result = folder.result(&trial).unwrap().unwrap();
        assert_eq!((result.number, result.outcome), (2, Outcome::Passed));
        assert_eq!(folder.attempts(&trial).unwrap().len(), 3);
    }

    #[test]
    fn a_newer_format_asks_for_an_upgrade() {
        let root = tempfile::tempdir().unwrap();
        fs::write(root.path().join(PLAN), r#"{"format": 99}"#).unwrap();
        assert!(matches!(
            RunFolder::at(root.path()).plan(),
            Err(StoreError::Newer { format: 99, .. })
        ));
    }
}
