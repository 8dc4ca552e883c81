//! This module gives an agent the prompts of a scenario, one turn after another, and adds up what
//! its processes did. A scenario with no `turns` is a conversation of one turn.

use std::time::Duration;

use canarygrid_gateway::Gateway;
use canarygrid_harnesses::SameProcessTurns;
use canarygrid_store::TurnRecord;
use canarygrid_wire::{CallError, ErrorCause, Mode};
use regex::bytes::Regex;

use super::agent_sandbox::AgentSandbox;
use super::command_line::list_arguments;
use super::idle_time::IdleTime;
use super::prepare::PreparedTrial;
use super::turns::PlannedProcess;
use crate::attempt_error::AttemptError;
use crate::sandbox::{CommandEnd, CommandOutput, RunningCommand};

/// What an agent did in all of its turns.
pub(super) struct Conversation {
    /// This is the output of all its processes together.
    pub(super) output: CommandOutput,
    pub(super) progress: Progress,
}

/// How far a conversation has come.
pub(super) struct Progress {
    /// These turns have begun.
    pub(super) turns: Vec<TurnRecord>,
    /// The standard output of the latest turn starts at this offset.
    pub(super) latest_output_start: usize,
    /// This is the number, from 1, of a turn that the agent never finished or was never given.
    pub(super) unfinished_turn: Option<usize>,
    pub(super) idle_time: IdleTime,
}

/// Runs `processes` in order, until one is killed or the conversation cannot go on.
pub(super) async fn hold_conversation(
    trial: &PreparedTrial<'_>,
    sandbox: &mut AgentSandbox<'_>,
    processes: &[PlannedProcess<'_>],
) -> Result<Conversation, AttemptError> {
    let progress = Progress {
        turns: Vec::new(),
        latest_output_start: 0,
        unfinished_turn: None,
        idle_time: IdleTime::new(sandbox.clock()),
    };
    let mut conversation = Conversation { output: CommandOutput::empty(), progress };

    for process in processes {
        let progress = &mut conversation.progress;
        let has_exited = matches!(conversation.output.end, CommandEnd::Exited(_));
        if !has_exited || is_blocked(trial, sandbox.gateway()) {
            progress.unfinished_turn.get_or_insert(progress.turns.len() + 1);
        }
        if progress.unfinished_turn.is_some() {
            break;
        }
        conversation.run_process(trial, sandbox, process).await?;
    }
    Ok(conversation)
}

impl Conversation {
    async fn run_process(
        &mut self,
        trial: &PreparedTrial<'_>,
        sandbox: &mut AgentSandbox<'_>,
        process: &PlannedProcess<'_>,
    ) -> Result<(), AttemptError> {
        let manifest = &trial.arm.manifest;
        let definition = &trial.scenario.definition;
        let launch = &definition.launch;
        let stdin = launch.stdin.as_ref().filter(|_| self.progress.turns.is_empty());

        let arguments = list_arguments(manifest, launch, &process.arguments);
        let prompt = if process.input.is_some() { None } else { Some(process.first_turn.prompt) };
        let time_left = definition.timeout.saturating_sub(self.output.duration);
        let mut command = sandbox
            .build_command(&arguments, prompt, time_left)
            .with_idle_timeout(launch.stop_when_idle)
            .continuing(&self.output);
        if stdin.is_some() || process.input.is_some() {
            command = command.with_input();
        }

        let earlier_output = self.output.stdout.len();
        self.progress.begin_turn(process.first_turn.idle, earlier_output, sandbox.gateway());
        let (mut running, gateway) = sandbox.spawn(&command);
        if let Some(text) = stdin {
            running.write_input(text);
        }
        if let Some(input) = process.input {
            let feeder = TurnFeeder { trial, gateway, process, input, earlier_output };
            feeder.feed(&mut running, &mut self.progress).await?;
        }

        let done_pattern = manifest.done_when.as_ref().and_then(|pattern| Regex::new(pattern).ok());
        let output = running.finish(done_pattern.as_ref()).await?;
        self.progress.end_turn(output.exit_code(), gateway);
        self.output.append(output);
        Ok(())
    }
}

impl Progress {
    fn begin_turn(&mut self, idle: Duration, output_start: usize, gateway: &Gateway) {
        self.idle_time.pass(idle, gateway);
        let now = gateway.now();
        self.turns.push(TurnRecord::new(now, now, None));
        self.latest_output_start = output_start;
    }

    fn end_turn(&mut self, exit_code: Option<i32>, gateway: &Gateway) {
        if let Some(turn) = self.turns.last_mut() {
            turn.ended_at = gateway.now();
            turn.exit_code = exit_code;
        }
    }
}

/// This writes several prompts to the standard input of one process.
struct TurnFeeder<'a> {
    trial: &'a PreparedTrial<'a>,
    gateway: &'a Gateway,
    process: &'a PlannedProcess<'a>,
    input: &'a SameProcessTurns,
    /// Earlier processes wrote this many bytes to their standard output.
    earlier_output: usize,
}

impl TurnFeeder<'_> {
    /// Gives the process each prompt once it has answered the one before. Its first turn has begun,
    /// and its last is ended by the caller.
    async fn feed(
        &self,
        running: &mut RunningCommand<'_>,
        progress: &mut Progress,
    ) -> Result<(), AttemptError> {
        let ends_when = Regex::new(&self.input.ends_when).map_err(AttemptError::misconfigured)?;

        for (index, turn) in self.process.turns().enumerate() {
            if index > 0 {
                if is_blocked(self.trial, self.gateway) {
                    progress.unfinished_turn = Some(progress.turns.len() + 1);
                    break;
                }
                progress.end_turn(None, self.gateway);
                let output_start = self.earlier_output + running.count_output_bytes();
                progress.begin_turn(turn.idle, output_start, self.gateway);
            }
            running.write_input(&self.input.write_message(turn.prompt));
            if !running.wait_for_line(&ends_when).await? {
                progress.unfinished_turn = Some(progress.turns.len());
                return Ok(());
            }
        }
        // The line that says that the harness is done may be the one that has just been read.
        if self.trial.arm.manifest.done_when.is_some() {
            running.mark_done();
        }
        Ok(())
    }
}

/// Returns whether a budget or the provider has ended the conversation. A further turn would hide
/// the provider's error, and the agent would be blamed for the work that is missing.
fn is_blocked(trial: &PreparedTrial<'_>, gateway: &Gateway) -> bool {
    let has_provider_failed = || {
        let error = gateway.inspect_calls(CallError::find_at_end_of);
        error.is_some_and(|error| error.cause != ErrorCause::Request)
    };
    gateway.halt_reason().is_some() || (trial.plan.mode == Mode::Live && has_provider_failed())
}
