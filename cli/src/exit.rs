//! This module defines the exit codes, and maps verdicts and errors to them.

use std::fmt::Display;

use canarygrid_analysis::Verdict;
use canarygrid_runner::{Classify, ErrorKind};

/// The program's exit code. Scripts depend on these numbers, so they never change.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Exit {
    Pass = 0,
    Regression = 1,
    BadInput = 2,
    Inconclusive = 3,
    Infrastructure = 4,
    Interrupted = 130,
}

/// The reason that a command could not do its work, and the code with which to exit.
#[derive(Debug)]
pub(crate) struct CommandError {
    pub(crate) exit: Exit,
    pub(crate) message: String,
}

/// The result of a command, or of a part of one.
pub(crate) type Result<T> = std::result::Result<T, CommandError>;

impl CommandError {
    pub(crate) fn bad_input(message: impl Display) -> Self {
        Self { exit: Exit::BadInput, message: message.to_string() }
    }

    pub(crate) fn infrastructure(message: impl Display) -> Self {
        Self { exit: Exit::Infrastructure, message: message.to_string() }
    }
}

impl<E: Classify> From<E> for CommandError {
    fn from(error: E) -> Self {
        let exit = match error.kind() {
            ErrorKind::BadInput => Exit::BadInput,
            ErrorKind::Infrastructure => Exit::Infrastructure,
            ErrorKind::Interrupted => Exit::Interrupted,
        };
        Self { exit, message: error.to_string() }
    }
}

impl From<Verdict> for Exit {
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Pass => Self::Pass,
            Verdict::Inconclusive => Self::Inconclusive,
            Verdict::Regression => Self::Regression,
        }
    }
}
