//! This module reads and writes the folder of one run, on a disk or in a bucket.
//!
//! ```text
//! plan.json                           what the run will do
//! stop.json                           the round after which a gate had its verdict
//! look.json                           the round after which a gate ended, with any verdict
//! inputs/<digest>.tar                 the file trees that the plan refers to
//! pins/<arm>.json                     the bundle that every worker must install for an arm
//! sittings/<n>/                       one folder for each submission
//! trials/<arm>/<scenario>/<trial>/    one folder for each trial
//! probes/                             what the probes found on the arms
//! derived/                            files that can be worked out again from the rest
//! ```

use std::collections::BTreeSet;
use std::fmt;
use std::fs::File;
use std::path::{Path, PathBuf};

use canarygrid_scenarios::{Blob, Digest};
use serde::{Deserialize, Serialize};

use crate::attempt_folder::SPENT;
use crate::location::{Location, lock_for_writing};
use crate::trial_folder::{ATTEMPT_PREFIX, RESULT, SAVED_WORK};
use crate::{Bundle, Features, Plan, StoreError, SubmissionFolder, Trial, TrialFolder};

const PLAN: &str = "plan.json";
const STOP: &str = "stop.json";
const LOOK: &str = "look.json";
const INPUTS: &str = "inputs";
const PINS: &str = "pins";
const SUBMISSIONS: &str = "sittings";
const TRIALS: &str = "trials";
const DERIVED: &str = "derived/";

/// The folder of one run. Every method that touches its files blocks.
#[derive(Debug, Clone)]
pub struct RunFolder {
    pub(crate) location: Location,
    /// The features that a plan may require and still be read.
    pub(crate) supported: Features,
}

/// The contents of `stop.json` and of `look.json`.
#[derive(Serialize, Deserialize)]
struct StopRecord {
    rounds: u32,
}

/// The contents of a file in `pins/`.
#[derive(Serialize, Deserialize)]
struct PinRecord {
    bundle: Bundle,
}

impl RunFolder {
    /// Returns the run folder at `path` on the disk, which need not exist yet.
    pub fn at(path: impl Into<PathBuf>) -> Self {
        Self { location: Location::Disk(path.into()), supported: Features::supported() }
    }

    /// Opens a folder for writing, and keeps other processes out until the returned lock is dropped.
    /// The folder must be new, empty or that of a run.
    pub fn claim(path: &Path) -> Result<(Self, File), StoreError> {
        let folder = Self::at(path);
        let lock = lock_for_writing(path)?;

        if !folder.holds_a_run() {
            // Inputs are stored before the plan, and a newly formatted disk has `lost+found`.
            let children = folder.location.list_children()?;
            if children.iter().any(|name| name != INPUTS && name != "lost+found") {
                return Err(StoreError::Foreign(folder.to_string()));
            }
        }
        Ok((folder, lock))
    }

    /// Returns whether the folder has a plan.
    pub fn holds_a_run(&self) -> bool {
        self.location.join(PLAN).is_file().unwrap_or(false)
    }

    /// Reads the plan, or returns `None` if there is none. A plan that this release does not fully
    /// understand is an error.
    pub fn plan(&self) -> Result<Option<Plan>, StoreError> {
        let file = self.location.join(PLAN);
        let Some(json) = file.read()? else { return Ok(None) };
        let plan = Plan::from_json(json, &self.supported)
            .map_err(|error| StoreError::from_json_error(file.to_string(), error))?;
        Ok(Some(plan))
    }

    /// Stores `plan` unless the folder has one already. Returns the plan that is stored.
    pub fn adopt(&self, plan: Plan) -> Result<Plan, StoreError> {
        self.location.join(PLAN).create_record(&plan)?;
        Ok(self.plan()?.unwrap_or(plan))
    }

    /// Raises the stored plan's number of trials to `trials`, which is the only change that a plan
    /// allows. It does nothing if there is no plan, or if the plan has that many trials already.
    pub fn extend_to(&self, trials: u32) -> Result<(), StoreError> {
        let Some(mut plan) = self.plan()? else { return Ok(()) };
        if trials <= plan.trials {
            return Ok(());
        }
        // A gate's earlier stop would hide the new trials from every reader.
        self.location.join(STOP).remove()?;
        self.location.join(LOOK).remove()?;
        plan.trials = trials;
        self.location.join(PLAN).replace_record(&plan)
    }

    /// Records that a gate reached its verdict after `rounds` rounds, so that the later rounds do
    /// not count as missing.
    pub fn stop_after(&self, rounds: u32) -> Result<(), StoreError> {
        self.location.join(STOP).create_record(&StopRecord { rounds })?;
        Ok(())
    }

    /// Reads the number of rounds that [`RunFolder::stop_after`] recorded.
    pub fn stopped_after(&self) -> Result<Option<u32>, StoreError> {
        let record: Option<StopRecord> = self.location.join(STOP).read_record()?;
        Ok(record.map(|record| record.rounds))
    }

    /// Records that a gate has ended after `rounds` rounds, whatever its verdict was.
    pub fn note_look(&self, rounds: u32) -> Result<(), StoreError> {
        self.location.join(LOOK).replace_record(&StopRecord { rounds })
    }

    /// Reads the number of rounds that [`RunFolder::note_look`] last recorded.
    pub fn last_look(&self) -> Result<Option<u32>, StoreError> {
        let record: Option<StopRecord> = self.location.join(LOOK).read_record()?;
        Ok(record.map(|record| record.rounds))
    }

    /// Stores a packed file tree, and returns the digest by which a plan refers to it.
    pub fn put_input(&self, packed: &[u8]) -> Result<Digest, StoreError> {
        self.put_input_blob(&packed.to_vec().into())
    }

    /// Does the same as [`Self::put_input`], without holding the archive in memory.
    pub fn put_input_blob(&self, packed: &Blob) -> Result<Digest, StoreError> {
        let place = "an uploaded archive".to_owned();
        let digest =
            Digest::of_blob(packed).map_err(|source| StoreError::Read { place, source })?;
        if !self.has_input(&digest)? {
            self.input_location(&digest).create_from_blob(packed)?;
        }
        Ok(digest)
    }

    /// Does the same as [`Self::input`], without holding the archive in memory.
    pub fn open_input(&self, digest: &Digest) -> Result<Option<Blob>, StoreError> {
        self.input_location(digest).open()
    }

    /// Runs `work`, which waits for other threads that read this folder. A bucket's requests need the
    /// async runtime, so the waiting thread first hands its tasks on.
    pub fn read_in_parallel<T>(&self, work: impl FnOnce() -> T) -> T {
        match self.location {
            Location::Disk(_) => work(),
            Location::Bucket(_) => tokio::task::block_in_place(work),
        }
    }

    /// Returns whether the file tree with this digest is stored.
    pub fn has_input(&self, digest: &Digest) -> Result<bool, StoreError> {
        self.input_location(digest).is_file()
    }

    /// Reads the packed file tree with this digest, or returns `None` if it is not stored.
    pub fn input(&self, digest: &Digest) -> Result<Option<Vec<u8>>, StoreError> {
        self.input_location(digest).read()
    }

    /// Returns the bundle that every worker must use for an arm that has none in the plan. The first
    /// bundle that is `offered` becomes that bundle.
    pub fn pin(&self, arm: &str, offered: Option<Bundle>) -> Result<Option<Bundle>, StoreError> {
        let file = self.location.join(&format!("{PINS}/{}.json", escape_name(arm)));
        if let Some(bundle) = offered {
            file.create_record(&PinRecord { bundle })?;
        }
        let record: Option<PinRecord> = file.read_record()?;
        Ok(record.map(|record| record.bundle))
    }

    /// Returns the folder of the submission with this number, which need not exist yet.
    pub fn submission(&self, number: u32) -> SubmissionFolder {
        let location = self.location.join(&format!("{SUBMISSIONS}/{number}"));
        SubmissionFolder { location, number }
    }

    /// Finds the latest submission that has begun.
    pub fn last_submission(&self) -> Result<Option<SubmissionFolder>, StoreError> {
        let numbers = self.location.join(SUBMISSIONS).list_numbers("")?;
        for number in numbers.into_iter().rev() {
            let submission = self.submission(number);
            if submission.options()?.is_some() {
                return Ok(Some(submission));
            }
        }
        Ok(None)
    }

    /// Returns the folder of `trial`, which need not exist yet.
    pub fn trial(&self, trial: &Trial) -> TrialFolder {
        let parent = self.trials_location(&trial.arm, &trial.scenario);
        TrialFolder { location: parent.join(&trial.number.to_string()) }
    }

    /// Returns the path, within any run, of the file `name` of one of the trial's attempts.
    pub fn attempt_file_path(trial: &Trial, attempt: u32, name: &str) -> String {
        let trials = build_trials_path(&trial.arm, &trial.scenario);
        format!("{trials}/{}/{ATTEMPT_PREFIX}{attempt}/{name}", trial.number)
    }

    /// Finds the trials that have any attempt. This lists one folder for each arm and scenario,
    /// which is much cheaper than looking at every trial.
    pub fn begun_trials(&self, plan: &Plan) -> Result<BTreeSet<Trial>, StoreError> {
        let mut begun = BTreeSet::new();
        for arm in &plan.arms {
            for scenario in &plan.scenarios {
                for number in self.trials_location(&arm.name, &scenario.name).list_numbers("")? {
                    begun.insert(Trial {
                        arm: arm.name.clone(),
                        scenario: scenario.name.clone(),
                        number,
                    });
                }
            }
        }
        Ok(begun)
    }

    /// Reads a file that was worked out from the rest of the run, and stored only to save time.
    pub fn derived(&self, name: &str) -> Result<Option<Vec<u8>>, StoreError> {
        self.file(&format!("{DERIVED}{name}"))
    }

    /// Stores or replaces a file that [`RunFolder::derived`] reads.
    pub fn put_derived(&self, name: &str, bytes: &[u8]) -> Result<(), StoreError> {
        self.location.join_checked(&format!("{DERIVED}{name}"))?.replace(bytes)
    }

    /// Lists the files that only [`RunFolder::extend_to`] can change. If they are copied in this
    /// order, the copy is a valid run after every step.
    pub fn settled_files(&self) -> Result<Vec<String>, StoreError> {
        let mut paths = self.location.list_files()?;
        paths.retain(|path| !path.starts_with(DERIVED) && !is_temporary(path));
        paths.sort_by_key(|path| CopyOrder::of(path));
        Ok(paths)
    }

    /// Returns whether the run has a file at `path`.
    pub fn has_file(&self, path: &str) -> Result<bool, StoreError> {
        self.location.join_checked(path)?.is_file()
    }

    /// Reads the file at `path` in the run, or returns `None` if there is none.
    pub fn file(&self, path: &str) -> Result<Option<Vec<u8>>, StoreError> {
        self.location.join_checked(path)?.read()
    }

    /// Does the same as [`Self::file`], without holding a large file in memory.
    pub fn open_file(&self, path: &str) -> Result<Option<Blob>, StoreError> {
        self.location.join_checked(path)?.open()
    }

    /// Stores a file at `path` in the run. A file that already exists stays as it is.
    pub fn put_file(&self, path: &str, bytes: &[u8]) -> Result<(), StoreError> {
        self.put_blob(path, &bytes.to_vec().into())
    }

    /// Does the same as [`Self::put_file`], without holding a large file in memory.
    pub fn put_blob(&self, path: &str, content: &Blob) -> Result<(), StoreError> {
        self.location.join_checked(path)?.create_from_blob(content)?;
        Ok(())
    }

    /// Removes the whole run.
    pub fn remove(&self) -> Result<(), StoreError> {
        // The records that say that the run has ended go last. If the removal is interrupted, the
        // run is then still found and removed again.
        self.location.join(TRIALS).remove()?;
        self.location.join(INPUTS).remove()?;
        self.location.remove()
    }

    fn trials_location(&self, arm: &str, scenario: &str) -> Location {
        self.location.join(&build_trials_path(arm, scenario))
    }

    fn input_location(&self, digest: &Digest) -> Location {
        self.location.join(&format!("{INPUTS}/{digest}.tar"))
    }
}

impl fmt::Display for RunFolder {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.location.fmt(formatter)
    }
}

/// The groups in which a run's files are copied, from first to last.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum CopyOrder {
    /// The plan makes the folder a run.
    Plan,
    OtherFiles,
    /// A result, or a gate's stop, tells a reader that the files behind it are there.
    Conclusions,
}

impl CopyOrder {
    fn of(path: &str) -> Self {
        if path == PLAN {
            Self::Plan
        } else if path.ends_with(RESULT) || path == STOP {
            Self::Conclusions
        } else {
            Self::OtherFiles
        }
    }
}

fn build_trials_path(arm: &str, scenario: &str) -> String {
    format!("{TRIALS}/{}/{}", escape_name(arm), escape_name(scenario))
}

/// Returns whether the file at `path` in a run may still change or be removed.
fn is_temporary(path: &str) -> bool {
    let parts: Vec<&str> = path.split('/').collect();
    matches!(
        parts[..],
        [TRIALS, _arm, _scenario, _trial, SAVED_WORK] | [TRIALS, _arm, _scenario, _trial, _, SPENT]
    )
}

/// Turns a name into one path component that cannot leave its folder. Different names never collide.
fn escape_name(name: &str) -> String {
    let mut escaped = String::new();
    for (position, byte) in name.bytes().enumerate() {
        let is_inner_dot = byte == b'.' && position > 0;
        if byte.is_ascii_alphanumeric() || b"_-@+#".contains(&byte) || is_inner_dot {
            escaped.push(char::from(byte));
        } else {
            escaped.push_str(&format!("%{byte:02X}"));
        }
    }
    escaped
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_escaped_name_cannot_leave_its_folder() {
        assert_eq!(escape_name("../x y"), "%2E.%2Fx%20y");
        assert_eq!(escape_name("claude-code@2.1.92"), "claude-code@2.1.92");
    }

    #[test]
    fn a_newer_format_asks_for_an_upgrade() {
        let root = tempfile::tempdir().unwrap();
        std::fs::write(root.path().join(PLAN), r#"{"format": 99}"#).unwrap();

        let error = RunFolder::at(root.path()).plan().unwrap_err();

        assert!(matches!(error, StoreError::Newer { format: 99, .. }));
        assert!(error.to_string().ends_with("upgrade canarygrid"), "{error}");
    }
}
