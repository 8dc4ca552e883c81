//! This module posts a schedule's stored notices to its webhook, until each post has succeeded.

use super::context::SchedulerContext;
use super::error::ScheduleError;
use super::notes::{RunStep, belongs_to};
use super::schedule::CheckedSchedule;

/// Posts each notice whose turn is free, oldest first. A failure leaves the later ones for later too.
pub(super) async fn post_notices(
    context: &SchedulerContext,
    schedule: &CheckedSchedule,
) -> Result<(), ScheduleError> {
    let SchedulerContext { notes, lease, clock, .. } = context;
    let Some(webhook) = &schedule.webhook else { return Ok(()) };

    for (outbox, step) in [(&notes.waits, RunStep::PostWait), (&notes.notices, RunStep::Post)] {
        for (run, notice) in outbox.list_unposted()? {
            if !belongs_to(&run, &schedule.name) {
                continue;
            }
            if notes.take_turn(&run, step, *lease, clock.now())?.is_none() {
                break;
            }
            webhook.post(&notice).await?;
            outbox.mark_posted(&run)?;
        }
    }
    Ok(())
}
