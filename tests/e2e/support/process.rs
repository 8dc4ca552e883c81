//! This module starts child processes, and checks their exit codes and their output.
//!
//! Every child of a test goes through [`Process`], so none can hang a test or outlive it.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

use crate::support::wait::comes_true_within;

/// This is long enough to build the base image or to install a harness on a slow machine.
pub(crate) const EXIT_TIMEOUT: Duration = Duration::from_mins(15);

/// A failing test prints this many of the last lines of each process.
const LINES_SHOWN_ON_FAILURE: usize = 30;

/// A running child process, which is killed when this value is dropped.
pub(crate) struct Process {
    child: Child,
    command_line: String,
    /// Output goes to files and not to pipes, so the child never waits for the test to read it.
    stdout: File,
    /// This is `None` if standard error goes to the same file as standard output.
    stderr: Option<File>,
}

/// The exit code and the output of a process that has ended.
#[derive(Debug)]
pub(crate) struct CommandOutput {
    /// This is `None` if a signal ended the process.
    pub(crate) code: Option<i32>,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

/// Runs `command` to its end.
#[track_caller]
pub(crate) fn run(command: &mut Command) -> CommandOutput {
    Process::start(command).wait()
}

impl Process {
    /// Starts `command`, and collects its two output streams separately.
    pub(crate) fn start(command: &mut Command) -> Self {
        let stdout = tempfile::tempfile().unwrap();
        let stderr = tempfile::tempfile().unwrap();
        Self::start_with_files(command, stdout, Some(stderr))
    }

    /// Starts `command`, and appends both of its output streams to the file `log`.
    pub(crate) fn start_with_log(command: &mut Command, log: &Path) -> Self {
        let log = File::options().create(true).read(true).append(true).open(log).unwrap();
        Self::start_with_files(command, log, None)
    }

    fn start_with_files(command: &mut Command, stdout: File, stderr: Option<File>) -> Self {
        let command_line = describe(command);
        command.stdin(Stdio::null());
        command.stdout(stdout.try_clone().unwrap());
        command.stderr(stderr.as_ref().unwrap_or(&stdout).try_clone().unwrap());
        match command.spawn() {
            Ok(child) => Self { child, command_line, stdout, stderr },
            Err(error) => panic!("cannot start `{command_line}`: {error}; see the Makefile"),
        }
    }

    /// Returns the process ID.
    pub(crate) fn id(&self) -> u32 {
        self.child.id()
    }

    /// Returns whether the process has not ended yet.
    pub(crate) fn is_running(&mut self) -> bool {
        self.child.try_wait().unwrap().is_none()
    }

    /// Sends `signal` to the process.
    pub(crate) fn send(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    /// Ends the process with SIGKILL, unless it has ended already.
    pub(crate) fn kill(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }

    /// Waits for the process to end, with a timeout that suits any ordinary command.
    #[track_caller]
    pub(crate) fn wait(&mut self) -> CommandOutput {
        self.wait_at_most(EXIT_TIMEOUT)
    }

    /// Waits for the process to end. After `timeout`, it kills the process and fails the test.
    #[track_caller]
    pub(crate) fn wait_at_most(&mut self, timeout: Duration) -> CommandOutput {
        let ended_in_time = comes_true_within(timeout, || !self.is_running());
        self.kill();

        let output = CommandOutput {
            code: self.child.wait().unwrap().code(),
            stdout: self.read_stdout(),
            stderr: self.read_stderr(),
        };
        assert!(
            ended_in_time,
            "`{}` was killed after {timeout:?}. Its output so far:\n{}\n{}",
            self.command_line, output.stdout, output.stderr
        );
        output
    }

    /// Returns the standard output so far, or the whole log if the process has one.
    pub(crate) fn read_stdout(&self) -> String {
        read_from_start(&self.stdout)
    }

    /// Returns the standard error so far.
    pub(crate) fn read_stderr(&self) -> String {
        self.stderr.as_ref().map(read_from_start).unwrap_or_default()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
        if std::thread::panicking() {
            let output = self.read_stdout() + &self.read_stderr();
            let lines: Vec<&str> = output.lines().collect();
            let last_lines = &lines[lines.len().saturating_sub(LINES_SHOWN_ON_FAILURE)..];
            eprintln!("--- The last output of `{}`:\n{}", self.command_line, last_lines.join("\n"));
        }
    }
}

fn describe(command: &Command) -> String {
    let mut words = vec![command.get_program().to_string_lossy()];
    words.extend(command.get_args().map(|argument| argument.to_string_lossy()));
    words.join(" ")
}

/// Reads a whole file without moving its position, which the child shares and writes at.
fn read_from_start(file: &File) -> String {
    let mut bytes = vec![0; file.metadata().unwrap().len() as usize];
    file.read_exact_at(&mut bytes, 0).unwrap();
    String::from_utf8_lossy(&bytes).into_owned()
}

impl CommandOutput {
    /// Fails the test unless the process exited with `code`.
    #[track_caller]
    pub(crate) fn expect_code(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "\n{}\n{}", self.stdout, self.stderr);
        self
    }

    /// Fails the test unless standard output contains `text`.
    #[track_caller]
    pub(crate) fn expect_stdout(self, text: &str) -> Self {
        assert!(self.stdout.contains(text), "no {text:?} in:\n{}", self.stdout);
        self
    }

    /// Fails the test unless standard error contains `text`.
    #[track_caller]
    pub(crate) fn expect_stderr(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "no {text:?} in:\n{}", self.stderr);
        self
    }

    /// Parses standard output as JSON.
    #[track_caller]
    pub(crate) fn json(&self) -> Value {
        match serde_json::from_str(&self.stdout) {
            Ok(value) => value,
            Err(error) => panic!("standard output is not JSON ({error}): {self:?}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::panic::{AssertUnwindSafe, catch_unwind};

    use super::*;
    use crate::support::wait::wait_until;

    #[test]
    fn a_process_that_hangs_is_killed_and_its_output_is_reported() {
        let mut process =
            Process::start(Command::new("sh").args(["-c", "seq 7 9; exec sleep 600"]));
        wait_until("the process has printed", || process.read_stdout().contains('9'));

        let failure = catch_unwind(AssertUnwindSafe(|| process.wait_at_most(Duration::ZERO)));

        let message = failure.unwrap_err().downcast::<String>().unwrap();
        assert!(message.contains("Its output so far:\n7\n8\n9\n"), "{message}");
        assert!(!process.is_running());
    }
}
