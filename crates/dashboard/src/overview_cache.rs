//! This module computes the overviews of runs, and stores them so that they are computed only once.
//!
//! Computing an overview reads every trial of the run. Once a run has ended, its overview is stored
//! in the run's `derived/` folder with a cache key. Lists and trends then read no trials at all.

use std::time::Duration;

use canarygrid_analysis::{Policy, Side};
use canarygrid_evidence::{Findings, Run};
use canarygrid_scenarios::Digest;
use canarygrid_store::{Halt, RunFolder, SubmissionFolder};
use serde::{Deserialize, Serialize};
use tokio::time::Instant;

use crate::context::ViewContext;
use crate::error::{Result, ViewError};
use crate::grid::Grid;
use crate::overview::{RunOverview, RunState};
use crate::parallel::read_in_parallel;
use crate::run_index::RunIndexEntry;

const OVERVIEW_FILE: &str = "card.json";
/// The background thread stores overviews for this many of the newest runs. An older run gets its
/// overview when a page first shows it.
const MAX_PREPARED_RUNS: usize = 1000;

/// The content of [`OVERVIEW_FILE`].
#[derive(Serialize, Deserialize)]
struct StoredOverview {
    /// The overview is out of date if this differs from [`StoredRunState::cache_key`].
    #[serde(rename = "key")]
    cache_key: String,
    #[serde(rename = "card")]
    overview: RunOverview,
}

/// The state of a run according to the store.
struct StoredRunState {
    state: RunState,
    /// This is a digest of everything that can change the overview of an ended run.
    cache_key: String,
}

/// The result of asking for the overview of one run.
pub(crate) enum OverviewLookup {
    Found(Box<RunOverview>),
    Unreadable(ViewError),
    /// No overview was stored, and there was no time left to compute one.
    Postponed,
}

impl From<Result<RunOverview>> for OverviewLookup {
    fn from(result: Result<RunOverview>) -> Self {
        match result {
            Ok(overview) => Self::Found(Box::new(overview)),
            Err(error) => Self::Unreadable(error),
        }
    }
}

/// Looks up the overview of each of `entries`, and returns the results in the same order.
///
/// An overview that is not stored is computed. Once that has taken `time_limit` in total, the
/// remaining ones are postponed.
pub(crate) fn look_up_overviews(
    context: &ViewContext,
    entries: &[RunIndexEntry],
    time_limit: Option<Duration>,
) -> Vec<OverviewLookup> {
    let stored_overviews =
        read_in_parallel(entries, |entry| read_stored_overview(context, &entry.name));

    let mut lookups = Vec::new();
    let mut time_spent = Duration::ZERO;
    for (entry, stored) in entries.iter().zip(stored_overviews) {
        let is_out_of_time = time_limit.is_some_and(|limit| time_spent >= limit);
        if let Some(stored) = stored.transpose() {
            lookups.push(stored.into());
        } else if is_out_of_time {
            lookups.push(OverviewLookup::Postponed);
        } else {
            let started = Instant::now();
            lookups.push(compute_overview(context, &entry.name).into());
            // An overview that was not stored is computed again for every request. If its time
            // counted, the runs after it could be postponed for ever.
            if matches!(read_stored_overview(context, &entry.name), Ok(Some(_))) {
                time_spent += started.elapsed();
            }
        }
    }
    lookups
}

/// Computes and stores the overviews that the newest runs lack. Errors are ignored here, because
/// the page of the run shows them.
pub(crate) fn store_missing_overviews(context: &ViewContext) {
    let entries = context.runs.list().unwrap_or_default();
    for entry in entries.iter().take(MAX_PREPARED_RUNS) {
        if matches!(read_stored_overview(context, &entry.name), Ok(None)) {
            compute_overview(context, &entry.name).ok();
        }
    }
}

/// Reads all the trials of a run, and returns its overview and its findings. If the run has ended,
/// it also stores the overview.
pub(crate) fn analyze_run(
    context: &ViewContext,
    name: &str,
    run: &Run,
) -> Result<(RunOverview, Findings)> {
    let StoredRunState { state, cache_key } = read_run_state(context, &run.folder)?;
    let findings =
        if state.has_ended() { judge_trials(context, run)? } else { list_trials_unjudged(run)? };
    let mut overview = RunOverview::new(name, &run.plan, state, &findings);
    context.runs.remember(&overview.entry);

    if state.has_ended() {
        let stored = serde_json::json!(StoredOverview { cache_key, overview: overview.clone() });
        // A store that cannot be written makes the dashboard slower, but it still works.
        run.folder.put_derived(OVERVIEW_FILE, stored.to_string().as_bytes()).ok();
    } else if let Some(grid) = &context.grid {
        add_queue_status(&mut overview, grid);
    }
    Ok((overview, findings))
}

fn compute_overview(context: &ViewContext, name: &str) -> Result<RunOverview> {
    let run = context.runs.open(name)?;
    let (overview, _) = analyze_run(context, name, &run)?;
    Ok(overview)
}

fn judge_trials(context: &ViewContext, run: &Run) -> Result<Findings> {
    let policy = Policy { look: run.deciding_look()?, ..context.policy.clone() };
    Ok(Findings::of_arms(run.sides(&context.prices)?, &policy).with_probes(&run.probes()?, &policy))
}

/// Lists the trials without measuring or judging them. The page of a run in progress refreshes
/// often, so it must be cheap.
fn list_trials_unjudged(run: &Run) -> Result<Findings> {
    let mut rows = Vec::new();
    for stored_trial in run.stored_trials()? {
        rows.push(stored_trial?.row);
    }
    Ok(Findings::of_sides(Side::group(rows)))
}

/// Adds what only the coordinator knows: whether any trial has started, and why trials are waiting.
/// If the coordinator does not answer, the overview stays as it is.
fn add_queue_status(overview: &mut RunOverview, grid: &Grid) {
    let Ok(Some(summary)) = grid.find_run(&overview.entry.name) else {
        return;
    };
    if summary.running == 0 && overview.finished_trials == 0 {
        overview.state = RunState::Queued;
    }
    if !summary.obstacle.is_empty() {
        overview.waiting_reason = Some(summary.obstacle);
    }
}

/// Returns the stored overview, or `None` if it is missing, damaged or out of date.
fn read_stored_overview(context: &ViewContext, name: &str) -> Result<Option<RunOverview>> {
    let folder = context.runs.find_folder(name)?;
    let Some(bytes) = folder.derived(OVERVIEW_FILE)? else {
        return Ok(None);
    };
    let Ok(StoredOverview { cache_key, mut overview }) = serde_json::from_slice(&bytes) else {
        return Ok(None);
    };

    // The folder may have been renamed since the overview was stored.
    overview.entry.name = name.to_owned();
    context.runs.remember(&overview.entry);

    let is_current = cache_key == read_run_state(context, &folder)?.cache_key;
    Ok(is_current.then_some(overview))
}

fn read_run_state(context: &ViewContext, folder: &RunFolder) -> Result<StoredRunState> {
    let submission = folder.last_submission()?;
    let state = match &submission {
        Some(submission) => read_submission_state(submission)?,
        None => RunState::Queued,
    };

    // The overview changes if the run is resumed, stopped early or probed, or is judged by another
    // release of canarygrid or with other settings.
    let looks = (folder.stopped_after()?, folder.last_look()?);
    let progress = (submission.map(|submission| submission.number), looks);
    let probes = folder.probes().latest_number()?;
    let inputs = (env!("CARGO_PKG_VERSION"), progress, probes, &context.policy, &context.prices);
    let cache_key = Digest::of(format!("{inputs:?}").as_bytes()).to_string();
    Ok(StoredRunState { state, cache_key })
}

fn read_submission_state(submission: &SubmissionFolder) -> Result<RunState> {
    let Some(end) = submission.end()? else {
        return Ok(RunState::Running);
    };
    Ok(match end.halt {
        None => RunState::Finished,
        Some(Halt::Cancelled) => RunState::Cancelled,
        Some(Halt::BudgetSpent) => RunState::BudgetSpent,
        Some(Halt::Failed(_)) => RunState::Failed,
    })
}
