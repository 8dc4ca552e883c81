//! This module lets a coordinator take up changed settings, and newly accepted changes, as it runs.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::Request;
use canarygrid_clock::Clock;
use tokio::sync::watch;
use tower::ServiceExt;

use crate::schedules::check_schedules;
use crate::settings::{Settings, SettingsError};

const POLL_INTERVAL: Duration = Duration::from_secs(1);

/// A function that starts a dashboard with the given settings, and returns its routes.
type DashboardBuilder = dyn Fn(&Arc<Settings>) -> Router;

/// This reads the settings again whenever their files change, and passes them on if they are valid.
pub(super) struct Reloader {
    settings: watch::Sender<Arc<Settings>>,
    dashboard: watch::Sender<Router>,
    build_dashboard: Box<DashboardBuilder>,
    clock: Clock,
}

impl Reloader {
    pub(super) fn new(
        settings: Arc<Settings>,
        clock: Clock,
        build_dashboard: impl Fn(&Arc<Settings>) -> Router + 'static,
    ) -> Self {
        Self {
            dashboard: watch::Sender::new(build_dashboard(&settings)),
            settings: watch::Sender::new(settings),
            build_dashboard: Box::new(build_dashboard),
            clock,
        }
    }

    /// Returns a receiver of each later version of the settings.
    pub(super) fn subscribe(&self) -> watch::Receiver<Arc<Settings>> {
        self.settings.subscribe()
    }

    /// Returns routes that pass each request to the dashboard with the latest settings.
    pub(super) fn current_dashboard(&self) -> Router {
        let dashboard = self.dashboard.subscribe();
        Router::new().fallback_service(tower::service_fn(move |request: Request| {
            dashboard.borrow().clone().oneshot(request)
        }))
    }

    /// Watches the files for ever.
    pub(super) async fn run(&self) -> Infallible {
        let settings = Arc::clone(&self.settings.borrow());
        let (mut loaded, mut last_seen) = (settings.stamp, settings.stamp);
        loop {
            tokio::time::sleep(POLL_INTERVAL).await;
            let seen = settings.stamp_now();
            // An editor may be half way through saving, so a change counts once it has been seen twice.
            if seen == last_seen && seen != loaded {
                loaded = seen;
                match self.reload(&settings) {
                    Ok(()) => tracing::info!("reloaded the settings"),
                    Err(error) => {
                        tracing::warn!(cause = %error, "the earlier settings stay in force")
                    }
                }
            }
            last_seen = seen;
        }
    }

    fn reload(&self, earlier: &Settings) -> Result<(), SettingsError> {
        let settings = Arc::new(Settings::load(earlier.unusual_path())?);
        check_schedules(&settings, self.clock.now())?;
        drop(self.dashboard.send_replace((self.build_dashboard)(&settings)));
        self.settings.send_replace(settings);
        Ok(())
    }
}
