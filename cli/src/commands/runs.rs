use std::path::{Path, PathBuf};

use canarygrid_proto::{RunState, RunSummary};
use canarygrid_report::{Cell, Document};
use canarygrid_store::{Plan, RunFolder};
use clap::Subcommand;
use serde_json::json;

use crate::exit::{Exit, Failure, Result};
use crate::grid::{Client, Remote};
use crate::output::{Format, tell};
use crate::progress::{Detail, Progress};

#[derive(Subcommand)]
pub(super) enum Command {
    /// List a grid's runs, newest first
    List {
        /// How many to show. 0 shows all
        #[arg(long, value_name = "N", default_value_t = 20)]
        limit: u32,
        #[arg(long, value_enum, default_value_t)]
        format: Format,
        #[command(flatten)]
        remote: Remote,
    },
    /// Follow a run to its end. Ctrl-C leaves it running
    Watch(Named),
    /// Stop a run. Finished trials are kept
    Cancel(Named),
    /// Queue the trials that have no result, on the terms that the run last had
    Resume(Named),
    /// Copy a run to a folder, or bring a copy up to date
    Pull {
        #[command(flatten)]
        named: Named,
        /// [default: the run's name, in canarygrid-runs]
        #[arg(long, value_name = "DIR")]
        out: Option<PathBuf>,
    },
}

#[derive(clap::Args)]
pub(super) struct Named {
    /// As `runs list` shows it
    run: String,
    #[command(flatten)]
    remote: Remote,
}

pub(super) async fn execute(command: Command) -> Result<Exit> {
    match command {
        Command::List { limit, format, remote } => {
            list(&remote.connect().await?.runs(limit).await?, format)?
        }
        Command::Watch(Named { run, remote }) => {
            let mut progress = Progress::new(Detail::Outcomes, true);
            remote.connect().await?.watch(&run, |update| progress.show(update)).await?;
            drop(progress);
            tell(&format!("{run} has ended; `canarygrid runs pull {run}` fetches it"));
        }
        Command::Cancel(Named { run, remote }) => {
            let client = remote.connect().await?;
            client.cancel(&run).await?;
            tell(&format!("{run} is stopped; `canarygrid runs resume {run}` takes it up again"));
        }
        Command::Resume(Named { run, remote }) => {
            let submitted = remote.connect().await?.submit(&run, None, None).await?;
            tell(&format!("{} of {} trials are left", submitted.queued, submitted.planned));
        }
        Command::Pull { named: Named { run, remote }, out } => {
            let out = out.unwrap_or_else(|| Path::new("canarygrid-runs").join(&run));
            pull(&remote.connect().await?, &run, &out).await?;
            tell(&format!("The run is in {}", out.display()));
        }
    }
    Ok(Exit::Pass)
}

async fn pull(client: &Client, run: &str, out: &Path) -> Result<()> {
    let theirs: Plan =
        serde_json::from_slice(&client.file(run, "plan.json").await?).map_err(|error| {
            Failure::input(format!("the plan of {run}: {error}; upgrade canarygrid"))
        })?;
    let (folder, _claim) = RunFolder::claim(out)?;
    if folder.plan()?.is_some_and(|ours| ours.id != theirs.id) {
        return Err(Failure::input(format!(
            "{folder} holds a different run; choose another --out"
        )));
    }
    client.pull(run, &folder).await
}

fn state(run: &RunSummary) -> &'static str {
    match run.state() {
        RunState::Unspecified => "unknown",
        RunState::Running if run.running == 0 => "queued",
        RunState::Running => "running",
        RunState::Finished => "finished",
        RunState::Cancelled => "cancelled",
        RunState::BudgetSpent => "budget_spent",
        RunState::Failed => "failed",
    }
}

fn list(runs: &[RunSummary], format: Format) -> Result<()> {
    let unless_empty = |text: &String| Some(text.clone()).filter(|text| !text.is_empty());
    let data = runs.iter().map(|it| {
        json!({
            "run": it.run, "created_at": it.created_at, "state": state(it), "mode": it.mode,
            "arms": it.arms, "schedule": unless_empty(&it.schedule), "priority": it.priority,
            "planned": it.planned, "queued": it.queued, "running": it.running,
            "obstacle": unless_empty(&it.obstacle),
        })
    });
    format.emit(&json!({"format": 1, "runs": data.collect::<Vec<_>>()}), || {
        let rows = runs.iter().map(|it| {
            let created = format!("{:.16}", it.created_at.replace('T', " "));
            let words = [it.run.as_str(), &created, state(it), &it.mode].map(Cell::from);
            let counts = [it.planned, it.queued, it.running].map(Cell::figure);
            words.into_iter().chain(counts).chain([it.arms.join(", ").into()]).collect()
        });
        let mut document = Document::default();
        document.table(
            ["run", "created (UTC)", "state", "mode", "trials", "queued", "running", "arms"],
            rows,
        );
        document.list(
            runs.iter()
                .filter_map(|it| Some(format!("{}: {}", it.run, unless_empty(&it.obstacle)?))),
        );
        if runs.is_empty() {
            document.paragraph("No runs yet. Start one with `canarygrid run --coordinator URL`.");
        }
        document
    })
}
