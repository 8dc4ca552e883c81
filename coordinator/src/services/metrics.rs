//! This module serves `/metrics` to Prometheus.
//!
//! The gauges describe the whole grid. The counters describe only this coordinator.

use std::sync::Arc;

use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use prometheus_client::metrics::gauge::ConstGauge;
use prometheus_client::registry::Registry;

use crate::queue::QueueStatus;
use crate::state::CoordinatorState;

const OPEN_METRICS_TEXT: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

pub(crate) async fn serve_metrics(State(state): State<Arc<CoordinatorState>>) -> impl IntoResponse {
    let mut registry = Registry::with_prefix("canarygrid");
    register_gauges(&mut registry, &state);
    state.counters.register_in(&mut registry);

    let mut text = String::new();
    // Writing to a string cannot fail.
    prometheus_client::encoding::text::encode(&mut text, &registry).ok();
    ([(CONTENT_TYPE, OPEN_METRICS_TEXT)], text)
}

fn register_gauges(registry: &mut Registry, state: &CoordinatorState) {
    let snapshot = state.snapshot();
    let queued = snapshot.values().map(QueueStatus::queued).sum();
    let running = snapshot.values().map(|status| status.running).sum();
    register_gauge(registry, "runs_open", "Runs with trials to do", snapshot.len() as u32);
    register_gauge(registry, "trials_queued", "Trials that wait for a worker", queued);
    register_gauge(registry, "trials_running", "Trials under lease", running);

    let workers = state.workers();
    let slots = workers.iter().map(|worker| worker.slots).sum();
    register_gauge(registry, "workers", "Connected workers", workers.len() as u32);
    register_gauge(registry, "slots", "Trials that they can run at once", slots);
}

fn register_gauge(registry: &mut Registry, name: &str, help: &str, value: u32) {
    registry.register(name, help, ConstGauge::new(i64::from(value)));
}
