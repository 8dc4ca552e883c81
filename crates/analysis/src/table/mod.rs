//! The trial table: CSV with one row per trial.

mod read;
mod write;

pub use read::{TableError, read_table};
pub use write::write_table;

/// A spreadsheet runs a cell that starts with one of these, unless an apostrophe comes first.
const FORMULA_STARTS: [char; 7] = ['=', '+', '-', '@', '\t', '\r', '\''];
