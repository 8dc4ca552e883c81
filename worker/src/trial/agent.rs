//! This module is the third stage of an attempt. It runs the agent in a sandbox that has been laid
//! out, and records its model calls, its output, its logs and its transcript.

use std::path::Path;
use std::time::Duration;

use canarygrid_clock::ProcessStops;
use canarygrid_harnesses::Manifest;
use canarygrid_store::{
    FINAL_MESSAGE, HOME_FILES, HarnessProcess, PROCESS, STDERR_LOG, STDOUT_LOG, SkippedStep,
    TurnRecord,
};
use canarygrid_wire::Spend;
use serde_json::json;
use tokio_util::sync::CancellationToken;

use super::agent_result::{AgentEnding, AgentObservations, AgentResult, offered_no_tools};
use super::agent_sandbox::{AgentSandbox, ClosedAgentSandbox};
use super::conversation::{Conversation, hold_conversation};
use super::idle_time::find_clock_problem;
use super::launch::{run_before, run_inspections};
use super::prepare::PreparedTrial;
use super::record::AttemptRecord;
use super::reported_error::find_reported_error;
use super::stop::unless_stopped;
use super::transcript::{build_transcript, find_final_message};
use super::turns::plan_processes;
use crate::attempt_error::AttemptError;
use crate::sandbox::{CommandOutput, SandboxError};

/// No harness gives up on its model in less time than this.
const SHORTEST_HARMFUL_STOP: Duration = Duration::from_secs(10);
/// After a stop, the worker hears within this time of what happened in the sandbox meanwhile.
const CATCH_UP_TIME: Duration = Duration::from_secs(1);

/// Gives the agent the scenario's turns, and adds what happened to `record`.
pub(super) async fn run_agent(
    trial: &PreparedTrial<'_>,
    mut sandbox: AgentSandbox<'_>,
    stop: &CancellationToken,
    record: &mut AttemptRecord,
) -> Result<AgentResult, AttemptError> {
    let manifest = &trial.arm.manifest;
    let launch = &trial.scenario.definition.launch;
    let processes = match plan_processes(&trial.scenario.definition, manifest) {
        Ok(processes) => processes,
        Err(reason) => return skip_agent(trial, sandbox, record, &reason).await,
    };
    unless_stopped(stop, run_before(launch, &mut sandbox)).await?;
    if let Some(program) = manifest.command.first()
        && let Some(reason) =
            unless_stopped(stop, find_clock_problem(&mut sandbox, program)).await?
    {
        return skip_agent(trial, sandbox, record, &reason).await;
    }

    let result = unless_stopped(stop, hold_conversation(trial, &mut sandbox, &processes)).await;
    let ended_while_stopped = has_just_resumed();

    let result = unless_stopped(stop, async {
        let conversation = result?;
        let final_error = sandbox.find_final_error(&conversation.output.end).await;
        run_inspections(launch, &mut sandbox, record).await?;
        Ok((conversation, final_error))
    })
    .await;

    // The model calls cost money, so they are recorded even if the command could not be finished.
    let clock = sandbox.clock();
    let mut closed = sandbox.close().await;
    record_model_calls(record, manifest, &closed)?;

    let (Conversation { output, progress }, final_error) = result?;
    record_output(record, &output, &progress.turns);
    record_harness_logs(record, manifest, &mut closed).await?;
    let has_used_clock = match clock {
        Some(clock) => clock.take_connection_mark(closed.sandbox).await?,
        None => false,
    };

    let transcript = build_transcript(trial, &closed.wire_log, record, &progress.turns)?;
    if manifest.bypasses_gateway {
        record.spend = transcript.spend();
    }
    let final_message = find_final_message(&transcript, &progress.turns).unwrap_or_else(|| {
        let latest_output = output.stdout.get(progress.latest_output_start..);
        String::from_utf8_lossy(latest_output.unwrap_or_default()).into_owned()
    });
    record.add_transcript(&transcript)?;
    record.add_file(FINAL_MESSAGE, final_message.as_str());

    if let Some(error) = find_reported_error(manifest, &output) {
        return Ok(AgentResult { ending: AgentEnding::Interrupted(error), final_message });
    }
    let observations = AgentObservations {
        mode: trial.plan.mode,
        has_solution: trial.solution.is_some(),
        output: &output,
        calls: closed.wire_log.calls(),
        halt: closed.halt,
        final_error,
        ended_while_stopped,
        skipped_steps: &closed.skipped_steps,
        offered_no_tools: offered_no_tools(&closed.wire_log),
        unfinished_turn: progress.unfinished_turn,
        missed_idle_time: progress.idle_time.has_passed() && !has_used_clock,
    };
    Ok(AgentResult { ending: observations.decide_ending(), final_message })
}

/// Records a trial whose agent is never started, because for this `reason` it cannot take the turns.
async fn skip_agent(
    trial: &PreparedTrial<'_>,
    sandbox: AgentSandbox<'_>,
    record: &mut AttemptRecord,
    reason: &str,
) -> Result<AgentResult, AttemptError> {
    let closed = sandbox.close().await;
    record.add_wire_log(&closed.wire_log)?;
    let transcript = build_transcript(trial, &closed.wire_log, record, &[])?;
    record.add_transcript(&transcript)?;
    Ok(AgentResult { ending: AgentEnding::cannot_take_turns(reason), final_message: String::new() })
}

/// Returns whether this process has only just come out of a long stop, as by Ctrl-Z.
fn has_just_resumed() -> bool {
    let stops = ProcessStops::read();
    stops.latest >= SHORTEST_HARMFUL_STOP && stops.since_latest < CATCH_UP_TIME
}

fn record_model_calls(
    record: &mut AttemptRecord,
    manifest: &Manifest,
    closed: &ClosedAgentSandbox<'_>,
) -> Result<(), AttemptError> {
    record.spend = if manifest.bypasses_gateway { Spend::UNKNOWN } else { closed.wire_log.spend() };
    record.skipped_steps = closed
        .skipped_steps
        .iter()
        .map(|step| SkippedStep { number: step.number, kind: step.kind.to_owned() })
        .collect();
    record.add_wire_log(&closed.wire_log)
}

fn record_output(record: &mut AttemptRecord, output: &CommandOutput, turns: &[TurnRecord]) {
    let usage = output.usage;
    if let Some(process) = HarnessProcess::new(usage.cpu_ms, usage.peak_memory_kb, turns.to_vec()) {
        record.add_file(PROCESS, format!("{:#}\n", json!(process)));
    }
    record.duration_ms = u64::try_from(output.duration.as_millis()).ok();
    record.exit_code = output.exit_code();
    record.add_file(STDOUT_LOG, output.stdout.as_slice());
    record.add_file(STDERR_LOG, output.stderr.as_slice());
}

/// Copies the logs that the manifest lists out of the agent's home.
async fn record_harness_logs(
    record: &mut AttemptRecord,
    manifest: &Manifest,
    closed: &mut ClosedAgentSandbox<'_>,
) -> Result<(), SandboxError> {
    let home = Path::new(&closed.home);
    for log in &manifest.logs {
        for file in closed.sandbox.read_files(home.join(log)).await? {
            let path_in_home = file.path.strip_prefix(home).unwrap_or(Path::new(log));
            if let Some(stored_path) = Path::new(HOME_FILES).join(path_in_home).to_str() {
                record.add_file(stored_path, file.bytes);
            }
        }
    }
    Ok(())
}
