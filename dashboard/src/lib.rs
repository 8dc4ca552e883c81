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

use axum::Router;
use canarygrid_analysis::{Policy, Prices};
use canarygrid_store::Store;

pub use self::grid::{Announcement, Grid, Schedule};
use self::library::Library;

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
    /// Unguarded.
    pub fn routes(self) -> Router {
        let Self { store, only, prices, policy, grid } = self;
        serve::routes(Site { library: Library::new(store, only), prices, policy, grid })
    }
}
