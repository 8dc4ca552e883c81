//! This module shows the whole life of one attempt, from its assignment to its report.

use std::sync::Arc;

use canarygrid_gateway::Meter;
use canarygrid_proto::{Assignment, Lease};
use canarygrid_store::{Outcome, RunOptions};
use tokio_util::sync::CancellationToken;

use super::agent::run_agent;
use super::agent_sandbox::AgentSandbox;
use super::grading::grade;
use super::outcome::GradedOutcome;
use super::prepare::{PreparedTrial, prepare_trial};
use super::record::{AttemptRecord, AttemptReport};
use super::reuse;
use super::sandbox_death::fail_if_out_of_memory;
use super::saved_work::restore_work;
use super::stop::unless_stopped;
use super::workspace::start_sandbox;
use crate::attempt_error::AttemptError;
use crate::client::CoordinatorLedger;
use crate::context::WorkerContext;
use crate::sandbox::Sandbox;

/// Runs one attempt, and ends it early if `stop` is cancelled.
///
/// Whatever goes wrong, the report holds what was spent and recorded up to that point.
pub(crate) async fn run_attempt(
    context: &WorkerContext,
    assignment: &Assignment,
    lease: &Lease,
    stop: &CancellationToken,
) -> AttemptReport {
    let mut record = AttemptRecord::new(context.clock.now());
    let meter = match build_meter(context, assignment, lease) {
        Ok(meter) => meter,
        Err(error) => return record.into_report(error.into(), context.clock.now()),
    };

    // While the stages run, the meter tells the coordinator about each charge as it is made.
    let result = tokio::select! {
        result = run_stages(context, assignment, lease, &meter, stop, &mut record) => result,
        never = meter.keep_ledger() => match never {},
    };
    let outcome = match result {
        Ok(graded) => Outcome::from(graded),
        Err(error) => {
            record.stops_run = error.stops_run;
            Outcome::from(error)
        }
    };

    record.charged = meter.spent();
    record.into_report(outcome, context.clock.now())
}

/// Runs the stages of an attempt in order. Each one adds what it measures to `record`.
async fn run_stages(
    context: &WorkerContext,
    assignment: &Assignment,
    lease: &Lease,
    meter: &Arc<Meter>,
    stop: &CancellationToken,
    record: &mut AttemptRecord,
) -> Result<GradedOutcome, AttemptError> {
    let trial = unless_stopped(stop, prepare_trial(context, assignment, lease, meter)).await?;

    let mut sandbox = unless_stopped(stop, start_sandbox(&trial)).await?;

    match work_and_grade(&trial, &mut sandbox, stop, record).await {
        Ok(outcome) => {
            reuse::release(&trial, sandbox, &outcome).await;
            Ok(outcome)
        }
        Err(error) => fail_if_out_of_memory(error, &trial, &mut sandbox, record).await,
    }
}

/// Runs the agent, or restores its earlier work, and then grades the work.
async fn work_and_grade(
    trial: &PreparedTrial<'_>,
    sandbox: &mut Sandbox,
    stop: &CancellationToken,
    record: &mut AttemptRecord,
) -> Result<GradedOutcome, AttemptError> {
    let agent_result = match &trial.earlier_work {
        Some(files) => restore_work(trial, sandbox, files, record).await?,
        None => {
            let agent_sandbox = AgentSandbox::lay_out(trial, sandbox).await?;
            run_agent(trial, agent_sandbox, stop, record).await?
        }
    };

    unless_stopped(stop, grade(trial, sandbox, agent_result, record)).await
}

/// Returns the meter that holds this attempt to the budget in the run options.
fn build_meter(
    context: &WorkerContext,
    assignment: &Assignment,
    lease: &Lease,
) -> Result<Arc<Meter>, AttemptError> {
    let options =
        RunOptions::from_json(&assignment.terms_json).map_err(AttemptError::misconfigured)?;
    let ledger = CoordinatorLedger { client: context.client.clone(), lease: lease.clone() };
    Ok(Arc::new(Meter::new(options.budget, options.prices, Arc::new(ledger))))
}
