//! This module reads the cells of one row. Each error is a clause that names the column and the cure.

use std::collections::HashMap;

use csv::StringRecord;
use serde::de::DeserializeOwned;

use super::FORMULA_STARTS;
use crate::Metric;
use crate::metrics::MetricKind;

/// Other tools write these for a value that is unknown.
const UNKNOWN_SPELLINGS: [&str; 7] = ["na", "n/a", "#n/a", "nan", "null", "none", "-"];

/// Every number must be less than this.
const NUMBER_LIMIT: f64 = 1e18;

/// This gives access to a row's cells by the name of their column.
pub(super) struct Cells<'a> {
    pub(super) positions: &'a HashMap<String, usize>,
    pub(super) record: &'a StringRecord,
    /// If this is true, a comma may come before a fraction.
    pub(super) allows_decimal_comma: bool,
}

impl Cells<'_> {
    /// Returns a cell's text, or `None` if the cell is empty or there is no such column.
    pub(super) fn text(&self, column: &str) -> Option<String> {
        let cell = self.record.get(*self.positions.get(column)?)?;
        match cell.strip_prefix('\'') {
            Some(escaped) if escaped.starts_with(FORMULA_STARTS) => Some(escaped.to_owned()),
            _ if cell.is_empty() => None,
            _ => Some(cell.to_owned()),
        }
    }

    pub(super) fn required_text(&self, column: &str) -> Result<String, String> {
        self.text(column)
            .ok_or_else(|| format!("`{column}` is empty; fill it in, or remove the row"))
    }

    /// Returns a cell's text, unless it is a way to write "unknown".
    pub(super) fn known_text(&self, column: &str) -> Option<String> {
        self.text(column).filter(|cell| !UNKNOWN_SPELLINGS.contains(&cell.to_lowercase().as_str()))
    }

    /// Returns the value of the choice whose name is in the cell.
    pub(super) fn choice<T: Copy>(
        &self,
        column: &str,
        choices: &[(&str, T)],
    ) -> Result<Option<T>, String> {
        let Some(cell) = self.known_text(column) else { return Ok(None) };
        if let Some((_, value)) = choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(&cell))
        {
            return Ok(Some(*value));
        }

        let names: Vec<&str> = choices.iter().map(|(name, _)| *name).collect();
        Err(format!("`{column}` is {cell:?}; write one of {}, or leave it empty", names.join(", ")))
    }

    pub(super) fn metric(&self, metric: Metric) -> Result<Option<f64>, String> {
        match self.number(metric.name(), metric.kind())? {
            Some(share) if metric.is_share() && share > 1.0 => {
                Err(format!("`{}` is {share}; write a share from 0 to 1", metric.name()))
            }
            value => Ok(value),
        }
    }

    pub(super) fn count(&self, column: &str) -> Result<Option<f64>, String> {
        self.number(column, MetricKind::Count)
    }

    pub(super) fn number(&self, column: &str, kind: MetricKind) -> Result<Option<f64>, String> {
        let Some(cell) = self.known_text(column) else { return Ok(None) };
        let cure = "write it with no thousands separator, and a point before any fraction";
        if self.is_ambiguous(&cell, kind) {
            return Err(format!("`{column}` is {cell:?}, which can be read two ways; {cure}"));
        }

        let digits = if self.allows_decimal_comma { cell.replace(',', ".") } else { cell.clone() };
        match digits.parse() {
            Ok(value) if (0.0..NUMBER_LIMIT).contains(&value) => Ok(Some(value)),
            _ => Err(format!("`{column}` is {cell:?}, not a number of zero or more; {cure}")),
        }
    }

    /// `1.234` is more than a thousand in one country, and little more than one in another.
    fn is_ambiguous(&self, cell: &str, kind: MetricKind) -> bool {
        // No trial costs thousands of dollars, or reads thousands of files for one edit.
        let is_always_small = matches!(kind, MetricKind::Dollars | MetricKind::Ratio);
        if self.allows_decimal_comma {
            !is_always_small
                && (may_separate_thousands(cell, ',') || may_separate_thousands(cell, '.'))
        } else {
            let expects_fraction = is_always_small || kind.is_time();
            may_separate_thousands(cell, ',')
                || (may_separate_thousands(cell, '.') && !expects_fraction)
        }
    }

    /// Parses a cell as JSON. An empty cell gives the default value.
    pub(super) fn json<T: DeserializeOwned + Default>(&self, column: &str) -> Result<T, String> {
        let Some(cell) = self.text(column) else { return Ok(T::default()) };
        serde_json::from_str(&cell).map_err(|error| {
            format!("`{column}` is not the JSON that we write ({error}); empty it")
        })
    }
}

fn may_separate_thousands(cell: &str, mark: char) -> bool {
    let Some((before, after)) = cell.split_once(mark) else { return false };
    (1..=3).contains(&before.len())
        && !before.starts_with('0')
        && after.len() == 3
        && after.bytes().all(|byte| byte.is_ascii_digit())
}
