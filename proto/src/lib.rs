//! The gRPC contract, generated from `canarygrid/v1/grid.proto`.

use std::time::Duration;

tonic::include_proto!("canarygrid.v1");

/// How much of a file to put in one message.
pub const CHUNK_BYTES: usize = 1 << 20;

/// How often a worker renews its leases.
pub const HEARTBEAT: Duration = Duration::from_secs(5);

/// How long a lease lasts unrenewed.
pub const LEASE: Duration = Duration::from_secs(60);
