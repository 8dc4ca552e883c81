//! This module works out when a schedule is due, from its cron expression and its time zone.

use croner::Cron;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp, ZonedDateTime};

use crate::settings::ScheduleSettings;

/// A run that was missed because every coordinator was down still starts within this long.
pub(super) const CATCH_UP_PERIOD: SignedDuration = SignedDuration::from_hours(1);

/// Programs disagree on whether a sixth field is the seconds or the year, so none is accepted.
const CRON_FIELDS: usize = 5;

/// The times at which one schedule is due.
pub(super) struct DueTimes {
    cron: Cron,
    zone: TimeZone,
}

impl DueTimes {
    /// Reads the schedule's times. The error says what is wrong with them, and how to write them.
    pub(super) fn parse(schedule: &ScheduleSettings, now: Timestamp) -> Result<Self, String> {
        let field_count = schedule.cron.split_whitespace().count();
        if field_count > CRON_FIELDS {
            return Err(format!(
                "`cron` has {field_count} fields; drop the seconds or the year, and write only \
                 minute, hour, day, month and weekday, as in \"0 2 * * *\""
            ));
        }

        let cron = schedule.cron.parse();
        let cron = cron.map_err(|error| format!("`cron`: {error}; write it as \"0 2 * * *\""))?;
        let zone = match &schedule.timezone {
            Some(name) => TimeZone::get(name)
                .map_err(|_| "`timezone` is unknown here; write it as Europe/Berlin")?,
            None => TimeZone::UTC,
        };

        let times = Self { cron, zone };
        if times.next_after(now).is_none() {
            return Err("`cron` never comes; check its day".to_owned());
        }
        Ok(times)
    }

    pub(super) fn next_after(&self, now: Timestamp) -> Option<Timestamp> {
        let next = self.cron.find_next_occurrence(&self.to_local(now)?, false).ok()?;
        Some(next.timestamp())
    }

    /// Returns the last time that the schedule was due, unless that is too long ago to catch up.
    pub(super) fn recently_due(&self, now: Timestamp) -> Option<Timestamp> {
        let due = self.cron.find_previous_occurrence(&self.to_local(now)?, true).ok()?.timestamp();
        (now.duration_since(due) < CATCH_UP_PERIOD).then_some(due)
    }

    /// Drops the fraction of a second, so that every coordinator arrives at the same instant.
    fn to_local(&self, time: Timestamp) -> Option<ZonedDateTime> {
        let whole_seconds = Timestamp::from_second(time.as_second()).ok()?;
        Some(whole_seconds.to_zoned_datetime(self.zone.clone()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::test_support::time;

    fn half_past_two_in_berlin() -> DueTimes {
        let zone = TimeZone::posix("CET-1CEST,M3.5.0,M10.5.0/3").unwrap();
        DueTimes { cron: "30 2 * * *".parse().unwrap(), zone }
    }

    #[test]
    fn a_schedule_is_due_in_its_own_time_zone() {
        let times = half_past_two_in_berlin();
        let due = time("2026-01-10T01:30:00Z");

        assert_eq!(times.next_after(time("2026-01-10T00:00:00Z")), Some(due));
        assert_eq!(times.next_after(due), Some(time("2026-01-11T01:30:00Z")));
    }

    #[test]
    fn a_missed_time_is_made_up_for_one_hour() {
        let times = half_past_two_in_berlin();
        let due = time("2026-01-10T01:30:00Z");

        assert_eq!(times.recently_due(time("2026-01-10T01:29:59Z")), None);
        assert_eq!(times.recently_due(time("2026-01-10T01:30:00.25Z")), Some(due));
        assert_eq!(times.recently_due(time("2026-01-10T02:29:59Z")), Some(due));
        assert_eq!(times.recently_due(time("2026-01-10T02:30:00Z")), None);
    }

    #[test]
    fn a_schedule_is_due_once_in_a_night_when_the_clocks_change() {
        let times = half_past_two_in_berlin();
        for midnight in [time("2026-03-29T00:00:00Z"), time("2026-10-25T00:00:00Z")] {
            let minutes = (0..300).map(|minute| midnight + SignedDuration::from_mins(minute));
            let mut due: Vec<_> = minutes.filter_map(|now| times.recently_due(now)).collect();
            due.dedup();
            assert_eq!(due.len(), 1, "{due:?}");
        }
    }
}
