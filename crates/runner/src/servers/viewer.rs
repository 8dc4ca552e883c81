//! This module serves the dashboard for runs on this machine, with no grid behind it.

use std::path::Path;

use axum::Router;
use canarygrid_dashboard::Dashboard;
use canarygrid_store::{RunFolder, Store};

use super::error::ServerError;
use super::listener::{GuardedListener, ListenOptions};
use crate::settings::Settings;

/// A dashboard that has its port, and is ready to serve.
pub struct Viewer {
    listener: GuardedListener,
    routes: Router,
}

impl Viewer {
    /// Opens the port for `folder`, which is either one run's folder or a folder of runs.
    pub async fn open(
        folder: &Path,
        listen: &ListenOptions,
        settings: &Settings,
    ) -> Result<Self, ServerError> {
        let folder = match folder.canonicalize() {
            Ok(absolute) if absolute.is_dir() => absolute,
            _ => return Err(ServerError::NotAFolder(folder.to_owned())),
        };
        let (store, only) = match (folder.parent(), folder.file_name()) {
            (Some(parent), Some(name)) if RunFolder::at(&folder).holds_a_run() => {
                (Store::at(parent), Some(name.to_string_lossy().into_owned()))
            }
            _ => (Store::at(&folder), None),
        };

        let prices = settings.prices.clone();
        let routes =
            Dashboard { store, only, prices, policy: settings.policy(), grid: None }.start();
        Ok(Self { listener: GuardedListener::bind(listen).await?, routes })
    }

    /// Returns the URL at which the viewer listens, if it is known.
    pub fn url(&self) -> Option<String> {
        self.listener.url()
    }

    /// Serves the pages, and returns only if the server fails.
    pub async fn serve(self) -> ServerError {
        self.listener.serve(self.routes).await
    }
}
