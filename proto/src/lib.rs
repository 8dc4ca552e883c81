//! The gRPC contract, generated from `canarygrid/v1/grid.proto`, and how to call it.

mod compat;
mod link;

pub use compat::*;
pub use link::{Backoff, Link, Token, cause, is_transient};

tonic::include_proto!("canarygrid.v1");

/// The encoded `FileDescriptorSet`, for reflection.
pub const DESCRIPTORS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/descriptors.bin"));

/// How much of a file to put in one message.
pub const CHUNK_BYTES: usize = 1 << 20;

/// A plan for a thousand scenarios, or a large lock file, is more than gRPC's usual 4 MiB.
pub const MAX_MESSAGE_BYTES: usize = 64 << 20;

/// `bytes` in pieces that fit a message, each copied only when it is wanted. There is at least one.
pub fn chunks(bytes: impl AsRef<[u8]>) -> impl Iterator<Item = Vec<u8>> {
    let length = bytes.as_ref().len();
    let starts = (0..length.max(1)).step_by(CHUNK_BYTES);
    starts.map(move |start| bytes.as_ref()[start..length.min(start + CHUNK_BYTES)].to_vec())
}
