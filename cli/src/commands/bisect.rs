//! The `bisect` command finds the first release of a harness that has a change.

use canarygrid_report::Document;
use canarygrid_runner::experiments::bisect::{BisectExperiment, BisectOptions, BisectResult};
use canarygrid_runner::session::Urgency;
use canarygrid_runner::settings::Settings;

use crate::arguments::{GridArgs, RouteArgs};
use crate::exit::{Exit, Result};
use crate::output::OutputFormat;

const INEXACT_NOTE: &str =
    "skipped releases lie between the two, and the change may be in one of them";

/// The arguments of `bisect`.
#[derive(clap::Args)]
pub(super) struct BisectArgs {
    /// A harness, an arm in canarygrid.yaml, or a manifest's path
    harness: String,
    /// A version from before the change
    #[arg(long, value_name = "V")]
    good: String,
    /// A later version that has it, or `latest`
    #[arg(long, value_name = "V")]
    bad: String,
    /// What changed: a component, one of its fields such as sampling.effort, a metric, probe.NAME, or success
    #[arg(long, value_name = "COMPONENT.FIELD|METRIC|probe.NAME")]
    when: String,
    #[arg(long, value_name = "M")]
    model: Option<String>,
    #[command(flatten)]
    route: RouteArgs,
    /// The scenarios to play [default: a short one with every kind of step]
    #[arg(long = "scenario", value_name = "NAME|DIR", num_args = 1..)]
    scenarios: Vec<String>,
    #[arg(long, value_enum, default_value_t)]
    format: OutputFormat,
    #[command(flatten)]
    grid: GridArgs,
}

pub(super) async fn execute(args: BisectArgs, settings: &Settings) -> Result<Exit> {
    let options = BisectOptions {
        harness: args.harness,
        good: args.good,
        bad: args.bad,
        criterion: args.when,
        model: args.model,
        route: args.route.route,
        scenarios: args.scenarios,
    };
    let search = BisectExperiment::new(options, settings)?;
    let result =
        args.grid.with_session(Urgency::Urgent, async |session| search.run(session).await).await?;

    args.format.print(&result, || build_document(&result))?;
    Ok(Exit::Pass)
}

fn build_document(result: &BisectResult) -> Document {
    let BisectResult { harness, criterion, last_good, first_bad, .. } = result;
    let mut document = Document::default();
    document.heading(format!(
        "{criterion} first changed in {harness} {first_bad}; {last_good} is the last good release"
    ));

    let mut lines = result.summary.clone();
    if !result.exact {
        lines.push(INEXACT_NOTE.to_owned());
    }
    for skipped in &result.skipped {
        lines.push(format!("{} was skipped: {}", skipped.version, skipped.reason));
    }
    document.list(lines);

    let tried = result.tried.join(", ");
    document
        .paragraph(format!("Tried {tried}. `{}` shows all that changed.", result.diff_command()));
    document
}
