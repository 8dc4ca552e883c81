//! The `view` command serves local runs to a browser until it receives a signal.

use std::path::PathBuf;

use canarygrid_runner::servers::Viewer;
use canarygrid_runner::settings::Settings;

use crate::arguments::ListenArgs;
use crate::exit::{Exit, Result};
use crate::{logs, signals};

/// The arguments of `view`.
#[derive(clap::Args)]
// The port differs from a coordinator's, so that both can run on one machine.
#[command(mut_arg("listen", |arg| arg.default_value("127.0.0.1:7401")))]
pub(super) struct ViewArgs {
    /// A run folder, or a folder of them
    #[arg(value_name = "DIR", default_value = "canarygrid-runs")]
    folder: PathBuf,
    #[command(flatten)]
    listen: ListenArgs,
}

pub(super) async fn execute(args: ViewArgs, settings: &Settings) -> Result<Exit> {
    let viewer = Viewer::open(&args.folder, &args.listen.into_options(), settings).await?;
    let interruption = signals::listen()?;
    logs::announce_url(viewer.url());

    match interruption.run_until_cancelled(viewer.serve()).await {
        Some(error) => Err(error.into()),
        None => Ok(Exit::Pass),
    }
}
