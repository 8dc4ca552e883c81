//! This crate is the gRPC contract between clients, coordinators and workers.
//!
//! The messages and services are generated from `canarygrid/v1/grid.proto`. The modules here add
//! what every caller needs: a token, retries, and the exchange of feature names.

mod compat;
mod features;
mod retry;
mod token;

pub use compat::*;
pub use features::{read_features, write_features};
pub use retry::{Backoff, cause, is_coordinator_too_old, is_transient};
pub use token::{Link, Token};

tonic::include_proto!("canarygrid.v1");

/// The contract as an encoded `FileDescriptorSet`, which gRPC reflection serves.
pub const DESCRIPTORS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/descriptors.bin"));

/// In the request of `Workers.Work`, the binary metadata with this key holds the worker's limits as
/// JSON. Release 0.1.0 neither sends nor reads it.
pub const LIMITS_KEY: &str = "canarygrid-limits-bin";

/// How many bytes of a file go into one message.
pub const CHUNK_BYTES: usize = 1024 * 1024;

/// The size of the largest message. A plan for a thousand scenarios, or one with a large lock file,
/// is more than gRPC's usual 4 MiB.
pub const MAX_MESSAGE_BYTES: usize = 64 * 1024 * 1024;

/// Splits `bytes` into chunks that each fit a message, and copies a chunk only when it is asked for.
///
/// Empty input has one empty chunk, because the first message of an upload also says what it is for.
pub fn chunks(bytes: impl AsRef<[u8]>) -> impl Iterator<Item = Vec<u8>> {
    let length = bytes.as_ref().len();
    (0..length.max(1)).step_by(CHUNK_BYTES).map(move |start| {
        let end = length.min(start + CHUNK_BYTES);
        bytes.as_ref()[start..end].to_vec()
    })
}
