//! This module notes which runs of a schedule are due: one at each of its times or, if it watches, one
//! for each new release that it finds at those times.

use canarygrid_evidence::order_by_numbers;
use jiff::Timestamp;

use super::context::SchedulerContext;
use super::error::ScheduleError;
use super::notes::{Firing, FoundRelease, belongs_to, name_release_run, name_run};
use super::schedule::{CheckedSchedule, choose_baseline};
use crate::planning::PlanError;

/// Notes the runs that have just become due. It may be called any number of times.
pub(super) async fn record_due_runs(
    context: &SchedulerContext,
    schedule: &mut CheckedSchedule,
) -> Result<(), ScheduleError> {
    let due = schedule.due_times.recently_due(context.clock.now());
    let Some(at) = due.filter(|_| due != schedule.last_recorded) else { return Ok(()) };

    if schedule.entry.watch {
        record_new_releases(context, schedule, at).await?;
    } else {
        context
            .notes
            .firings
            .create(&name_run(&schedule.name, at), &Firing { at, release: None })?;
    }
    schedule.last_recorded = due;
    Ok(())
}

async fn record_new_releases(
    context: &SchedulerContext,
    schedule: &CheckedSchedule,
    at: Timestamp,
) -> Result<(), ScheduleError> {
    let pinned = choose_baseline(&schedule.entry, &context.settings)?;
    let versions = pinned.fetch_versions_from_pin().await.map_err(PlanError::Arm)?;
    for [previous, version] in versions.array_windows().cloned() {
        let run = name_release_run(&schedule.name, &version);
        let firing = Firing { at, release: Some(FoundRelease { version, previous }) };
        if context.notes.firings.create(&run, &firing)? {
            tracing::info!(schedule = schedule.name, run, "found a new release");
        }
    }
    Ok(())
}

/// Returns those of `names` that are runs of `schedule`, oldest first.
pub(super) fn select_runs(mut names: Vec<String>, schedule: &str) -> Vec<String> {
    names.retain(|run| belongs_to(run, schedule));
    names.sort_by_cached_key(|run| order_by_numbers(run));
    names
}
