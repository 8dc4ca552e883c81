//! This module counts what one coordinator has done. `/metrics` serves the counts.

use canarygrid_store::Outcome;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::registry::Registry;

/// The names and values of the `status` and `reason` labels.
type OutcomeLabels = [(&'static str, &'static str); 2];

/// The Prometheus counters of one coordinator.
#[derive(Default)]
pub(crate) struct Counters {
    attempts: Family<OutcomeLabels, Counter>,
    late_reports: Counter,
}

impl Counters {
    pub(crate) fn count_ended_attempt(&self, outcome: &Outcome) {
        let reason = outcome.reason().unwrap_or_default();
        self.attempts.get_or_create(&[("status", outcome.status()), ("reason", reason)]).inc();
    }

    pub(crate) fn count_late_report(&self) {
        self.late_reports.inc();
    }

    pub(crate) fn register_in(&self, registry: &mut Registry) {
        registry.register("attempts", "Attempts that ended", self.attempts.clone());
        registry.register(
            "late_reports",
            "Reports refused after a lease ran out",
            self.late_reports.clone(),
        );
    }
}
