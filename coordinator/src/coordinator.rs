//! This module builds a coordinator from a store and a queue, and connects its services to routes.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::routing::get;
use canarygrid_clock::Clock;
use canarygrid_proto::probes_server::ProbesServer;
use canarygrid_proto::runs_server::RunsServer;
use canarygrid_proto::workers_server::WorkersServer;
use canarygrid_proto::{DESCRIPTORS, MAX_MESSAGE_BYTES};
use canarygrid_store::{Features, Notes, Store};
use tonic::service::Routes;
use tonic_health::pb::health_server::HealthServer;
use tonic_health::server::HealthService;

use crate::queue::{MemoryQueue, Queue, QueueError, RedisQueue};
use crate::services::{ProbesService, RunsService, WorkersService, serve_metrics};
use crate::state::CoordinatorState;
use crate::upkeep;

/// The kind of note in the store that marks a submission as open.
const OPEN_NOTES: &str = "open";

/// A coordinator. To run one, serve its [`routes`](Self::routes) and await
/// [`run_upkeep`](Self::run_upkeep) at the same time.
pub struct Coordinator {
    state: Arc<CoordinatorState>,
}

impl Coordinator {
    /// How long a lease lasts without renewal, unless the operator chooses another duration.
    pub const LEASE: Duration = Duration::from_mins(1);

    /// Starts to build a coordinator whose lease duration, features or clock are not the usual ones.
    pub fn builder(store: Store) -> CoordinatorBuilder {
        CoordinatorBuilder {
            store,
            lease_duration: Self::LEASE,
            features: Features::supported(),
            clock: Clock::system(),
        }
    }

    /// Creates a coordinator for the runs of one command. It touches nothing else in `store`, and no
    /// run continues after it is gone.
    pub fn embedded(store: Store) -> Self {
        Self::builder(store).build_embedded()
    }

    /// Creates a coordinator for a grid, which continues every run that is open in `store`. Its queue
    /// is in Redis if `redis` has a URL, and in memory otherwise.
    pub async fn shared(
        store: Store,
        redis: Option<&str>,
        lease: Duration,
    ) -> Result<Self, QueueError> {
        Self::builder(store).lease_duration(lease).build_shared(redis).await
    }

    /// Returns the gRPC services and `/metrics`. They check no token until they are passed through
    /// [`Access::guard`](crate::Access::guard).
    pub fn routes(&self) -> Router {
        let runs = RunsServer::new(RunsService::new(Arc::clone(&self.state)));
        let probes = ProbesServer::new(ProbesService::new(Arc::clone(&self.state)));
        let workers = WorkersServer::new(WorkersService::new(Arc::clone(&self.state)));
        let health = HealthService::from_health_reporter(self.state.health.clone());

        let mut grpc = Routes::builder();
        grpc.add_service(runs.max_decoding_message_size(MAX_MESSAGE_BYTES))
            .add_service(probes.max_decoding_message_size(MAX_MESSAGE_BYTES))
            .add_service(workers.max_decoding_message_size(MAX_MESSAGE_BYTES))
            .add_service(HealthServer::new(health));

        // Some clients know only one version of reflection, and some only the other.
        if let Ok(current) = configure_reflection().build_v1()
            && let Ok(older) = configure_reflection().build_v1alpha()
        {
            grpc.add_service(current).add_service(older);
        }

        let metrics = get(serve_metrics).with_state(Arc::clone(&self.state));
        grpc.routes().into_axum_router().route("/metrics", metrics)
    }

    /// Does the coordinator's background work, and never returns. Nothing is assigned, retried or
    /// recovered unless this is running.
    pub async fn run_upkeep(self) -> Infallible {
        upkeep::run(&self.state).await
    }
}

fn configure_reflection() -> tonic_reflection::server::Builder<'static> {
    tonic_reflection::server::Builder::configure()
        .register_encoded_file_descriptor_set(DESCRIPTORS)
        .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
}

/// The choices for a new [`Coordinator`]. [`Coordinator::builder`] sets each to its usual value.
#[must_use]
pub struct CoordinatorBuilder {
    store: Store,
    lease_duration: Duration,
    features: Features,
    clock: Clock,
}

impl CoordinatorBuilder {
    /// Sets how long a lease lasts without renewal.
    pub(crate) fn lease_duration(self, lease_duration: Duration) -> Self {
        Self { lease_duration, ..self }
    }

    /// Sets the features that the coordinator has. Tests use this to stand in for another release.
    pub fn features(self, features: Features) -> Self {
        Self { features, ..self }
    }

    /// Sets the clock that dates the records that the coordinator stores.
    pub fn clock(self, clock: Clock) -> Self {
        Self { clock, ..self }
    }

    /// Builds the kind of coordinator that [`Coordinator::embedded`] describes.
    pub(crate) fn build_embedded(self) -> Coordinator {
        self.build(Box::<MemoryQueue>::default(), None)
    }

    /// Builds the kind of coordinator that [`Coordinator::shared`] describes.
    pub async fn build_shared(self, redis: Option<&str>) -> Result<Coordinator, QueueError> {
        let queue: Box<dyn Queue> = match redis {
            Some(url) => Box::new(RedisQueue::connect(url).await?),
            None => Box::<MemoryQueue>::default(),
        };
        let open_notes = self.store.notes(OPEN_NOTES);
        Ok(self.build(queue, Some(open_notes)))
    }

    fn build(self, queue: Box<dyn Queue>, open_notes: Option<Notes>) -> Coordinator {
        let Self { store, lease_duration, features, clock } = self;
        let state =
            CoordinatorState::new(store, open_notes, queue, lease_duration, features, clock);
        Coordinator { state: Arc::new(state) }
    }
}
