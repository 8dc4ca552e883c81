//! Runs, workers, schedules and trends, as pages and as JSON.
//!
//! Every view is read from the store when it is asked for, so any coordinator shows the same.

mod card;
mod grid;
mod library;
mod links;
mod problem;
mod serve;
mod views;

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use canarygrid_analysis::{Policy, Prices};
use canarygrid_store::Store;

pub use self::grid::{Announcement, Grid, Schedule};
use self::library::Library;

const SUMMARY_PERIOD: Duration = Duration::from_hours(1);

pub struct Dashboard {
    pub store: Store,
    /// Shows this run, and no other in the store.
    pub only: Option<String>,
    pub prices: Prices,
    pub policy: Policy,
    /// `None` for runs that no coordinator serves.
    pub grid: Option<Grid>,
}

/// What views are made from. Every call blocks.
struct Site {
    library: Library,
    prices: Prices,
    policy: Policy,
    grid: Option<Grid>,
}

impl Dashboard {
    /// The routes are unguarded. For as long as they are in use, a thread summarizes the runs
    /// that have ended, so that no page waits for a year of them.
    pub fn start(self) -> Router {
        let Self { store, only, prices, policy, grid } = self;
        let site = Arc::new(Site { library: Library::new(store, only), prices, policy, grid });
        let in_use = Arc::downgrade(&site);
        std::thread::spawn(move || {
            while in_use.upgrade().map(|site| site.keep_cards()).is_some() {
                std::thread::sleep(SUMMARY_PERIOD);
            }
        });
        serve::routes(site)
    }
}
