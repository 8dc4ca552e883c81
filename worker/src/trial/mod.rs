//! One attempt at a trial: sandbox, agent, transcript, patch, check.

mod agent;
mod grading;
mod layout;
mod outcome;
mod overlay;
mod workspace;

use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::sync::Arc;

use canarygrid_gateway::{Gateway, Model, Provider, Recording, Script, Skipped};
use canarygrid_harnesses::Placeholder;
use canarygrid_proto::Assignment;
use canarygrid_scenarios::{Scenario, Step};
use canarygrid_store::{
    Arm, Attempt, Breakdown, Outcome, PATCH, Plan, SkippedStep, TRANSCRIPT, WIRE_LOG,
};
use canarygrid_transcript::{Agent, Trajectory, from_wire};
use canarygrid_wire::{Mode, WireLog};
use jiff::Timestamp;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

use self::layout::{AGENT_HOME, SCRATCH};
use self::overlay::Overlay;
use crate::inputs::Inputs;
use crate::install::BUNDLE_FOLDER;
use crate::sandbox::{Confinement, End, Finished, Mount, Sandbox, User};
use crate::{InstallError, Installer, SandboxError};

/// An attempt's files, by their paths in its folder.
type Files = BTreeMap<String, Vec<u8>>;

/// What all of a worker's trials share.
pub(crate) struct Workshop {
    pub(crate) inputs: Inputs,
    pub(crate) installer: Arc<Installer>,
    pub(crate) providers: HashMap<String, Provider>,
    /// Paces sandbox starts, which would otherwise swamp the engine when slots outnumber cores.
    pub(crate) starts: Semaphore,
}

/// Whatever goes wrong, what was spent and recorded up to then is reported.
pub(crate) async fn attempt(
    workshop: &Workshop,
    assignment: &Assignment,
    stop: &CancellationToken,
) -> (Attempt, Files) {
    let mut record = Record { attempt: Attempt::new(Outcome::Passed), files: Files::new() };
    let outcome = async {
        let (task, mut sandbox) = unless_stopped(stop, set_up(workshop, assignment)).await?;
        let played = task.play(&mut sandbox, stop, &mut record).await?;
        unless_stopped(stop, task.grade(&mut sandbox, played, &mut record)).await
    };
    let (Ok(outcome) | Err(outcome)) = outcome.await;
    (record.attempt.outcome, record.attempt.ended_at) = (outcome, Timestamp::now());
    (record.attempt, record.files)
}

struct Record {
    attempt: Attempt,
    files: Files,
}

struct Task {
    mode: Mode,
    arm: Arm,
    scenario: Arc<Scenario>,
    solution: Option<Vec<Step>>,
    provider: Option<Provider>,
    recording: Option<WireLog>,
    overlay: Overlay,
}

/// The agent's part, now over.
struct Played {
    agent: Finished,
    wire: WireLog,
    skipped: Vec<Skipped>,
    final_message: String,
}

async fn set_up(workshop: &Workshop, assignment: &Assignment) -> Result<(Task, Sandbox), Outcome> {
    let mut plan: Plan = serde_json::from_str(&assignment.plan_json).map_err(misconfigured)?;
    let (arm, planned) = plan
        .arms
        .pop()
        .zip(plan.scenarios.pop())
        .ok_or_else(|| misconfigured("the plan is empty"))?;
    let known = |name| {
        workshop
            .providers
            .get(name)
            .ok_or_else(|| misconfigured(format!("this worker has no provider {name}")))
    };
    let provider = arm.provider.as_ref().map(known).transpose()?.cloned();
    let scenario = workshop.inputs.scenario(&assignment.run, &planned).await?;
    let solution = scenario.definition.steps(planned.mistake.as_deref());
    if solution.is_none() && arm.manifest.uses(Placeholder::Solution) {
        return Err(no_solution());
    }

    let overlay = Overlay(workshop.inputs.overlay(&assignment.run, &arm).await?);
    let recording =
        match planned.recording(assignment.trial.as_ref().map_or(1, |trial| trial.number)) {
            Some(digest) => Some(workshop.inputs.recording(&assignment.run, digest).await?),
            None => None,
        };

    let bundle = workshop.inputs.bundle(&assignment.run, &arm).await?;
    let mount = bundle.as_ref().map(|volume| Mount {
        volume: &volume.name,
        at: BUNDLE_FOLDER,
        writable: false,
    });
    let image = workshop.installer.base_image().await?;
    let _paced = workshop.starts.acquire().await;
    let confinement = Confinement::Trial { resources: plan.resources, scratch: &SCRATCH };
    let mut sandbox = workshop.installer.sandbox(image, mount, &confinement).await?;
    workspace::lay_out(&mut sandbox, &scenario, &overlay, &arm.manifest.litter).await?;
    Ok((Task { mode: plan.mode, arm, scenario, solution, provider, recording, overlay }, sandbox))
}

impl Task {
    async fn play(
        &self,
        sandbox: &mut Sandbox,
        stop: &CancellationToken,
        record: &mut Record,
    ) -> Result<Played, Outcome> {
        let manifest = &self.arm.manifest;
        let script =
            Arc::new(Script::new(manifest, Arc::clone(&self.scenario), self.solution.clone()));
        let model = match (&self.provider, &self.recording) {
            (Some(provider), _) => Model::Live(provider.clone()),
            (None, Some(log)) => Model::Replay(Box::new(Recording::new(manifest, log))),
            (None, None) => Model::Scripted(Arc::clone(&script)),
        };
        let gateway = Gateway::new(manifest, &self.scenario.definition.prompt, model);
        let command = agent::prepare(sandbox, &self.arm, &self.scenario, self.solution.as_deref());
        sandbox.put_all(AGENT_HOME, User::Agent, self.overlay.in_home());
        let agent = unless_stopped(stop, async {
            Ok(sandbox.run_connected(command, Some(&gateway)).await?)
        })
        .await;
        let ended_at = Timestamp::now();

        let wire = gateway.close().await;
        record.attempt.spend = wire.spend();
        record.files.insert(WIRE_LOG.to_owned(), wire.to_jsonl().into_bytes());
        let skipped = script.skipped();
        record.attempt.skipped_steps = skipped
            .iter()
            .map(|step| SkippedStep { number: step.number, kind: step.kind.to_owned() })
            .collect();

        let agent = agent?;
        record.attempt.duration_ms = u64::try_from(agent.duration.as_millis()).ok();
        record.attempt.exit_code =
            if let End::Exited(code) = agent.end { Some(code) } else { None };
        record.files.insert("stdout.log".to_owned(), agent.stdout.clone());
        record.files.insert("stderr.log".to_owned(), agent.stderr.clone());
        for log in &manifest.logs {
            for (path, bytes) in sandbox.collect(Path::new(AGENT_HOME).join(log)).await? {
                let kept_as =
                    Path::new("home").join(path.strip_prefix(AGENT_HOME).unwrap_or(Path::new(log)));
                record.files.extend(kept_as.to_str().map(|name| (name.to_owned(), bytes)));
            }
        }

        let transcript = self.transcript(&wire, &record.files, ended_at);
        record.files.insert(
            TRANSCRIPT.to_owned(),
            format!("{:#}\n", serde_json::json!(transcript)).into_bytes(),
        );
        let final_message = transcript
            .final_message()
            .unwrap_or_else(|| String::from_utf8_lossy(&agent.stdout).into_owned());
        Ok(Played { agent, wire, skipped, final_message })
    }

    fn transcript(&self, wire: &WireLog, files: &Files, ended_at: Timestamp) -> Trajectory {
        let Arm { manifest, version, model, .. } = &self.arm;
        let version = version.clone().unwrap_or_else(|| "unknown".to_owned());
        let agent = Agent { name: manifest.name.clone(), version, model_name: model.clone() };
        let mut transcript =
            from_wire(&agent, &self.scenario.definition.prompt, wire, &manifest.tools);
        if let Some(reader) = &manifest.reader
            && let Some(log) = files.get(&format!("home/{}", reader.file))
        {
            reader.format.complete(&mut transcript, &String::from_utf8_lossy(log), ended_at);
        }
        transcript
    }

    async fn grade(
        &self,
        sandbox: &mut Sandbox,
        played: Played,
        record: &mut Record,
    ) -> Result<Outcome, Outcome> {
        grading::take_over(sandbox);
        record
            .files
            .extend(workspace::patch(sandbox).await?.map(|patch| (PATCH.to_owned(), patch)));
        let called_a_model = played.wire.calls().iter().any(|call| call.lane.is_some());
        if self.mode == Mode::Scripted && self.solution.is_none() && called_a_model {
            return Err(no_solution());
        }
        if let Some(outcome) = outcome::before_grading(&played.agent, &played.wire, self.mode) {
            return Ok(outcome);
        }
        self.overlay.withdraw(sandbox, &self.scenario).await?;
        let check = grading::check(sandbox, &self.scenario, &played.final_message).await?;
        record.files.insert("check.log".to_owned(), [&check.stdout[..], &check.stderr].concat());
        Ok(outcome::after_grading(&played.agent, &check, &played.skipped))
    }
}

async fn unless_stopped<T>(
    stop: &CancellationToken,
    work: impl Future<Output = Result<T, Outcome>>,
) -> Result<T, Outcome> {
    stop.run_until_cancelled(work)
        .await
        .unwrap_or_else(|| Err(Outcome::broke(Breakdown::Cancelled, "the run was stopped")))
}

fn misconfigured(detail: impl ToString) -> Outcome {
    Outcome::broke(Breakdown::Misconfigured, detail)
}

fn no_solution() -> Outcome {
    misconfigured("the scenario has no `solution` to play; add one, or use --mode live")
}

impl From<SandboxError> for Outcome {
    fn from(error: SandboxError) -> Self {
        Self::broke(Breakdown::Sandbox, error)
    }
}

impl From<InstallError> for Outcome {
    fn from(error: InstallError) -> Self {
        match error {
            InstallError::Sandbox(error) => error.into(),
            other => Self::broke(Breakdown::Install, other),
        }
    }
}
