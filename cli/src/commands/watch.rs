//! The `watch` command gates each release that is newer than a pinned one, and announces it.

use canarygrid_analysis::Verdict;
use canarygrid_report::Document;
use canarygrid_runner::experiments::watch::{GatedRelease, Watch, WatchOptions};
use canarygrid_runner::session::Urgency;
use canarygrid_runner::settings::Settings;
use canarygrid_wire::Mode;
use serde_json::json;

use crate::arguments::{GridArgs, SeriesArgs, mode_parser};
use crate::exit::{Exit, Result};
use crate::output::OutputFormat;

/// The arguments of `watch`.
#[derive(clap::Args)]
pub(super) struct WatchArgs {
    /// An arm that pins a version: claude-code@2.1.92, or a name in canarygrid.yaml
    #[arg(value_name = "ARM", required = true)]
    arms: Vec<String>,
    /// Gate only the newest release, and pass over those between it and the pin
    #[arg(long)]
    newest: bool,
    /// In canarygrid.yaml, pin each arm to the newest release that has passed against its pin
    #[arg(long)]
    bump: bool,
    /// The variable that holds a Slack-compatible webhook's URL [default: watch.webhook_env]
    #[arg(long, value_name = "NAME")]
    webhook_env: Option<String>,
    /// The address to give in each message, such as a workflow's run [default: the report]
    #[arg(long, value_name = "URL")]
    link: Option<String>,
    /// Where the model's replies come from [default: as in canarygrid.yaml, or else scripted]
    #[arg(long, value_parser = mode_parser())]
    mode: Option<Mode>,
    #[command(flatten)]
    series: SeriesArgs,
    #[arg(long, value_enum, default_value_t)]
    format: OutputFormat,
    #[command(flatten)]
    grid: GridArgs,
}

pub(super) async fn execute(args: WatchArgs, settings: &Settings) -> Result<Exit> {
    let mut series = args.series.into_options();
    series.request.mode = args.mode;
    let WatchArgs { arms, newest, bump, webhook_env, link, .. } = args;
    let options =
        WatchOptions { arms, only_newest: newest, bumps: bump, webhook_env, link, series };
    let watch = Watch::new(options, settings)?;

    // A message that is overdue goes out even if the index or Docker is down. A post that fails is
    // tried again below, and reported there.
    let overdue = watch.post_notices().await;
    let releases = watch.find_releases().await?;
    let (gated, posted) = if !releases.iter().any(|release| release.is_new) {
        (Vec::new(), overdue)
    } else {
        let gating = async |session: &_| Box::pin(watch.gate_releases(session, &releases)).await;
        (args.grid.with_session(Urgency::Routine, gating).await?, watch.post_notices().await)
    };
    let bumped = watch.bump(&releases)?;

    let data = json!({"format": 1, "releases": gated, "bumped": bumped});
    args.format.print(&data, || build_document(&gated, &bumped))?;
    posted?;
    Ok(choose_exit(&gated))
}

fn build_document(gated: &[GatedRelease], bumped: &[GatedRelease]) -> Document {
    let mut document = Document::default();
    if gated.is_empty() {
        document.paragraph("There is no new release.");
    }
    for release in gated {
        document.code(&release.text);
    }
    for GatedRelease { arm, version, .. } in bumped {
        document.paragraph(format!("{arm} is now pinned to {version}."));
    }
    document
}

fn choose_exit(gated: &[GatedRelease]) -> Exit {
    let has = |name: &str| gated.iter().any(|release| release.verdict == name);
    let worst = [Verdict::Regression, Verdict::Inconclusive]
        .into_iter()
        .find(|verdict| has(verdict.name()));
    if has("error") { Exit::Infrastructure } else { worst.unwrap_or(Verdict::Pass).into() }
}
