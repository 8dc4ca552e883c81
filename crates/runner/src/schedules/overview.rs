//! This module describes the schedules for the dashboard, from the settings and the stored notices.

use std::sync::Arc;

use canarygrid_clock::Clock;
use canarygrid_dashboard::{Announcement, Schedule};
use canarygrid_store::{Store, StoreError};
use jiff::Timestamp;

use super::firing::select_runs;
use super::notes::ScheduleNotes;
use super::readiness::Obstacles;
use super::timing::DueTimes;
use crate::notices::{Notice, Outbox};
use crate::settings::Settings;

/// The dashboard shows this many of each schedule's latest announcements.
const SHOWN_ANNOUNCEMENTS: usize = 7;

/// Returns the function that the dashboard calls each time it shows the schedules.
pub(crate) fn build_overview_reader(
    settings: Arc<Settings>,
    store: &Store,
    obstacles: Obstacles,
    clock: Clock,
) -> impl Fn() -> Result<Vec<Schedule>, StoreError> + use<> {
    let notices = ScheduleNotes::new(store).notices;
    move || read_overview(&settings, &notices, &obstacles, clock.now())
}

fn read_overview(
    settings: &Settings,
    notices: &Outbox,
    obstacles: &Obstacles,
    now: Timestamp,
) -> Result<Vec<Schedule>, StoreError> {
    let announced = notices.names()?;
    let mut schedules = Vec::new();
    for (name, entry) in &settings.schedules {
        let mut announcements = Vec::new();
        if let Some(obstacle) = obstacles.find(name) {
            let text = format!("No worker can take this schedule: {obstacle}");
            announcements.push(Announcement {
                run: String::new(),
                verdict: "waiting".to_owned(),
                alert: true,
                text,
            });
        }
        for run in select_runs(announced.clone(), name).iter().rev().take(SHOWN_ANNOUNCEMENTS) {
            if let Some(Notice { run, verdict, alert, text, .. }) = notices.read(run)? {
                announcements.push(Announcement { run, verdict, alert, text });
            }
        }

        schedules.push(Schedule {
            name: name.clone(),
            cron: entry.cron.clone(),
            timezone: entry.timezone.as_deref().unwrap_or("UTC").to_owned(),
            baseline: entry.baseline.clone(),
            candidate: entry.candidate.as_deref().unwrap_or("each new release").to_owned(),
            next_at: DueTimes::parse(entry, now).ok().and_then(|times| times.next_after(now)),
            announcements,
        });
    }
    Ok(schedules)
}
