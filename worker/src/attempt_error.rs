//! This module defines the error that ends an attempt for a reason that is not the agent's.
//!
//! A trial that the agent fails is not an error. That is a result, which `trial/outcome.rs`
//! defines.

use std::fmt::Display;

use canarygrid_gateway::Halt;
use canarygrid_store::{InfraError, Outcome};
use canarygrid_wire::ErrorCause;

use crate::install::InstallError;
use crate::sandbox::SandboxError;

/// An infrastructure error. It is reported as the attempt's outcome, and is never scored.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{detail}")]
pub(crate) struct AttemptError {
    /// The coordinator decides from this how often to try the trial again.
    pub(crate) reason: InfraError,
    /// This tells the user what happened.
    pub(crate) detail: String,
    /// This is true if every other trial would end in the same way, so that the run should stop.
    pub(crate) stops_run: bool,
}

impl AttemptError {
    /// Returns an error with this reason and message.
    pub(crate) fn new(reason: InfraError, detail: impl Display) -> Self {
        Self { reason, detail: detail.to_string(), stops_run: false }
    }

    /// Returns the error for a call that a provider did not answer, for the given `cause`.
    pub(crate) fn of_provider(reason: InfraError, cause: ErrorCause, detail: impl Display) -> Self {
        if cause != ErrorCause::Key {
            return Self::new(reason, detail);
        }
        let detail =
            format!("{detail}; correct the provider's key, which `canarygrid doctor` checks");
        Self { reason, detail, stops_run: true }
    }

    /// Returns the error for a trial that cannot work as planned, so that a retry would not help.
    pub(crate) fn misconfigured(detail: impl Display) -> Self {
        Self::new(InfraError::Misconfigured, detail)
    }
}

impl From<SandboxError> for AttemptError {
    fn from(error: SandboxError) -> Self {
        Self::new(InfraError::Sandbox, error)
    }
}

impl From<InstallError> for AttemptError {
    fn from(error: InstallError) -> Self {
        match error {
            InstallError::Sandbox(error) => error.into(),
            InstallError::Lacks { .. } => Self::misconfigured(error),
            _ => Self::new(InfraError::Install, error),
        }
    }
}

impl From<Halt> for AttemptError {
    fn from(halt: Halt) -> Self {
        let reason = match halt {
            Halt::TrialCap(_) | Halt::RunCap(_) => InfraError::BudgetSpent,
            Halt::RunEnded => InfraError::Cancelled,
            Halt::Unpriced(_) => InfraError::Misconfigured,
        };
        Self::new(reason, halt)
    }
}

impl From<AttemptError> for Outcome {
    fn from(error: AttemptError) -> Self {
        Self::InfrastructureError { reason: error.reason, detail: error.detail }
    }
}
