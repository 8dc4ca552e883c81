//! The layout of one run.
//!
//! ```text
//! plan.json
//! stop.json
//! inputs/<digest>.tar
//! pins/<arm>.json
//! sittings/<n>/terms.json, end.json
//! trials/<arm>/<scenario>/<trial>/
//! derived/
//! ```

use std::collections::BTreeSet;
use std::fmt;
use std::fs::File;
use std::path::{Path, PathBuf};

use canarygrid_scenarios::Digest;
use serde::{Deserialize, Serialize};

use crate::location::{Location, claim};
use crate::trial_folder::{RESULT, is_provisional};
use crate::{Bundle, Plan, StoreError, SubmissionFolder, Trial, TrialFolder};

const PLAN: &str = "plan.json";
const STOP: &str = "stop.json";
const INPUTS: &str = "inputs";
const SITTINGS: &str = "sittings";
const DERIVED: &str = "derived/";

#[derive(Debug, Clone)]
pub struct RunFolder(pub(crate) Location);

#[derive(Serialize, Deserialize)]
struct Stop {
    rounds: u32,
}

#[derive(Serialize, Deserialize)]
struct Pin {
    bundle: Bundle,
}

impl RunFolder {
    pub fn at(path: impl Into<PathBuf>) -> Self {
        Self(Location::Disk(path.into()))
    }

    /// Opens a folder for writing, and keeps other processes out until the lock is dropped.
    pub fn claim(path: &Path) -> Result<(Self, File), StoreError> {
        let (folder, lock) = (Self::at(path), claim(path)?);
        let is_foreign = |name: &String| name != INPUTS && name != "lost+found";
        if !folder.holds_a_run() && folder.0.children()?.iter().any(is_foreign) {
            return Err(StoreError::Foreign(folder.to_string()));
        }
        Ok((folder, lock))
    }

    pub fn holds_a_run(&self) -> bool {
        self.0.join(PLAN).is_file().unwrap_or(false)
    }

    pub fn plan(&self) -> Result<Option<Plan>, StoreError> {
        self.0.join(PLAN).record()
    }

    /// Stores `plan` unless the folder has one, and gives the plan that now stands.
    pub fn adopt(&self, plan: Plan) -> Result<Plan, StoreError> {
        self.0.join(PLAN).create_record(&plan)?;
        Ok(self.plan()?.unwrap_or(plan))
    }

    /// Notes that a gate reached its verdict after `rounds` rounds, so the rest are not missing.
    pub fn stop_after(&self, rounds: u32) -> Result<(), StoreError> {
        self.0.join(STOP).create_record(&Stop { rounds }).map(drop)
    }

    pub fn stopped_after(&self) -> Result<Option<u32>, StoreError> {
        Ok(self.0.join(STOP).record()?.map(|stop: Stop| stop.rounds))
    }

    pub fn put_input(&self, packed: &[u8]) -> Result<Digest, StoreError> {
        let digest = Digest::of(packed);
        if !self.has_input(&digest)? {
            self.input_place(&digest).create(packed)?;
        }
        Ok(digest)
    }

    pub fn has_input(&self, digest: &Digest) -> Result<bool, StoreError> {
        self.input_place(digest).is_file()
    }

    pub fn input(&self, digest: &Digest) -> Result<Option<Vec<u8>>, StoreError> {
        self.input_place(digest).read()
    }

    /// For an arm whose plan has no bundle, gives the first that any worker installed.
    pub fn pin(&self, arm: &str, offered: Option<Bundle>) -> Result<Option<Bundle>, StoreError> {
        let place = self.0.join(&format!("pins/{}.json", escape(arm)));
        offered.map(|bundle| place.create_record(&Pin { bundle })).transpose()?;
        Ok(place.record()?.map(|pin: Pin| pin.bundle))
    }

    pub fn sitting(&self, number: u32) -> SubmissionFolder {
        SubmissionFolder { place: self.0.join(&format!("{SITTINGS}/{number}")), number }
    }

    pub fn last_sitting(&self) -> Result<Option<SubmissionFolder>, StoreError> {
        for number in self.0.join(SITTINGS).numbered("")?.into_iter().rev() {
            if self.sitting(number).terms()?.is_some() {
                return Ok(Some(self.sitting(number)));
            }
        }
        Ok(None)
    }

    pub fn trial(&self, trial: &Trial) -> TrialFolder {
        TrialFolder(self.trials_of(&trial.arm, &trial.scenario).join(&trial.number.to_string()))
    }

    /// The trials with any attempt, found without a look at each of the others.
    pub fn begun_trials(&self, plan: &Plan) -> Result<BTreeSet<Trial>, StoreError> {
        let mut begun = BTreeSet::new();
        for arm in &plan.arms {
            for scenario in &plan.scenarios {
                let trial = |number| Trial {
                    arm: arm.name.clone(),
                    scenario: scenario.name.clone(),
                    number,
                };
                let numbers = self.trials_of(&arm.name, &scenario.name).numbered("")?;
                begun.extend(numbers.into_iter().map(trial));
            }
        }
        Ok(begun)
    }

    /// Something worked out from the rest of the run, and kept only to save time.
    pub fn derived(&self, name: &str) -> Result<Option<Vec<u8>>, StoreError> {
        self.file(&format!("{DERIVED}{name}"))
    }

    pub fn keep_derived(&self, name: &str, bytes: &[u8]) -> Result<(), StoreError> {
        self.0.inside(&format!("{DERIVED}{name}"))?.replace(bytes)
    }

    /// The files that will never change. A copy that takes them in this order is whole at every step.
    pub fn settled_files(&self) -> Result<Vec<String>, StoreError> {
        let mut paths = self.0.files()?;
        paths.retain(|path| !path.starts_with(DERIVED) && !is_provisional(path));
        paths.sort_by_key(|path| (path != PLAN, path.ends_with(RESULT) || path == STOP));
        Ok(paths)
    }

    pub fn has_file(&self, path: &str) -> Result<bool, StoreError> {
        self.0.inside(path)?.is_file()
    }

    pub fn file(&self, path: &str) -> Result<Option<Vec<u8>>, StoreError> {
        self.0.inside(path)?.read()
    }

    /// A file that is there already stays as it is.
    pub fn put_file(&self, path: &str, bytes: &[u8]) -> Result<(), StoreError> {
        self.0.inside(path)?.create(bytes).map(drop)
    }

    /// What says that the run has ended goes last, so that a removal cut short is taken up again.
    pub fn remove(&self) -> Result<(), StoreError> {
        ["trials", INPUTS].iter().try_for_each(|bulk| self.0.join(bulk).remove())?;
        self.0.remove()
    }

    fn trials_of(&self, arm: &str, scenario: &str) -> Location {
        self.0.join(&format!("trials/{}/{}", escape(arm), escape(scenario)))
    }

    fn input_place(&self, digest: &Digest) -> Location {
        self.0.join(&format!("{INPUTS}/{digest}.tar"))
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

impl fmt::Display for RunFolder {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(out)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_cannot_leave_its_folder() {
        assert_eq!(escape("../x y"), "%2E.%2Fx%20y");
        assert_eq!(escape("claude-code@2.1.92"), "claude-code@2.1.92");
    }

    #[test]
    fn a_newer_format_asks_for_an_upgrade() {
        let root = tempfile::tempdir().unwrap();
        std::fs::write(root.path().join(PLAN), r#"{"format": 99}"#).unwrap();
        assert!(matches!(
            RunFolder::at(root.path()).plan(),
            Err(StoreError::Newer { format: 99, .. })
        ));
    }
}
