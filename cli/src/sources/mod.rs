//! Reads trials from wherever a user has them.

mod captures;
mod layout;
mod log_checks;
mod selection;

use std::fmt::Display;
use std::path::Path;

use canarygrid_analysis::{
    Prices, Side, TableError, TrialRow, extract, is_baseline, read_baseline, read_table,
};
use canarygrid_evidence::Run;
use canarygrid_store::RunFolder;
use canarygrid_transcript::{CaptureError, Trajectory, read_capture};
pub(crate) use log_checks::check_logs;
pub(crate) use selection::Selection;

use self::captures::{Collector, Keep};
use crate::exit::{Failure, Result};

const MAX_FILE_BYTES: u64 = 512 << 20;

/// A trial that is not measured yet, and its transcript.
pub(crate) type Recorded = (TrialRow, Trajectory);

/// `path` is a run folder, a baseline file, a trial table, a transcript or a folder of transcripts.
fn read_source(path: &Path, prices: &Prices) -> Result<Vec<Side>> {
    let measure = |recorded: Vec<Recorded>| {
        let row = |(row, it): Recorded| TrialRow { measures: extract(&it, prices), ..row };
        recorded.into_iter().map(row).collect()
    };
    let folder = RunFolder::at(path);
    let rows = if folder.holds_a_run() {
        return Ok(Run::open(folder)?.sides(prices)?);
    } else if path.is_dir() {
        measure(captured_folder(path, Keep::Figures)?)
    } else {
        let bytes = read_file(path)?;
        if let Some(text) = str::from_utf8(&bytes).ok().filter(|text| is_baseline(text)) {
            return read_baseline(text).map_err(|error| invalid(path, error));
        }
        match captured_file(path, &bytes, Keep::Figures)? {
            Some(recorded) => measure(recorded),
            None => table(path, &bytes)?,
        }
    };
    if rows.is_empty() { Err(invalid(path, "holds no trials")) } else { Ok(Side::group(rows)) }
}

/// Gives every trial in a source that has a transcript, in full.
pub(crate) fn for_each_transcript(
    path: &Path,
    mut take: impl FnMut(Recorded) -> Result<()>,
) -> Result<()> {
    let folder = RunFolder::at(path);
    if folder.holds_a_run() {
        return Run::open(folder)?.stored_trials()?.try_for_each(|stored| {
            let stored = stored?;
            stored.transcript()?.map_or(Ok(()), |transcript| take((stored.row, transcript)))
        });
    }
    let recorded = if path.is_dir() {
        captured_folder(path, Keep::Everything)?
    } else {
        captured_file(path, &read_file(path)?, Keep::Everything)?
            .ok_or_else(|| invalid(path, CaptureError::Unrecognized))?
    };
    recorded.into_iter().try_for_each(take)
}

fn captured_folder(folder: &Path, keep: Keep) -> Result<Vec<Recorded>> {
    let mut collector = Collector::new(keep);
    collector.add_folder(folder);
    let recorded = layout::trials_in_folder(folder, collector.finish());
    if recorded.is_empty() {
        let problem =
            "has no plan.json and no transcripts; give a run's own folder, or a folder of logs";
        return Err(invalid(folder, problem));
    }
    Ok(recorded)
}

/// `None` for a file that is no transcript.
fn captured_file(file: &Path, bytes: &[u8], keep: Keep) -> Result<Option<Vec<Recorded>>> {
    // A log that was cut short may end in half a character.
    let capture = match read_capture(&String::from_utf8_lossy(bytes)) {
        Err(CaptureError::Unrecognized) => return Ok(None),
        capture => capture.map_err(|error| invalid(file, error))?,
    };
    let mut collector = Collector::new(keep);
    collector.add_with_subagents(file, capture);
    let recorded = layout::trials_in_file(collector.finish());
    if recorded.is_empty() {
        return Err(invalid(
            file,
            "holds no reply from a model; give the log of a session that ran",
        ));
    }
    Ok(Some(recorded))
}

fn table(path: &Path, bytes: &[u8]) -> Result<Vec<TrialRow>> {
    let text = str::from_utf8(bytes)
        .map_err(|error| invalid(path, format!("{error}; save the file as UTF-8")))?;
    read_table(text).map_err(|error| match error {
        TableError::NoHeader if text.trim().is_empty() => {
            invalid(path, "is empty; check the command that wrote it")
        }
        TableError::NoHeader => {
            invalid(path, format!("{}, nor a trial table: {error}", CaptureError::Unrecognized))
        }
        _ => invalid(path, error),
    })
}

fn read_file(path: &Path) -> Result<Vec<u8>> {
    if path.metadata().is_ok_and(|metadata| metadata.len() > MAX_FILE_BYTES) {
        let limit = MAX_FILE_BYTES >> 20;
        return Err(invalid(path, format!("is over the limit of {limit} MiB; split it")));
    }
    std::fs::read(path).map_err(|error| invalid(path, error))
}

fn invalid(path: &Path, problem: impl Display) -> Failure {
    Failure::input(format!("{}: {problem}", path.display()))
}
