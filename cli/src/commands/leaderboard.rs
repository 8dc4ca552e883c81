use std::path::PathBuf;

use canarygrid_analysis::leaderboard;

use crate::config::Config;
use crate::exit::{Exit, Failure, Result};
use crate::output::Format;
use crate::sources::Selection;

#[derive(clap::Args)]
pub(super) struct Args {
    /// Live trials of two or more arms
    #[arg(value_name = "SOURCE", required = true)]
    sources: Vec<PathBuf>,
    #[command(flatten)]
    selection: Selection,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub(super) fn execute(args: &Args, config: &Config) -> Result<Exit> {
    let sides = args.selection.read(&args.sources, &config.prices)?;
    let board = leaderboard(&sides);
    if board.standings.len() < 2 {
        return Err(Failure::input(
            "a leaderboard needs two arms with graded live trials of the same scenarios; scripted trials show no skill",
        ));
    }
    args.format.emit(&board, || {
        let mut document = canarygrid_report::leaderboard(&board);
        document.list(canarygrid_report::labels(&sides));
        document
    })?;
    Ok(Exit::Pass)
}
