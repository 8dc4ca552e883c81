//! Exit codes, and which one each kind of error earns.

use std::fmt::Display;

use canarygrid_analysis::Verdict;
use canarygrid_evidence::EvidenceError;
use canarygrid_harnesses::ManifestError;
use canarygrid_scenarios::{ScenarioError, TreeError, YamlError};
use canarygrid_store::StoreError;
use canarygrid_worker::{InstallError, SandboxError};
use tonic::{Code, Status};

/// Published API: scripts depend on these numbers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Exit {
    Pass = 0,
    Regression = 1,
    BadInput = 2,
    Inconclusive = 3,
    Infrastructure = 4,
    Interrupted = 130,
}

/// Why a command could not do its work.
#[derive(Debug)]
pub(crate) struct Failure {
    pub(crate) exit: Exit,
    pub(crate) message: String,
}

pub(crate) type Result<T> = std::result::Result<T, Failure>;

impl Failure {
    pub(crate) fn input(message: impl Display) -> Self {
        Self { exit: Exit::BadInput, message: message.to_string() }
    }

    pub(crate) fn infrastructure(message: impl Display) -> Self {
        Self { exit: Exit::Infrastructure, message: message.to_string() }
    }

    pub(crate) fn interrupted(message: impl Display) -> Self {
        Self { exit: Exit::Interrupted, message: message.to_string() }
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

macro_rules! bad_input {
    ($($error:ty),*) => {$(
        impl From<$error> for Failure {
            fn from(error: $error) -> Self {
                Self::input(error)
            }
        }
    )*};
}

bad_input!(ManifestError, ScenarioError, TreeError, YamlError);

impl From<SandboxError> for Failure {
    fn from(error: SandboxError) -> Self {
        Self::infrastructure(error)
    }
}

impl From<InstallError> for Failure {
    fn from(error: InstallError) -> Self {
        match error {
            InstallError::UnknownVersion { .. }
            | InstallError::UnknownPackage(_)
            | InstallError::Lacks { .. } => Self::input(error),
            _ => Self::infrastructure(error),
        }
    }
}

impl From<StoreError> for Failure {
    fn from(error: StoreError) -> Self {
        match error {
            StoreError::Full(_) | StoreError::Write { .. } | StoreError::Bucket { .. } => {
                Self::infrastructure(error)
            }
            _ => Self::input(error),
        }
    }
}

impl From<EvidenceError> for Failure {
    fn from(error: EvidenceError) -> Self {
        match error {
            EvidenceError::Store(error) => error.into(),
            _ => Self::input(error),
        }
    }
}

impl From<Status> for Failure {
    fn from(status: Status) -> Self {
        match status.code() {
            Code::InvalidArgument
            | Code::FailedPrecondition
            | Code::AlreadyExists
            | Code::NotFound
            | Code::Unauthenticated
            | Code::PermissionDenied => Self::input(status.message()),
            _ => Self::infrastructure(canarygrid_proto::cause(&status)),
        }
    }
}
