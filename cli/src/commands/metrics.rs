use std::path::PathBuf;

use canarygrid_analysis::{Side, TrialRow, write_table};
use canarygrid_evidence::Run;
use canarygrid_store::RunFolder;
use clap::ValueEnum;
use serde_json::json;

use crate::config::Config;
use crate::exit::{Exit, Failure, Result};
use crate::output::{self, Format};
use crate::replay::replays;
use crate::sources::{Selection, check_logs};

#[derive(clap::Args)]
pub(super) struct Args {
    /// Run folders, trial tables, or transcripts (files or folders)
    #[arg(value_name = "SOURCE", required = true)]
    sources: Vec<PathBuf>,
    #[command(flatten)]
    selection: Selection,
    /// For a run, set the totals in each harness's own logs against the wire's
    #[arg(long, conflicts_with_all = ["by", "split_at", "no_scenarios"])]
    check_logs: bool,
    #[arg(long, value_enum, default_value_t)]
    format: TableFormat,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum TableFormat {
    #[default]
    Text,
    Json,
    Markdown,
    /// The trial table
    Csv,
}

impl TableFormat {
    fn as_report(self) -> Option<Format> {
        match self {
            Self::Text => Some(Format::Text),
            Self::Json => Some(Format::Json),
            Self::Markdown => Some(Format::Markdown),
            Self::Csv => None,
        }
    }
}

pub(super) fn execute(args: &Args, config: &Config) -> Result<Exit> {
    if args.check_logs { list_log_checks(args) } else { list_trials(args, config) }?;
    Ok(Exit::Pass)
}

fn list_trials(args: &Args, config: &Config) -> Result<()> {
    let sides = args.selection.read(&args.sources, &config.prices)?;
    let trials: Vec<TrialRow> = sides.iter().flat_map(|side| side.trials.clone()).collect();
    let Some(format) = args.format.as_report() else {
        return output::write(&write_table(&trials).map_err(Failure::infrastructure)?);
    };
    let arms: Vec<_> = sides.iter().map(Side::summary).collect();
    let mut replayed = Vec::new();
    for folder in args.sources.iter().map(RunFolder::at).filter(RunFolder::holds_a_run) {
        replayed.extend(replays(&Run::open(folder)?)?);
    }
    format.emit(&json!({"format": 1, "arms": arms, "trials": trials, "replays": replayed}), || {
        let mut document = canarygrid_report::trial_list(&sides);
        document.append(canarygrid_report::replays(&replayed));
        document
    })
}

fn list_log_checks(args: &Args) -> Result<()> {
    let no_csv = || Failure::input("--check-logs writes no CSV; use --format json");
    let format = args.format.as_report().ok_or_else(no_csv)?;
    let mut checks = Vec::new();
    for source in &args.sources {
        checks.extend(check_logs(source)?);
    }
    format.emit(&json!({"format": 1, "logs": checks}), || canarygrid_report::log_checks(&checks))
}
