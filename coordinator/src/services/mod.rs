//! These modules answer the network: the gRPC services of `grid.proto`, and `/metrics`.
//!
//! They parse requests and build responses. The decisions are made in `submissions` and `attempts`.

mod metrics;
mod parse;
mod probes;
mod progress;
mod runs;
mod summaries;
mod transfer;
mod worker_stream;
mod workers;

pub(crate) use metrics::serve_metrics;
pub(crate) use probes::ProbesService;
pub(crate) use runs::RunsService;
pub(crate) use workers::WorkersService;
