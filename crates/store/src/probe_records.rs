//! This module keeps a run's probe findings, in its folder `probes/`.
//!
//! ```text
//! runs/                the probes' own runs, on the machine that asked for them
//! findings-<n>.json    the findings; the highest number counts
//! ```
//!
//! A resumed run may find more than it did before. It then adds a file, because a copy of a run
//! never fetches a file twice.

use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::location::Location;
use crate::{RunFolder, StoreError};

const PROBES: &str = "probes";
const RUNS: &str = "runs";
const FINDINGS_PREFIX: &str = "findings-";

/// The records of one run's probes. Every method blocks.
#[derive(Debug, Clone)]
pub struct ProbeRecords {
    location: Location,
}

/// The contents of a file of findings.
#[derive(Serialize, Deserialize)]
struct FindingsRecord<Arms> {
    arms: Arms,
}

impl RunFolder {
    /// Returns the records of the run's probes, which need not exist yet.
    pub fn probes(&self) -> ProbeRecords {
        ProbeRecords { location: self.location.join(PROBES) }
    }
}

impl ProbeRecords {
    /// Returns the folder for the probes' own runs, within the run folder `run` on a disk.
    pub fn runs_folder(run: &Path) -> PathBuf {
        run.join(PROBES).join(RUNS)
    }

    /// Returns the number of the latest findings, which rises whenever they change.
    pub fn latest_number(&self) -> Result<Option<u32>, StoreError> {
        let names = self.location.list_children()?;
        let numbers = names.iter().filter_map(|name| {
            name.strip_prefix(FINDINGS_PREFIX)?.strip_suffix(".json")?.parse::<u32>().ok()
        });
        Ok(numbers.max())
    }

    /// Reads the latest findings of all the arms, or returns `None` if there are none.
    pub fn latest<Arms: DeserializeOwned>(&self) -> Result<Option<Arms>, StoreError> {
        let Some(number) = self.latest_number()? else { return Ok(None) };
        let record: Option<FindingsRecord<Arms>> = self.findings_file(number).read_record()?;
        Ok(record.map(|record| record.arms))
    }

    /// Makes these the latest findings. Storing the same ones again changes nothing.
    pub fn put(&self, arms: &impl Serialize) -> Result<(), StoreError> {
        let arms = json!(arms);
        if self.latest::<Value>()?.as_ref() != Some(&arms) {
            let number = self.latest_number()?.unwrap_or(0) + 1;
            self.findings_file(number).create_record(&FindingsRecord { arms })?;
        }
        Ok(())
    }

    fn findings_file(&self, number: u32) -> Location {
        self.location.join(&format!("{FINDINGS_PREFIX}{number}.json"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_latest_findings_count_and_the_same_ones_are_stored_once() {
        let root = tempfile::tempdir().unwrap();
        let records = RunFolder::at(root.path()).probes();
        assert_eq!(records.latest::<Value>().unwrap(), None);

        for finding in (1..=10).chain([10]) {
            records.put(&json!({"arm": finding})).unwrap();
        }
        assert_eq!(records.latest_number().unwrap(), Some(10));
        assert_eq!(records.latest().unwrap(), Some(json!({"arm": 10})));
    }
}
