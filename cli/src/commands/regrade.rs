//! The `regrade` command applies changed checks to a run's stored patches.

use std::path::PathBuf;

use canarygrid_runner::experiments::regrade::build_regrade_request;
use canarygrid_runner::results::RunResults;
use canarygrid_runner::settings::Settings;

use super::run::report_run;
use crate::arguments::RunPlaceArgs;
use crate::exit::{Exit, Result};

/// The arguments of `regrade`.
#[derive(clap::Args)]
pub(super) struct RegradeArgs {
    /// The run whose patches to grade. It is left as it is
    #[arg(value_name = "RUN")]
    run: PathBuf,
    /// The scenarios with their changed checks, matched by name [default: those that `run` would use]
    #[arg(long = "scenario", value_name = "NAME|DIR", num_args = 1..)]
    scenarios: Vec<String>,
    /// Shorten no list in the comparison, and show every change with its text
    #[arg(long)]
    full: bool,
    #[command(flatten)]
    place: RunPlaceArgs,
}

pub(super) async fn execute(args: RegradeArgs, settings: &Settings) -> Result<Exit> {
    let request = build_regrade_request(&args.run, &args.scenarios, settings)?;
    let folder = args.place.run(request, &args.place.choose_folder()).await?;
    report_run(&RunResults::read(&folder, settings)?, &folder, args.full)
}
