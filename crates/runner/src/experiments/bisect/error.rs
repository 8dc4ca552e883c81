//! This module defines the errors that a search through releases can raise.

use canarygrid_worker::InstallError;

use crate::arms::ArmError;
use crate::error::{Classify, ErrorKind};
use crate::experiments::survey::SurveyError;
use crate::probes::SuiteError;
use crate::scenarios::ScenarioChoiceError;
use crate::session::SessionError;

/// The search cannot start, or it cannot judge a release.
#[derive(Debug, thiserror::Error)]
pub enum BisectError {
    #[error("--when: {problem}, and is none of {metrics}, success, probe.NAME")]
    UnknownCriterion { problem: String, metrics: String },
    #[error("--good {good} must be an earlier release than --bad {bad}")]
    WrongOrder { good: String, bad: String },
    #[error("{criterion} is the same in {good} and {bad}; `{diff_command}` shows what is not")]
    NoChange { criterion: String, good: String, bad: String, diff_command: String },
    #[error("{metric} is unknown for {arm}")]
    MetricUnknown { metric: &'static str, arm: String },
    /// The text says why a probe has no steady finding.
    #[error("{0}")]
    NoFinding(String),
    #[error("{arm} has no probe `{probe}`; `canarygrid probe {arm} --only overlay/` lists its own")]
    NoSuchProbe { probe: String, arm: String },
    #[error(transparent)]
    Probes(#[from] SuiteError),
    #[error(transparent)]
    Arm(#[from] ArmError),
    #[error(transparent)]
    Scenario(#[from] ScenarioChoiceError),
    #[error(transparent)]
    Install(#[from] InstallError),
    #[error(transparent)]
    Survey(#[from] SurveyError),
    #[error(transparent)]
    Session(#[from] SessionError),
}

impl Classify for BisectError {
    fn kind(&self) -> ErrorKind {
        match self {
            Self::UnknownCriterion { .. }
            | Self::WrongOrder { .. }
            | Self::NoChange { .. }
            | Self::NoSuchProbe { .. } => ErrorKind::BadInput,
            Self::MetricUnknown { .. } | Self::NoFinding(_) => ErrorKind::Infrastructure,
            Self::Probes(error) => error.kind(),
            Self::Arm(error) => error.kind(),
            Self::Scenario(error) => error.kind(),
            Self::Install(error) => error.kind(),
            Self::Survey(error) => error.kind(),
            Self::Session(error) => error.kind(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The search skips a release after any other error, so it must not mistake this one.
    #[test]
    fn an_interruption_is_recognized_through_every_wrapper() {
        let error = BisectError::from(SurveyError::from(SessionError::Interrupted));

        assert_eq!(error.kind(), ErrorKind::Interrupted);
        assert_eq!(error.to_string(), "interrupted");
    }
}
