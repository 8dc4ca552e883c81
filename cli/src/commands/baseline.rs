//! The `baseline` command reduces trials to a small file that a user can commit.

use std::path::PathBuf;

use canarygrid_runner::results::BaselineFile;
use canarygrid_runner::settings::Settings;

use crate::arguments::SelectionArgs;
use crate::exit::{Exit, Result};
use crate::output::{print_message, print_warning, write_file};

/// The arguments of `baseline`.
#[derive(clap::Args)]
pub(super) struct BaselineArgs {
    /// Run folders, trial tables or transcripts. Arms of one name are pooled
    #[arg(value_name = "SOURCE", required = true)]
    sources: Vec<PathBuf>,
    /// The file to write, such as baseline.json
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// Keep only this arm
    #[arg(long, value_name = "NAME")]
    arm: Option<String>,
    #[command(flatten)]
    selection: SelectionArgs,
}

pub(super) fn execute(args: &BaselineArgs, settings: &Settings) -> Result<Exit> {
    let trials = args.selection.read_trials(&args.sources, settings)?;
    let baseline = BaselineFile::build(trials.sides, trials.probes, args.arm.as_deref())?;

    for warning in &baseline.warnings {
        print_warning(warning);
    }
    write_file(&args.out, &baseline.text)?;
    print_message(&format!("Wrote {} trials to {}", baseline.scored_trials, args.out.display()));
    Ok(Exit::Pass)
}
