//! This module is the third stage of an attempt. It runs the agent in a sandbox that has been laid
//! out, and records its model calls, its output, its logs and its transcript.

use std::path::Path;
use std::time::Duration;

use canarygrid_clock::ProcessStops;
use canarygrid_harnesses::Manifest;
use canarygrid_store::{
    FINAL_MESSAGE, HarnessProcess, PROCESS, SkippedStep, TRANSCRIPT, TurnRecord, WIRE_LOG,
};
use canarygrid_wire::Spend;
use regex::bytes::Regex;
use serde_json::json;
use tokio_util::sync::CancellationToken;

use super::agent_result::{AgentObservations, AgentResult, offered_no_tools};
use super::agent_sandbox::{AgentSandbox, ClosedAgentSandbox};
use super::command_line::{TurnArguments, list_arguments};
use super::launch::{run_before, run_inspections};
use super::prepare::PreparedTrial;
use super::record::{AttemptRecord, HOME_FILES, STDERR_LOG, STDOUT_LOG};
use super::stop::unless_stopped;
use super::transcript::build_transcript;
use crate::attempt_error::AttemptError;
use crate::sandbox::{CommandOutput, SandboxError};

/// No harness gives up on its model in less time than this.
const SHORTEST_HARMFUL_STOP: Duration = Duration::from_secs(10);
/// After a stop, the worker hears within this time of what happened in the sandbox meanwhile.
const CATCH_UP_TIME: Duration = Duration::from_secs(1);

/// Runs the manifest's command, and adds what happened to `record`.
pub(super) async fn run_agent(
    trial: &PreparedTrial<'_>,
    mut sandbox: AgentSandbox<'_>,
    stop: &CancellationToken,
    record: &mut AttemptRecord,
) -> Result<AgentResult, AttemptError> {
    let manifest = &trial.arm.manifest;
    let launch = &trial.scenario.definition.launch;
    unless_stopped(stop, run_before(launch, &mut sandbox)).await?;

    let started_at = trial.context.clock.now();
    let result = unless_stopped(stop, async {
        let definition = &trial.scenario.definition;
        let arguments = list_arguments(manifest, launch, &TurnArguments::default());
        let mut command = sandbox
            .build_command(&arguments, Some(&definition.prompt), definition.timeout)
            .with_idle_timeout(launch.stop_when_idle);
        if launch.stdin.is_some() {
            command = command.with_input();
        }
        let running = sandbox.spawn(&command);
        if let Some(text) = &launch.stdin {
            running.write_input(text);
        }
        let done_pattern = manifest.done_when.as_ref().and_then(|pattern| Regex::new(pattern).ok());
        Ok(running.finish(done_pattern.as_ref()).await?)
    })
    .await;
    let ended_at = trial.context.clock.now();
    let ended_while_stopped = has_just_resumed();

    let result = unless_stopped(stop, async {
        let output = result?;
        let final_error = sandbox.find_final_error(&output.end).await;
        run_inspections(launch, &mut sandbox, record).await?;
        Ok((output, final_error))
    })
    .await;

    // The model calls cost money, so they are recorded even if the command could not be finished.
    let mut closed = sandbox.close().await;
    record_model_calls(record, manifest, &closed);

    let (output, final_error) = result?;
    record_output(record, &output);
    let turns = vec![TurnRecord::new(started_at, ended_at, output.exit_code())];
    if let Some(process) =
        HarnessProcess::new(output.usage.cpu_ms, output.usage.peak_memory_kb, turns)
    {
        record.add_file(PROCESS, format!("{:#}\n", json!(process)));
    }
    record_harness_logs(record, manifest, &mut closed).await?;

    let transcript = build_transcript(trial, &closed.wire_log, &record.files, ended_at);
    if manifest.bypasses_gateway {
        record.spend = transcript.spend();
    }
    let final_message = match transcript.final_message() {
        Some(message) => message,
        None => String::from_utf8_lossy(&output.stdout).into_owned(),
    };
    record.add_file(TRANSCRIPT, format!("{:#}\n", json!(transcript)));
    record.add_file(FINAL_MESSAGE, final_message.as_str());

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
    };
    Ok(AgentResult { ending: observations.decide_ending(), final_message })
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
) {
    record.add_file(WIRE_LOG, closed.wire_log.to_jsonl());
    record.spend = if manifest.bypasses_gateway { Spend::UNKNOWN } else { closed.wire_log.spend() };
    record.skipped_steps = closed
        .skipped_steps
        .iter()
        .map(|step| SkippedStep { number: step.number, kind: step.kind.to_owned() })
        .collect();
}

fn record_output(record: &mut AttemptRecord, output: &CommandOutput) {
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
