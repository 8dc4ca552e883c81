use std::time::Duration;

use canarygrid_coordinator::Coordinator;
use canarygrid_dashboard::{Dashboard, Grid};
use canarygrid_store::Store;
use tokio::runtime::Handle;
use tokio::task::JoinSet;

use crate::config::Config;
use crate::exit::{Exit, Failure, Result};
use crate::grid::{Client, Listening, pipe_to};
use crate::schedules::{Timetable, overview};
use crate::signals;

#[derive(clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    listening: Listening,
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
    #[arg(long, value_name = "TIME", value_parser = lease)]
    lease: Option<Duration>,
}

fn lease(text: &str) -> std::result::Result<Duration, String> {
    let allowed = Duration::from_secs(1)..=Duration::from_hours(1);
    let lease = humantime::parse_duration(text).ok().filter(|lease| allowed.contains(lease));
    lease.ok_or_else(|| "give a time from 1s to 1h".to_owned())
}

/// A signal ends it at once, since nothing is lost with it.
pub(super) async fn execute(args: Args, config: &Config) -> Result<Exit> {
    let (listener, lease) =
        (args.listening.bind().await?, args.lease.unwrap_or(Coordinator::LEASE));
    let store = Store::open(&args.store, Handle::current())?;
    store.check_first_writer_wins()?;
    let redis = args.redis.as_deref().filter(|url| !url.is_empty());
    let coordinator = Coordinator::standing(store.clone(), redis, lease).await;
    let coordinator =
        coordinator.map_err(|error| Failure::infrastructure(format!("{error}; check --redis")))?;

    let mut tasks = JoinSet::new();
    let routes = coordinator.routes();
    let link = pipe_to(routes.clone(), &mut tasks);
    let timetable = Timetable::new(config, store.clone(), Client::new(link.clone()), lease)?;
    let grid = Some(Grid::new(link, Handle::current(), overview(config, &store)));
    let (prices, policy) = (config.prices.clone(), config.policy());
    let routes =
        routes.fallback_service(Dashboard { store, only: None, prices, policy, grid }.start());
    tasks.spawn(async { match coordinator.keep_up().await {} });
    tasks.spawn(async { listener.serve(routes).await.message });
    let interruption = signals::listen()?;
    tokio::select! {
        () = interruption.cancelled() => Ok(Exit::Pass),
        never = timetable.keep() => match never {},
        Some(ended) = tasks.join_next() => {
            Err(Failure::infrastructure(ended.unwrap_or_else(|panic| panic.to_string())))
        }
    }
}
