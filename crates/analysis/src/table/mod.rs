//! This module reads and writes the trial table, which is CSV with one row for each trial.

mod cells;
mod read;
mod repeats;
mod write;

pub use read::{TableError, read_table, read_table_with_warnings};
pub use write::write_table;

/// A spreadsheet runs a cell that starts with one of these, unless an apostrophe comes first.
const FORMULA_STARTS: [char; 7] = ['=', '+', '-', '@', '\t', '\r', '\''];
