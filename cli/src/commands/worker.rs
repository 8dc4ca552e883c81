//! The `worker` command runs a grid's trials on this machine. After a signal it finishes the trials
//! that it has, and then exits.

use std::num::NonZero;

use canarygrid_runner::servers::{GridWorker, LimitOptions, WorkerOptions};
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
    /// The most CPUs that a plan may ask for one sandbox [default: the engine's, and at least 2]
    #[arg(long, value_name = "N", env = "CANARYGRID_MAX_CPUS", value_parser = parse_cpus)]
    max_cpus: Option<f64>,
    /// The most memory that a plan may ask for one sandbox [default: the engine's, and at least 4096]
    #[arg(long, value_name = "MB", env = "CANARYGRID_MAX_MEMORY_MB")]
    max_memory_mb: Option<NonZero<u32>>,
    /// The most processes that a plan may ask for one sandbox [default: 32768]
    #[arg(long, value_name = "N", env = "CANARYGRID_MAX_PROCESSES")]
    max_processes: Option<NonZero<u32>>,
    /// Whose plans may read the variables under pass_env: a submitter's name, schedules, or anyone
    #[arg(long, value_name = "WHO", env = "CANARYGRID_PASS_ENV_TO", value_delimiter = ',')]
    pass_env_to: Vec<String>,
}

fn parse_cpus(text: &str) -> std::result::Result<f64, &'static str> {
    let cpus = text.parse().ok().filter(|cpus: &f64| cpus.is_finite() && *cpus > 0.0);
    cpus.ok_or("write a number above 0, such as 4 or 0.5")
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
        limits: LimitOptions {
            max_cpus: args.max_cpus,
            max_memory_mb: args.max_memory_mb.map(NonZero::get),
            max_processes: args.max_processes.map(NonZero::get),
            pass_env_to: args.pass_env_to,
        },
    };
    let worker = GridWorker::open(options, settings).await?;
    worker.serve(signals::listen()?).await?;
    Ok(Exit::Pass)
}
