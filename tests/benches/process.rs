//! This module runs the benchmarks' commands, and measures their time and memory.

use std::net::{SocketAddr, TcpListener};
use std::process::{Child, Command, Stdio};
use std::time::Instant;

/// Any error ends the benchmarks, so none needs a type of its own.
pub(crate) type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// A process that runs in the background, and is killed when this value is dropped.
pub(crate) struct BackgroundProcess(Child);

impl BackgroundProcess {
    pub(crate) fn start(mut command: Command) -> Result<Self> {
        Ok(Self(command.stdout(Stdio::null()).stderr(Stdio::null()).spawn()?))
    }

    pub(crate) fn wait(&mut self) -> Result {
        self.0.wait()?;
        Ok(())
    }

    pub(crate) fn current_memory_mb(&self) -> Result<f64> {
        self.read_memory_mb("VmRSS")
    }

    pub(crate) fn peak_memory_mb(&self) -> Result<f64> {
        self.read_memory_mb("VmHWM")
    }

    /// Reads one field of the status file that Linux has for each process.
    fn read_memory_mb(&self, field: &str) -> Result<f64> {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.0.id()))?;
        let kilobytes: f64 = status
            .lines()
            .find(|line| line.starts_with(field))
            .and_then(|line| line.split_whitespace().nth(1))
            .ok_or("the process has ended")?
            .parse()?;
        Ok(kilobytes / 1024.0)
    }
}

impl Drop for BackgroundProcess {
    fn drop(&mut self) {
        // These fail only if the process has ended already.
        self.0.kill().ok();
        self.0.wait().ok();
    }
}

/// Runs a command that must succeed, and returns its standard output.
pub(crate) fn run(mut command: Command) -> Result<String> {
    let output = command.output()?;
    if !output.status.success() {
        return Err(format!("{command:?}: {}", String::from_utf8_lossy(&output.stderr)).into());
    }
    Ok(String::from_utf8(output.stdout)?)
}

/// Runs each command `rounds` times, and returns the total seconds of each.
///
/// The commands take turns, so that a busy minute on the machine slows all of them alike.
pub(crate) fn time_in_turns<const N: usize>(
    rounds: usize,
    commands: [&dyn Fn() -> Command; N],
) -> Result<[f64; N]> {
    let mut totals = [0.0; N];
    for _ in 0..rounds {
        for (total, build_command) in totals.iter_mut().zip(commands) {
            let started = Instant::now();
            run(build_command())?;
            *total += started.elapsed().as_secs_f64();
        }
    }
    Ok(totals)
}

/// Returns a loopback address that no server is using.
pub(crate) fn find_free_address() -> Result<SocketAddr> {
    Ok(TcpListener::bind("127.0.0.1:0")?.local_addr()?)
}
