//! This module decides how long a client keeps trying while no coordinator answers.

use std::time::Duration;

use canarygrid_proto::{Backoff, cause, is_transient};
use tokio::time::Instant;
use tonic::Status;

use crate::events::{EventSink, ProgressEvent};

/// A coordinator that has never answered is probably at a wrong address, so the wait is short.
const FIRST_CONTACT_TIMEOUT: Duration = Duration::from_secs(3);
/// A coordinator that has answered before is probably restarting.
const RESTART_TIMEOUT: Duration = Duration::from_mins(10);

/// A period in which calls fail for transient reasons. It begins with the first failure.
pub(super) struct Outage {
    timeout: Duration,
    started_at: Option<Instant>,
    backoff: Backoff,
    /// If there is a sink, it is told when the waiting begins.
    events: Option<EventSink>,
}

impl Outage {
    pub(super) fn at_first_contact() -> Self {
        Self::new(FIRST_CONTACT_TIMEOUT, None)
    }

    pub(super) fn after_first_contact(events: &EventSink) -> Self {
        Self::new(RESTART_TIMEOUT, Some(events.clone()))
    }

    fn new(timeout: Duration, events: Option<EventSink>) -> Self {
        Self { timeout, started_at: None, backoff: Backoff::default(), events }
    }

    /// Waits until it is time to try again. Returns `status` if there is to be no further try.
    pub(super) async fn wait_to_retry(&mut self, status: Status) -> Result<(), Status> {
        if !is_transient(&status) {
            return Err(status);
        }
        let started_at = self.started_at.get_or_insert_with(Instant::now);
        if started_at.elapsed() > self.timeout {
            return Err(status);
        }

        if self.backoff.is_fresh()
            && let Some(events) = &self.events
        {
            events.send(ProgressEvent::WaitingForCoordinator { cause: cause(&status) });
        }
        self.backoff.pause().await;
        Ok(())
    }
}
