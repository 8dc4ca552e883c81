//! The `diff` command shows what changed between two arms in what they send to the model.

use canarygrid_analysis::{ArmSummary, MoneyChange};
use canarygrid_runner::experiments::diff::{DiffExperiment, DiffResult};
use canarygrid_runner::session::Urgency;
use canarygrid_runner::settings::Settings;
use serde_json::{Value, json};

use crate::arguments::GridArgs;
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
    /// Show every change with its text, after the summary
    #[arg(long)]
    full: bool,
    #[arg(long, value_enum, default_value_t)]
    format: OutputFormat,
    #[command(flatten)]
    grid: GridArgs,
}

pub(super) async fn execute(args: DiffArgs, settings: &Settings) -> Result<Exit> {
    let diff = DiffExperiment::new(&[args.before, args.after], args.model.as_deref(), settings)?;
    let DiffResult { before, after, changes } =
        args.grid.with_session(Urgency::Urgent, async |session| diff.run(session).await).await?;

    let data = json!({
        "format": 1,
        "before": describe_arm(&before),
        "after": describe_arm(&after),
        "money": MoneyChange::between(&before, &after),
        "changes": changes,
    });
    args.format
        .print(&data, || canarygrid_report::arm_diff([&before, &after], &changes, args.full))?;
    Ok(if changes.is_empty() { Exit::Pass } else { Exit::Regression })
}

fn describe_arm(arm: &ArmSummary) -> Value {
    json!({"name": arm.name, "harness": arm.harness, "version": arm.version, "model": arm.model})
}
