//! This module sorts errors into the three kinds that callers treat differently.
//!
//! Each area of this crate has its own error type and implements [`Classify`] beside it. The errors
//! of the other crates are classified here.

use canarygrid_evidence::EvidenceError;
use canarygrid_evidence::sources::SourceError;
use canarygrid_harnesses::ManifestError;
use canarygrid_scenarios::ScenarioError;
use canarygrid_store::StoreError;
use canarygrid_worker::{InstallError, SandboxError};

/// Says who can put an error right.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ErrorKind {
    /// The user must change a flag, a file or a variable. Trying again will not help.
    BadInput,
    /// Something that canarygrid depends on failed, such as Docker, a disk or the network.
    Infrastructure,
    /// The user asked for the work to stop.
    Interrupted,
}

/// An error that knows which kind it is.
pub trait Classify: std::error::Error {
    /// Returns the kind of this error.
    fn kind(&self) -> ErrorKind;
}

impl Classify for ManifestError {
    fn kind(&self) -> ErrorKind {
        ErrorKind::BadInput
    }
}

impl Classify for ScenarioError {
    fn kind(&self) -> ErrorKind {
        ErrorKind::BadInput
    }
}

impl Classify for SandboxError {
    fn kind(&self) -> ErrorKind {
        ErrorKind::Infrastructure
    }
}

impl Classify for InstallError {
    fn kind(&self) -> ErrorKind {
        match self {
            Self::UnknownVersion { .. } | Self::UnknownPackage(_) | Self::Lacks { .. } => {
                ErrorKind::BadInput
            }
            _ => ErrorKind::Infrastructure,
        }
    }
}

impl Classify for StoreError {
    fn kind(&self) -> ErrorKind {
        match self {
            Self::Full(_) | Self::Write { .. } | Self::Bucket { .. } => ErrorKind::Infrastructure,
            _ => ErrorKind::BadInput,
        }
    }
}

impl Classify for EvidenceError {
    fn kind(&self) -> ErrorKind {
        match self {
            Self::Store(error) => error.kind(),
            _ => ErrorKind::BadInput,
        }
    }
}

impl Classify for SourceError {
    fn kind(&self) -> ErrorKind {
        if self.is_infrastructure() { ErrorKind::Infrastructure } else { ErrorKind::BadInput }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_disk_is_infrastructure_even_when_it_is_wrapped() {
        let full = || StoreError::Full("run".to_owned());

        assert_eq!(full().kind(), ErrorKind::Infrastructure);
        assert_eq!(EvidenceError::Store(full()).kind(), ErrorKind::Infrastructure);
    }

    #[test]
    fn a_wrong_folder_is_bad_input() {
        assert_eq!(StoreError::Foreign("run".to_owned()).kind(), ErrorKind::BadInput);
        assert_eq!(EvidenceError::NoPlan("run".to_owned()).kind(), ErrorKind::BadInput);
    }

    #[test]
    fn an_unknown_package_is_bad_input_and_a_failed_download_is_not() {
        let unknown = InstallError::UnknownPackage("agent".to_owned());
        let failed = InstallError::Download { what: "agent".to_owned(), cause: "503".to_owned() };

        assert_eq!(unknown.kind(), ErrorKind::BadInput);
        assert_eq!(failed.kind(), ErrorKind::Infrastructure);
    }
}
