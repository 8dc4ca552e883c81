//! Forms arms from trials that were not planned as a comparison.

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;

use crate::TrialRow;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Grouping {
    Version,
    Model,
    SplitAt(Timestamp),
}

impl Grouping {
    /// Renames each row's arm, and orders the rows so that the oldest arm is the baseline.
    /// A row that lacks the property is left out.
    pub fn apply(self, rows: Vec<TrialRow>) -> Vec<TrialRow> {
        let rename = |row: TrialRow| Some(TrialRow { arm: self.arm_of(&row)?, ..row });
        let mut rows: Vec<TrialRow> = rows.into_iter().filter_map(rename).collect();
        rows.sort_by_cached_key(|row| natural_order(&row.arm));
        rows
    }

    /// The column of the trial table that the grouping needs.
    pub fn column(self) -> &'static str {
        match self {
            Self::Version => "version",
            Self::Model => "model",
            Self::SplitAt(_) => "started_at",
        }
    }

    fn arm_of(self, row: &TrialRow) -> Option<String> {
        match self {
            Self::Version => {
                let harness = row.harness.as_ref().unwrap_or(&row.arm);
                Some(format!("{harness}@{}", row.version.as_ref()?))
            }
            Self::Model => row.model.clone(),
            Self::SplitAt(moment) => {
                let side = if row.started_at? < moment { "before" } else { "since" };
                Some(format!("{side} {}", moment.to_string().trim_end_matches("T00:00:00Z")))
            }
        }
    }
}

/// Sorts 2.1.92 before 2.1.107.
fn natural_order(name: &str) -> Vec<(usize, Vec<u8>)> {
    let runs = name.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    let digits = |run: &[u8]| run.iter().filter(|byte| byte.is_ascii_digit()).count();
    runs.map(|run| (digits(run), run.to_vec())).collect()
}

/// An ISO 8601 date or time, in UTC unless it has an offset.
pub fn parse_time(text: &str) -> Result<Timestamp, String> {
    text.parse().or_else(|_| TimeZone::UTC.to_timestamp(text.parse::<DateTime>()?)).map_err(|_| {
        format!("{text:?} is not a date; write it as 2026-03-04 or 2026-03-04T15:00:00Z")
    })
}
