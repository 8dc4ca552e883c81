//! This module defines the flags that say where trials run, and opens a session or a client from them.

use std::num::NonZero;

use canarygrid_clock::Clock;
use canarygrid_runner::grid::GridClient;
use canarygrid_runner::session::{GridOptions, Session, Urgency};

use crate::exit::{CommandError, Result};
use crate::{progress, signals};

/// The flags of a command that runs trials, either on this machine or on a grid.
#[derive(clap::Args)]
#[command(next_help_heading = "Where trials run")]
pub(crate) struct GridArgs {
    /// How many trials to run at once on this machine [default: the number of cores]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZero<u32>>,
    /// Run on this grid, with no Docker or key here. Its token goes in CANARYGRID_TOKEN
    #[arg(long, value_name = "URL", env = "CANARYGRID_COORDINATOR")]
    coordinator: Option<String>,
    /// On a grid, use only workers with this label
    #[arg(long = "label", value_name = "LABEL", requires = "coordinator")]
    labels: Vec<String>,
    /// On a grid, the highest goes first [default: 0 for a run, 10 for a gate or an experiment]
    #[arg(long, value_name = "N", requires = "coordinator", allow_negative_numbers = true)]
    priority: Option<i32>,
}

impl GridArgs {
    /// Opens a session that a signal can interrupt, calls `work` with it, and closes it again.
    pub(crate) async fn with_session<T, E: Into<CommandError>>(
        &self,
        urgency: Urgency,
        work: impl AsyncFnOnce(&Session) -> std::result::Result<T, E>,
    ) -> Result<T> {
        let options = GridOptions {
            coordinator: self.coordinator.clone(),
            jobs: self.jobs,
            labels: self.labels.clone(),
            priority: self.priority,
        };
        let session =
            Session::open(&options, urgency, progress::build_sink(), Clock::system()).await?;

        let result = match signals::cancel_on_signal(session.interruption()) {
            Ok(()) => work(&session).await.map_err(Into::into),
            Err(error) => Err(error),
        };
        session.close().await;
        result
    }
}

/// The flag of a command that always talks to a coordinator.
#[derive(clap::Args)]
pub(crate) struct CoordinatorUrlArgs {
    /// The coordinator, or several of one grid with commas between. Its token goes in CANARYGRID_TOKEN
    #[arg(
        long,
        value_name = "URL",
        env = "CANARYGRID_COORDINATOR",
        default_value = "http://127.0.0.1:7400"
    )]
    pub(crate) coordinator: String,
}

impl CoordinatorUrlArgs {
    pub(crate) async fn connect(&self) -> Result<GridClient> {
        Ok(GridClient::connect(&self.coordinator, progress::build_sink()).await?)
    }
}
