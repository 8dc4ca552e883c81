//! This module defines the error that every function for reading sources returns.

use std::io;
use std::path::PathBuf;
use std::str::Utf8Error;

use canarygrid_analysis::{BaselineError, TableError};
use canarygrid_transcript::ParseLogError;

use crate::error::EvidenceError;

/// This error says why a source could not be read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SourceError {
    /// The file cannot be opened or read, or is too large.
    #[error("{path}: {error}")]
    Unreadable { path: PathBuf, error: io::Error },
    /// The file holds nothing but white space.
    #[error("{0}: is empty; check the command that wrote it")]
    EmptyFile(PathBuf),
    /// The file is not a log, and is not UTF-8 as a trial table must be.
    #[error("{path}: {error}; save the file as UTF-8")]
    NotUtf8 { path: PathBuf, error: Utf8Error },
    /// The file is in a spreadsheet program's own format.
    #[error("{0}: is a spreadsheet; save it as CSV, in UTF-8")]
    Spreadsheet(PathBuf),
    /// The file is neither a log nor a trial table.
    #[error(
        "{0}: {not_a_log}, nor a trial table: {not_a_table}",
        not_a_log = ParseLogError::Unrecognized,
        not_a_table = TableError::NoHeader
    )]
    UnknownFormat(PathBuf),
    /// The file cannot be read as a harness's log.
    #[error("{path}: {error}")]
    InvalidLog { path: PathBuf, error: ParseLogError },
    /// The file is a baseline that cannot be read.
    #[error("{path}: {error}")]
    InvalidBaseline { path: PathBuf, error: BaselineError },
    /// The file is a trial table that cannot be read.
    #[error("{path}: {error}")]
    InvalidTable { path: PathBuf, error: TableError },
    /// The file is a trial table with no rows.
    #[error("{0}: holds no trials")]
    NoTrials(PathBuf),
    /// The file is a log in which the model never replied.
    #[error("{0}: holds no reply from a model; give the log of a session that ran")]
    NoReplies(PathBuf),
    /// The folder is not a run folder, and holds no logs.
    #[error(
        "{0}: has no plan.json and no transcripts; give a run's own folder, or a folder of logs"
    )]
    NoLogs(PathBuf),
    /// The trials were to be grouped by a column in which none of them has a value.
    #[error("no trial has a known `{column}`; put each side in a folder, and give both")]
    NothingToGroupBy { column: &'static str },
    /// Grouping would leave out trials of an arm that did not pass, and so make that arm look better.
    #[error(
        "{arm} has trials that did not pass and have no `{column}`, so grouping would hide them; \
         fill in that column, or do not group by it"
    )]
    GroupingHidesFailures { arm: String, column: &'static str },
    /// The source is a run folder that cannot be read.
    #[error(transparent)]
    Run(#[from] EvidenceError),
}

impl SourceError {
    /// Returns true if a disk or a bucket failed, and false if the user's input is at fault.
    pub fn is_infrastructure(&self) -> bool {
        matches!(self, Self::Run(error) if error.is_infrastructure())
    }
}
