//! The `leaderboard` command ranks arms by their live trials.

use std::path::PathBuf;

use canarygrid_evidence::Findings;
use canarygrid_runner::results::build_html_report;
use canarygrid_runner::settings::Settings;
use clap::ValueEnum;

use crate::arguments::SelectionArgs;
use crate::exit::{CommandError, Exit, Result};
use crate::output::{OutputFormat, print_result};

/// The arguments of `leaderboard`.
#[derive(clap::Args)]
pub(super) struct LeaderboardArgs {
    /// Live trials of two or more arms
    #[arg(value_name = "SOURCE", required = true)]
    sources: Vec<PathBuf>,
    #[command(flatten)]
    selection: SelectionArgs,
    #[arg(long, value_enum, default_value_t)]
    format: LeaderboardFormat,
}

/// The values of `--format` for a leaderboard.
#[derive(Clone, Copy, Default, ValueEnum)]
enum LeaderboardFormat {
    #[default]
    Text,
    Json,
    Markdown,
    /// One file that opens offline
    Html,
}

pub(super) fn execute(args: &LeaderboardArgs, settings: &Settings) -> Result<Exit> {
    let findings = Findings::of_sides(args.selection.read_trials(&args.sources, settings)?.sides);
    let Some(ranking) = &findings.ranking else {
        return Err(CommandError::bad_input(
            "a leaderboard needs two arms with graded live trials of the same scenarios; \
             scripted trials show no skill",
        ));
    };

    let format = match args.format {
        LeaderboardFormat::Text => OutputFormat::Text,
        LeaderboardFormat::Json => OutputFormat::Json,
        LeaderboardFormat::Markdown => OutputFormat::Markdown,
        LeaderboardFormat::Html => {
            print_result(&build_html_report(&findings, &args.sources, &settings.prices)?)?;
            return Ok(Exit::Pass);
        }
    };
    format.print(ranking, || {
        let mut document = canarygrid_report::ranking(ranking);
        document.list(canarygrid_report::labels(&findings.sides));
        document
    })?;
    Ok(Exit::Pass)
}
