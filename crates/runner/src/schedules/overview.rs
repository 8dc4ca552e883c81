//! This module describes the schedules for the dashboard, from the settings and the stored notices.

use canarygrid_clock::Clock;
use canarygrid_dashboard::Schedule;
use canarygrid_store::{Notes, Store, StoreError};
use indexmap::IndexMap;
use jiff::Timestamp;

use super::notes::{ScheduleNotes, belongs_to};
use super::timing::DueTimes;
use crate::settings::{ScheduleSettings, Settings};

/// The dashboard shows this many of each schedule's latest announcements.
const SHOWN_ANNOUNCEMENTS: usize = 7;

/// Returns the function that the dashboard calls each time it shows the schedules.
pub(crate) fn build_overview_reader(
    settings: &Settings,
    store: &Store,
    clock: Clock,
) -> impl Fn() -> Result<Vec<Schedule>, StoreError> + use<> {
    let entries = settings.schedules.clone();
    let notices = ScheduleNotes::new(store).notices;
    move || read_overview(&entries, &notices, clock.now())
}

fn read_overview(
    entries: &IndexMap<String, ScheduleSettings>,
    notices: &Notes,
    now: Timestamp,
) -> Result<Vec<Schedule>, StoreError> {
    let announced = notices.names()?;
    let mut schedules = Vec::new();
    for (name, entry) in entries {
        let newest_first = announced.iter().rev().filter(|run| belongs_to(run, name));
        let mut announcements = Vec::new();
        for run in newest_first.take(SHOWN_ANNOUNCEMENTS) {
            if let Some(announcement) = notices.read(run)? {
                announcements.push(announcement);
            }
        }

        schedules.push(Schedule {
            name: name.clone(),
            cron: entry.cron.clone(),
            timezone: entry.timezone.as_deref().unwrap_or("UTC").to_owned(),
            baseline: entry.baseline.clone(),
            candidate: entry.candidate.clone(),
            next_at: DueTimes::parse(entry, now).ok().and_then(|times| times.next_after(now)),
            announcements,
        });
    }
    Ok(schedules)
}
