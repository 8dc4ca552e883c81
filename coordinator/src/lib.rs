//! The coordinator queues a run's trials, leases them to workers and stores what comes back.
//!
//! It knows no harness by name and holds nothing that the store cannot rebuild, so any number may
//! serve one grid, and any of them may be killed at any moment.

mod access;
mod attempts;
mod clients;
mod grid;
mod metrics;
mod progress;
mod queue;
mod recovery;
mod scheduler;
mod session;
mod sittings;
mod transfer;
mod upkeep;
mod workers;

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::routing::get;
use canarygrid_proto::runs_server::RunsServer;
use canarygrid_proto::workers_server::WorkersServer;
use canarygrid_proto::{DESCRIPTORS, MAX_MESSAGE_BYTES};
use canarygrid_store::Store;
use tonic::service::Routes;
use tonic_health::pb::health_server::HealthServer;
use tonic_health::server::HealthService;

pub use self::access::Access;
use self::grid::Grid;
pub use self::queue::QueueError;
use self::queue::{MemoryQueue, Queue, RedisQueue};

pub struct Coordinator(Arc<Grid>);

impl Coordinator {
    /// How long a lease lasts unrenewed, unless the operator says otherwise.
    pub const LEASE: Duration = Duration::from_mins(1);

    /// For one command's own runs. It touches nothing else in `store`, and no run outlives it.
    pub fn embedded(store: Store) -> Self {
        Self(Arc::new(Grid::new(store, None, Box::<MemoryQueue>::default(), Self::LEASE)))
    }

    /// One that takes up whatever runs are open in `store`.
    pub async fn standing(
        store: Store,
        redis: Option<&str>,
        lease: Duration,
    ) -> Result<Self, QueueError> {
        let queue: Box<dyn Queue> = match redis {
            Some(url) => Box::new(RedisQueue::connect(url).await?),
            None => Box::<MemoryQueue>::default(),
        };
        let open = store.notes("open");
        Ok(Self(Arc::new(Grid::new(store, Some(open), queue, lease))))
    }

    /// The gRPC services and `/metrics`, unguarded.
    pub fn routes(&self) -> Router {
        let grid = || Arc::clone(&self.0);
        let runs = RunsServer::new(clients::Clients(grid()));
        let workers = WorkersServer::new(workers::Workers(grid()));
        let health = HealthService::from_health_reporter(self.0.health.clone());
        let reflection = || {
            tonic_reflection::server::Builder::configure()
                .register_encoded_file_descriptor_set(DESCRIPTORS)
                .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
        };
        let mut routes = Routes::builder();
        routes
            .add_service(runs.max_decoding_message_size(MAX_MESSAGE_BYTES))
            .add_service(workers.max_decoding_message_size(MAX_MESSAGE_BYTES))
            .add_service(HealthServer::new(health));
        // Clients are split between the two versions.
        if let (Ok(current), Ok(older)) = (reflection().build_v1(), reflection().build_v1alpha()) {
            routes.add_service(current).add_service(older);
        }
        routes.routes().into_axum_router().route("/metrics", get(metrics::serve).with_state(grid()))
    }

    /// Nothing is assigned, retried or recovered unless this is running.
    pub async fn keep_up(self) -> Infallible {
        upkeep::keep_up(self.0).await
    }
}
