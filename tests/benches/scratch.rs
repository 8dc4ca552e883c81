//! A folder to work in, and the commands that are timed there.

use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::Instant;

use crate::Result;

/// How to reach Docker and the package mirrors. No model key is passed on.
const INHERITED: [&str; 7] = [
    "PATH",
    "DOCKER_HOST",
    "SSL_CERT_FILE",
    "PIP_INDEX_URL",
    "CANARYGRID_DEBIAN_MIRROR",
    "HTTPS_PROXY",
    "https_proxy",
];

pub(crate) struct Scratch(tempfile::TempDir);

/// Killed when dropped.
pub(crate) struct Background(pub(crate) Child);

impl Scratch {
    /// Below `target`, as /tmp may be held in memory, where a durable write costs nothing.
    pub(crate) fn new() -> Result<Self> {
        Ok(Self(tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?))
    }

    pub(crate) fn path(&self, relative: &str) -> PathBuf {
        self.0.path().join(relative)
    }

    pub(crate) fn write(&self, relative: &str, text: &str) -> Result {
        let path = self.path(relative);
        path.parent().map(std::fs::create_dir_all).transpose()?;
        Ok(std::fs::write(path, text)?)
    }

    /// `arguments` are split at spaces.
    pub(crate) fn command(&self, program: &str, arguments: &str) -> Command {
        let inherited = INHERITED.iter().filter_map(|name| Some((name, std::env::var_os(name)?)));
        let mut command = Command::new(program);
        command.args(arguments.split_whitespace()).current_dir(&self.0).env_clear().envs(inherited);
        command
    }

    pub(crate) fn canarygrid(&self, arguments: &str) -> Command {
        self.command(env!("CARGO_BIN_EXE_canarygrid"), arguments)
    }

    pub(crate) fn shell(&self, script: &str) -> Command {
        let mut command = self.command("sh", "-c");
        command.arg(script).env("CANARYGRID", env!("CARGO_BIN_EXE_canarygrid"));
        command
    }
}

impl Background {
    pub(crate) fn start(mut command: Command) -> Result<Self> {
        Ok(Self(command.stdout(Stdio::null()).stderr(Stdio::null()).spawn()?))
    }

    /// `field` is VmRSS for now, or VmHWM for the peak.
    pub(crate) fn memory_mb(&self, field: &str) -> Result<f64> {
        memory_mb(self.0.id(), field)
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).ok();
    }
}

pub(crate) fn memory_mb(process: u32, field: &str) -> Result<f64> {
    let status = std::fs::read_to_string(format!("/proc/{process}/status"))?;
    let line = status.lines().find(|line| line.starts_with(field));
    let kilobytes = line.and_then(|line| line.split_whitespace().nth(1)).ok_or("it has ended")?;
    Ok(kilobytes.parse::<f64>()? / 1024.0)
}

/// Gives what it printed.
pub(crate) fn run(mut command: Command) -> Result<String> {
    let output = command.output()?;
    if !output.status.success() {
        return Err(format!("{command:?}: {}", String::from_utf8_lossy(&output.stderr)).into());
    }
    Ok(String::from_utf8(output.stdout)?)
}

pub(crate) fn seconds(command: Command) -> Result<f64> {
    let started = Instant::now();
    run(command).map(|_| started.elapsed().as_secs_f64())
}

/// The total seconds of each. They take turns, so that a busy minute falls on all.
pub(crate) fn in_turn<const N: usize>(
    rounds: usize,
    commands: [&dyn Fn() -> Command; N],
) -> Result<[f64; N]> {
    let mut totals = [0.0; N];
    for _ in 0..rounds {
        for (total, command) in totals.iter_mut().zip(commands) {
            *total += seconds(command())?;
        }
    }
    Ok(totals)
}
