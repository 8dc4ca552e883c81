//! This module starts the dashboard. It builds the HTTP routes, and starts the background thread
//! that prepares the overviews of ended runs.

use std::sync::{Arc, Weak};
use std::thread;
use std::time::Duration;

use axum::Router;
use canarygrid_analysis::{Policy, Prices};
use canarygrid_store::Store;

use crate::context::ViewContext;
use crate::grid::Grid;
use crate::overview_cache::store_missing_overviews;
use crate::run_index::RunIndex;
use crate::server::build_router;

/// The background thread looks for runs without a stored overview this often.
const OVERVIEW_INTERVAL: Duration = Duration::from_hours(1);

/// Everything that is needed to start a dashboard.
pub struct Dashboard {
    /// The runs are read from this store.
    pub store: Store,
    /// If this names a run, the dashboard shows that run and hides all others in the store.
    pub only: Option<String>,
    /// These prices turn tokens into dollars.
    pub prices: Prices,
    /// This policy decides the verdicts.
    pub policy: Policy,
    /// This connects the dashboard to a coordinator. Without it, workers and schedules are not
    /// shown.
    pub grid: Option<Grid>,
}

impl Dashboard {
    /// Returns the routes of the dashboard. They do no authentication, so the caller must add it.
    ///
    /// While the routes exist, a background thread stores an overview of each run that has ended.
    /// A page that lists many runs then does not have to read all their trials.
    pub fn start(self) -> Router {
        let context = Arc::new(ViewContext {
            runs: RunIndex::new(self.store, self.only),
            prices: self.prices,
            policy: self.policy,
            grid: self.grid,
        });
        let weak_context = Arc::downgrade(&context);
        thread::spawn(move || store_overviews_until_dropped(&weak_context));
        build_router(context)
    }
}

fn store_overviews_until_dropped(weak_context: &Weak<ViewContext>) {
    while let Some(context) = weak_context.upgrade() {
        store_missing_overviews(&context);
        // The sleeping thread must not keep the context alive after the routes are dropped.
        drop(context);
        thread::sleep(OVERVIEW_INTERVAL);
    }
}
