//! The `coordinator` command serves a grid until it receives a signal.

use std::ops::RangeInclusive;
use std::time::Duration;

use canarygrid_clock::Clock;
use canarygrid_runner::servers::{CoordinatorOptions, CoordinatorServer};
use canarygrid_runner::settings::Settings;

use crate::arguments::ListenArgs;
use crate::exit::{Exit, Result};
use crate::{logs, progress, signals};

const ALLOWED_LEASES: RangeInclusive<Duration> = Duration::from_secs(1)..=Duration::from_hours(1);

/// The arguments of `coordinator`.
#[derive(clap::Args)]
pub(super) struct CoordinatorArgs {
    #[command(flatten)]
    listen: ListenArgs,
    /// A folder, or s3://bucket/prefix with the usual AWS_ variables. One grid has one store
    #[arg(
        long,
        value_name = "DIR|URL",
        env = "CANARYGRID_STORE",
        default_value = "canarygrid-runs"
    )]
    store: String,
    /// Keep the queue here, so that several coordinators can share it [default: in memory]
    #[arg(long, value_name = "URL", env = "CANARYGRID_REDIS", hide_env_values = true)]
    redis: Option<String>,
    /// How long a silent worker keeps its trials [default: 1m]
    #[arg(long, value_name = "TIME", value_parser = parse_lease)]
    lease: Option<Duration>,
}

fn parse_lease(text: &str) -> std::result::Result<Duration, &'static str> {
    match humantime::parse_duration(text) {
        Ok(lease) if ALLOWED_LEASES.contains(&lease) => Ok(lease),
        _ => Err("give a time from 1s to 1h"),
    }
}

pub(super) async fn execute(args: CoordinatorArgs, settings: Settings) -> Result<Exit> {
    let options = CoordinatorOptions {
        listen: args.listen.into_options(),
        store: args.store,
        redis: args.redis,
        lease: args.lease,
    };
    let server =
        CoordinatorServer::open(&options, settings, progress::build_sink(), Clock::system())
            .await?;
    let interruption = signals::listen()?;
    logs::announce_url(server.url());

    // A signal ends the coordinator at once, because it holds nothing that the store lacks.
    match interruption.run_until_cancelled(server.serve()).await {
        Some(error) => Err(error.into()),
        None => Ok(Exit::Pass),
    }
}
