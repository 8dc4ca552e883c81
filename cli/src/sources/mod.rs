//! Reads trials from wherever a user has them.

mod captures;
mod layout;
mod log_checks;
mod logs;
mod selection;

use std::convert::identity;
use std::fmt::Display;
use std::io::{self, Read};
use std::path::Path;

use canarygrid_analysis::{
    Measures, Prices, Side, TableError, TrialRow, extract, is_baseline, read_baseline, read_table,
};
use canarygrid_evidence::Run;
use canarygrid_store::RunFolder;
use canarygrid_transcript::{Capture, CaptureError, Trajectory, read_capture};
pub(crate) use log_checks::check_logs;
pub(crate) use selection::Selection;

use self::captures::Reduce;
use crate::exit::{Failure, Result};

const MAX_FILE_BYTES: u64 = 512 << 20;

/// A trial that is not measured yet, and what is kept of its transcript.
pub(crate) type Recorded<T> = (TrialRow, T);

/// `path` is a run folder, a baseline file, a trial table, a transcript or a folder of transcripts.
fn read_source(path: &Path, prices: &Prices) -> Result<Vec<Side>> {
    let measure = |transcript: Trajectory| extract(&transcript, prices);
    let rows = |recorded: Vec<Recorded<Measures>>| {
        recorded.into_iter().map(|(row, measures)| TrialRow { measures, ..row }).collect()
    };
    let folder = RunFolder::at(path);
    let rows = if folder.holds_a_run() {
        return Ok(Run::open(folder)?.sides(prices)?);
    } else if path.is_dir() {
        rows(captured_folder(path, &measure)?)
    } else {
        let bytes = read_bytes(path).map_err(|error| invalid(path, error))?;
        if let Some(text) = str::from_utf8(&bytes).ok().filter(|text| is_baseline(text)) {
            return read_baseline(text).map_err(|error| invalid(path, error));
        }
        match captured_file(path, &bytes, &measure)? {
            Some(recorded) => rows(recorded),
            None => table(path, &bytes)?,
        }
    };
    if rows.is_empty() { Err(invalid(path, "holds no trials")) } else { Ok(Side::group(rows)) }
}

/// Gives every trial in a source that has a transcript, in full.
pub(crate) fn for_each_transcript(
    path: &Path,
    mut take: impl FnMut(Recorded<Trajectory>) -> Result<()>,
) -> Result<()> {
    let folder = RunFolder::at(path);
    if folder.holds_a_run() {
        return Run::open(folder)?.stored_trials()?.try_for_each(|stored| {
            let stored = stored?;
            stored.transcript()?.map_or(Ok(()), |transcript| take((stored.row, transcript)))
        });
    }
    let recorded = if path.is_dir() {
        captured_folder(path, &identity)?
    } else {
        captured_file(path, &read_bytes(path).map_err(|error| invalid(path, error))?, &identity)?
            .ok_or_else(|| invalid(path, CaptureError::Unrecognized))?
    };
    recorded.into_iter().try_for_each(take)
}

fn captured_folder<T: Send + Sync>(folder: &Path, reduce: Reduce<T>) -> Result<Vec<Recorded<T>>> {
    let recorded = layout::trials_in_folder(folder, captures::read_folder(folder, reduce));
    if recorded.is_empty() {
        let problem =
            "has no plan.json and no transcripts; give a run's own folder, or a folder of logs";
        return Err(invalid(folder, problem));
    }
    Ok(recorded)
}

/// `None` for a file that is no transcript.
fn captured_file<T: Send + Sync>(
    file: &Path,
    bytes: &[u8],
    reduce: Reduce<T>,
) -> Result<Option<Vec<Recorded<T>>>> {
    let capture = match read_log(bytes) {
        Err(CaptureError::Unrecognized) => return Ok(None),
        capture => capture.map_err(|error| invalid(file, error))?,
    };
    let recorded = layout::trials_in_file(captures::read_alone(file, capture, reduce));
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

/// A log that was cut short may end in half a character. The lossy check alone is far slower.
fn read_log(bytes: &[u8]) -> std::result::Result<Capture, CaptureError> {
    read_capture(&str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Into::into))
}

/// The limit holds for a pipe or a device too, whose size is not known beforehand.
fn read_bytes(path: &Path) -> io::Result<Vec<u8>> {
    let file = std::fs::File::open(path)?;
    let size = file.metadata()?.len();
    if size <= MAX_FILE_BYTES {
        let mut bytes = Vec::with_capacity(size as usize);
        if file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)? as u64 <= MAX_FILE_BYTES {
            return Ok(bytes);
        }
    }
    Err(io::Error::other(format!("is over the limit of {} MiB; split it", MAX_FILE_BYTES >> 20)))
}

fn invalid(path: &Path, problem: impl Display) -> Failure {
    Failure::input(format!("{}: {problem}", path.display()))
}
