//! The `history` command shows what each release of a harness changed.

use canarygrid_report::html::standalone_history;
use canarygrid_runner::experiments::history::{HistoryExperiment, HistoryOptions};
use canarygrid_runner::session::Urgency;
use canarygrid_runner::settings::Settings;
use clap::ValueEnum;

use crate::arguments::{GridArgs, SeriesArgs};
use crate::exit::{Exit, Result};
use crate::output::{print_document, print_json, print_result};

/// The arguments of `history`.
#[derive(clap::Args)]
pub(super) struct HistoryArgs {
    /// A harness, an arm in canarygrid.yaml, or a manifest's path
    harness: String,
    /// The first version, against which a release counts as safe [default: the one that the arm pins]
    #[arg(long, value_name = "V")]
    from: Option<String>,
    /// The last version
    #[arg(long, value_name = "V", default_value = "latest")]
    to: String,
    #[command(flatten)]
    series: SeriesArgs,
    /// Quote no prompt, tool description or message of the harness, so that the result may be published
    #[arg(long)]
    no_vendor_text: bool,
    /// List every reason and every change of each release
    #[arg(long)]
    full: bool,
    #[arg(long, value_enum, default_value_t)]
    format: HistoryFormat,
    #[command(flatten)]
    grid: GridArgs,
}

/// The values of `--format` for a history.
#[derive(Clone, Copy, Default, ValueEnum)]
enum HistoryFormat {
    #[default]
    Text,
    Json,
    Markdown,
    /// One file that opens offline
    Html,
}

pub(super) async fn execute(args: HistoryArgs, settings: &Settings) -> Result<Exit> {
    let options = HistoryOptions {
        harness: args.harness,
        from: args.from,
        to: args.to,
        has_vendor_text: !args.no_vendor_text,
        series: args.series.into_options(),
    };
    let history = HistoryExperiment::new(options, settings)?;
    let changelog = args
        .grid
        .with_session(Urgency::Routine, async |session| Box::pin(history.run(session)).await)
        .await?;

    let build_document = || canarygrid_report::history(&changelog, args.full);
    match args.format {
        HistoryFormat::Text => print_document(&build_document())?,
        HistoryFormat::Json => print_json(&changelog)?,
        HistoryFormat::Markdown => print_result(&build_document().to_markdown())?,
        HistoryFormat::Html => print_result(&standalone_history(&changelog))?,
    }
    // A history is no gate, so only having nothing to show makes it fail.
    let has_results = changelog.releases.iter().any(|release| release.run.is_some());
    Ok(if has_results { Exit::Pass } else { Exit::Infrastructure })
}
