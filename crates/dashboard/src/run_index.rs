//! This module lists and opens the runs in a store.
//!
//! Sorting runs by time needs the plan of each one. The index remembers in memory what it has read
//! from the plans, so that a request reads only those of new runs.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use canarygrid_evidence::Run;
use canarygrid_store::{Plan, RunFolder, Store};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::error::{Result, ViewError};
use crate::parallel::read_in_parallel;

/// At most this many entries are remembered. The plans of further runs are read for every listing.
const MAX_REMEMBERED_ENTRIES: usize = 5000;

/// The runs that the dashboard may show.
pub(crate) struct RunIndex {
    store: Store,
    /// If this names a run, all other runs in the store are hidden.
    only_run: Option<String>,
    /// The key of each entry is the name of its run.
    remembered: Mutex<HashMap<String, RunIndexEntry>>,
}

/// The facts from a run's plan by which runs are sorted and grouped.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct RunIndexEntry {
    #[serde(rename = "run")]
    pub(crate) name: String,
    /// This is `None` if the run's plan cannot be read.
    pub(crate) created_at: Option<Timestamp>,
    /// Runs of the same series form one trend. The series is the name of the run's schedule. For a
    /// run without a schedule, it is made of the run's arms and mode.
    pub(crate) series: String,
    pub(crate) arm_names: Vec<String>,
}

impl RunIndexEntry {
    pub(crate) fn new(name: &str, plan: &Plan) -> Self {
        let arm_names: Vec<String> = plan.arms.iter().map(|arm| arm.name.clone()).collect();
        let series = match &plan.schedule {
            Some(schedule) => schedule.clone(),
            None => format!("{} ({})", arm_names.join(", "), plan.mode.name()),
        };
        Self { name: name.to_owned(), created_at: Some(plan.created_at), series, arm_names }
    }
}

impl RunIndex {
    pub(crate) fn new(store: Store, only_run: Option<String>) -> Self {
        Self { store, only_run, remembered: Mutex::default() }
    }

    /// Returns the folder for the run with this name. It does not check that the run exists.
    pub(crate) fn find_folder(&self, name: &str) -> Result<RunFolder> {
        let is_hidden = self.only_run.as_ref().is_some_and(|only_run| only_run != name);
        if is_hidden {
            return Err(run_not_found(name));
        }
        Ok(self.store.run(name)?)
    }

    /// Reads the plan of the run with this name.
    pub(crate) fn open(&self, name: &str) -> Result<Run> {
        let folder = self.find_folder(name)?;
        let plan = folder.plan()?.ok_or_else(|| run_not_found(name))?;
        Ok(Run { plan, folder })
    }

    /// Lists all runs, newest first.
    pub(crate) fn list(&self) -> Result<Vec<RunIndexEntry>> {
        let sorted_names = match &self.only_run {
            Some(name) => vec![name.clone()],
            None => self.store.run_names()?,
        };

        let mut remembered = self.lock_remembered();
        // Runs that were deleted from the store are forgotten.
        remembered.retain(|name, _| sorted_names.binary_search(name).is_ok());
        let mut entries: Vec<RunIndexEntry> = remembered.values().cloned().collect();
        let new_names: Vec<&String> =
            sorted_names.iter().filter(|name| !remembered.contains_key(*name)).collect();
        // `read_entry` takes the lock too.
        drop(remembered);

        let new_entries = read_in_parallel(&new_names, |name| self.read_entry(name));
        entries.extend(new_entries.into_iter().flatten());
        entries.sort_by(|left, right| {
            right.created_at.cmp(&left.created_at).then_with(|| left.name.cmp(&right.name))
        });
        Ok(entries)
    }

    /// Remembers `entry` if there is room. An earlier entry of the same name is always replaced,
    /// because its folder may hold a different run by now.
    pub(crate) fn remember(&self, entry: &RunIndexEntry) {
        let mut remembered = self.lock_remembered();
        if remembered.len() < MAX_REMEMBERED_ENTRIES || remembered.contains_key(&entry.name) {
            remembered.insert(entry.name.clone(), entry.clone());
        }
    }

    /// Reads the entry of one run, or returns `None` if the folder has no plan.
    fn read_entry(&self, name: &str) -> Option<RunIndexEntry> {
        let folder = self.store.run(name).ok()?;
        match folder.plan() {
            Ok(Some(plan)) => {
                let entry = RunIndexEntry::new(name, &plan);
                self.remember(&entry);
                Some(entry)
            }
            Ok(None) => None,
            // The run stays in the list, so that the list can show why it is unreadable.
            Err(_) => Some(RunIndexEntry { name: name.to_owned(), ..RunIndexEntry::default() }),
        }
    }

    fn lock_remembered(&self) -> MutexGuard<'_, HashMap<String, RunIndexEntry>> {
        self.remembered.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn run_not_found(name: &str) -> ViewError {
    ViewError::not_found(format!("run {name:?}"))
}
