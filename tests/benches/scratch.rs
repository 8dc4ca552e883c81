//! Each benchmark works in a temporary folder, and builds its commands here.

use std::path::PathBuf;
use std::process::Command;

use crate::process::Result;

const CANARYGRID: &str = env!("CARGO_BIN_EXE_canarygrid");

/// A command needs these to reach Docker and the package mirrors. No model key is among them.
const INHERITED_VARIABLES: [&str; 7] = [
    "PATH",
    "DOCKER_HOST",
    "SSL_CERT_FILE",
    "PIP_INDEX_URL",
    "CANARYGRID_DEBIAN_MIRROR",
    "HTTPS_PROXY",
    "https_proxy",
];

/// A temporary folder in which commands run.
pub(crate) struct Scratch(tempfile::TempDir);

impl Scratch {
    /// Creates the folder below `target`, because /tmp may be held in memory, where a durable write
    /// costs nothing.
    pub(crate) fn new() -> Result<Self> {
        Ok(Self(tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?))
    }

    pub(crate) fn path(&self, relative: &str) -> PathBuf {
        self.0.path().join(relative)
    }

    pub(crate) fn read(&self, relative: &str) -> Result<String> {
        Ok(std::fs::read_to_string(self.path(relative))?)
    }

    pub(crate) fn write(&self, relative: &str, text: &str) -> Result {
        let path = self.path(relative);
        if let Some(folder) = path.parent() {
            std::fs::create_dir_all(folder)?;
        }
        Ok(std::fs::write(path, text)?)
    }

    /// Writes a scenario named `no-op`, which asks for nothing and always passes.
    pub(crate) fn write_no_op_scenario(&self) -> Result {
        self.write("no-op/scenario.yaml", "prompt: Do nothing.\nsuccess: 'true'\n")
    }

    /// Builds a command whose `arguments` are split at spaces.
    pub(crate) fn command(&self, program: &str, arguments: &str) -> Command {
        let mut command = Command::new(program);
        command.args(arguments.split_whitespace()).current_dir(&self.0).env_clear();
        for name in INHERITED_VARIABLES {
            if let Some(value) = std::env::var_os(name) {
                command.env(name, value);
            }
        }
        command
    }

    pub(crate) fn canarygrid(&self, arguments: &str) -> Command {
        self.command(CANARYGRID, arguments)
    }

    /// Builds a shell command, which finds the binary in `$CANARYGRID`.
    pub(crate) fn shell(&self, script: &str) -> Command {
        let mut command = self.command("sh", "-c");
        command.arg(script).env("CANARYGRID", CANARYGRID);
        command
    }
}
