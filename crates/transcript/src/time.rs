//! This module holds the arithmetic on timestamps that the builders of transcripts share.

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;

/// Returns the milliseconds from `start` to `end`, or `None` if `end` is the earlier one.
pub(crate) fn millis_between(start: Timestamp, end: Timestamp) -> Option<u64> {
    u64::try_from(end.duration_since(start).as_millis()).ok()
}

/// Parses a time from a log. A time with no zone is taken to be in UTC.
pub(crate) fn parse_log_time(text: &str) -> Option<Timestamp> {
    if let Ok(time) = text.parse() {
        return Some(time);
    }
    let without_zone: DateTime = text.parse().ok()?;
    TimeZone::UTC.to_timestamp(without_zone).ok()
}
