//! The agent's part of an attempt.

use std::path::Path;
use std::sync::Arc;

use canarygrid_gateway::{Gateway, Model, Recording, Script};
use canarygrid_store::{FINAL_MESSAGE, Outcome, SkippedStep, TRANSCRIPT, WIRE_LOG};
use canarygrid_transcript::{Agent, Trajectory, from_wire};
use canarygrid_wire::{Mode, WireLog};
use jiff::Timestamp;
use regex::RegexSet;
use tokio_util::sync::CancellationToken;

use super::task::Task;
use super::{Files, Record, agent, outcome, unless_stopped};
use crate::sandbox::{End, Sandbox};

const STDOUT: &str = "stdout.log";

/// What grading needs to know of the agent, which is no more.
pub(super) struct Work {
    /// The outcome, if the way that the agent ended has settled it.
    pub(super) settled: Option<Outcome>,
    /// What a failed check is to be put down to, if not to the work itself.
    pub(super) excuse: Option<Outcome>,
    pub(super) final_message: String,
}

pub(super) async fn play(
    task: &Task<'_>,
    sandbox: &mut Sandbox,
    stop: &CancellationToken,
    record: &mut Record,
) -> Result<Work, Outcome> {
    let (manifest, definition) = (&task.arm.manifest, &task.scenario.definition);
    let script = Arc::new(Script::new(manifest, Arc::clone(&task.scenario), task.solution.clone()));
    let model = match (&task.arm.provider, &task.recording) {
        (Some(name), _) => Model::Live(task.provider(name)?.clone(), Arc::clone(&task.meter)),
        (None, Some(log)) => Model::Replay(Box::new(Recording::new(manifest, log))),
        (None, None) if task.plan.mode == Mode::Scripted => Model::Scripted(Arc::clone(&script)),
        (None, None) => Model::Absent,
    };
    let gateway = Gateway::new(
        manifest,
        &definition.prompt,
        model,
        [&manifest.network[..], &definition.network].concat(),
    );
    let (command, home) = agent::prepare(task, sandbox).await?;
    let agent =
        unless_stopped(stop, async { Ok(sandbox.run_connected(command, Some(&gateway)).await?) })
            .await;
    let (ended_at, halt) = (Timestamp::now(), gateway.halt());

    let wire = gateway.close().await;
    let skipped = script.skipped();
    record.files.insert(WIRE_LOG.to_owned(), wire.to_jsonl().into_bytes());
    record.attempt.spend =
        if manifest.bypasses_gateway { canarygrid_wire::Spend::UNKNOWN } else { wire.spend() };
    record.attempt.skipped_steps = skipped
        .iter()
        .map(|step| SkippedStep { number: step.number, kind: step.kind.to_owned() })
        .collect();

    let agent = agent?;
    record.attempt.duration_ms = u64::try_from(agent.duration.as_millis()).ok();
    record.attempt.exit_code = if let End::Exited(code) = agent.end { Some(code) } else { None };
    record.files.insert(STDOUT.to_owned(), agent.stdout.clone());
    record.files.insert("stderr.log".to_owned(), agent.stderr.clone());
    for log in &manifest.logs {
        for (path, bytes) in sandbox.collect(Path::new(&home).join(log)).await? {
            let kept_as =
                Path::new("home").join(path.strip_prefix(&home).unwrap_or(Path::new(log)));
            record.files.extend(kept_as.to_str().map(|name| (name.to_owned(), bytes)));
        }
    }

    let transcript = transcript(task, &wire, &record.files, ended_at);
    if manifest.bypasses_gateway {
        record.attempt.spend = transcript.spend();
    }
    let final_message = transcript
        .final_message()
        .unwrap_or_else(|| String::from_utf8_lossy(&agent.stdout).into_owned());
    record.files.insert(
        TRANSCRIPT.to_owned(),
        format!("{:#}\n", serde_json::json!(transcript)).into_bytes(),
    );
    record.files.insert(FINAL_MESSAGE.to_owned(), final_message.clone().into_bytes());

    let lacked_a_script = task.plan.mode == Mode::Scripted
        && task.solution.is_none()
        && wire.calls().iter().any(|call| call.lane.is_some());
    let settled = halt.map(outcome::of_halt).or_else(|| lacked_a_script.then(outcome::no_solution));
    Ok(Work {
        settled: settled.or_else(|| outcome::before_grading(&agent, &wire, task.plan.mode)),
        excuse: outcome::excuse(&agent, &skipped),
        final_message,
    })
}

fn transcript(task: &Task, wire: &WireLog, files: &Files, ended_at: Timestamp) -> Trajectory {
    let (arm, manifest) = (&task.arm, &task.arm.manifest);
    let version = arm.version.clone().unwrap_or_else(|| "unknown".to_owned());
    let agent = Agent { name: manifest.name.clone(), version, model_name: arm.model.clone() };
    let mut transcript = from_wire(&agent, &task.scenario.definition.prompt, wire, &manifest.tools);
    if let Some(failures) =
        RegexSet::new(&manifest.failed_results).ok().filter(|failures| !failures.is_empty())
    {
        transcript.mark_failures(&|result| failures.is_match(result));
    }
    if let Some(reader) = &manifest.reader {
        let log = files
            .get(&reader.file.as_ref().map_or(STDOUT.to_owned(), |file| format!("home/{file}")));
        reader.format.complete(
            &mut transcript,
            &String::from_utf8_lossy(log.map_or(&[][..], Vec::as_slice)),
            ended_at,
        );
    }
    transcript
}
