//! This module finds files in canarygrid's own source tree.

use std::path::{Path, PathBuf};

/// Returns the full path of a file or folder in the repository.
pub(crate) fn path(relative: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(relative)
}

/// Reads a text file of the repository.
#[track_caller]
pub(crate) fn read(relative: &str) -> String {
    match std::fs::read_to_string(path(relative)) {
        Ok(text) => text,
        Err(error) => panic!("cannot read {relative}: {error}"),
    }
}

/// Reads the manifest of a built-in harness.
pub(crate) fn read_manifest(harness: &str) -> String {
    read(&format!("harnesses/manifests/{harness}.yaml"))
}

/// Reads one of the sample logs that the transcript crate is tested with.
pub(crate) fn read_sample_log(name: &str) -> String {
    read(&format!("crates/transcript/tests/logs/{name}"))
}
