//! This module connects to a coordinator, which is either in another process or embedded in this
//! one, and makes a client's gRPC calls to it.

mod client;
mod connection;
mod embedded;
mod error;
mod features;
mod outage;

pub use client::GridClient;
pub use connection::crypto_provider;
pub(crate) use connection::{KEEP_ALIVE, build_link};
pub(crate) use embedded::{BackgroundTasks, serve_in_memory, start_embedded_grid};
pub use error::GridError;
