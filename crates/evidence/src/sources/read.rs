//! This module works out what kind of source a path is, and reads it in the matching way.

use std::convert::identity;
use std::path::Path;

use canarygrid_analysis::{
    Measures, Prices, Side, TableError, TrialRow, extract, is_baseline, read_baseline, read_table,
};
use canarygrid_store::RunFolder;
use canarygrid_transcript::{ParseLogError, ParsedLog, Trajectory};

use super::error::SourceError;
use super::files::{parse_log_bytes, read_file};
use super::logs::{read_sessions_in_file, read_sessions_in_folder};
use super::placement::{LoggedTrial, place_file_sessions, place_folder_sessions};
use super::session::Reducer;
use crate::run::Run;

/// Calls `visit` with each trial in `source` that has a transcript, and stops at the first error.
///
/// The source is a run folder, a log or a folder of logs. The rows have no measures.
pub fn for_each_transcript<E: From<SourceError>>(
    source: &Path,
    on_warning: &mut dyn FnMut(&str),
    mut visit: impl FnMut(TrialRow, Trajectory) -> Result<(), E>,
) -> Result<(), E> {
    let folder = RunFolder::at(source);
    if folder.holds_a_run() {
        let run = Run::open(folder).map_err(SourceError::Run)?;
        for trial in run.stored_trials().map_err(SourceError::Run)? {
            let trial = trial.map_err(SourceError::Run)?;
            if let Some(transcript) = trial.transcript().map_err(SourceError::Run)? {
                visit(trial.row, transcript)?;
            }
        }
        return Ok(());
    }

    for trial in read_whole_transcripts(source, on_warning)? {
        visit(trial.row, trial.content)?;
    }
    Ok(())
}

/// Reads and measures the trials in a source of any kind, and returns one side for each arm.
pub(super) fn read_source(
    source: &Path,
    prices: &Prices,
    on_warning: &mut dyn FnMut(&str),
) -> Result<Vec<Side>, SourceError> {
    let folder = RunFolder::at(source);
    if folder.holds_a_run() {
        return Ok(Run::open(folder)?.sides(prices)?);
    }

    let measure = |transcript: Trajectory| extract(&transcript, prices);
    if source.is_dir() {
        return Ok(group_into_sides(read_log_folder(source, &measure, on_warning)?));
    }

    let bytes = read_source_file(source)?;
    if let Ok(text) = str::from_utf8(&bytes)
        && is_baseline(text)
    {
        return read_baseline(text)
            .map_err(|error| SourceError::InvalidBaseline { path: source.to_owned(), error });
    }
    match parse_log_bytes(&bytes) {
        Ok(log) => Ok(group_into_sides(read_log_file(source, log, &measure, on_warning)?)),
        Err(ParseLogError::Unrecognized) => Ok(Side::group(parse_trial_table(source, &bytes)?)),
        Err(error) => Err(SourceError::InvalidLog { path: source.to_owned(), error }),
    }
}

/// Reads a log or a folder of logs without reducing the transcripts.
fn read_whole_transcripts(
    source: &Path,
    on_warning: &mut dyn FnMut(&str),
) -> Result<Vec<LoggedTrial<Trajectory>>, SourceError> {
    if source.is_dir() {
        return read_log_folder(source, &identity, on_warning);
    }
    let log = parse_log_bytes(&read_source_file(source)?)
        .map_err(|error| SourceError::InvalidLog { path: source.to_owned(), error })?;
    read_log_file(source, log, &identity, on_warning)
}

fn read_source_file(path: &Path) -> Result<Vec<u8>, SourceError> {
    read_file(path).map_err(|error| SourceError::Unreadable { path: path.to_owned(), error })
}

fn read_log_folder<T: Send + Sync>(
    folder: &Path,
    reduce: Reducer<T>,
    on_warning: &mut dyn FnMut(&str),
) -> Result<Vec<LoggedTrial<T>>, SourceError> {
    let sessions = read_sessions_in_folder(folder, reduce, on_warning);
    if sessions.is_empty() {
        return Err(SourceError::NoLogs(folder.to_owned()));
    }
    Ok(place_folder_sessions(folder, sessions))
}

fn read_log_file<T: Send + Sync>(
    file: &Path,
    log: ParsedLog,
    reduce: Reducer<T>,
    on_warning: &mut dyn FnMut(&str),
) -> Result<Vec<LoggedTrial<T>>, SourceError> {
    let sessions = read_sessions_in_file(file, log, reduce, on_warning);
    if sessions.is_empty() {
        return Err(SourceError::NoReplies(file.to_owned()));
    }
    Ok(place_file_sessions(sessions))
}

/// Parses a file that is neither a baseline nor a log, so a trial table is the last possibility.
fn parse_trial_table(path: &Path, bytes: &[u8]) -> Result<Vec<TrialRow>, SourceError> {
    let path = path.to_owned();
    let text = match str::from_utf8(bytes) {
        Ok(text) => text,
        Err(error) => return Err(SourceError::NotUtf8 { path, error }),
    };
    match read_table(text) {
        Ok(rows) if rows.is_empty() => Err(SourceError::NoTrials(path)),
        Ok(rows) => Ok(rows),
        Err(TableError::NoHeader) if text.trim().is_empty() => Err(SourceError::EmptyFile(path)),
        Err(TableError::NoHeader) => Err(SourceError::UnknownFormat(path)),
        Err(error) => Err(SourceError::InvalidTable { path, error }),
    }
}

fn group_into_sides(trials: Vec<LoggedTrial<Measures>>) -> Vec<Side> {
    let rows = trials.into_iter().map(|trial| TrialRow { measures: trial.content, ..trial.row });
    Side::group(rows)
}
