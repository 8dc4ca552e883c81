//! This module defines the flags that `history` and `watch` share.

use std::path::PathBuf;

use canarygrid_runner::experiments::history::SeriesOptions;
use canarygrid_runner::planning::{RUNS_FOLDER, RequestOptions};

use super::route::RouteArgs;

/// The flags that say how each release is gated, and where its run is kept.
#[derive(clap::Args)]
pub(crate) struct SeriesArgs {
    /// The model for every release. A harness's settings depend on it
    #[arg(long, value_name = "M")]
    model: Option<String>,
    #[command(flatten)]
    route: RouteArgs,
    /// A canonical scenario, a scenario's folder, or a folder of them [default: the canonical eight]
    #[arg(long = "scenario", value_name = "NAME|DIR")]
    scenarios: Vec<String>,
    /// Judge the scenarios alone. This is quicker, and misses most of what a harness can lose
    #[arg(long)]
    no_probes: bool,
    /// The folder that gets a run for each release. What is done there is not done again
    #[arg(long, value_name = "DIR", default_value = RUNS_FOLDER)]
    out: PathBuf,
}

impl SeriesArgs {
    pub(crate) fn into_options(self) -> SeriesOptions {
        let Self { model, route: RouteArgs { route }, scenarios, no_probes, out } = self;
        let request = RequestOptions { model, route, scenarios, ..RequestOptions::default() };
        SeriesOptions { request, no_probes, folder: out }
    }
}
