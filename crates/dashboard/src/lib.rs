//! This crate serves runs, workers, schedules and trends over HTTP, as web pages and as JSON.
//!
//! Each request is answered from the store, so every coordinator of a grid shows the same runs.
//! `canarygrid-report` renders the parts of a page that a report file also has.
//!
//! A request enters in `server.rs`, which passes it to one of the modules in `views/`.

mod context;
mod dashboard;
mod error;
mod grid;
mod overview;
mod overview_cache;
mod parallel;
mod run_index;
mod server;
mod views;

pub use dashboard::Dashboard;
pub use grid::{Announcement, Grid, Schedule};
