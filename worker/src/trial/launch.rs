//! This module runs the shell commands that a scenario's `launch` puts around the harness.

use canarygrid_scenarios::Launch;
use canarygrid_store::INSPECTIONS;

use super::agent_sandbox::AgentSandbox;
use super::record::AttemptRecord;
use crate::attempt_error::AttemptError;
use crate::sandbox::CommandEnd;

/// Runs `launch.before`. If that fails, the harness would not be in the scenario's situation.
pub(super) async fn run_before(
    launch: &Launch,
    sandbox: &mut AgentSandbox<'_>,
) -> Result<(), AttemptError> {
    let Some(script) = &launch.before else {
        return Ok(());
    };
    let output = sandbox.run_script(script, &[]).await?;
    let cause = match &output.end {
        CommandEnd::Exited(0) => return Ok(()),
        CommandEnd::TimedOut => "it ran for longer than `check_timeout`".to_owned(),
        CommandEnd::FailedToStart(reason) => reason.clone(),
        _ => output.last_line(),
    };
    Err(AttemptError::misconfigured(format!("the scenario's `launch.before` failed: {cause}")))
}

/// Runs the commands of `launch.inspect`, and adds the output of each that succeeds to `record`.
pub(super) async fn run_inspections(
    launch: &Launch,
    sandbox: &mut AgentSandbox<'_>,
    record: &mut AttemptRecord,
) -> Result<(), AttemptError> {
    for (index, script) in launch.inspect.iter().enumerate() {
        let output = sandbox.run_script(script, &[]).await?;
        if output.succeeded() {
            record.add_file(&format!("{INSPECTIONS}/{index}"), output.stdout);
        }
    }
    Ok(())
}
