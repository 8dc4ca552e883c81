//! This module keeps findings in a folder beside the settings, so that a baseline is probed once.
//!
//! A finding is filed under the content of the arm, of the probe, and of this program. So it is
//! never out of date, and the folder can be deleted at any time.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use canarygrid_analysis::{ProbeAnswer, ProbeCheck, ProbeReading};
use canarygrid_scenarios::Digest;
use tempfile::NamedTempFile;

use super::task::Task;
use crate::events::{EventSink, ProgressEvent};
use crate::settings::Settings;

const CACHE_FOLDER: &str = ".canarygrid-cache";
/// The files that were written longest ago are removed once there are more than this.
const MAX_FILES: usize = 200;

/// One file holds an arm's readings on one route, by the digests of their probes.
type Readings = BTreeMap<Digest, Vec<ProbeReading>>;

/// The folder of kept findings. It only saves time, so a fault in it is a warning.
pub(super) struct KeptFindings<'a> {
    root: PathBuf,
    events: &'a EventSink,
}

impl<'a> KeptFindings<'a> {
    pub(super) fn beside(settings: &Settings, events: &'a EventSink) -> Self {
        Self { root: settings.folder().join(CACHE_FOLDER), events }
    }

    /// Gives each task its kept finding if there is one, and returns how many got one.
    pub(super) fn fill_in(&self, tasks: &mut [Task]) -> usize {
        if let Err(error) = self.try_fill_in(tasks) {
            self.warn("read", &error);
        }
        tasks.iter().filter(|task| task.is_kept).count()
    }

    /// Keeps the findings of the tasks that have run.
    pub(super) fn store(&self, tasks: &[Task]) {
        if let Err(error) = self.try_store(tasks) {
            self.warn("written", &error);
        }
    }

    fn try_fill_in(&self, tasks: &mut [Task]) -> io::Result<()> {
        for (subject, path) in self.list_files(tasks)? {
            let mut readings = read_file(&path)?;
            for task in tasks.iter_mut().filter(|task| task.subject.digest == subject) {
                let probe = task.prepared.as_ref().map(|prepared| prepared.digest());
                if let Some(kept) = probe.and_then(|probe| readings.remove(&probe)) {
                    task.finding.readings = kept;
                    task.is_kept = true;
                }
            }
        }
        Ok(())
    }

    fn try_store(&self, tasks: &[Task]) -> io::Result<()> {
        let folder = self.folder();
        for (subject, path) in self.list_files(tasks)? {
            // A damaged file was reported when it was read, and is replaced here.
            let mut readings = read_file(&path).unwrap_or_default();
            for task in tasks.iter().filter(|task| task.subject.digest == subject) {
                let Some(prepared) = &task.prepared else { continue };
                let (probe, found) = (prepared.digest(), &task.finding.readings);
                if !is_worth_keeping(task) {
                    readings.remove(&probe);
                } else if readings.get(&probe).is_none_or(|kept| kept.len() <= found.len()) {
                    readings.insert(probe, found.clone());
                }
            }

            fs::create_dir_all(&folder)?;
            fs::write(self.root.join(".gitignore"), "*\n")?;
            let file = NamedTempFile::new_in(&folder)?;
            fs::write(file.path(), serde_json::to_vec(&readings)?)?;
            file.persist(path)?;
            remove_oldest_files(&folder)?;
        }
        Ok(())
    }

    /// Returns the file of each subject that has a probe to run, by the subject's digest.
    fn list_files(&self, tasks: &[Task]) -> io::Result<BTreeMap<Digest, PathBuf>> {
        let program = File::open(std::env::current_exe()?)?;
        let program = blake3::Hasher::new().update_reader(program)?.finalize().to_hex();

        let mut files = BTreeMap::new();
        for task in tasks.iter().filter(|task| task.prepared.is_some()) {
            let subject = &task.subject.digest;
            let name = format!("{:.16}-{subject:.32}.json", program.as_str());
            files.insert(subject.clone(), self.folder().join(name));
        }
        Ok(files)
    }

    fn folder(&self) -> PathBuf {
        self.root.join("probes")
    }

    fn warn(&self, verb: &str, error: &io::Error) {
        self.events.send(ProgressEvent::Warning(format!(
            "the findings in {} cannot be {verb} ({error}), so the baseline is probed again; the folder can be deleted",
            self.root.display()
        )));
    }
}

/// An arm that gave no answer may give one next time, and trials that disagree settle nothing.
fn is_worth_keeping(task: &Task) -> bool {
    let readings = &task.finding.readings;
    let list_misses = |reading: &ProbeReading| {
        reading.checks.iter().map(ProbeCheck::is_unmet).collect::<Vec<_>>()
    };
    !readings.iter().any(|reading| matches!(reading.answer, ProbeAnswer::Unknown(_)))
        && readings.windows(2).all(|pair| list_misses(&pair[0]) == list_misses(&pair[1]))
}

fn read_file(path: &Path) -> io::Result<Readings> {
    if !path.exists() {
        return Ok(Readings::new());
    }
    Ok(serde_json::from_slice(&fs::read(path)?)?)
}

fn remove_oldest_files(folder: &Path) -> io::Result<()> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        files.push((Reverse(entry.metadata()?.modified()?), entry.path()));
    }
    files.sort();
    files.iter().skip(MAX_FILES).try_for_each(|(_, path)| fs::remove_file(path))
}
