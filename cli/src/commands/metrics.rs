use std::path::PathBuf;

use canarygrid_analysis::{Side, TrialRow, write_table};
use clap::ValueEnum;
use serde_json::json;

use crate::exit::{Exit, Failure, Result};
use crate::output::{self, Format};
use crate::sources::read_source;

#[derive(clap::Args)]
pub(super) struct Args {
    /// Run folders or trial tables
    #[arg(value_name = "SOURCE", required = true)]
    sources: Vec<PathBuf>,
    #[arg(long, value_enum, default_value_t)]
    format: TableFormat,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum TableFormat {
    #[default]
    Text,
    Json,
    Markdown,
    /// The trial table
    Csv,
}

pub(super) fn execute(args: &Args) -> Result<Exit> {
    let rows = args.sources.iter().map(|source| read_source(source)).collect::<Result<Vec<_>>>()?;
    let sides = Side::group(rows.into_iter().flatten());
    let trials: Vec<TrialRow> = sides.iter().flat_map(|side| side.trials.clone()).collect();
    let format = match args.format {
        TableFormat::Csv => {
            return output::write(&write_table(&trials).map_err(Failure::infrastructure)?)
                .map(|()| Exit::Pass);
        }
        TableFormat::Text => Format::Text,
        TableFormat::Json => Format::Json,
        TableFormat::Markdown => Format::Markdown,
    };
    let arms: Vec<_> = sides.iter().map(Side::summary).collect();
    format.emit(&json!({"format": 1, "arms": arms, "trials": trials}), || {
        canarygrid_report::trial_list(&sides)
    })?;
    Ok(Exit::Pass)
}
