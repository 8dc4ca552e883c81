//! This module decides what the way in which an agent ended means for its trial: whether its work
//! is graded, whether it has already failed, or whether the fault is not the agent's.

use canarygrid_gateway::{Halt, SkippedStep};
use canarygrid_store::{Failure, InfraError};
use canarygrid_wire::{Call, CallError, ErrorCause, Lane, Mode, WireLog};

use super::outcome::{CANNOT_TAKE_TURNS, GradedOutcome, IGNORES_PRELOAD, TrialFailure};
use crate::attempt_error::AttemptError;
use crate::sandbox::{CommandEnd, CommandOutput};

/// All that grading needs to know about an agent that has ended.
pub(super) struct AgentResult {
    pub(super) ending: AgentEnding,
    /// This is the agent's last message, which the success check may read.
    pub(super) final_message: String,
}

/// What the way in which an agent ended means for its trial.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum AgentEnding {
    /// The agent ran to its end, so its work decides the outcome.
    Finished {
        /// If this is set, it explains a failed success check better than the check itself does.
        /// It has no effect if the check passes.
        outcome_if_check_fails: Option<GradedOutcome>,
    },
    /// The agent has failed whatever its work is like, for example because it ran out of time.
    Failed(TrialFailure),
    /// The agent could not do its work, for a reason that is not its own.
    Interrupted(AttemptError),
    /// The agent was not in the scenario's situation, so its work shows nothing.
    Unsupported { detail: String },
}

impl AgentEnding {
    /// Returns the ending of a harness that cannot take the scenario's turns, for this `reason`.
    pub(super) fn cannot_take_turns(reason: &str) -> Self {
        Self::Unsupported { detail: format!("{CANNOT_TAKE_TURNS}: {reason}") }
    }
}

/// What was observed while an agent ran.
pub(super) struct AgentObservations<'a> {
    pub(super) mode: Mode,
    /// This says whether the scenario has a reference solution for the scripted model to play.
    pub(super) has_solution: bool,
    pub(super) output: &'a CommandOutput,
    /// These are the calls that passed through the gateway.
    pub(super) calls: &'a [Call],
    /// If a budget made the gateway refuse a call, this says why.
    pub(super) halt: Option<Halt>,
    /// If a live agent's conversation with its model ended in an error, this is that error.
    pub(super) final_error: Option<CallError>,
    /// This is true if the agent ended while this process was stopped, and answered no calls.
    pub(super) ended_while_stopped: bool,
    /// These are the scripted steps that the harness could not perform.
    pub(super) skipped_steps: &'a [SkippedStep],
    /// This is what [`offered_no_tools`] says of the trial.
    pub(super) offered_no_tools: bool,
    /// This is the number of a turn that the agent never finished, or was never given.
    pub(super) unfinished_turn: Option<usize>,
    /// This is true if idle time passed, and no process that saw it ever opened a connection.
    pub(super) missed_idle_time: bool,
}

impl AgentObservations<'_> {
    /// Decides how the agent ended. The causes outside the agent come first, because they can make
    /// its process end in any way.
    pub(super) fn decide_ending(&self) -> AgentEnding {
        match &self.halt {
            Some(halt @ Halt::TrialCap(_)) => return fail(Failure::OverBudget, halt.to_string()),
            Some(halt) => return AgentEnding::Interrupted(halt.clone().into()),
            None => {}
        }

        let called_a_model = self.calls.iter().any(|call| call.lane.is_some());
        if self.mode == Mode::Scripted && called_a_model && !self.has_solution {
            return AgentEnding::Interrupted(no_solution_error());
        }
        if let Some(error) = &self.final_error
            && error.cause != ErrorCause::Request
        {
            let error = AttemptError::of_provider(InfraError::Provider, error.cause, error);
            return AgentEnding::Interrupted(error);
        }
        let has_given_up = self.output.exit_code().is_some_and(|code| code != 0);
        if self.ended_while_stopped && called_a_model && has_given_up {
            let detail = "the agent gave up while canarygrid was stopped";
            return AgentEnding::Interrupted(AttemptError::new(InfraError::Sandbox, detail));
        }

        if self.missed_idle_time && !self.calls.is_empty() {
            return AgentEnding::cannot_take_turns(IGNORES_PRELOAD);
        }

        match &self.output.end {
            CommandEnd::Exited(code) => {
                if let Some(turn) = self.unfinished_turn {
                    let cause = format!("exit {code}: {}", self.output.last_line());
                    return AgentEnding::Failed(TrialFailure::unfinished(turn, &cause));
                }
                AgentEnding::Finished { outcome_if_check_fails: self.explain_failed_check(*code) }
            }
            CommandEnd::FailedToStart(reason) => {
                let detail = format!("{reason}; check the manifest's `command` and `install`");
                AgentEnding::Interrupted(AttemptError::misconfigured(detail))
            }
            CommandEnd::TimedOut => {
                fail(Failure::AgentTimedOut, format!("stopped after {:.0?}", self.output.duration))
            }
            CommandEnd::OutOfMemory => fail(Failure::OutOfMemory, "the agent ran out of memory"),
            CommandEnd::Signalled(signal) => {
                fail(Failure::AgentCrashed, format!("the agent was killed by signal {signal}"))
            }
        }
    }

    /// An exit code can explain a failure but never causes one, because harnesses often exit with
    /// the wrong code.
    fn explain_failed_check(&self, exit_code: i32) -> Option<GradedOutcome> {
        if let Some(step) = self.skipped_steps.iter().find(|step| step.consequential) {
            let detail = format!("the harness cannot play step {} ({})", step.number, step.kind);
            return Some(GradedOutcome::Unsupported { detail });
        }
        // Harnesses exit with different codes after the same error, and the reason must not differ.
        if let Some(error) = &self.final_error {
            let detail = format!("its last request was refused; {error}");
            return Some(GradedOutcome::Failed(TrialFailure::new(Failure::AgentCrashed, detail)));
        }
        if exit_code > 0 {
            let detail = format!("exit {exit_code}: {}", self.output.last_line());
            return Some(GradedOutcome::Failed(TrialFailure::new(Failure::AgentCrashed, detail)));
        }
        if self.mode == Mode::Scripted && self.offered_no_tools {
            let detail = "no step was played, because the harness offered its model no tools; \
                          check the model's name and the manifest's `dialect`";
            return Some(GradedOutcome::Unsupported { detail: detail.to_owned() });
        }
        None
    }
}

/// Returns true if the harness called a model, but never in its main conversation and never with a
/// tool. The scripted model then has no way to act.
pub(super) fn offered_no_tools(log: &WireLog) -> bool {
    let calls = log.calls();
    let mut requests = (0..calls.len()).filter_map(|index| log.request(index));
    calls.iter().any(|call| call.lane.is_some())
        && calls.iter().all(|call| call.lane != Some(Lane::Main))
        && requests.all(|request| request.tools.is_empty())
}

/// Returns the error for a trial that needs the reference solution of a scenario which has none.
pub(super) fn no_solution_error() -> AttemptError {
    AttemptError::misconfigured(
        "the scenario has no `solution` to play; add one, or use --mode live",
    )
}

fn fail(reason: Failure, detail: impl Into<String>) -> AgentEnding {
    AgentEnding::Failed(TrialFailure::new(reason, detail))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::trial::test_support::{model_call, output};

    const GRADE_THE_WORK: AgentEnding = AgentEnding::Finished { outcome_if_check_fails: None };

    fn observe(output: &CommandOutput) -> AgentObservations<'_> {
        AgentObservations {
            mode: Mode::Scripted,
            has_solution: true,
            output,
            calls: &[],
            halt: None,
            final_error: None,
            ended_while_stopped: false,
            skipped_steps: &[],
            offered_no_tools: false,
            unfinished_turn: None,
            missed_idle_time: false,
        }
    }

    fn finished_with(outcome: GradedOutcome) -> AgentEnding {
        AgentEnding::Finished { outcome_if_check_fails: Some(outcome) }
    }

    fn infra_error_of(ending: AgentEnding) -> InfraError {
        match ending {
            AgentEnding::Interrupted(error) => error.reason,
            other => panic!("{other:?} is not an infrastructure error"),
        }
    }

    #[test]
    fn the_work_of_an_agent_that_exits_is_graded_whatever_its_exit_code() {
        let success = output(CommandEnd::Exited(0), "");
        let error = output(CommandEnd::Exited(3), "no such file");

        assert_eq!(observe(&success).decide_ending(), GRADE_THE_WORK);
        let crash = TrialFailure::new(Failure::AgentCrashed, "exit 3: no such file");
        assert_eq!(observe(&error).decide_ending(), finished_with(GradedOutcome::Failed(crash)));
    }

    #[test]
    fn an_agent_that_is_killed_has_failed() {
        let cases = [
            (CommandEnd::TimedOut, Failure::AgentTimedOut, "stopped after 3s"),
            (CommandEnd::OutOfMemory, Failure::OutOfMemory, "the agent ran out of memory"),
            (CommandEnd::Signalled(11), Failure::AgentCrashed, "the agent was killed by signal 11"),
        ];
        for (end, reason, detail) in cases {
            assert_eq!(observe(&output(end, "")).decide_ending(), fail(reason, detail));
        }
    }

    #[test]
    fn an_agent_that_cannot_start_is_misconfigured() {
        let output = output(CommandEnd::FailedToStart("not found".to_owned()), "");

        assert_eq!(infra_error_of(observe(&output).decide_ending()), InfraError::Misconfigured);
    }

    #[test]
    fn only_a_skipped_step_that_matters_makes_a_failed_check_unsupported() {
        let output = output(CommandEnd::Exited(1), "");
        let skipped_steps = [
            SkippedStep { number: 1, kind: "read", consequential: false },
            SkippedStep { number: 2, kind: "edit", consequential: true },
        ];

        let observations = AgentObservations { skipped_steps: &skipped_steps, ..observe(&output) };

        let detail = "the harness cannot play step 2 (edit)".to_owned();
        let expected = finished_with(GradedOutcome::Unsupported { detail });
        assert_eq!(observations.decide_ending(), expected);
    }

    #[test]
    fn a_harness_that_offers_no_tools_is_unsupported_unless_it_crashed() {
        let decide = |code| {
            let output = output(CommandEnd::Exited(code), "");
            AgentObservations { offered_no_tools: true, ..observe(&output) }
                .explain_failed_check(code)
        };

        assert!(matches!(decide(0), Some(GradedOutcome::Unsupported { .. })));
        assert!(matches!(decide(1), Some(GradedOutcome::Failed(_))));
    }

    #[test]
    fn a_spent_trial_budget_is_a_failure_and_a_spent_run_budget_is_not() {
        let killed = output(CommandEnd::Signalled(9), "");
        let decide =
            |halt| AgentObservations { halt: Some(halt), ..observe(&killed) }.decide_ending();

        assert_eq!(
            decide(Halt::TrialCap("$1".to_owned())),
            fail(Failure::OverBudget, "the trial's budget of $1 is spent")
        );
        assert_eq!(infra_error_of(decide(Halt::RunCap("$9".to_owned()))), InfraError::BudgetSpent);
        assert_eq!(infra_error_of(decide(Halt::RunEnded)), InfraError::Cancelled);
    }

    #[test]
    fn a_missing_solution_matters_only_if_the_scripted_model_was_called() {
        let output = output(CommandEnd::Exited(0), "");
        let calls = [model_call(Lane::Main, 200, "")];

        let never_called = AgentObservations { has_solution: false, ..observe(&output) };
        assert_eq!(never_called.decide_ending(), GRADE_THE_WORK);

        let called = AgentObservations { calls: &calls, ..never_called };
        assert_eq!(called.decide_ending(), AgentEnding::Interrupted(no_solution_error()));
    }

    fn decide_after_refusal(end: CommandEnd, status: u16, response: &str) -> AgentEnding {
        let final_error = CallError::find_in_call(&model_call(Lane::Main, status, response));
        AgentObservations { final_error, ..observe(&output(end, "")) }.decide_ending()
    }

    #[test]
    fn a_providers_error_outweighs_a_timeout_and_only_a_wrong_key_stops_the_run() {
        for (status, stops_run) in [(529, false), (401, true)] {
            let AgentEnding::Interrupted(error) =
                decide_after_refusal(CommandEnd::TimedOut, status, "No.")
            else {
                panic!("{status} was scored");
            };
            assert_eq!((error.reason, error.stops_run), (InfraError::Provider, stops_run));
        }
    }

    #[test]
    fn a_request_that_is_too_long_explains_a_failed_check_whatever_the_exit_code() {
        let detail = "its last request was refused; the provider answered 400: prompt is too long";
        let failure = GradedOutcome::Failed(TrialFailure::new(Failure::AgentCrashed, detail));

        for code in [0, 1] {
            let ending = decide_after_refusal(CommandEnd::Exited(code), 400, "prompt is too long");
            assert_eq!(ending, finished_with(failure.clone()));
        }
    }

    #[test]
    fn an_agent_that_gives_up_on_its_model_while_the_worker_is_stopped_is_not_scored() {
        let calls = [model_call(Lane::Main, 200, "")];
        let decide = |code, calls| {
            let output = output(CommandEnd::Exited(code), "");
            AgentObservations { calls, ended_while_stopped: true, ..observe(&output) }
                .decide_ending()
        };

        assert_eq!(infra_error_of(decide(1, &calls)), InfraError::Sandbox);
        assert_eq!(decide(0, &calls), GRADE_THE_WORK);
        assert!(matches!(decide(1, &[]), AgentEnding::Finished { .. }));
    }
}
