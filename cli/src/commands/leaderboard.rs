use std::path::PathBuf;

use canarygrid_evidence::Findings;
use clap::ValueEnum;

use crate::config::Config;
use crate::exit::{Exit, Failure, Result};
use crate::output::{Format, write};
use crate::page::page;
use crate::sources::Selection;

#[derive(clap::Args)]
pub(super) struct Args {
    /// Live trials of two or more arms
    #[arg(value_name = "SOURCE", required = true)]
    sources: Vec<PathBuf>,
    #[command(flatten)]
    selection: Selection,
    #[arg(long, value_enum, default_value_t)]
    format: BoardFormat,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum BoardFormat {
    #[default]
    Text,
    Json,
    Markdown,
    /// One file that opens offline
    Html,
}

pub(super) fn execute(args: &Args, config: &Config) -> Result<Exit> {
    let findings = Findings::of_sides(args.selection.read(&args.sources, &config.prices)?);
    let board = findings.leaderboard.as_ref().ok_or_else(|| {
        Failure::input(
            "a leaderboard needs two arms with graded live trials of the same scenarios; \
             scripted trials show no skill",
        )
    })?;
    let document = || {
        let mut document = canarygrid_report::leaderboard(board);
        document.list(canarygrid_report::labels(&findings.sides));
        document
    };
    match args.format {
        BoardFormat::Text => Format::Text.emit(board, document),
        BoardFormat::Json => Format::Json.emit(board, document),
        BoardFormat::Markdown => Format::Markdown.emit(board, document),
        BoardFormat::Html => write(&page(&findings, &args.sources, &config.prices)?),
    }?;
    Ok(Exit::Pass)
}
