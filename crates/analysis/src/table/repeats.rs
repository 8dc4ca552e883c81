//! This module finds the rows of a trial table that repeat other rows.
//!
//! Copies of a trial look like agreement between trials, so they make chance look significant. But
//! honest trials can have equal numbers too. So only a `trial_id` makes rows count once. Without one,
//! a table that plainly holds copies is refused, and one that only may hold them gets a warning.

use std::collections::{HashMap, HashSet};

use crate::{CacheTokens, TrialRow};

/// A message names this many pairs of lines after the first.
const MAX_FURTHER_EXAMPLES: usize = 2;

const CURE: &str = "remove the copies, or give each trial its own `trial_id`";

/// A row with what is known about its place in the file.
pub(super) struct SourceRow {
    pub(super) row: TrialRow,
    pub(super) cache_tokens: Option<CacheTokens>,
    pub(super) line: u64,
    /// Rows whose cells are all equal have the same hash, including cells that we do not read.
    pub(super) content: blake3::Hash,
    pub(super) has_trial_number: bool,
    /// This is true of the first row, and of the first row after each repeated header.
    pub(super) follows_header: bool,
}

/// This says why the table cannot be read with the row at `line` in it.
pub(super) struct RepeatError {
    pub(super) line: u64,
    pub(super) problem: String,
}

/// This holds the line numbers of a row, and of the earlier row that it repeats.
#[derive(Clone, Copy)]
struct Repeat {
    line: u64,
    original: u64,
}

/// Checks the rows for repeats. Afterwards, rows share a `trial_id` only if they are copies.
pub(super) fn check_repeats(
    rows: &mut [SourceRow],
    on_warning: &mut dyn FnMut(&str),
) -> Result<(), RepeatError> {
    qualify_reused_ids(rows);

    let (identified, others): (Vec<&SourceRow>, Vec<&SourceRow>) =
        rows.iter().partition(|source| source.row.trial_id.is_some());
    let (numbered, unnumbered): (Vec<&SourceRow>, Vec<&SourceRow>) =
        others.into_iter().partition(|source| source.has_trial_number);
    check_identified_rows(&identified, on_warning)?;
    check_numbered_rows(&numbered, on_warning)?;
    check_unnumbered_rows(&unnumbered, on_warning)
}

/// An id that is used in several arms or scenarios only tells trials apart within each of them, so
/// their names are added to it.
fn qualify_reused_ids(rows: &mut [SourceRow]) {
    let mut first_places = HashMap::new();
    let mut reused = HashSet::new();
    for SourceRow { row, .. } in rows.iter() {
        let place = (&row.arm, &row.scenario);
        if let Some(id) = &row.trial_id
            && *first_places.entry(id).or_insert(place) != place
        {
            reused.insert(id.clone());
        }
    }

    for SourceRow { row, .. } in rows {
        if let Some(id) = row.trial_id.take_if(|id| reused.contains(id)) {
            row.trial_id = Some(format!("{}/{}/{id}", row.arm, row.scenario));
        }
    }
}

fn check_identified_rows(
    rows: &[&SourceRow],
    on_warning: &mut dyn FnMut(&str),
) -> Result<(), RepeatError> {
    let mut originals = HashMap::new();
    let mut copies = Vec::new();
    let mut conflicts = Vec::new();
    for &source in rows {
        let original = *originals.entry(&source.row.trial_id).or_insert(source);
        if std::ptr::eq(original, source) {
            continue;
        }
        let repeat = Repeat { line: source.line, original: original.line };
        if original.row.status == source.row.status && original.row.measures == source.row.measures
        {
            copies.push(repeat);
        } else {
            conflicts.push(repeat);
        }
    }

    refuse_any(
        &conflicts,
        "in its `trial_id`, arm and scenario, but has other results",
        "give each trial its own `trial_id`, or remove the rows that are out of date",
    )?;
    warn_of_any(&copies, "with the same `trial_id`", "each trial counts once", on_warning);
    Ok(())
}

/// Rows that agree even in their trial number are copies, unless the table uses its numbers again for
/// different trials, as when it holds several nights. Then a few rows may agree by chance.
fn check_numbered_rows(
    rows: &[&SourceRow],
    on_warning: &mut dyn FnMut(&str),
) -> Result<(), RepeatError> {
    const HOW: &str = "in every cell, even the trial's number";

    let repeats = find_equal_rows(rows);
    let numbers: HashSet<_> =
        rows.iter().map(|SourceRow { row, .. }| (&row.arm, &row.scenario, row.trial)).collect();
    let different_rows_with_a_used_number =
        (rows.len() - numbers.len()).saturating_sub(repeats.len());

    if repeats.len() >= different_rows_with_a_used_number || has_repeated_section(rows) {
        return refuse_any(&repeats, HOW, CURE);
    }
    warn_of_any(&repeats, HOW, &format!("they all count; {CURE}"), on_warning);
    Ok(())
}

/// Rows with no number can be shown to be copies only by their order.
fn check_unnumbered_rows(
    rows: &[&SourceRow],
    on_warning: &mut dyn FnMut(&str),
) -> Result<(), RepeatError> {
    let repeats = find_equal_rows(rows);
    if has_repeated_section(rows) || find_repeated_block(rows).is_some_and(has_varying_trials) {
        return refuse_any(&repeats, "in every cell, as if an export was appended again", CURE);
    }

    // A few equal rows are usual in honest data.
    if 3 * repeats.len() >= rows.len() {
        warn_of_any(&repeats, "in every cell", &format!("they all count; {CURE}"), on_warning);
    }
    Ok(())
}

fn find_equal_rows(rows: &[&SourceRow]) -> Vec<Repeat> {
    let mut first_lines = HashMap::new();
    let mut repeats = Vec::new();
    for source in rows {
        if let Some(&original) = first_lines.get(&source.content) {
            repeats.push(Repeat { line: source.line, original });
        } else {
            first_lines.insert(source.content, source.line);
        }
    }
    repeats
}

/// Returns whether the rows below one header are the same as those below another.
fn has_repeated_section(rows: &[&SourceRow]) -> bool {
    let mut seen = HashSet::new();
    let sections = rows.chunk_by(|_, next| !next.follows_header);
    sections.filter(|section| section.len() > 1).any(|section| !seen.insert(list_contents(section)))
}

/// Returns the shortest block of rows of which the whole table is two or more copies.
fn find_repeated_block<'a>(rows: &'a [&'a SourceRow]) -> Option<&'a [&'a SourceRow]> {
    let contents = list_contents(rows);
    let length = (1..=rows.len() / 2)
        .filter(|length| rows.len().is_multiple_of(*length))
        .find(|&length| contents[length..] == contents[..rows.len() - length])?;
    Some(&rows[..length])
}

/// Returns whether the trials of each arm and scenario differ among themselves. An agent that varies
/// like that does not repeat its results in the same order.
fn has_varying_trials(rows: &[&SourceRow]) -> bool {
    let places: HashSet<_> =
        rows.iter().map(|SourceRow { row, .. }| (&row.arm, &row.scenario)).collect();
    let distinct_rows = rows.len() - find_equal_rows(rows).len();
    distinct_rows >= 2 * places.len()
}

fn list_contents(rows: &[&SourceRow]) -> Vec<blake3::Hash> {
    rows.iter().map(|source| source.content).collect()
}

fn refuse_any(repeats: &[Repeat], how: &str, cure: &str) -> Result<(), RepeatError> {
    match describe(repeats, how) {
        Some((line, problem)) => Err(RepeatError { line, problem: format!("{problem}; {cure}") }),
        None => Ok(()),
    }
}

fn warn_of_any(repeats: &[Repeat], how: &str, effect: &str, on_warning: &mut dyn FnMut(&str)) {
    if let Some((line, problem)) = describe(repeats, how) {
        on_warning(&format!("line {line}: {problem}; {effect}"));
    }
}

/// Returns the line of the first repeat, and a clause about it that also counts the others.
fn describe(repeats: &[Repeat], how: &str) -> Option<(u64, String)> {
    let (first, others) = repeats.split_first()?;
    let mut problem = format!("repeats line {} {how}", first.original);

    if !others.is_empty() {
        let examples: Vec<String> = others
            .iter()
            .take(MAX_FURTHER_EXAMPLES)
            .map(|repeat| format!("line {} repeats {}", repeat.line, repeat.original))
            .collect();
        problem += &format!(" ({} such rows in all: {})", repeats.len(), examples.join(", "));
    }
    Some((first.line, problem))
}
