//! The `runs` commands list and control the runs of a remote grid.

use std::path::{Path, PathBuf};

use canarygrid_proto::{RunState, RunSummary};
use canarygrid_report::{Cell, Document};
use canarygrid_runner::planning::RUNS_FOLDER;
use clap::Subcommand;
use serde_json::{Value, json};

use crate::arguments::CoordinatorUrlArgs;
use crate::exit::{Exit, Result};
use crate::output::{OutputFormat, print_message};

const HEADINGS: [&str; 8] =
    ["run", "created (UTC)", "state", "mode", "trials", "queued", "running", "arms"];

/// The subcommands of `runs`.
#[derive(Subcommand)]
pub(super) enum RunsCommand {
    /// List a grid's runs, newest first
    List {
        /// How many to show. 0 shows all
        #[arg(long, value_name = "N", default_value_t = 20)]
        limit: u32,
        #[arg(long, value_enum, default_value_t)]
        format: OutputFormat,
        #[command(flatten)]
        grid: CoordinatorUrlArgs,
    },
    /// Follow a run to its end. Ctrl-C leaves it running
    Watch(GridRunArgs),
    /// Stop a run. Finished trials are kept
    Cancel(GridRunArgs),
    /// Queue the trials that have no result, with the budget and priority that the run last had
    Resume(GridRunArgs),
    /// Copy a run to a folder, or bring a copy up to date
    Pull {
        #[command(flatten)]
        target: GridRunArgs,
        /// [default: the run's name, in canarygrid-runs]
        #[arg(long, value_name = "DIR")]
        out: Option<PathBuf>,
    },
}

/// The arguments that name one run on a grid.
#[derive(clap::Args)]
pub(super) struct GridRunArgs {
    /// As `runs list` shows it
    run: String,
    #[command(flatten)]
    grid: CoordinatorUrlArgs,
}

pub(super) async fn execute(command: RunsCommand) -> Result<Exit> {
    match command {
        RunsCommand::List { limit, format, grid } => {
            let runs = grid.connect().await?.list_runs(limit).await?;
            let entries: Vec<Value> = runs.iter().map(build_json_entry).collect();
            format.print(&json!({"format": 1, "runs": entries}), || build_document(&runs))?;
        }
        RunsCommand::Watch(GridRunArgs { run, grid }) => {
            grid.connect().await?.follow(&run).await?;
            print_message(&format!("{run} has ended; `canarygrid runs pull {run}` fetches it"));
        }
        RunsCommand::Cancel(GridRunArgs { run, grid }) => {
            grid.connect().await?.cancel(&run).await?;
            print_message(&format!(
                "{run} is stopped; `canarygrid runs resume {run}` takes it up again"
            ));
        }
        RunsCommand::Resume(GridRunArgs { run, grid }) => {
            let response = grid.connect().await?.resume(&run).await?;
            print_message(&format!("{} of {} trials are left", response.queued, response.planned));
        }
        RunsCommand::Pull { target: GridRunArgs { run, grid }, out } => {
            let out = out.unwrap_or_else(|| Path::new(RUNS_FOLDER).join(&run));
            grid.connect().await?.pull(&run, &out).await?;
            print_message(&format!("The run is in {}", out.display()));
        }
    }
    Ok(Exit::Pass)
}

fn build_json_entry(summary: &RunSummary) -> Value {
    json!({
        "run": summary.run,
        "created_at": summary.created_at,
        "state": name_state(summary),
        "mode": summary.mode,
        "arms": summary.arms,
        "schedule": none_if_empty(&summary.schedule),
        "priority": summary.priority,
        "planned": summary.planned,
        "queued": summary.queued,
        "running": summary.running,
        "obstacle": none_if_empty(&summary.obstacle),
    })
}

fn build_document(runs: &[RunSummary]) -> Document {
    let mut document = Document::default();
    document.table(HEADINGS, runs.iter().map(build_row));

    let blocked = runs.iter().filter(|summary| !summary.obstacle.is_empty());
    document.list(blocked.map(|summary| format!("{}: {}", summary.run, summary.obstacle)));
    if runs.is_empty() {
        document.paragraph("No runs yet. Start one with `canarygrid run --coordinator URL`.");
    }
    document
}

fn build_row(summary: &RunSummary) -> Vec<Cell> {
    let date_and_minute = format!("{:.16}", summary.created_at.replace('T', " "));
    vec![
        Cell::from(&summary.run),
        Cell::from(date_and_minute),
        Cell::from(name_state(summary)),
        Cell::from(&summary.mode),
        Cell::number(summary.planned),
        Cell::number(summary.queued),
        Cell::number(summary.running),
        Cell::from(summary.arms.join(", ")),
    ]
}

fn name_state(summary: &RunSummary) -> &'static str {
    match summary.state() {
        RunState::Unspecified => "unknown",
        RunState::Running if summary.running == 0 => "queued",
        RunState::Running => "running",
        RunState::Finished => "finished",
        RunState::Cancelled => "cancelled",
        RunState::BudgetSpent => "budget_spent",
        RunState::Failed => "failed",
    }
}

/// In gRPC, an empty text stands for a missing one.
fn none_if_empty(text: &str) -> Option<&str> {
    if text.is_empty() { None } else { Some(text) }
}
