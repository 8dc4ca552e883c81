//! This module checks transcripts with Harbor's validator, which is the authority on ATIF.

use std::path::PathBuf;
use std::process::Command;

use crate::support::{process, repository};

const VALIDATE_SCRIPT: &str = "import sys
from harbor.utils.trajectory_validator import TrajectoryValidator
for path in sys.argv[1:]:
    validator = TrajectoryValidator()
    assert validator.validate(path), (path, validator.errors)";

/// Fails the test unless there is at least one transcript, and all of them are valid ATIF.
#[track_caller]
pub(crate) fn assert_valid_atif(transcripts: &[PathBuf]) {
    let harbor = repository::path("target/tools/harbor");
    assert!(harbor.exists(), "Harbor is not installed; run scripts/install-test-tools");
    assert!(!transcripts.is_empty(), "there is no transcript to check");

    let mut python = Command::new("python3");
    python.args(["-S", "-c", VALIDATE_SCRIPT]).args(transcripts).env("PYTHONPATH", harbor);
    process::run(&mut python).expect_code(0);
}
