//! This module checks a scenario's completion gates, which are its extra conditions for passing.
//!
//! The cheapest gates come first, and the first one that fails decides the outcome.

use canarygrid_scenarios::{CompletionGates, PathPattern};
use canarygrid_store::Failure;

use super::check::run_check;
use super::judge::ask_judge;
use super::patch::AgentPatch;
use super::similarity::measure_similarity;
use crate::attempt_error::AttemptError;
use crate::sandbox::Sandbox;
use crate::trial::outcome::TrialFailure;
use crate::trial::prepare::PreparedTrial;
use crate::trial::record::AttemptRecord;

/// Returns the failure of the first completion gate that the work does not pass, if there is one.
pub(super) async fn check_completion_gates(
    trial: &PreparedTrial<'_>,
    sandbox: &mut Sandbox,
    patch: Option<&AgentPatch>,
    record: &mut AttemptRecord,
) -> Result<Option<TrialFailure>, AttemptError> {
    if let Some(failure) = check_commands(trial, sandbox, record).await? {
        return Ok(Some(failure));
    }

    let gates = &trial.scenario.definition.gates;
    if !gates.need_the_patch() {
        return Ok(None);
    }
    let Some(patch) = patch else {
        return Err(AttemptError::misconfigured(
            "the gates need the agent's patch, and the image has no git to take one",
        ));
    };
    if let Some(failure) = check_paths(gates, &patch.changed_paths) {
        return Ok(Some(failure));
    }

    if gates.fidelity.is_none() && !gates.judge {
        return Ok(None);
    }
    match &patch.diff {
        Ok(diff) => check_with_models(trial, &String::from_utf8_lossy(diff), record).await,
        Err(reason) => Ok(Some(TrialFailure::ungradable(&reason.to_string()))),
    }
}

/// Runs the scenario's tests, linter and type checker.
async fn check_commands(
    trial: &PreparedTrial<'_>,
    sandbox: &mut Sandbox,
    record: &mut AttemptRecord,
) -> Result<Option<TrialFailure>, AttemptError> {
    let structural = &trial.scenario.definition.gates.structural;
    let commands = [
        (&structural.tests, Failure::TestsFailed),
        (&structural.lint, Failure::LintFailed),
        (&structural.types, Failure::TypesFailed),
    ];

    for (script, reason) in commands {
        if let Some(script) = script
            && let Some(failure) = run_check(trial, sandbox, script, reason, record).await?
        {
            let detail =
                format!("make `{}` pass; it ended with: {}", script.trim(), failure.detail);
            return Ok(Some(TrialFailure::new(failure.reason, detail)));
        }
    }
    Ok(None)
}

/// Checks that the agent changed only the paths that it may change, and all that it must change.
fn check_paths(gates: &CompletionGates, changed_paths: &[String]) -> Option<TrialFailure> {
    let protected = &gates.integrity.protected;
    if let Some(path) = changed_paths.iter().find(|path| matches_any(protected, path)) {
        let detail = format!("{path} is protected; leave it as it was");
        return Some(TrialFailure::new(Failure::ProtectedPath, detail));
    }

    if let Some(allowed) = &gates.integrity.allowed
        && let Some(path) = changed_paths.iter().find(|path| !matches_any(allowed, path))
    {
        let detail = format!("{path} is outside the allowed paths; leave it as it was");
        return Some(TrialFailure::new(Failure::PathNotAllowed, detail));
    }

    for required in &gates.sufficiency.touches {
        if !changed_paths.iter().any(|path| required.matches(path)) {
            let pattern = required.as_str();
            let detail =
                format!("the patch does not touch {pattern}; the task needs a change there");
            return Some(TrialFailure::new(Failure::Insufficient, detail));
        }
    }
    None
}

fn matches_any(patterns: &[PathPattern], path: &str) -> bool {
    patterns.iter().any(|pattern| pattern.matches(path))
}

/// Compares the patch with the scenario's design, and then asks the judge about it.
async fn check_with_models(
    trial: &PreparedTrial<'_>,
    diff: &str,
    record: &mut AttemptRecord,
) -> Result<Option<TrialFailure>, AttemptError> {
    let gates = &trial.scenario.definition.gates;

    if let Some(fidelity) = gates.fidelity {
        let similarity = measure_similarity(trial, diff).await?;
        record.similarity = Some(similarity);

        let minimum = fidelity.min_similarity;
        if similarity < minimum {
            let detail = format!(
                "the patch's similarity to the design is {similarity:.2}, under {minimum}; follow the design"
            );
            return Ok(Some(TrialFailure::new(Failure::LowFidelity, detail)));
        }
    }

    if gates.judge {
        let judgement = ask_judge(trial, diff).await?;
        record.judgement = Some(judgement.explanation.clone());
        return Ok(judgement.into_failure());
    }
    Ok(None)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn find_reason(changed_paths: &[&str]) -> Option<Failure> {
        let gates = json!({
            "integrity": {"allowed": ["src", "README.md"], "protected": ["src/generated"]},
            "sufficiency": {"touches": ["src/*.py"]},
        });
        let gates: CompletionGates = serde_json::from_value(gates).unwrap();
        let changed_paths: Vec<String> = changed_paths.iter().map(ToString::to_string).collect();
        check_paths(&gates, &changed_paths).map(|failure| failure.reason)
    }

    #[test]
    fn a_patch_passes_if_it_stays_within_the_allowed_paths_and_touches_the_required_ones() {
        assert_eq!(find_reason(&["src/app.py", "README.md"]), None);
    }

    #[test]
    fn a_protected_path_is_reported_before_any_other_fault() {
        assert_eq!(find_reason(&["setup.py", "src/generated/a.py"]), Some(Failure::ProtectedPath));
    }

    #[test]
    fn a_path_outside_the_allowed_ones_fails() {
        assert_eq!(find_reason(&["src/app.py", "setup.py"]), Some(Failure::PathNotAllowed));
    }

    #[test]
    fn a_patch_that_misses_a_required_path_fails() {
        assert_eq!(find_reason(&["README.md"]), Some(Failure::Insufficient));
        assert_eq!(find_reason(&[]), Some(Failure::Insufficient));
    }
}
