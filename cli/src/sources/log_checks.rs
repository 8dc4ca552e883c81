//! Reads the native logs that a run kept, to set them against its wire.

use std::path::Path;

use canarygrid_analysis::{Agreement, LogCheck, Totals};
use canarygrid_evidence::Run;
use canarygrid_store::RunFolder;

use super::captures::read_folder;
use crate::exit::Result;

/// What the harness printed, and the files that its manifest lists under `logs`.
const LOGS: [&str; 2] = ["stdout.log", "home"];

pub(crate) fn check_logs(run: &Path) -> Result<Vec<LogCheck>> {
    let mut checks = Vec::new();
    for stored in Run::open(RunFolder::at(run))?.stored_trials()? {
        let stored = stored?;
        let attempt = stored.result.as_ref().and_then(|result| result.folder.on_disk());
        let Some((wire, attempt)) = stored.transcript()?.zip(attempt) else {
            continue;
        };
        for log in LOGS.into_iter().filter(|log| attempt.join(log).exists()) {
            let logged = read_folder(&attempt.join(log), &std::convert::identity);
            checks.extend(logged.into_iter().map(|found| LogCheck {
                arm: stored.row.arm.clone(),
                scenario: stored.row.scenario.clone(),
                trial: stored.row.trial,
                log: log.to_owned(),
                wire: Totals::of(&wire),
                logged: Totals::of(&found.content),
                agreement: Agreement::between(&wire, &found.content),
            }));
        }
    }
    Ok(checks)
}
