//! This module sets up the commands that run until they are stopped: a coordinator, a worker, and
//! the viewer of local runs.

mod coordinator;
mod error;
mod listener;
mod reload;
mod viewer;
mod worker;
mod worker_limits;

pub use coordinator::{CoordinatorOptions, CoordinatorServer};
pub use error::ServerError;
pub use listener::ListenOptions;
pub use viewer::Viewer;
pub use worker::{GridWorker, WorkerOptions};
pub use worker_limits::LimitOptions;
