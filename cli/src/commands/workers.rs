//! The `workers` command lists the workers of a remote grid.

use canarygrid_proto::WorkerSummary;
use canarygrid_report::{Cell, Document};
use clap::Subcommand;
use serde_json::json;

use crate::arguments::CoordinatorUrlArgs;
use crate::exit::{Exit, Result};
use crate::output::OutputFormat;

/// The subcommands of `workers`.
#[derive(Subcommand)]
pub(super) enum WorkersCommand {
    /// List the workers that are connected to a grid
    List {
        #[arg(long, value_enum, default_value_t)]
        format: OutputFormat,
        #[command(flatten)]
        grid: CoordinatorUrlArgs,
    },
}

pub(super) async fn execute(command: WorkersCommand) -> Result<Exit> {
    let WorkersCommand::List { format, grid } = command;
    let workers = grid.connect().await?.list_workers().await?;
    format.print(&json!({"format": 1, "workers": workers}), || build_document(&workers))?;
    Ok(Exit::Pass)
}

fn build_document(workers: &[WorkerSummary]) -> Document {
    let mut document = Document::default();
    document
        .table(["worker", "state", "busy", "offers", "installed"], workers.iter().map(build_row));
    if workers.is_empty() {
        document.paragraph("No worker is connected. Start one with `canarygrid worker`.");
    }
    document
}

fn build_row(worker: &WorkerSummary) -> Vec<Cell> {
    vec![
        Cell::from(&worker.name),
        Cell::from(if worker.draining { "draining" } else { "ready" }),
        Cell::number(format!("{}/{}", worker.busy, worker.slots)),
        Cell::from(worker.offers.join(", ")),
        Cell::from(worker.installed.join(", ")),
    ]
}
