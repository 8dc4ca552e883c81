//! A command to run in a sandbox, and how it ended.

use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::Duration;

use regex::bytes::Regex;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct User(pub(crate) u32);

impl User {
    pub(crate) const ROOT: Self = Self(0);
    pub(crate) const AGENT: Self = Self(1000);
    pub(crate) const GRADER: Self = Self(1001);
    pub(crate) const INSTALLER: Self = Self(65534);
}

pub(crate) struct Command {
    pub(super) user: User,
    /// The user's own number, unless it is changed.
    pub(crate) group: u32,
    pub(super) folder: String,
    /// Added to the image's own. Nothing comes from the host.
    pub(super) env: Vec<(String, String)>,
    pub(super) argv: Vec<String>,
    pub(super) timeout: Duration,
    /// A line of output after which the command counts as done, even if it lingers.
    pub(crate) done_when: Option<Regex>,
}

/// A command that has ended, along with every process that it started.
pub(crate) struct Finished {
    pub(crate) end: End,
    pub(crate) stdout: Vec<u8>,
    pub(crate) stderr: Vec<u8>,
    pub(crate) duration: Duration,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum End {
    Exited(i32),
    Signalled(i32),
    TimedOut,
    OutOfMemory,
    Unstartable(String),
}

impl Command {
    pub(crate) fn new(user: User, folder: &str, argv: Vec<String>, timeout: Duration) -> Self {
        Self {
            user,
            group: user.0,
            folder: folder.to_owned(),
            env: Vec::new(),
            argv,
            timeout,
            done_when: None,
        }
    }

    pub(crate) fn script(user: User, folder: &str, script: &str, timeout: Duration) -> Self {
        Self::new(user, folder, ["sh", "-c", script, "sh"].map(String::from).to_vec(), timeout)
    }

    pub(crate) fn with_arguments(
        mut self,
        arguments: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        self.argv.extend(arguments.into_iter().map(Into::into));
        self
    }

    /// A later value replaces an earlier one.
    pub(crate) fn with_env(
        mut self,
        env: impl IntoIterator<Item = (impl Into<String>, impl Into<String>)>,
    ) -> Self {
        self.env.extend(env.into_iter().map(|(name, value)| (name.into(), value.into())));
        self
    }
}

impl From<ExitStatus> for End {
    fn from(status: ExitStatus) -> Self {
        status
            .code()
            .map_or_else(|| Self::Signalled(status.signal().unwrap_or_default()), Self::Exited)
    }
}
