//! This module follows a running command until it ends. It collects the output that the guest
//! sends, relays the command's connections to the gateway, and stops the command when its time is
//! up. Its time is measured by a stopwatch, which leaves out the time that is not the command's.

use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::Duration;

use canarygrid_gateway::{Gateway, Stopwatch};
use futures::FutureExt;
use futures::future::{BoxFuture, select};
use regex::bytes::Regex;

use super::command::{CommandEnd, CommandOutput, ProcessUsage, SandboxCommand};
use super::error::SandboxError;
use super::guest::{GuestConnection, RESPONSE_TIMEOUT, unresponsive_error};
use super::idle::wait_until_idle;
use super::lines::LineDetector;
use super::message::GuestMessage;
use super::relay::GatewayRelay;

/// A command that has printed its "done" line gets this long to exit by itself.
const EXIT_GRACE_PERIOD: Duration = Duration::from_secs(2);

/// The state of a command that has not ended yet.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum CommandState {
    /// It is running, and its timeout has not passed.
    Running,
    /// It has printed its "done" line, and is in its grace period.
    Done,
    /// It is being killed because its timeout passed.
    KilledAfterTimeout,
    /// It is being killed because it was done but did not exit.
    KilledAfterDone,
}

/// A command that the guest has been asked to run. Its connections are served only while one of
/// the `async` methods is waiting.
pub(crate) struct RunningCommand<'a> {
    guest: &'a mut GuestConnection,
    gateway: Option<&'a Gateway>,
    relay: GatewayRelay<'a>,
    stopwatch: Stopwatch,
    started: Duration,
    spares_background: bool,
    state: CommandState,
    /// The state changes when this future is ready.
    deadline: BoxFuture<'a, ()>,
    is_halted: bool,
    stdout: Vec<u8>,
    stderr: Vec<u8>,
    lines: LineDetector,
    end: Option<(CommandEnd, ProcessUsage)>,
}

impl<'a> RunningCommand<'a> {
    pub(super) fn new(
        guest: &'a mut GuestConnection,
        gateway: Option<&'a Gateway>,
        command: &SandboxCommand,
    ) -> Self {
        let stopwatch = gateway.map_or_else(Stopwatch::start, Gateway::stopwatch);
        let started = stopwatch.elapsed();
        let timed_out = wait_until(stopwatch.clone(), started.saturating_add(command.timeout));
        let deadline = match gateway.zip(command.idle_timeout) {
            Some((gateway, timeout)) => {
                select(timed_out, wait_until_idle(gateway, timeout).boxed()).map(drop).boxed()
            }
            None => timed_out,
        };
        Self {
            relay: GatewayRelay::new(gateway, guest.sender()),
            guest,
            gateway,
            stopwatch,
            started,
            spares_background: command.spares_background,
            state: CommandState::Running,
            deadline,
            is_halted: false,
            stdout: Vec::new(),
            stderr: Vec::new(),
            lines: LineDetector::default(),
            end: None,
        }
    }

    /// Writes to the standard input of a command that has one.
    pub(crate) fn write_input(&self, text: &str) {
        self.guest.send(GuestMessage::Input { bytes: text.into() });
    }

    /// Waits for a new line of standard output that matches `pattern`. Returns `false` if the
    /// command has ended without one.
    pub(crate) async fn wait_for_line(&mut self, pattern: &Regex) -> Result<bool, SandboxError> {
        while self.end.is_none() {
            self.handle_next_event().await?;
            let has_matched = self.lines.matches_new_line(&self.stdout, pattern);
            if has_matched && self.state == CommandState::Running {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Returns how many bytes of standard output have arrived.
    pub(crate) fn count_output_bytes(&self) -> usize {
        self.stdout.len()
    }

    /// Notes that the command has done its work. If it does not exit soon, it is stopped.
    pub(crate) fn mark_done(&mut self) {
        self.state = CommandState::Done;
        self.deadline = wait_until(Stopwatch::start(), EXIT_GRACE_PERIOD);
    }

    /// Closes the command's input, and waits for its end. The command counts as done once a line of
    /// its standard output matches `done_pattern`, even if it does not exit.
    pub(crate) async fn finish(
        mut self,
        done_pattern: Option<&Regex>,
    ) -> Result<CommandOutput, SandboxError> {
        self.guest.send(GuestMessage::CloseInput {});
        if let Some(pattern) = done_pattern
            && self.wait_for_line(pattern).await?
        {
            self.mark_done();
        }

        loop {
            if let Some((end, usage)) = self.end {
                let duration = self.stopwatch.elapsed().saturating_sub(self.started);
                let Self { stdout, stderr, .. } = self;
                return Ok(CommandOutput { end, stdout, stderr, duration, usage });
            }
            self.handle_next_event().await?;
        }
    }

    async fn handle_next_event(&mut self) -> Result<(), SandboxError> {
        tokio::select! {
            message = self.guest.receive() => self.handle_message(message?),
            () = wait_for_halt(self.gateway), if !self.is_halted => {
                self.is_halted = true;
                self.guest.send(GuestMessage::KillAll {});
            }
            () = &mut self.deadline => {
                self.state = self.state.after_deadline()?;
                self.deadline = wait_until(Stopwatch::start(), RESPONSE_TIMEOUT);
                if self.spares_background {
                    self.guest.send(GuestMessage::KillCommand {});
                } else {
                    self.guest.send(GuestMessage::KillAll {});
                }
            }
        }
        Ok(())
    }

    fn handle_message(&mut self, message: GuestMessage) {
        match message {
            GuestMessage::Stdout { bytes } => self.stdout.extend(bytes),
            GuestMessage::Stderr { bytes } => self.stderr.extend(bytes),
            GuestMessage::Open { channel } => self.relay.open(channel),
            GuestMessage::Data { channel, bytes } => self.relay.deliver(channel, bytes),
            GuestMessage::Close { channel } => self.relay.close(channel),
            GuestMessage::FailedToStart { reason } => {
                self.end = Some((CommandEnd::FailedToStart(reason), ProcessUsage::default()));
            }
            GuestMessage::Exited { status, oom_kills, cpu_ms, peak_memory_kb } => {
                let usage =
                    ProcessUsage { cpu_ms: cpu_ms.into(), peak_memory_kb: peak_memory_kb.into() };
                self.end = Some((self.state.to_end(status, oom_kills), usage));
            }
            _ => {}
        }
    }
}

/// Waits until `stopwatch` shows `time`. The future owns the stopwatch, so a new one can replace it.
fn wait_until(stopwatch: Stopwatch, time: Duration) -> BoxFuture<'static, ()> {
    async move { stopwatch.wait_until(time).await }.boxed()
}

/// Waits until the gateway can serve the command no more. With no gateway, it waits forever.
async fn wait_for_halt(gateway: Option<&Gateway>) {
    match gateway {
        Some(gateway) => gateway.wait_until_blocked().await,
        None => std::future::pending().await,
    }
}

impl CommandState {
    /// Returns the state after the current deadline has passed. That is an error if the guest was
    /// told to kill the command and has not done so.
    fn after_deadline(self) -> Result<Self, SandboxError> {
        match self {
            Self::Running => Ok(Self::KilledAfterTimeout),
            Self::Done => Ok(Self::KilledAfterDone),
            Self::KilledAfterTimeout | Self::KilledAfterDone => Err(unresponsive_error()),
        }
    }

    /// Returns how a command in this state has ended, given the guest's report of its exit.
    fn to_end(self, wait_status: u32, oom_kills: u32) -> CommandEnd {
        if oom_kills > 0 {
            return CommandEnd::OutOfMemory;
        }
        match self {
            Self::Running | Self::Done => ExitStatus::from_raw(wait_status as i32).into(),
            Self::KilledAfterTimeout => CommandEnd::TimedOut,
            Self::KilledAfterDone => CommandEnd::Exited(0),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// This is the wait status of a process that SIGKILL ended.
    const KILLED: u32 = 9;

    #[test]
    fn a_killed_command_succeeds_only_if_it_said_that_it_was_done() {
        let timed_out = CommandState::Running.after_deadline().unwrap();
        let lingered = CommandState::Done.after_deadline().unwrap();

        assert_eq!(timed_out.to_end(KILLED, 0), CommandEnd::TimedOut);
        assert_eq!(lingered.to_end(KILLED, 0), CommandEnd::Exited(0));
        assert_eq!(CommandState::Running.to_end(KILLED, 0), CommandEnd::Signalled(9));
    }

    #[test]
    fn running_out_of_memory_outweighs_the_exit_status() {
        assert_eq!(CommandState::Running.to_end(0, 1), CommandEnd::OutOfMemory);
    }

    #[test]
    fn a_guest_that_does_not_kill_the_command_is_an_error() {
        assert!(CommandState::KilledAfterTimeout.after_deadline().is_err());
    }
}
