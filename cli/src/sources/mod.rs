//! Reads trials from wherever a user has them.

mod run;

use std::path::Path;

use canarygrid_analysis::{TrialRow, read_table};
use canarygrid_store::RunFolder;
pub(crate) use run::read_run;

use crate::exit::{Failure, Result};

const MAX_FILE_BYTES: u64 = 1 << 30;

/// `path` is a run folder or a trial table.
pub(crate) fn read_source(path: &Path) -> Result<Vec<TrialRow>> {
    let invalid =
        |problem: &dyn std::fmt::Display| Failure::input(format!("{}: {problem}", path.display()));
    let metadata = path.metadata().map_err(|error| invalid(&error))?;
    let rows = if metadata.is_dir() {
        read_run(&RunFolder::at(path))?
    } else if metadata.len() > MAX_FILE_BYTES {
        return Err(invalid(&format!(
            "is over the limit of {} GiB; split it",
            MAX_FILE_BYTES >> 30
        )));
    } else {
        let text = std::fs::read_to_string(path).map_err(|error| invalid(&error))?;
        read_table(&text).map_err(|error| invalid(&error))?
    };
    if rows.is_empty() { Err(invalid(&"holds no trials")) } else { Ok(rows) }
}
