//! The schedules as the dashboard shows them.

use canarygrid_dashboard::Schedule;
use canarygrid_store::{Store, StoreError};
use jiff::Timestamp;

use super::firing::{NOTICES, schedule_of};
use crate::config::Config;

const ANNOUNCEMENTS: usize = 7;

pub(crate) fn overview(
    config: &Config,
    store: &Store,
) -> impl Fn() -> Result<Vec<Schedule>, StoreError> + use<> {
    let (schedules, notices) = (config.schedules.clone(), store.notes(NOTICES));
    move || {
        let announced = notices.names()?;
        let describe = |(name, schedule): (&String, &super::Schedule)| {
            let ours = announced.iter().rev().filter(|run| schedule_of(run) == Some(name));
            let latest = ours.take(ANNOUNCEMENTS).filter_map(|run| notices.read(run).transpose());
            Ok(Schedule {
                name: name.clone(),
                cron: schedule.cron.clone(),
                timezone: schedule.timezone.as_deref().unwrap_or("UTC").to_owned(),
                baseline: schedule.baseline.clone(),
                candidate: schedule.candidate.clone(),
                next_at: schedule.clock().ok().and_then(|it| it.next_after(Timestamp::now())),
                announcements: latest.collect::<Result<_, _>>()?,
            })
        };
        schedules.iter().map(describe).collect()
    }
}
