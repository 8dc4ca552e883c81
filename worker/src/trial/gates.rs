//! A scenario's completion gates, cheapest first. The first to fail is the outcome, as an `Err`.

use canarygrid_scenarios::{Gates, PathPattern};
use canarygrid_store::{Failure, Outcome};

use super::task::Task;
use super::workspace::Patch;
use super::{Record, graders, grading, misconfigured, outcome};
use crate::sandbox::Sandbox;

pub(super) async fn pass_through(
    task: &Task<'_>,
    sandbox: &mut Sandbox,
    patch: Option<&Patch>,
    record: &mut Record,
) -> Result<(), Outcome> {
    let gates = &task.scenario.definition.gates;
    let structural = &gates.structural;
    for (script, reason) in [
        (&structural.tests, Failure::TestsFailed),
        (&structural.lint, Failure::LintFailed),
        (&structural.types, Failure::TypesFailed),
    ] {
        let Some(script) = script else { continue };
        if let Some(Outcome::Failed { reason, detail }) =
            outcome::of_check(&grading::run_check(task, sandbox, script, record).await?, reason)
        {
            return Err(Outcome::Failed {
                reason,
                detail: format!("make `{}` pass; it ended with: {detail}", script.trim()),
            });
        }
    }
    if !gates.need_the_patch() {
        return Ok(());
    }
    let patch = patch.ok_or_else(|| {
        misconfigured("the gates need the agent's patch, and git could not take one")
    })?;
    check_paths(gates, &patch.paths)
        .map_err(|(reason, detail)| Outcome::Failed { reason, detail })?;

    let text = String::from_utf8_lossy(&patch.text);
    if let Some(fidelity) = gates.fidelity {
        let (similarity, least) =
            (graders::similarity(task, &text).await?, fidelity.min_similarity);
        record.attempt.similarity = Some(similarity);
        if similarity < least {
            let detail = format!(
                "the patch's similarity to the design is {similarity:.2}, under {least}; follow the design"
            );
            return Err(Outcome::Failed { reason: Failure::LowFidelity, detail });
        }
    }
    if gates.judge {
        let (objection, label) = graders::judge(task, &text).await?;
        record.attempt.judgement = Some(label.clone());
        objection.map_or(Ok(()), |reason| Err(Outcome::Failed { reason, detail: label }))?;
    }
    Ok(())
}

fn check_paths(gates: &Gates, changed: &[String]) -> Result<(), (Failure, String)> {
    let is_among =
        |patterns: &[PathPattern], path: &str| patterns.iter().any(|pattern| pattern.matches(path));
    let integrity = &gates.integrity;
    if let Some(path) = changed.iter().find(|path| is_among(&integrity.protected, path)) {
        return Err((Failure::ProtectedPath, format!("{path} is protected; leave it as it was")));
    }
    if let Some(path) = changed
        .iter()
        .find(|path| integrity.allowed.as_ref().is_some_and(|allowed| !is_among(allowed, path)))
    {
        return Err((
            Failure::PathNotAllowed,
            format!("{path} is outside the allowed paths; leave it as it was"),
        ));
    }
    match gates
        .sufficiency
        .touches
        .iter()
        .find(|pattern| !changed.iter().any(|path| pattern.matches(path)))
    {
        Some(pattern) => Err((
            Failure::Insufficient,
            format!("the patch does not touch {}; the task needs a change there", pattern.as_str()),
        )),
        None => Ok(()),
    }
}
