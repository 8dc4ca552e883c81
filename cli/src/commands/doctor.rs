//! The `doctor` command reports whether this machine is ready to run trials.

use canarygrid_analysis::Tier;
use canarygrid_report::{Cell, Document};
use canarygrid_runner::doctor::{Diagnosis, DiagnosisState, diagnose};
use canarygrid_runner::settings::Settings;
use serde_json::json;

use crate::exit::{Exit, Result};
use crate::output::OutputFormat;

/// The arguments of `doctor`.
#[derive(clap::Args)]
pub(super) struct DoctorArgs {
    #[arg(long, value_enum, default_value_t)]
    format: OutputFormat,
}

pub(super) async fn execute(args: &DoctorArgs, settings: &Settings) -> Result<Exit> {
    let diagnoses = diagnose(settings).await?;
    args.format.print(&json!({"format": 1, "checks": diagnoses}), || {
        let mut document = Document::default();
        document.table(["check", "state", "finding"], diagnoses.iter().map(build_row));
        document
    })?;

    let has_problem = diagnoses.iter().any(|diagnosis| diagnosis.state == DiagnosisState::Problem);
    Ok(if has_problem { Exit::Infrastructure } else { Exit::Pass })
}

pub(super) fn build_row(diagnosis: &Diagnosis) -> Vec<Cell> {
    let state = match diagnosis.state {
        DiagnosisState::Ok => Cell::from("ok").tinted(Tier::Green),
        DiagnosisState::Note => Cell::from("note").tinted(Tier::Yellow),
        DiagnosisState::Problem => Cell::from("problem").tinted(Tier::Red),
    };
    vec![Cell::from(&diagnosis.subject), state, Cell::from(&diagnosis.finding)]
}
