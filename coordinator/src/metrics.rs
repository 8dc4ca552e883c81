//! Figures for Prometheus. Gauges describe the whole grid, and counters this coordinator alone.

use std::sync::Arc;

use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use canarygrid_store::Outcome;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::ConstGauge;
use prometheus_client::registry::Registry;

use crate::grid::Grid;
use crate::queue::Standing;

#[derive(Default)]
pub(crate) struct Metrics {
    attempts: Family<[(&'static str, &'static str); 2], Counter>,
    fenced: Counter,
}

impl Metrics {
    pub(crate) fn count_attempt(&self, outcome: &Outcome) {
        let labels =
            [("status", outcome.status()), ("reason", outcome.reason().unwrap_or_default())];
        self.attempts.get_or_create(&labels).inc();
    }

    pub(crate) fn count_fenced(&self) {
        self.fenced.inc();
    }
}

pub(crate) async fn serve(State(grid): State<Arc<Grid>>) -> impl IntoResponse {
    let (board, roster) = (Arc::clone(&grid.board.borrow()), Arc::clone(&grid.roster.borrow()));
    let mut registry = Registry::with_prefix("canarygrid");
    let gauges: [(_, _, u32); 5] = [
        ("runs_open", "Runs with trials to do", board.len() as u32),
        (
            "trials_queued",
            "Trials that wait for a worker",
            board.values().map(Standing::queued).sum(),
        ),
        ("trials_running", "Trials under lease", board.values().map(|it| it.running).sum()),
        ("workers", "Connected workers", roster.len() as u32),
        ("slots", "Trials that they can run at once", roster.iter().map(|it| it.slots).sum()),
    ];
    for (name, help, value) in gauges {
        registry.register(name, help, ConstGauge::new(i64::from(value)));
    }
    registry.register("attempts", "Attempts that ended", grid.metrics.attempts.clone());
    registry.register(
        "late_reports",
        "Reports refused after a lease ran out",
        grid.metrics.fenced.clone(),
    );
    let mut text = String::new();
    prometheus_client::encoding::text::encode(&mut text, &registry).ok();
    ([(CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")], text)
}
