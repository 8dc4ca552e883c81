use std::path::PathBuf;

use canarygrid_dashboard::Dashboard;
use canarygrid_store::{RunFolder, Store};

use crate::config::Config;
use crate::exit::{Exit, Failure, Result};
use crate::grid::Listening;
use crate::signals;

#[derive(clap::Args)]
// So that it can run beside a coordinator.
#[command(mut_arg("listen", |arg| arg.default_value("127.0.0.1:7401")))]
pub(super) struct Args {
    /// A run folder, or a folder of them
    #[arg(value_name = "DIR", default_value = "canarygrid-runs")]
    folder: PathBuf,
    #[command(flatten)]
    listening: Listening,
}

pub(super) async fn execute(Args { folder, listening }: Args, config: &Config) -> Result<Exit> {
    let unfit = || {
        let folder = folder.display();
        Failure::input(format!("{folder} is not a folder; give a run's, or one that holds runs"))
    };
    let folder = folder.canonicalize().ok().filter(|it| it.is_dir()).ok_or_else(unfit)?;
    let (store, only) = match folder.parent().zip(folder.file_name()) {
        Some((parent, name)) if RunFolder::at(&folder).holds_a_run() => {
            (Store::at(parent), Some(name.to_string_lossy().into_owned()))
        }
        _ => (Store::at(&folder), None),
    };
    let (prices, policy) = (config.prices.clone(), config.policy());
    let routes = Dashboard { store, only, prices, policy, grid: None }.start();
    let (listener, interruption) = (listening.bind().await?, signals::listen()?);
    interruption.run_until_cancelled(listener.serve(routes)).await.map_or(Ok(Exit::Pass), Err)
}
