//! The `export` command writes the transcripts in some sources to a folder, and prints their paths.

use std::path::PathBuf;

use canarygrid_evidence::sources::for_each_transcript;
use canarygrid_runner::results::TranscriptExport;

use crate::exit::{Exit, Result};
use crate::output::{print_message, print_result, print_warning};

/// The arguments of `export`.
#[derive(clap::Args)]
pub(super) struct ExportArgs {
    /// Run folders, or transcripts (files or folders)
    #[arg(value_name = "SOURCE", required = true)]
    sources: Vec<PathBuf>,
    /// A new or empty folder, for ARM/SCENARIO/TRIAL.json
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
}

pub(super) fn execute(args: &ExportArgs) -> Result<Exit> {
    let mut export = TranscriptExport::start(&args.out)?;
    for source in &args.sources {
        for_each_transcript(source, &mut print_warning, |row, transcript| {
            match export.add(row, transcript)? {
                Some(path) => print_result(&format!("{}\n", path.display())),
                None => Ok(()),
            }
        })?;
    }
    export.finish()?;

    print_message(&format!("The transcripts are in {}", args.out.display()));
    Ok(Exit::Pass)
}
