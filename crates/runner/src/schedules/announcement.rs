//! This module stores what a schedule has to tell its team, and decides what is worth a post.

use std::time::Duration;

use canarygrid_store::StoreError;

use super::context::SchedulerContext;
use super::error::ScheduleError;
use super::firing::select_runs;
use super::schedule::CheckedSchedule;
use crate::notices::{Notice, link_to_run};

/// Workers get this long to find a coordinator that has just started, before a post says they are missing.
const START_UP_PERIOD: Duration = Duration::from_mins(1);

/// Stores the notice with which a run ends.
pub(super) fn announce(
    context: &SchedulerContext,
    schedule: &CheckedSchedule,
    mut notice: Notice,
) -> Result<(), StoreError> {
    let notices = &context.notes.notices;
    let last = match select_runs(notices.names()?, &schedule.name).last() {
        Some(run) => notices.read(run)?,
        None => None,
    };
    let repeated = last.filter(|last| notice.repeats(last));
    let is_repeat = repeated.is_some();
    if let Some(last) = repeated {
        notice.mark_as_repeat(last);
    }
    let is_wanted = notice.alert || !schedule.entry.alerts_only;
    notice.needs_post = schedule.webhook.is_some() && is_wanted && !is_repeat;
    if schedule.webhook.is_none() {
        notice.forget_gist();
    }

    let Notice { run, verdict, alert, .. } = &notice;
    tracing::info!(run, verdict, alert, is_repeat, "a scheduled run ended");
    let run = run.clone();
    notices.add(&run, &add_link(context, notice)).map(drop)
}

/// Tells the team, once, if no worker can take the run.
pub(super) async fn report_wait(
    context: &SchedulerContext,
    schedule: &CheckedSchedule,
    run: &str,
) -> Result<(), ScheduleError> {
    if context.started_at + START_UP_PERIOD > context.clock.now() {
        return Ok(());
    }
    let Some(summary) =
        context.client.find_run(run).await?.filter(|found| !found.obstacle.is_empty())
    else {
        return Ok(());
    };

    let mut notice = Notice::for_error(run, &summary.obstacle);
    notice.needs_post = schedule.webhook.is_some();
    if context.notes.waits.read(run)?.is_none() && context.notes.waits.add(run, &notice)? {
        tracing::warn!(run, cause = summary.obstacle, "a scheduled run is waiting");
    }
    Ok(())
}

fn add_link(context: &SchedulerContext, notice: Notice) -> Notice {
    let is_stored = context.store.run(&notice.run).is_ok_and(|folder| folder.holds_a_run());
    match context.settings.dashboard_url.as_ref().or(context.own_url.as_ref()) {
        Some(dashboard) if is_stored => {
            let link = link_to_run(dashboard, &notice.run);
            notice.with_link(&link)
        }
        _ => notice,
    }
}
