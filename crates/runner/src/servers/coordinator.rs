//! This module puts together a grid's coordinator: its store, queue, schedules and dashboard, all
//! behind one port.

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use canarygrid_clock::Clock;
use canarygrid_coordinator::{Access, Coordinator};
use canarygrid_dashboard::{Dashboard, Grid};
use canarygrid_store::Store;
use tokio::runtime::Handle;

use super::error::ServerError;
use super::listener::{GuardedListener, ListenOptions};
use super::reload::Reloader;
use crate::events::EventSink;
use crate::grid::{BackgroundTasks, GridClient, serve_in_memory};
use crate::schedules::{Scheduler, build_overview_reader};
use crate::settings::Settings;

/// Scheduled runs have this submitter, so that a worker's operator can refer to them.
const SCHEDULES_SUBMITTER: &str = "schedules";

/// The operator's choices for a coordinator.
pub struct CoordinatorOptions {
    pub listen: ListenOptions,
    /// This is a folder, or the URL of a bucket.
    pub store: String,
    /// If this is `None` or empty, the queue is held in memory.
    pub redis: Option<String>,
    /// A worker that goes silent keeps its trials for this long.
    pub lease: Option<Duration>,
}

/// A coordinator that has its port and its store, and is ready to serve.
pub struct CoordinatorServer {
    coordinator: Coordinator,
    scheduler: Scheduler,
    reloader: Reloader,
    listener: GuardedListener,
    routes: Router,
    tasks: BackgroundTasks,
}

impl CoordinatorServer {
    /// Opens the port, the store and the queue, and checks the schedules.
    pub async fn open(
        options: &CoordinatorOptions,
        settings: Settings,
        events: EventSink,
        clock: Clock,
    ) -> Result<Self, ServerError> {
        let listener = GuardedListener::bind(&options.listen).await?;
        let store = Store::open(&options.store, Handle::current())?;
        store.check_first_writer_wins()?;
        let lease = options.lease.unwrap_or(Coordinator::LEASE);
        let redis = options.redis.as_deref().filter(|url| !url.is_empty());
        let coordinator = Coordinator::shared(store.clone(), redis, lease).await?;

        // The scheduler and the dashboard are clients too, over pipes that need no token.
        let mut tasks = BackgroundTasks::default();
        let own_routes = Access::trust_as_submitter(SCHEDULES_SUBMITTER, coordinator.routes());
        let link = serve_in_memory(own_routes, &mut tasks);
        let client = GridClient::new(link.clone(), events);
        let settings = Arc::new(settings);
        let scheduler =
            Scheduler::new(Arc::clone(&settings), store.clone(), client, lease, clock.clone())?
                .linking_to(listener.url());

        let (obstacles, dashboard_clock) = (scheduler.obstacles.clone(), clock.clone());
        let reloader = Reloader::new(settings, clock, move |settings| {
            let read_schedules = build_overview_reader(
                Arc::clone(settings),
                &store,
                obstacles.clone(),
                dashboard_clock.clone(),
            );
            let grid = Some(Grid::new(link.clone(), Handle::current(), read_schedules));
            let (prices, policy) = (settings.prices.clone(), settings.policy());
            Dashboard { store: store.clone(), only: None, prices, policy, grid }.start()
        });

        let routes = coordinator.routes().fallback_service(reloader.current_dashboard());
        Ok(Self { coordinator, scheduler, reloader, listener, routes, tasks })
    }

    /// Returns the URL at which the coordinator listens, if it is known.
    pub fn url(&self) -> Option<String> {
        self.listener.url()
    }

    /// Serves the grid, and returns only if a part of it fails. Dropping the future loses nothing.
    ///
    /// The scheduler blocks on the store, so this must not be spawned on the runtime's threads.
    pub async fn serve(self) -> ServerError {
        let Self { coordinator, scheduler, reloader, listener, routes, mut tasks } = self;
        tasks.spawn(async { match coordinator.run_upkeep().await {} });
        tasks.spawn(async { listener.serve(routes).await.to_string() });
        tokio::select! {
            never = scheduler.run(reloader.subscribe()) => match never {},
            never = reloader.run() => match never {},
            error = tasks.wait_for_failure() => error.into(),
        }
    }
}
