//! These tests call the coordinator over real gRPC, and play the part of its workers.
//!
//! Most of them pause tokio's time, so a lease expires as soon as nothing else can happen.
#![cfg(test)]

mod access;
mod leases;
mod mixed_versions;
mod pipe;
mod test_grid;
mod test_worker;
