//! This module compares the logs that a harness wrote during a run with what the gateway recorded.

use std::convert::identity;
use std::path::Path;

use canarygrid_analysis::{Agreement, LogCheck, TranscriptTotals};
use canarygrid_store::{HOME_FILES, RunFolder, STDOUT_LOG};

use super::error::SourceError;
use super::logs::read_sessions_in_folder;
use crate::run::Run;

/// In an attempt's folder, these hold what the harness printed and the files that its manifest
/// lists under `logs`.
const LOG_PATHS: [&str; 2] = [STDOUT_LOG, HOME_FILES];

/// Returns one comparison with the wire for each session in the logs of each trial of a run.
pub fn check_logs(
    run_folder: &Path,
    on_warning: &mut dyn FnMut(&str),
) -> Result<Vec<LogCheck>, SourceError> {
    let run = Run::open(RunFolder::at(run_folder))?;
    let mut checks = Vec::new();
    for trial in run.stored_trials()? {
        let trial = trial?;
        let Some(result) = &trial.result else { continue };
        let wire_transcript = result.transcript()?;
        let Some(attempt_folder) = result.folder.on_disk() else { continue };

        for log in LOG_PATHS {
            let path = attempt_folder.join(log);
            if !path.exists() {
                continue;
            }
            for session in read_sessions_in_folder(&path, &identity, on_warning) {
                checks.push(LogCheck {
                    arm: trial.row.arm.clone(),
                    scenario: trial.row.scenario.clone(),
                    trial: trial.row.trial,
                    log: log.to_owned(),
                    wire: TranscriptTotals::of(&wire_transcript),
                    logged: TranscriptTotals::of(&session.content),
                    agreement: Agreement::between(&wire_transcript, &session.content),
                });
            }
        }
    }
    Ok(checks)
}
