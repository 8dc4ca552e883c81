//! This module defines the flags that say what a run does, and where it is stored.

use std::path::{Path, PathBuf};

use canarygrid_clock::Clock;
use canarygrid_runner::planning::{RequestOptions, RunRequest, name_new_run_folder};
use canarygrid_runner::session::Urgency;
use canarygrid_store::RunFolder;
use canarygrid_wire::Mode;
use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::grid::GridArgs;
use super::route::RouteArgs;
use crate::exit::Result;

/// The flags that `run` and `gate` share.
#[derive(clap::Args)]
pub(crate) struct RequestArgs {
    /// A canonical scenario, a scenario's folder, or a folder of them [default: the canonical eight]
    #[arg(long = "scenario", value_name = "NAME|DIR", num_args = 1..)]
    scenarios: Vec<String>,
    /// The model for every arm
    #[arg(long, value_name = "M")]
    model: Option<String>,
    /// Where the model's replies come from [default: scripted, which costs nothing]
    #[arg(long, value_parser = mode_parser())]
    mode: Option<Mode>,
    #[command(flatten)]
    route: RouteArgs,
    /// How many times each arm attempts each scenario [default: 1]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    trials: Option<u32>,
    /// With --mode replay, the run whose replies to serve
    #[arg(long, value_name = "RUN")]
    recording: Option<PathBuf>,
    /// The arm of that run to replay [default: its first]
    #[arg(long, value_name = "NAME", requires = "recording")]
    recording_arm: Option<String>,
}

pub(crate) fn mode_parser() -> impl TypedValueParser<Value = Mode> {
    PossibleValuesParser::new(Mode::ALL.map(Mode::name))
        .try_map(|name| serde_json::from_value(name.into()))
}

impl RequestArgs {
    pub(crate) fn into_options(self, arms: Vec<String>) -> RequestOptions {
        let Self { scenarios, model, mode, route, trials, recording, recording_arm } = self;
        let RouteArgs { route } = route;
        RequestOptions { arms, scenarios, model, mode, route, trials, recording, recording_arm }
    }
}

/// The flags that say where a run is stored, and where its trials run.
#[derive(clap::Args)]
pub(crate) struct RunPlaceArgs {
    /// The run folder. The same command resumes it [default: a new folder in canarygrid-runs]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    pub(crate) grid: GridArgs,
}

impl RunPlaceArgs {
    /// Returns the run folder. If the user named none, each call returns a new path.
    pub(crate) fn choose_folder(&self) -> PathBuf {
        self.out.clone().unwrap_or_else(|| name_new_run_folder(&Clock::system()))
    }

    /// Carries out a run in the folder `out`, and waits for its results.
    pub(crate) async fn run(&self, request: RunRequest<'_>, out: &Path) -> Result<RunFolder> {
        self.grid
            .with_session(Urgency::Routine, async |session| session.run(request, out).await)
            .await
    }
}
