//! The `worker` command runs a grid's trials on this machine. After a signal it finishes the trials
//! that it has, and then exits.

use std::num::NonZero;

use canarygrid_runner::servers::{GridWorker, WorkerOptions};
use canarygrid_runner::settings::Settings;
use canarygrid_store::Requirement;
use clap::builder::{PossibleValuesParser, TypedValueParser};

use crate::arguments::CoordinatorUrlArgs;
use crate::exit::{Exit, Result};
use crate::signals;

/// The arguments of `worker`.
#[derive(clap::Args)]
pub(super) struct WorkerArgs {
    #[command(flatten)]
    grid: CoordinatorUrlArgs,
    /// How many trials to run at once [default: the number of cores]
    #[arg(long, value_name = "N", env = "CANARYGRID_JOBS")]
    jobs: Option<NonZero<u32>>,
    /// Unique among the workers of one Docker engine [default: the host's name]
    #[arg(long, value_name = "NAME", env = "CANARYGRID_NAME")]
    name: Option<String>,
    /// Something that a run can ask for, such as gpu or region=eu
    #[arg(long = "label", value_name = "LABEL")]
    labels: Vec<String>,
    /// What submitted plans may do here, beyond running agents with no network
    #[arg(long, value_name = "WHAT", value_delimiter = ',', value_parser = permission_parser())]
    allow: Vec<Requirement>,
}

fn permission_parser() -> impl TypedValueParser<Value = Requirement> {
    PossibleValuesParser::new(["root", "egress", "private-egress", "builds"])
        .try_map(|word| serde_json::from_value(word.replace('-', "_").into()))
}

pub(super) async fn execute(args: WorkerArgs, settings: &Settings) -> Result<Exit> {
    let options = WorkerOptions {
        coordinator: args.grid.coordinator,
        jobs: args.jobs,
        name: args.name,
        labels: args.labels,
        permissions: args.allow,
    };
    let worker = GridWorker::open(options, settings).await?;
    worker.serve(signals::listen()?).await?;
    Ok(Exit::Pass)
}
