//! This module works out what kind of source a path is, and reads it in the matching way.

use std::convert::identity;
use std::path::Path;

use canarygrid_analysis::{
    CacheTokensByTrial, Measures, Prices, ProbesByArm, Side, TableError, TrialRow, TrialTable,
    extract, is_baseline, read_baseline_with_probes,
};
use canarygrid_store::RunFolder;
use canarygrid_transcript::{ParseLogError, ParsedLog, Trajectory};

use super::error::SourceError;
use super::files::{parse_log_bytes, read_file};
use super::forks::remove_copied_history;
use super::logs::{read_sessions_in_file, read_sessions_in_folder};
use super::placement::{LoggedTrial, place_file_sessions, place_folder_sessions};
use super::session::{Extractor, FoundSession};
use super::spreadsheet::{has_spreadsheet_content, has_spreadsheet_name};
use crate::run::Run;

/// This is what one source holds.
enum SourceContent {
    Sides(Vec<Side>, ProbesByArm, CacheTokensByTrial),
    /// Sessions become trials only after all the sources are read, since one may repeat another.
    Sessions(Vec<FoundSession<Measures>>),
}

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

/// Reads and measures the trials in sources of any kind. Returns each source's sides, of which there
/// is one for each arm, the probes of the first source that has them for each arm, and the cache's
/// tokens.
pub(super) fn read_sources(
    sources: &[impl AsRef<Path>],
    prices: &Prices,
    on_warning: &mut dyn FnMut(&str),
) -> Result<(Vec<Vec<Side>>, ProbesByArm, CacheTokensByTrial), SourceError> {
    let mut contents = Vec::new();
    for source in sources {
        contents.push(read_source(source.as_ref(), prices, on_warning)?);
    }

    let mut sessions_by_source = Vec::new();
    for content in &mut contents {
        if let SourceContent::Sessions(sessions) = content {
            sessions_by_source.push(sessions);
        }
    }
    let measure = |transcript: Trajectory| extract(&transcript, prices);
    remove_copied_history(&mut sessions_by_source, &measure, on_warning);

    let mut sides_by_source = Vec::new();
    let mut probes = ProbesByArm::new();
    let mut cache_tokens = CacheTokensByTrial::default();
    for (source, content) in sources.iter().zip(contents) {
        sides_by_source.push(match content {
            SourceContent::Sides(sides, probes_of_source, tokens_of_source) => {
                cache_tokens.append(tokens_of_source);
                for (arm, found) in probes_of_source {
                    probes.entry(arm).or_insert(found);
                }
                sides
            }
            SourceContent::Sessions(sessions) => group_into_sides(place(source.as_ref(), sessions)),
        });
    }
    Ok((sides_by_source, probes, cache_tokens))
}

fn read_source(
    source: &Path,
    prices: &Prices,
    on_warning: &mut dyn FnMut(&str),
) -> Result<SourceContent, SourceError> {
    let folder = RunFolder::at(source);
    if folder.holds_a_run() {
        let run = Run::open(folder)?;
        let (sides, cache_tokens) = run.sides_with_cache_tokens(prices)?;
        return Ok(SourceContent::Sides(sides, run.probes()?, cache_tokens));
    }

    let measure = |transcript: Trajectory| extract(&transcript, prices);
    if source.is_dir() {
        return Ok(SourceContent::Sessions(read_log_folder(source, &measure, on_warning)?));
    }

    let bytes = read_source_file(source)?;
    if has_spreadsheet_content(source, &bytes) {
        return Err(SourceError::Spreadsheet(source.to_owned()));
    }
    if let Ok(text) = str::from_utf8(&bytes)
        && is_baseline(text)
    {
        return read_baseline_with_probes(text)
            .map(|(sides, probes)| SourceContent::Sides(sides, probes, Default::default()))
            .map_err(|error| SourceError::InvalidBaseline { path: source.to_owned(), error });
    }
    match parse_log_bytes(&bytes) {
        Ok(log) => Ok(SourceContent::Sessions(read_log_file(source, log, &measure, on_warning)?)),
        Err(ParseLogError::Unrecognized) => {
            let table = parse_trial_table(source, &bytes, on_warning)?;
            let cache_tokens = table.cache_tokens.clone();
            Ok(SourceContent::Sides(table.into_sides(), ProbesByArm::new(), cache_tokens))
        }
        Err(error) => Err(SourceError::InvalidLog { path: source.to_owned(), error }),
    }
}

/// Reads a log or a folder of logs without reducing the transcripts.
fn read_whole_transcripts(
    source: &Path,
    on_warning: &mut dyn FnMut(&str),
) -> Result<Vec<LoggedTrial<Trajectory>>, SourceError> {
    let mut sessions = if source.is_dir() {
        read_log_folder(source, &identity, on_warning)?
    } else {
        let log = parse_log_bytes(&read_source_file(source)?)
            .map_err(|error| SourceError::InvalidLog { path: source.to_owned(), error })?;
        read_log_file(source, log, &identity, on_warning)?
    };
    remove_copied_history(&mut [&mut sessions], &identity, on_warning);
    Ok(place(source, sessions))
}

fn place<T>(source: &Path, sessions: Vec<FoundSession<T>>) -> Vec<LoggedTrial<T>> {
    if source.is_dir() {
        place_folder_sessions(source, sessions)
    } else {
        place_file_sessions(sessions)
    }
}

fn read_source_file(path: &Path) -> Result<Vec<u8>, SourceError> {
    read_file(path).map_err(|error| SourceError::Unreadable { path: path.to_owned(), error })
}

fn read_log_folder<T: Send + Sync>(
    folder: &Path,
    extract: Extractor<T>,
    on_warning: &mut dyn FnMut(&str),
) -> Result<Vec<FoundSession<T>>, SourceError> {
    let sessions = read_sessions_in_folder(folder, extract, on_warning);
    // Numbers can save a spreadsheet as a folder.
    if sessions.is_empty() && has_spreadsheet_name(folder) {
        return Err(SourceError::Spreadsheet(folder.to_owned()));
    }
    if sessions.is_empty() {
        return Err(SourceError::NoLogs(folder.to_owned()));
    }
    Ok(sessions)
}

fn read_log_file<T: Send + Sync>(
    file: &Path,
    log: ParsedLog,
    extract: Extractor<T>,
    on_warning: &mut dyn FnMut(&str),
) -> Result<Vec<FoundSession<T>>, SourceError> {
    let sessions = read_sessions_in_file(file, log, extract, on_warning);
    if sessions.is_empty() {
        return Err(SourceError::NoReplies(file.to_owned()));
    }
    Ok(sessions)
}

/// Parses a file that is neither a baseline nor a log, so a trial table is the last possibility.
fn parse_trial_table(
    path: &Path,
    bytes: &[u8],
    on_warning: &mut dyn FnMut(&str),
) -> Result<TrialTable, SourceError> {
    let path = path.to_owned();
    let text = match str::from_utf8(bytes) {
        Ok(text) => text,
        Err(_) if has_spreadsheet_name(&path) => return Err(SourceError::Spreadsheet(path)),
        Err(error) => return Err(SourceError::NotUtf8 { path, error }),
    };
    let mut warn = |warning: &str| on_warning(&format!("{}: {warning}", path.display()));
    match TrialTable::read(text, &mut warn) {
        Ok(table) if table.rows.is_empty() => Err(SourceError::NoTrials(path)),
        Ok(table) => Ok(table),
        Err(TableError::NoHeader) if text.trim().is_empty() => Err(SourceError::EmptyFile(path)),
        Err(TableError::NoHeader) if has_spreadsheet_name(&path) => {
            Err(SourceError::Spreadsheet(path))
        }
        Err(TableError::NoHeader) => Err(SourceError::UnknownFormat(path)),
        Err(error) => Err(SourceError::InvalidTable { path, error }),
    }
}

fn group_into_sides(trials: Vec<LoggedTrial<Measures>>) -> Vec<Side> {
    let rows = trials.into_iter().map(|trial| TrialRow { measures: trial.content, ..trial.row });
    TrialTable::new(rows.collect(), CacheTokensByTrial::default()).into_sides()
}
