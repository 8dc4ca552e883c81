//! The coordinator queues a run's trials, leases them to workers and stores what comes back.
//!
//! It knows no harness by name and holds nothing that the store cannot rebuild.

mod clients;
mod grid;
mod queue;
mod run;
mod session;
mod workers;

use std::path::PathBuf;
use std::sync::Arc;

use canarygrid_proto::runs_server::RunsServer;
use canarygrid_proto::workers_server::WorkersServer;
use tonic::service::Routes;

/// The gRPC services of a coordinator that keeps each run in a folder under `store`.
pub fn services(store: PathBuf) -> Routes {
    let grid = Arc::new(grid::Grid::new(store));
    Routes::new(RunsServer::new(clients::Clients(Arc::clone(&grid))))
        .add_service(WorkersServer::new(workers::Workers(grid)))
}
