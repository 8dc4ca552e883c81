//! This module reads a trial table, in the forms in which people and spreadsheets save one.

use std::collections::HashMap;

use canarygrid_transcript::Family;
use canarygrid_wire::{Mode, UsageSource};
use csv::{StringRecord, StringRecordsIntoIter};
use jiff::Timestamp;

use super::cells::Cells;
use super::repeats::{SourceRow, check_repeats};
use super::{CacheTokens, CacheTokensByTrial, TrialTable};
use crate::metrics::MetricKind;
use crate::{DiscardedAttempts, Measures, Metric, Status, TrialRow, parse_time};

const SEPARATORS: [u8; 4] = *b",;\t|";

/// Titles and notes may come before the header, which is looked for in this many rows.
const HEADER_SEARCH_ROWS: usize = 20;

const REQUIRED_COLUMNS: [&str; 6] =
    ["arm", "scenario", "success", "tool_call_count", "tokens_in", "tokens_out"];

const BOOLEANS: [(&str, bool); 6] =
    [("true", true), ("false", false), ("yes", true), ("no", false), ("1", true), ("0", false)];

/// This error says why a trial table cannot be read.
#[derive(Debug, thiserror::Error)]
pub enum TableError {
    /// The text has no header, so it is probably not a trial table.
    #[error(
        "no row names the columns `arm` and `scenario`; `canarygrid metrics --format csv` shows the layout"
    )]
    NoHeader,
    /// The header or a row has a problem.
    #[error("line {line}: {problem}")]
    Line { line: u64, problem: String },
    /// The text is not valid CSV.
    #[error("{0}")]
    Csv(#[from] csv::Error),
}

/// This is a table that has been read up to the end of its header.
struct OpenTable<'a> {
    separator: u8,
    header: StringRecord,
    records: StringRecordsIntoIter<&'a [u8]>,
}

/// Returns the rows of a trial table. Blank rows and repeated headers are not trials.
pub fn read_table(text: &str) -> Result<Vec<TrialRow>, TableError> {
    read_table_with_warnings(text, &mut |_warning| {})
}

/// Does the same as [`read_table`], and tells `on_warning` about rows that repeat others.
pub fn read_table_with_warnings(
    text: &str,
    on_warning: &mut dyn FnMut(&str),
) -> Result<Vec<TrialRow>, TableError> {
    Ok(TrialTable::read(text, on_warning)?.rows)
}

impl TrialTable {
    /// Reads a table, and tells `on_warning` about rows that repeat others.
    pub fn read(text: &str, on_warning: &mut dyn FnMut(&str)) -> Result<Self, TableError> {
        let mut cache_tokens = CacheTokensByTrial::default();
        // Collecting in one pass reuses the vector, so that the rows are not in memory twice.
        let rows = read_source_rows(text, on_warning)?.into_iter().map(|source| {
            if let Some(tokens) = source.cache_tokens {
                cache_tokens.insert(&source.row, tokens);
            }
            source.row
        });
        Ok(Self { rows: rows.collect(), cache_tokens })
    }
}

fn read_source_rows(
    text: &str,
    on_warning: &mut dyn FnMut(&str),
) -> Result<Vec<SourceRow>, TableError> {
    let table = SEPARATORS.into_iter().find_map(|separator| open_table(text, separator));
    let OpenTable { separator, header, records } = table.ok_or(TableError::NoHeader)?;
    let positions = find_column_positions(&header).map_err(|problem| error_at(&header, problem))?;
    let width = positions.values().max().map_or(0, |last| last + 1);

    let mut rows = Vec::new();
    let mut follows_header = true;
    for record in records {
        let record = record?;
        if record.iter().all(str::is_empty) {
            continue;
        }
        if is_header(&record) {
            if find_column_positions(&record).ok().as_ref() != Some(&positions) {
                let problem = "is a header with other columns than the first; split the file here";
                return Err(error_at(&record, problem.to_owned()));
            }
            follows_header = true;
            continue;
        }

        let has_extra_cells = record.iter().skip(header.len()).any(|cell| !cell.is_empty());
        if record.len() < width || has_extra_cells {
            let problem = format!(
                "has {} cells and the header {width}; remove the row, or quote a cell that holds the separator",
                record.len()
            );
            return Err(error_at(&record, problem));
        }

        let cells = Cells {
            positions: &positions,
            record: &record,
            allows_decimal_comma: separator != b',',
        };
        let row = read_row(&cells, rows.len() as u32 + 1);
        rows.push(SourceRow {
            row: row.map_err(|problem| error_at(&record, problem))?,
            cache_tokens: CacheTokens::read_cells(&cells)
                .map_err(|problem| error_at(&record, problem))?,
            line: find_line(&record),
            content: hash_named_cells(&record, &header),
            has_trial_number: cells.known_text("trial").is_some(),
            follows_header: std::mem::take(&mut follows_header),
        });
    }

    check_repeats(&mut rows, on_warning)
        .map_err(|repeat| TableError::Line { line: repeat.line, problem: repeat.problem })?;
    Ok(rows)
}

/// A column with no name is left out, because it is usually a count of the rows.
fn hash_named_cells(record: &StringRecord, header: &StringRecord) -> blake3::Hash {
    let mut hasher = blake3::Hasher::new();
    for (cell, _) in record.iter().zip(header).filter(|(_, name)| !name.is_empty()) {
        hasher.update(cell.as_bytes()).update(&[0]);
    }
    hasher.finalize()
}

fn find_line(record: &StringRecord) -> u64 {
    record.position().map_or(0, csv::Position::line)
}

fn error_at(record: &StringRecord, problem: String) -> TableError {
    TableError::Line { line: find_line(record), problem }
}

/// Returns `None` if no header is found with this separator.
fn open_table(text: &str, separator: u8) -> Option<OpenTable<'_>> {
    let mut builder = csv::ReaderBuilder::new();
    builder.delimiter(separator).has_headers(false).flexible(true).trim(csv::Trim::All);
    let mut records = builder.from_reader(text.as_bytes()).into_records();
    let header = records.by_ref().take(HEADER_SEARCH_ROWS).flatten().find(is_header)?;
    Some(OpenTable { separator, header, records })
}

fn is_header(record: &StringRecord) -> bool {
    let has_column = |name: &str| record.iter().any(|cell| normalize_column_name(cell) == name);
    has_column("arm") && has_column("scenario")
}

fn normalize_column_name(cell: &str) -> String {
    // An export that was appended to another may bring its own byte order mark.
    cell.trim_start_matches('\u{feff}').trim_matches('"').to_lowercase().replace([' ', '-'], "_")
}

fn find_column_positions(header: &StringRecord) -> Result<HashMap<String, usize>, String> {
    let mut positions = HashMap::new();
    for (position, cell) in header.iter().enumerate().filter(|(_, cell)| !cell.is_empty()) {
        if positions.insert(normalize_column_name(cell), position).is_some() {
            return Err(format!("the column `{cell}` appears twice; remove one"));
        }
    }

    if let Some(name) = REQUIRED_COLUMNS.into_iter().find(|&name| !positions.contains_key(name)) {
        return Err(format!(
            "there is no column `{name}`; add it, with empty cells if it is unknown"
        ));
    }
    Ok(positions)
}

/// A row without a trial number gets its `row_number`.
fn read_row(cells: &Cells, row_number: u32) -> Result<TrialRow, String> {
    let status = read_status(cells)?;
    let measures = read_measures(cells)?;
    let modes = Mode::ALL.map(|mode| (mode.name(), mode));

    let mut row = TrialRow {
        arm: cells.required_text("arm")?,
        scenario: cells.required_text("scenario")?,
        trial: cells.count("trial")?.map_or(row_number, |number| number as u32),
        status,
        reason: cells.text("reason"),
        detail: cells.text("detail"),
        measures,
        mode: cells.choice("mode", &modes)?.unwrap_or(Mode::Live),
        trial_id: cells.known_text("trial_id"),
        harness: cells.text("harness"),
        version: cells.text("version"),
        model: cells.text("model"),
        scenario_digest: cells.text("scenario_digest"),
        skipped_steps: cells.json("skipped_steps")?,
        started_at: read_start_time(cells)?,
        discarded: DiscardedAttempts {
            attempts: cells.count("discarded_attempts")?.map_or(0, |count| count as u32),
            tokens: cells.count("discarded_tokens")?,
            cost_usd: cells.number("discarded_cost_usd", MetricKind::Dollars)?,
        },
    };
    row.add_scenario_aliases(&cells.json::<Vec<String>>("scenario_aliases")?);
    Ok(row)
}

fn read_status(cells: &Cells) -> Result<Status, String> {
    let success = cells.choice("success", &BOOLEANS)?;
    let outcome = cells.choice("outcome", &Status::ALL.map(|status| (status.name(), status)))?;
    match (success, outcome) {
        (None, outcome) => Ok(outcome.unwrap_or(Status::Ungraded)),
        (Some(true), None | Some(Status::Passed | Status::Ungraded)) => Ok(Status::Passed),
        (Some(true), Some(outcome)) => Err(format!(
            "`success` is true, but `outcome` is {}; correct one of them, or leave it empty",
            outcome.name()
        )),
        // A trial that was never scored did not succeed either, and it must stay out of the means.
        (Some(false), Some(outcome)) if !outcome.is_scored() => Ok(outcome),
        (Some(false), _) => Ok(Status::Failed),
    }
}

fn read_measures(cells: &Cells) -> Result<Measures, String> {
    let sources = UsageSource::ALL.map(|source| (source.name(), source));
    let mut measures = Measures {
        tools: cells.json("tool_distribution")?,
        tokens_source: cells.choice("tokens_source", &sources)?.unwrap_or(UsageSource::Unknown),
        latency_source: cells.choice("latency_source", &sources)?.unwrap_or(UsageSource::Unknown),
        ..Measures::default()
    };

    for metric in Metric::ALL {
        if let Some(value) = cells.metric(metric)? {
            measures.values.insert(metric, value);
        }
    }
    for family in Family::ALL {
        if let Some(calls) = cells.count(family.name())? {
            measures.families.insert(family, calls);
        }
    }
    Ok(measures)
}

fn read_start_time(cells: &Cells) -> Result<Option<Timestamp>, String> {
    let Some(cell) = cells.known_text("started_at") else { return Ok(None) };
    parse_time(&cell).map(Some).map_err(|problem| format!("`started_at`: {problem}"))
}
