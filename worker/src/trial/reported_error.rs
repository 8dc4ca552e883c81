//! This module finds a provider's error in the output of a harness that bypasses the gateway. No wire
//! log shows such an error, so without this the agent would be blamed for it.

use canarygrid_harnesses::Manifest;
use canarygrid_store::InfraError;
use regex::RegexSet;

use crate::attempt_error::AttemptError;
use crate::sandbox::CommandOutput;

const MAX_QUOTED_CHARS: usize = 500;

/// Returns the error that the manifest's `provider_errors` find in the output of a failed harness.
pub(super) fn find_reported_error(
    manifest: &Manifest,
    output: &CommandOutput,
) -> Option<AttemptError> {
    output.exit_code().filter(|code| *code != 0)?;
    let stderr = String::from_utf8_lossy(&output.stderr);
    let quote_match = |patterns: &[String]| {
        let patterns = RegexSet::new(patterns).ok()?;
        let line = stderr.lines().rfind(|line| patterns.is_match(line))?;
        Some(format!("{} reports: {:.MAX_QUOTED_CHARS$}", manifest.name, line.trim()))
    };

    if let Some(words) = quote_match(&manifest.provider_errors.key) {
        let detail = format!("{words}; correct {}", manifest.secrets.join(" and "));
        return Some(AttemptError { reason: InfraError::Provider, detail, stops_run: true });
    }
    quote_match(&manifest.provider_errors.other)
        .map(|words| AttemptError::new(InfraError::Provider, words))
}
