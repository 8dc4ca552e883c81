//! This module forms arms from trials that were not planned as a comparison, such as everyday logs.

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;

use crate::TrialRow;

/// A grouping says which property of a trial decides its arm.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Grouping {
    /// Each version of a harness is an arm.
    Version,
    /// Each model is an arm.
    Model,
    /// The trials before this time are one arm, and those since are another.
    SplitAt(Timestamp),
}

impl Grouping {
    /// Renames each row's arm, and sorts the rows so that the oldest arm comes first and becomes the
    /// baseline. A row that lacks the property is left out.
    pub fn apply(self, rows: Vec<TrialRow>) -> Vec<TrialRow> {
        let mut renamed = Vec::new();
        for row in rows {
            if let Some(arm) = self.name_arm(&row) {
                renamed.push(TrialRow { arm, ..row });
            }
        }
        match self {
            Self::Version => renamed.sort_by_cached_key(|row| version_sort_key(&row.arm)),
            _ => renamed.sort_by_cached_key(|row| natural_sort_key(&row.arm)),
        }
        renamed
    }

    /// Returns whether the row has the property that the grouping needs.
    pub fn keeps(self, row: &TrialRow) -> bool {
        self.name_arm(row).is_some()
    }

    /// Returns the column of the trial table that the grouping needs.
    pub fn column(self) -> &'static str {
        match self {
            Self::Version => "version",
            Self::Model => "model",
            Self::SplitAt(_) => "started_at",
        }
    }

    fn name_arm(self, row: &TrialRow) -> Option<String> {
        match self {
            Self::Version => {
                let harness = row.harness.as_ref().unwrap_or(&row.arm);
                let version = row.version.as_ref()?;
                Some(format!("{harness}@{version}"))
            }
            Self::Model => row.model.clone(),
            Self::SplitAt(time) => {
                let period = if row.started_at? < time { "before" } else { "since" };
                Some(format!("{period} {}", time.to_string().trim_end_matches("T00:00:00Z")))
            }
        }
    }
}

/// Returns a key for `harness@version` that sorts 2.0.0-beta.1 before 2.0.0.
fn version_sort_key(arm: &str) -> impl Ord + use<> {
    let (harness, version) = arm.rsplit_once('@').unwrap_or_default();
    let (release, suffix) = version.split_once('-').unwrap_or((version, ""));
    (harness.to_owned(), natural_sort_key(release), suffix.is_empty(), natural_sort_key(suffix))
}

/// Returns a key that sorts 2.1.92 before 2.1.107.
///
/// It splits the name into numbers and the text between them. Each piece is paired with its count of
/// digits, so that a longer number sorts after a shorter one.
fn natural_sort_key(name: &str) -> Vec<(usize, Vec<u8>)> {
    name.as_bytes()
        .chunk_by(|left, right| left.is_ascii_digit() == right.is_ascii_digit())
        .map(|piece| (piece.iter().filter(|byte| byte.is_ascii_digit()).count(), piece.to_vec()))
        .collect()
}

/// Parses an ISO 8601 date or time, which is in UTC unless it has an offset. The error is a message
/// for the user.
pub fn parse_time(text: &str) -> Result<Timestamp, String> {
    if let Ok(timestamp) = text.parse() {
        return Ok(timestamp);
    }
    if let Ok(without_offset) = text.parse::<DateTime>()
        && let Ok(timestamp) = TimeZone::UTC.to_timestamp(without_offset)
    {
        return Ok(timestamp);
    }
    Err(format!("{text:?} is not a date; write it as 2026-03-04 or 2026-03-04T15:00:00Z"))
}
