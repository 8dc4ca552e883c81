//! This module runs one of a scenario's shell commands as the grader. That is either the success
//! check, or a completion gate that runs tests, a linter or a type checker.

use canarygrid_store::{CHECK_LOG, Failure};

use super::broken_check::refuse_broken_check;
use super::layout::build_check_command;
use crate::attempt_error::AttemptError;
use crate::sandbox::{CommandEnd, CommandOutput, Sandbox};
use crate::trial::outcome::TrialFailure;
use crate::trial::prepare::PreparedTrial;
use crate::trial::record::AttemptRecord;

/// Runs `script` in the workspace, and adds its output to the attempt's check log.
///
/// Returns `None` if the script succeeds. Otherwise it returns a failure, whose reason is `reason`
/// unless the script ran out of time or memory. It is an error if the script can never start.
pub(super) async fn run_check(
    trial: &PreparedTrial<'_>,
    sandbox: &mut Sandbox,
    script: &str,
    reason: Failure,
    record: &mut AttemptRecord,
) -> Result<Option<TrialFailure>, AttemptError> {
    let output = sandbox.run(build_check_command(trial, script)).await?;

    let mut log = record.read_file(CHECK_LOG)?;
    log.extend(output.combined_output());
    record.add_file(CHECK_LOG, log);

    let failure = find_failure(&output, reason);
    if failure.is_some() {
        Box::pin(refuse_broken_check(trial, script, &output)).await?;
    }
    Ok(failure)
}

fn find_failure(output: &CommandOutput, reason: Failure) -> Option<TrialFailure> {
    let failure = match &output.end {
        CommandEnd::Exited(0) => return None,
        CommandEnd::Exited(_) | CommandEnd::Signalled(_) => {
            TrialFailure::new(reason, output.last_line())
        }
        CommandEnd::FailedToStart(cause) => TrialFailure::new(reason, cause),
        CommandEnd::TimedOut => {
            let detail = format!("stopped after {:.0?}", output.duration);
            TrialFailure::new(Failure::CheckTimedOut, detail)
        }
        CommandEnd::OutOfMemory => {
            TrialFailure::new(Failure::OutOfMemory, "the check ran out of memory")
        }
    };
    Some(failure)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::trial::test_support::output;

    #[test]
    fn a_check_passes_if_it_exits_with_zero() {
        let output = output(CommandEnd::Exited(0), "a warning");

        assert_eq!(find_failure(&output, Failure::CheckFailed), None);
    }

    #[test]
    fn a_failed_check_says_why_it_failed() {
        let cases = [
            (CommandEnd::Exited(1), "first\nlast\n", Failure::LintFailed, "last"),
            (CommandEnd::Signalled(6), "", Failure::LintFailed, "no output"),
            (CommandEnd::TimedOut, "", Failure::CheckTimedOut, "stopped after 3s"),
            (CommandEnd::OutOfMemory, "", Failure::OutOfMemory, "the check ran out of memory"),
        ];
        for (end, stderr, reason, detail) in cases {
            let failure = find_failure(&output(end, stderr), Failure::LintFailed);
            assert_eq!(failure, Some(TrialFailure::new(reason, detail)));
        }
    }
}
