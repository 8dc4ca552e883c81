//! The runs in a store, in order.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use canarygrid_evidence::Run;
use canarygrid_store::{Plan, RunFolder, Store};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::problem::{Problem, Result};

/// The plans of runs beyond this many are read each time that the runs are put in order.
const REMEMBERED: usize = 5000;
/// A bucket answers slowly, but many requests at once.
const READERS: usize = 16;

pub(crate) struct Library {
    store: Store,
    only: Option<String>,
    headings: Mutex<HashMap<String, Heading>>,
}

/// What a run is filed under.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Heading {
    pub(crate) run: String,
    /// `None` for a run whose plan cannot be read.
    pub(crate) created_at: Option<Timestamp>,
    /// Runs that share this make one trend: their schedule, or else their arms and mode.
    pub(crate) series: String,
    #[serde(rename = "arm_names")]
    pub(crate) arms: Vec<String>,
}

impl Heading {
    pub(crate) fn of(run: &str, plan: &Plan) -> Self {
        let arms = Vec::from_iter(plan.arms.iter().map(|arm| arm.name.clone()));
        let unscheduled = || format!("{} ({})", arms.join(", "), plan.mode.name());
        let series = plan.schedule.clone().unwrap_or_else(unscheduled);
        Self { run: run.to_owned(), created_at: Some(plan.created_at), series, arms }
    }
}

impl Library {
    pub(crate) fn new(store: Store, only: Option<String>) -> Self {
        Self { store, only, headings: Mutex::default() }
    }

    pub(crate) fn folder(&self, name: &str) -> Result<RunFolder> {
        if self.only.as_ref().is_some_and(|only| only != name) {
            return Err(no_such_run(name));
        }
        Ok(self.store.run(name)?)
    }

    pub(crate) fn open(&self, name: &str) -> Result<Run> {
        let folder = self.folder(name)?;
        Ok(Run { plan: folder.plan()?.ok_or_else(|| no_such_run(name))?, folder })
    }

    /// Newest first.
    pub(crate) fn headings(&self) -> Result<Vec<Heading>> {
        let names = match &self.only {
            Some(name) => vec![name.clone()],
            None => self.store.run_names()?,
        };
        let (mut headings, unknown) = {
            let mut known = self.known();
            known.retain(|name, _| names.binary_search(name).is_ok());
            let unknown = Vec::from_iter(names.iter().filter(|name| !known.contains_key(*name)));
            (Vec::from_iter(known.values().cloned()), unknown)
        };
        headings.extend(read_each(&unknown, |name| self.read_heading(name)).into_iter().flatten());
        headings
            .sort_by(|a, b| (Reverse(a.created_at), &a.run).cmp(&(Reverse(b.created_at), &b.run)));
        Ok(headings)
    }

    /// Also corrects the heading of a folder that has come to hold another run.
    pub(crate) fn remember(&self, heading: &Heading) {
        let mut known = self.known();
        if known.len() < REMEMBERED || known.contains_key(&heading.run) {
            known.insert(heading.run.clone(), heading.clone());
        }
    }

    fn read_heading(&self, name: &str) -> Option<Heading> {
        let Ok(plan) = self.store.run(name).ok()?.plan() else {
            return Some(Heading { run: name.to_owned(), ..Heading::default() });
        };
        Some(Heading::of(name, &plan?)).inspect(|heading| self.remember(heading))
    }

    fn known(&self) -> MutexGuard<'_, HashMap<String, Heading>> {
        self.headings.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn no_such_run(name: &str) -> Problem {
    Problem::not_found(format!("run {name:?}"))
}

/// Several at once, with the results in order.
pub(crate) fn read_each<T: Sync, R: Send>(items: &[T], read: impl Fn(&T) -> R + Sync) -> Vec<R> {
    std::thread::scope(|scope| {
        let shares = items.chunks(items.len().div_ceil(READERS).max(1));
        let readers = shares.map(|share| scope.spawn(|| Vec::from_iter(share.iter().map(&read))));
        let joined = Vec::from_iter(readers).into_iter().map(|reader| reader.join());
        joined.flat_map(|it| it.unwrap_or_else(|panic| std::panic::resume_unwind(panic))).collect()
    })
}
