//! This module answers a client's request to start or resume a run.
//!
//! It checks and stores the plan. It then joins the submission that is under way, or begins a new one.

use std::collections::BTreeSet;
use std::sync::Arc;

use canarygrid_proto::SubmitResponse;
use canarygrid_scenarios::{Blob, Scenario, Tree};
use canarygrid_store::{Demands, Halt, Plan, Requirement, RunFolder, RunOptions, StoreError};
use tonic::Status;

use super::{lifecycle, lookup, recovery};
use crate::queue::SubmissionId;
use crate::state::CoordinatorState;
use crate::store_calls::{call_store, store_error_to_status};
use crate::stored_submission::StoredSubmission;

/// A plan that has been checked and stored.
struct AcceptedPlan {
    plan: Plan,
    /// These are the requirements that follow from the plan and its scenarios.
    requirements: BTreeSet<Requirement>,
    demands: Demands,
}

/// Why a valid plan is not accepted for a run.
#[derive(Debug, thiserror::Error)]
enum AcceptError {
    #[error("the input {digest} is missing; send it with PutInput")]
    MissingInput { digest: String },
    #[error("scenario {name}: {problem}")]
    InvalidScenario { name: String, problem: String },
    #[error("{run} holds a different run: {difference}")]
    DifferentPlan { run: String, difference: String },
    #[error(transparent)]
    Store(#[from] StoreError),
}

/// Starts or resumes `run`. If the plan or the options are missing, those of its latest submission
/// are used. `submitter` is the name of the caller's token, if it has one.
pub(crate) async fn submit(
    state: &CoordinatorState,
    run: String,
    plan: Option<Plan>,
    options: Option<RunOptions>,
    submitter: Option<String>,
) -> Result<SubmitResponse, Status> {
    let run_folder = state.run_folder(&run)?;
    let previous = lookup::find_latest(state, &run).await?;

    let mut options = match (options, &previous) {
        (Some(options), _) => options,
        (None, Some(previous)) => previous.options.clone(),
        (None, None) => RunOptions::default(),
    };
    options.budget.validate().map_err(Status::invalid_argument)?;
    options.prices.validate().map_err(Status::invalid_argument)?;

    let plan = match (plan, &previous) {
        (Some(plan), _) => plan,
        (None, Some(previous)) => previous.plan.clone(),
        (None, None) => return Err(lookup::no_such_run(&run)),
    };
    let AcceptedPlan { plan, requirements, mut demands } =
        accept_plan(&run_folder, &run, plan).await?;

    let number = match previous {
        None => {
            options.needs.extend(requirements);
            demands.submitter = submitter;
            1
        }
        Some(previous) => {
            let asks_for_no_more =
                plan.trials == previous.plan.trials && previous.options.covers(options.rounds);
            if let Some(response) = join_or_close(state, &previous, asks_for_no_more).await? {
                return Ok(response);
            }
            options.needs.extend(inherit_requirements(&previous));
            // The first submitter wrote the plan, so resuming it must not lend it another's rights.
            demands.submitter.clone_from(&previous.demands.submitter);
            previous.id.number + 1
        }
    };

    // The plan grows only now, when no submission is running with the earlier number of trials.
    let (folder, trials) = (run_folder.clone(), plan.trials);
    call_store(move || folder.extend_to(trials)).await?;

    let id = SubmissionId { run, number };
    begin(state, Arc::new(StoredSubmission { id, run_folder, plan, options, demands })).await
}

/// Returns the requirements that a resumed run keeps, which are those that it was accepted with.
///
/// Working them out from the plan again could give another answer in another release, and then the
/// workers that began the run could not finish it. Labels never follow from the plan, so each
/// submission chooses its own.
fn inherit_requirements(previous: &StoredSubmission) -> impl Iterator<Item = Requirement> {
    let requirements = previous.options.needs.iter();
    requirements.filter(|requirement| !matches!(requirement, Requirement::Label(_))).cloned()
}

/// Stores a new submission and queues its trials. If none is left to run, nothing is stored.
async fn begin(
    state: &CoordinatorState,
    submission: Arc<StoredSubmission>,
) -> Result<SubmitResponse, Status> {
    let work = recovery::read_remaining_work(&submission, &state.clock).await?;
    let queued = (work.waiting.len() + work.running.len()) as u32;

    if queued > 0 {
        let to_store = Arc::clone(&submission);
        let is_first_to_begin = call_store(move || store_beginning(&to_store)).await?;
        if !is_first_to_begin {
            return Err(Status::unavailable("another client is submitting the same run"));
        }
        lifecycle::open(state, &submission.id, work).await?;
        tracing::info!(run = submission.id.run, trials = queued, "submitted");
    }
    Ok(SubmitResponse { planned: submission.planned_trials(), queued })
}

/// Stores the submission's records. Returns `false` if it had begun already.
fn store_beginning(submission: &StoredSubmission) -> Result<bool, StoreError> {
    let folder = submission.folder();
    if submission.demands != Demands::of_plan(&submission.plan) {
        folder.put_demands(&submission.demands)?;
    }
    folder.begin(&submission.options)
}

/// Joins the previous submission if it is still running and the client `asks_for_no_more`, and returns
/// the response for the client. If it is over, closes it and returns `None`, so a new one may begin.
async fn join_or_close(
    state: &CoordinatorState,
    previous: &StoredSubmission,
    asks_for_no_more: bool,
) -> Result<Option<SubmitResponse>, Status> {
    let mut snapshot = state.refresh_snapshot().await?;
    let is_shared_coordinator = state.open_notes.is_some();
    if !snapshot.contains_key(&previous.id)
        && is_shared_coordinator
        && lifecycle::rebuild_queue(state, &previous.id).await?
    {
        snapshot = state.refresh_snapshot().await?;
    }

    let halt = match snapshot.get(&previous.id) {
        Some(status) if status.is_over() => status.halt.clone(),
        Some(status) if status.halt.is_none() && asks_for_no_more => {
            let queued = status.queued() + status.running;
            return Ok(Some(SubmitResponse { planned: previous.planned_trials(), queued }));
        }
        Some(_) => {
            return Err(Status::already_exists(format!("{} is still running", previous.id.run)));
        }
        // Either it has ended, and closing it again changes nothing, or the command whose embedded
        // coordinator ran it was killed.
        None => Some(Halt::Cancelled),
    };
    lifecycle::close(state, previous, halt).await?;
    Ok(None)
}

/// Checks a plan and stores it. If the run has a plan already, the two must ask for the same work,
/// though the new one may ask for more trials of it.
async fn accept_plan(
    run_folder: &RunFolder,
    run: &str,
    plan: Plan,
) -> Result<AcceptedPlan, Status> {
    plan.validate().map_err(Status::invalid_argument)?;

    let run_folder = run_folder.clone();
    let run = run.to_owned();
    match call_store(move || Ok(check_and_store_plan(&run_folder, run, &plan))).await? {
        Ok(accepted) => Ok(accepted),
        Err(AcceptError::Store(error)) => Err(store_error_to_status(error)),
        Err(refusal) => Err(Status::failed_precondition(refusal.to_string())),
    }
}

fn check_and_store_plan(
    run_folder: &RunFolder,
    run: String,
    submitted: &Plan,
) -> Result<AcceptedPlan, AcceptError> {
    for digest in submitted.inputs() {
        if !run_folder.has_input(digest)? {
            return Err(AcceptError::MissingInput { digest: digest.to_string() });
        }
    }

    // The scenarios are loaded one at a time, because together they may be very large.
    let mut requirements = Requirement::of(submitted, []);
    let mut demands = Demands::of_plan(submitted);
    for planned in &submitted.scenarios {
        let Some(packed) = run_folder.open_input(&planned.files)? else {
            return Err(AcceptError::MissingInput { digest: planned.files.to_string() });
        };
        let scenario = unpack_scenario(&planned.name, &packed).map_err(|problem| {
            AcceptError::InvalidScenario { name: planned.name.clone(), problem }
        })?;
        requirements.extend(Requirement::of_scenario(&scenario));
        demands.add_scenario(&scenario);
    }

    let mut plan = run_folder.adopt(submitted.clone())?;
    if let Some(difference) = plan.difference_beyond_more_trials(submitted) {
        return Err(AcceptError::DifferentPlan { run, difference });
    }
    plan.trials = submitted.trials;
    Ok(AcceptedPlan { plan, requirements, demands })
}

fn unpack_scenario(name: &str, packed: &Blob) -> Result<Scenario, String> {
    let files = Tree::unpack_blob(packed).map_err(|error| error.to_string())?;
    Scenario::from_files(name, files).map_err(|error| error.to_string())
}
