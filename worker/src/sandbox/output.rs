//! This module follows a running command until it ends. It collects the output that the guest
//! sends, relays the command's connections to the gateway, and stops the command when its time is
//! up. Its time is measured by a stopwatch, which leaves out the time that is not the command's.

use std::os::unix::process::ExitStatusExt;
use std::pin::pin;
use std::process::ExitStatus;
use std::time::Duration;

use canarygrid_gateway::{Gateway, Stopwatch};
use regex::bytes::Regex;

use super::command::{CommandEnd, CommandOutput};
use super::error::SandboxError;
use super::guest::{GuestConnection, RESPONSE_TIMEOUT, unresponsive_error};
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

/// Waits for the command that the guest has just been asked to run, and returns its output.
pub(super) async fn wait_for_output(
    guest: &mut GuestConnection,
    gateway: Option<&Gateway>,
    timeout: Duration,
    done_pattern: Option<Regex>,
) -> Result<CommandOutput, SandboxError> {
    let stopwatch = gateway.map_or_else(Stopwatch::start, Gateway::stopwatch);
    let started = stopwatch.elapsed();
    let mut relay = GatewayRelay::new(gateway, guest.sender());
    let mut done_detector = done_pattern.map(LineDetector::new);
    let mut stdout = Vec::new();
    let mut stderr = Vec::new();

    let mut state = CommandState::Running;
    let mut deadline = pin!(wait_until(stopwatch.clone(), started.saturating_add(timeout)));
    let mut halted = pin!(wait_for_halt(gateway));
    let mut is_halted = false;

    let end = loop {
        let message = tokio::select! {
            message = guest.receive() => message?,
            () = &mut halted, if !is_halted => {
                is_halted = true;
                guest.send(GuestMessage::KillAll {});
                continue;
            }
            () = &mut deadline => {
                state = state.after_deadline()?;
                guest.send(GuestMessage::KillAll {});
                deadline.set(wait_until(Stopwatch::start(), RESPONSE_TIMEOUT));
                continue;
            }
        };

        match message {
            GuestMessage::Stdout { bytes } => {
                stdout.extend(bytes);
                if state == CommandState::Running
                    && let Some(detector) = &mut done_detector
                    && detector.matches_new_line(&stdout)
                {
                    state = CommandState::Done;
                    deadline.set(wait_until(Stopwatch::start(), EXIT_GRACE_PERIOD));
                }
            }
            GuestMessage::Stderr { bytes } => stderr.extend(bytes),
            GuestMessage::Open { channel } => relay.open(channel),
            GuestMessage::Data { channel, bytes } => relay.deliver(channel, bytes),
            GuestMessage::Close { channel } => relay.close(channel),
            GuestMessage::FailedToStart { reason } => break CommandEnd::FailedToStart(reason),
            GuestMessage::Exited { status, oom_kills } => break state.to_end(status, oom_kills),
            _ => {}
        }
    };
    Ok(CommandOutput { end, stdout, stderr, duration: stopwatch.elapsed().saturating_sub(started) })
}

/// Waits until `stopwatch` shows `time`. The future owns the stopwatch, so a new one can replace it.
async fn wait_until(stopwatch: Stopwatch, time: Duration) {
    stopwatch.wait_until(time).await;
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

/// A search for a matching line in output that grows. It reads each part of the output only once.
struct LineDetector {
    pattern: Regex,
    /// The first line that has not been tested starts at this offset.
    line_start: usize,
    /// The output before this offset has been searched for line breaks.
    searched: usize,
}

impl LineDetector {
    fn new(pattern: Regex) -> Self {
        Self { pattern, line_start: 0, searched: 0 }
    }

    /// Returns whether a line that was completed since the last call matches the pattern. `output`
    /// is all of the output so far.
    fn matches_new_line(&mut self, output: &[u8]) -> bool {
        let new_start = std::mem::replace(&mut self.searched, output.len());
        let Some(offset) = output[new_start..].iter().rposition(|&byte| byte == b'\n') else {
            return false;
        };

        let last_line_break = new_start + offset;
        let new_lines = &output[self.line_start..last_line_break];
        self.line_start = last_line_break + 1;
        new_lines.split(|&byte| byte == b'\n').any(|line| self.pattern.is_match(line))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// This is the wait status of a process that SIGKILL ended.
    const KILLED: u32 = 9;

    #[test]
    fn a_line_matches_only_once_it_is_complete() {
        let mut detector = LineDetector::new(Regex::new("^done$").unwrap());

        assert!(!detector.matches_new_line(b"working\ndo"));
        assert!(!detector.matches_new_line(b"working\ndone"));
        assert!(detector.matches_new_line(b"working\ndone\nmore"));
        assert!(!detector.matches_new_line(b"working\ndone\nmore\n"));
    }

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
