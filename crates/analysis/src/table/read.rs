//! Reads a trial table as people and spreadsheets save one.

use std::collections::HashMap;

use canarygrid_transcript::Family;
use canarygrid_wire::{Mode, Source};
use csv::StringRecord;
use serde::de::DeserializeOwned;

use super::FORMULA_STARTS;
use crate::{Discarded, Measures, Metric, Status, TrialRow, parse_time};

const SEPARATORS: [u8; 4] = *b",;\t|";
/// How far down to look for the header, past titles and notes.
const MAX_ROWS_ABOVE_HEADER: usize = 20;
const REQUIRED: [&str; 6] =
    ["arm", "scenario", "success", "tool_call_count", "tokens_in", "tokens_out"];

#[derive(Debug, thiserror::Error)]
pub enum TableError {
    #[error(
        "no row names the columns `arm` and `scenario`; `canarygrid metrics --format csv` shows the layout"
    )]
    NoHeader,
    #[error("line {line}: {problem}")]
    Line { line: u64, problem: String },
    #[error("{0}")]
    Csv(#[from] csv::Error),
}

pub fn read_table(text: &str) -> Result<Vec<TrialRow>, TableError> {
    let (separator, header, records) = SEPARATORS
        .into_iter()
        .find_map(|separator| find_header(text, separator))
        .ok_or(TableError::NoHeader)?;
    let at = |record: &StringRecord| {
        let line = record.position().map_or(0, csv::Position::line);
        move |problem| TableError::Line { line, problem }
    };
    let columns = columns(&header).map_err(at(&header))?;
    let width = columns.values().max().map_or(0, |last| last + 1);

    let mut rows = Vec::new();
    for record in records {
        let record = record?;
        if record.iter().all(str::is_empty) || record == header {
            continue;
        }
        if record.len() < width || record.iter().skip(header.len()).any(|cell| !cell.is_empty()) {
            let problem = format!(
                "has {} cells and the header {width}; remove the row, or quote a cell that holds the separator",
                record.len()
            );
            return Err(at(&record)(problem));
        }
        let cells = Cells { columns: &columns, record: &record, decimal_comma: separator != b',' };
        rows.push(cells.row(rows.len() as u32 + 1).map_err(at(&record))?);
    }
    Ok(rows)
}

fn find_header(
    text: &str,
    separator: u8,
) -> Option<(u8, StringRecord, csv::StringRecordsIntoIter<&[u8]>)> {
    let mut reader = csv::ReaderBuilder::new();
    reader.delimiter(separator).has_headers(false).flexible(true).trim(csv::Trim::All);
    let mut records = reader.from_reader(text.as_bytes()).into_records();
    let names_both = |record: &StringRecord| {
        ["arm", "scenario"]
            .iter()
            .all(|wanted| record.iter().any(|cell| column_name(cell) == *wanted))
    };
    let header = records.by_ref().take(MAX_ROWS_ABOVE_HEADER).flatten().find(names_both)?;
    Some((separator, header, records))
}

fn column_name(cell: &str) -> String {
    cell.to_lowercase().replace([' ', '-'], "_")
}

fn columns(header: &StringRecord) -> Result<HashMap<String, usize>, String> {
    let mut columns = HashMap::new();
    for (position, cell) in header.iter().enumerate().filter(|(_, cell)| !cell.is_empty()) {
        if columns.insert(column_name(cell), position).is_some() {
            return Err(format!("the column `{cell}` appears twice; remove one"));
        }
    }
    match REQUIRED.iter().find(|name| !columns.contains_key(**name)) {
        Some(name) => {
            Err(format!("there is no column `{name}`; add it, with empty cells if it is unknown"))
        }
        None => Ok(columns),
    }
}

struct Cells<'a> {
    columns: &'a HashMap<String, usize>,
    record: &'a StringRecord,
    decimal_comma: bool,
}

impl Cells<'_> {
    fn row(&self, ordinal: u32) -> Result<TrialRow, String> {
        let required = |column| {
            self.text(column)
                .ok_or_else(|| format!("`{column}` is empty; fill it in, or remove the row"))
        };
        let success = self.choice(
            "success",
            &[
                ("true", true),
                ("false", false),
                ("yes", true),
                ("no", false),
                ("1", true),
                ("0", false),
            ],
        )?;
        let outcome = self.choice("outcome", &Status::ALL.map(|status| (status.name(), status)))?;
        let source =
            |column| self.choice(column, &Source::ALL.map(|source| (source.name(), source)));

        let mut measures = Measures {
            tools: self.json("tool_distribution")?,
            tokens_source: source("tokens_source")?.unwrap_or(Source::Unknown),
            latency_source: source("latency_source")?.unwrap_or(Source::Unknown),
            ..Measures::default()
        };
        for metric in Metric::ALL {
            let value = self.number(metric.name())?;
            if let Some(share) = value.filter(|share| metric.is_share() && *share > 1.0) {
                return Err(format!("`{}` is {share}; write a share from 0 to 1", metric.name()));
            }
            measures.values.extend(value.map(|value| (metric, value)));
        }
        for family in Family::ALL {
            measures.families.extend(self.number(family.name())?.map(|count| (family, count)));
        }
        Ok(TrialRow {
            arm: required("arm")?,
            scenario: required("scenario")?,
            trial: self.number("trial")?.map_or(ordinal, |number| number as u32),
            status: match success {
                Some(true) => Status::Passed,
                Some(false) => Status::Failed,
                None => outcome.unwrap_or(Status::Ungraded),
            },
            reason: self.text("reason"),
            detail: self.text("detail"),
            measures,
            mode: self
                .choice("mode", &Mode::ALL.map(|mode| (mode.name(), mode)))?
                .unwrap_or(Mode::Live),
            trial_id: self.text("trial_id"),
            harness: self.text("harness"),
            version: self.text("version"),
            model: self.text("model"),
            scenario_digest: self.text("scenario_digest"),
            skipped_steps: self.json("skipped_steps")?,
            started_at: self
                .known("started_at")
                .map(|cell| parse_time(&cell))
                .transpose()
                .map_err(|problem| format!("`started_at`: {problem}"))?,
            discarded: Discarded {
                attempts: self.number("discarded_attempts")?.map_or(0, |count| count as u32),
                tokens: self.number("discarded_tokens")?,
                cost_usd: self.number("discarded_cost_usd")?,
            },
        })
    }

    fn text(&self, column: &str) -> Option<String> {
        let cell = self.record.get(*self.columns.get(column)?).filter(|cell| !cell.is_empty())?;
        Some(
            cell.strip_prefix('\'')
                .filter(|rest| rest.starts_with(FORMULA_STARTS))
                .unwrap_or(cell)
                .to_owned(),
        )
    }

    /// The cell, unless it is one of the ways that tools write "unknown".
    fn known(&self, column: &str) -> Option<String> {
        self.text(column).filter(|cell| {
            !["na", "n/a", "#n/a", "nan", "null", "none", "-"]
                .contains(&cell.to_lowercase().as_str())
        })
    }

    fn choice<T: Copy>(&self, column: &str, choices: &[(&str, T)]) -> Result<Option<T>, String> {
        let pick = |cell: String| {
            let chosen = choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(&cell));
            let names = || choices.iter().map(|(name, _)| *name).collect::<Vec<_>>().join(", ");
            chosen.map(|(_, value)| *value).ok_or_else(|| {
                format!("`{column}` is {cell:?}; write one of {}, or leave it empty", names())
            })
        };
        self.known(column).map(pick).transpose()
    }

    fn number(&self, column: &str) -> Result<Option<f64>, String> {
        let Some(cell) = self.known(column) else { return Ok(None) };
        let cure = "write it with no thousands separator, and a point before any fraction";
        // `1.234` is a thousand and more in one country, and barely one in the next.
        let groups_thousands = |mark| {
            cell.split_once(mark).is_some_and(|(whole, rest): (&str, &str)| {
                (1..=3).contains(&whole.len())
                    && !whole.starts_with('0')
                    && rest.len() == 3
                    && rest.bytes().all(|digit| digit.is_ascii_digit())
            })
        };
        let may_be_fractional = column.contains("_ms");
        // No trial costs thousands of dollars or reads thousands of files for one edit.
        let is_small = column.ends_with("cost_usd") || column == Metric::ReadsPerEdit.name();
        let is_ambiguous = if self.decimal_comma {
            !is_small && (groups_thousands(',') || groups_thousands('.'))
        } else {
            groups_thousands(',') || (groups_thousands('.') && !may_be_fractional && !is_small)
        };
        if is_ambiguous {
            return Err(format!("`{column}` is {cell:?}, which can be read two ways; {cure}"));
        }
        let plain = if self.decimal_comma { cell.replace(',', ".") } else { cell.clone() };
        let value = plain.parse().ok().filter(|value: &f64| (0.0..1e18).contains(value));
        value
            .map(Some)
            .ok_or_else(|| format!("`{column}` is {cell:?}, not a number of zero or more; {cure}"))
    }

    fn json<T: DeserializeOwned + Default>(&self, column: &str) -> Result<T, String> {
        let parse = |cell: String| {
            serde_json::from_str(&cell).map_err(|error| {
                format!("`{column}` is not the JSON that we write ({error}); empty it")
            })
        };
        self.text(column).map_or_else(|| Ok(T::default()), parse)
    }
}
