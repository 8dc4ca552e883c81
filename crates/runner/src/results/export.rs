//! This module writes transcripts into a folder, as `ARM/SCENARIO/TRIAL.json`.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use canarygrid_analysis::TrialRow;
use canarygrid_transcript::{Trajectory, TrialLabel};

use crate::error::{Classify, ErrorKind};

/// This leaves room for a suffix within the limit of any file system.
const MAX_NAME_CHARS: usize = 60;

/// The transcripts cannot be exported.
#[derive(Debug, thiserror::Error)]
pub enum ExportError {
    #[error("{0} is not empty; give --out a new folder")]
    FolderNotEmpty(PathBuf),
    #[error("no trial has a transcript yet; finish the run first")]
    NothingToExport,
    #[error("cannot write {path}: {source}")]
    Write { path: PathBuf, source: io::Error },
}

impl Classify for ExportError {
    fn kind(&self) -> ErrorKind {
        ErrorKind::BadInput
    }
}

/// An export that is in progress.
pub struct TranscriptExport<'a> {
    out: &'a Path,
    exported_ids: HashSet<Option<String>>,
}

impl<'a> TranscriptExport<'a> {
    /// Starts an export into `out`, which must be a new or empty folder.
    pub fn start(out: &'a Path) -> Result<Self, ExportError> {
        if fs::read_dir(out).is_ok_and(|mut entries| entries.next().is_some()) {
            return Err(ExportError::FolderNotEmpty(out.to_owned()));
        }
        Ok(Self { out, exported_ids: HashSet::new() })
    }

    /// Writes one transcript and returns its path, or returns `None` if the trial is already written.
    pub fn add(
        &mut self,
        row: TrialRow,
        mut transcript: Trajectory,
    ) -> Result<Option<PathBuf>, ExportError> {
        if !self.exported_ids.insert(row.trial_id.clone()) {
            return Ok(None);
        }

        let folder = self.out.join(to_file_name(&row.arm)).join(to_file_name(&row.scenario));
        // Two sources may each have a first trial of this arm and scenario.
        let number = (row.trial..=u32::MAX)
            .find(|number| !trial_path(&folder, *number).exists())
            .unwrap_or(row.trial);
        transcript.extra.trial = Some(TrialLabel {
            id: row.trial_id,
            arm: row.arm,
            scenario: row.scenario,
            number,
            mode: row.mode,
            outcome: row.status.name().to_owned(),
        });

        let path = trial_path(&folder, number);
        let text = format!("{:#}\n", serde_json::json!(transcript));
        match fs::create_dir_all(&folder).and_then(|()| fs::write(&path, text)) {
            Ok(()) => Ok(Some(path)),
            Err(source) => Err(ExportError::Write { path, source }),
        }
    }

    /// Ends the export. It is an error if nothing was written.
    pub fn finish(self) -> Result<(), ExportError> {
        if self.exported_ids.is_empty() { Err(ExportError::NothingToExport) } else { Ok(()) }
    }
}

fn trial_path(folder: &Path, number: u32) -> PathBuf {
    folder.join(format!("{number}.json"))
}

/// Turns a name into one harmless component of a path. The true name is stored inside the file.
fn to_file_name(name: &str) -> String {
    let harmless: String = name
        .chars()
        .take(MAX_NAME_CHARS)
        .map(
            |letter| if letter.is_alphanumeric() || "@.+-".contains(letter) { letter } else { '_' },
        )
        .collect();
    match harmless.trim_matches(['.', '_']) {
        "" => "unnamed".to_owned(),
        trimmed => trimmed.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::test_support::{Project, assert_bad_input};

    fn add_first_trial(export: &mut TranscriptExport, id: &str) -> Option<PathBuf> {
        let row = TrialRow { trial_id: Some(id.to_owned()), ..TrialRow::new("arm", "task", 1) };
        export.add(row, Trajectory::default()).unwrap()
    }

    #[test]
    fn a_copy_is_written_once_and_a_namesake_gets_the_next_number() {
        let project = Project::new();
        let out = project.path();
        let mut export = TranscriptExport::start(out).unwrap();

        assert_eq!(add_first_trial(&mut export, "a"), Some(out.join("arm/task/1.json")));
        assert_eq!(add_first_trial(&mut export, "a"), None);
        assert_eq!(add_first_trial(&mut export, "b"), Some(out.join("arm/task/2.json")));
        assert_bad_input(TranscriptExport::start(out), "is not empty");
    }

    #[test]
    fn a_name_cannot_leave_the_folder() {
        assert_eq!(to_file_name("../a b/agent@1.2"), "a_b_agent@1.2");
        assert_eq!(to_file_name(".."), "unnamed");
    }
}
