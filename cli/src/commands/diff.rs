//! The `diff` command shows what changed between two arms in what they send to the model.

use canarygrid_analysis::{ArmSummary, MeanChange, Metric, MoneyChange, Side};
use canarygrid_report::Document;
use canarygrid_runner::experiments::diff::{DiffExperiment, DiffResult};
use canarygrid_runner::session::Urgency;
use canarygrid_runner::settings::Settings;
use serde_json::{Value, json};

use crate::arguments::{GridArgs, RouteArgs};
use crate::exit::{Exit, Result};
use crate::output::OutputFormat;

/// The arguments of `diff`.
#[derive(clap::Args)]
pub(super) struct DiffArgs {
    /// The arm before the change
    #[arg(value_name = "ARM")]
    before: String,
    /// The arm after it
    #[arg(value_name = "ARM")]
    after: String,
    /// The model for both arms. A harness's settings depend on it
    #[arg(long, value_name = "M")]
    model: Option<String>,
    #[command(flatten)]
    route: RouteArgs,
    /// Show every change with its text, after the summary
    #[arg(long)]
    full: bool,
    #[arg(long, value_enum, default_value_t)]
    format: OutputFormat,
    #[command(flatten)]
    grid: GridArgs,
}

pub(super) async fn execute(args: DiffArgs, settings: &Settings) -> Result<Exit> {
    let arms = [args.before, args.after];
    let diff = DiffExperiment::new(&arms, args.model.as_deref(), args.route.route, settings)?;
    let results =
        args.grid.with_session(Urgency::Urgent, async |session| diff.run(session).await).await?;

    // The first route's result is also at the top level, where it was before there were two.
    let routes: Vec<Value> = results.iter().map(describe_result).collect();
    let mut data = json!({"format": 1});
    for (name, value) in routes.first().and_then(Value::as_object).into_iter().flatten() {
        data[name] = value.clone();
    }
    data["routes"] = routes.into();

    args.format.print(&data, || {
        let mut document = Document::default();
        for DiffResult { before, after, changes } in &results {
            document.append(canarygrid_report::route_diff([before, after], changes, args.full));
        }
        document
    })?;
    let is_unchanged = results.iter().all(|result| result.changes.is_empty());
    Ok(if is_unchanged { Exit::Pass } else { Exit::Regression })
}

fn describe_result(DiffResult { before, after, changes }: &DiffResult) -> Value {
    let summaries = [before.summary(), after.summary()];
    json!({
        "route": before.route().filter(|route| after.route() == Some(*route)),
        "before": describe_arm(before),
        "after": describe_arm(after),
        "money": MoneyChange::between(&summaries[0], &summaries[1]),
        "tokens_in": MeanChange::between(&summaries[0], &summaries[1], Metric::TokensIn),
        "changes": changes,
    })
}

fn describe_arm(side: &Side) -> Value {
    let ArmSummary { name, harness, version, model, .. } = side.summary();
    let breaks: Vec<_> = side.prefix_breaks().into_iter().map(|(_scenario, found)| found).collect();
    json!({
        "name": name,
        "harness": harness,
        "version": version,
        "model": model,
        "prefix_breaks": breaks,
    })
}
