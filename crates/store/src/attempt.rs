//! This module defines the record of how one attempt at a trial ended.
//!
//! A worker makes the record, and the coordinator stores it. A failed trial is an ordinary
//! [`Outcome`], never an `Err`.

use canarygrid_clock::Clock;
use canarygrid_wire::{Charge, Spend};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::format::FORMAT;

/// The record of one try at a trial.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Attempt {
    format: u32,
    /// Attempts are counted from 1 within their trial. The coordinator sets the number.
    pub number: u32,
    /// The name of the worker that made the attempt. The coordinator sets it.
    pub worker: String,
    /// When the attempt ended.
    pub ended_at: Timestamp,
    /// How the attempt ended.
    pub outcome: Outcome,
    /// How long the agent ran, without set-up or grading.
    pub duration_ms: Option<u64>,
    /// The exit code of the agent's process, if it is known.
    pub exit_code: Option<i32>,
    /// What the agent's own model calls used.
    pub spend: Spend,
    /// What counted against the budget, which includes the graders' calls.
    pub charged: Charge,
    /// The earlier attempt whose saved work this one graded. If this is set, no agent ran.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub work_of: Option<u32>,
    /// The scripted steps that the harness could not perform.
    pub skipped_steps: Vec<SkippedStep>,
    /// The reward, if the scenario is a Harbor task.
    pub reward: Option<f64>,
    /// Whether the tests ran beside whatever the agent left running or changed, as in a Harbor task.
    pub shared_sandbox: bool,
    /// How similar the patch is to the scenario's design, if grading got as far as comparing them.
    pub similarity: Option<f64>,
    /// What the judge model said, if it was asked.
    pub judgement: Option<String>,
    /// Whether the infrastructure error would end every other trial too, as a wrong key does. The
    /// coordinator then stops the run.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub stops_run: bool,
}

/// A scripted step that the harness has no way to perform.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct SkippedStep {
    /// The position of the step in the script.
    pub number: usize,
    /// The kind of step, such as `edit`.
    pub kind: String,
}

/// How an attempt ended. Only `Passed` and `Failed` are scored. Each `detail` is written for users.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "status", rename_all = "snake_case")]
pub enum Outcome {
    /// The agent's work passed the success check and every completion gate.
    Passed,
    /// The agent did not solve the scenario.
    Failed { reason: Failure, detail: String },
    /// The harness cannot play a scripted step that the result depends on.
    Unsupported { detail: String },
    /// The attempt ended for a reason that is not the agent's. It is never a trial's result.
    InfrastructureError { reason: InfraError, detail: String },
}

/// Why an attempt counts as the agent's failure.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Failure {
    /// The success check failed.
    CheckFailed,
    /// The success check ran out of time.
    CheckTimedOut,
    /// The agent ran out of time.
    AgentTimedOut,
    /// The agent's process crashed.
    AgentCrashed,
    /// The sandbox ran out of memory.
    OutOfMemory,
    /// The agent asked for more than one trial may spend.
    OverBudget,
    /// The completion gate that runs the project's tests failed.
    TestsFailed,
    /// The completion gate that runs the linter failed.
    LintFailed,
    /// The completion gate that runs the type checker failed.
    TypesFailed,
    /// The agent changed a path that the scenario protects.
    ProtectedPath,
    /// The agent changed a path outside those that the scenario allows.
    PathNotAllowed,
    /// The patch lacks a change that the scenario asks for.
    Insufficient,
    /// The patch is not similar enough to the scenario's design.
    LowFidelity,
    /// The judge model rejected the work.
    JudgeRejected,
    /// The judge model gave no clear answer.
    JudgeUnclear,
}

/// Why an attempt ended, when the reason is not the agent's.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum InfraError {
    /// The harness or an image could not be installed.
    Install,
    /// The sandbox could not be started, or it stopped working.
    Sandbox,
    /// The model's provider did not answer.
    Provider,
    /// The worker stopped renewing its lease.
    WorkerLost,
    /// The judge model or the embeddings endpoint did not answer.
    Grader,
    /// The whole run has spent its budget.
    BudgetSpent,
    /// The trial cannot work as planned, for example because its command does not exist.
    Misconfigured,
    /// The attempt was told to stop.
    Cancelled,
}

impl Attempt {
    /// Creates the record of an attempt that ends at the time of the system's clock.
    pub fn new(outcome: Outcome) -> Self {
        Self::new_at(outcome, Clock::system().now())
    }

    /// Creates the record of an attempt that ended at `ended_at`, with no measurements yet.
    pub fn new_at(outcome: Outcome, ended_at: Timestamp) -> Self {
        Self {
            format: FORMAT,
            number: 0,
            worker: String::new(),
            ended_at,
            outcome,
            duration_ms: None,
            exit_code: None,
            spend: Spend::default(),
            charged: Charge::default(),
            work_of: None,
            skipped_steps: Vec::new(),
            reward: None,
            shared_sandbox: false,
            similarity: None,
            judgement: None,
            stops_run: false,
        }
    }
}

impl Outcome {
    /// Creates the outcome of an attempt that ended in an infrastructure error.
    pub fn infra_error(reason: InfraError, detail: impl ToString) -> Self {
        Self::InfrastructureError { reason, detail: detail.to_string() }
    }

    /// Returns the reason if the outcome is an infrastructure error.
    pub fn infra_error_reason(&self) -> Option<InfraError> {
        match self {
            Self::InfrastructureError { reason, .. } => Some(*reason),
            Self::Passed | Self::Failed { .. } | Self::Unsupported { .. } => None,
        }
    }

    /// Returns whether the outcome is an infrastructure error, which cannot be a trial's result.
    pub fn is_infra_error(&self) -> bool {
        self.infra_error_reason().is_some()
    }

    /// Returns the name that JSON and reports use for this kind of outcome.
    pub fn status(&self) -> &'static str {
        match self {
            Self::Passed => "passed",
            Self::Failed { .. } => "failed",
            Self::Unsupported { .. } => "unsupported",
            Self::InfrastructureError { .. } => "infrastructure_error",
        }
    }

    /// Returns the name of the reason for a failure or an infrastructure error.
    pub fn reason(&self) -> Option<&'static str> {
        match self {
            Self::Passed | Self::Unsupported { .. } => None,
            Self::Failed { reason, .. } => Some(reason.name()),
            Self::InfrastructureError { reason, .. } => Some(reason.name()),
        }
    }

    /// Returns the explanation for users, which is empty for a pass.
    pub fn detail(&self) -> &str {
        match self {
            Self::Passed => "",
            Self::Failed { detail, .. }
            | Self::Unsupported { detail }
            | Self::InfrastructureError { detail, .. } => detail,
        }
    }
}

impl Failure {
    /// Returns the name that JSON and reports use for the reason.
    pub fn name(self) -> &'static str {
        match self {
            Self::CheckFailed => "check_failed",
            Self::CheckTimedOut => "check_timed_out",
            Self::AgentTimedOut => "agent_timed_out",
            Self::AgentCrashed => "agent_crashed",
            Self::OutOfMemory => "out_of_memory",
            Self::OverBudget => "over_budget",
            Self::TestsFailed => "tests_failed",
            Self::LintFailed => "lint_failed",
            Self::TypesFailed => "types_failed",
            Self::ProtectedPath => "protected_path",
            Self::PathNotAllowed => "path_not_allowed",
            Self::Insufficient => "insufficient",
            Self::LowFidelity => "low_fidelity",
            Self::JudgeRejected => "judge_rejected",
            Self::JudgeUnclear => "judge_unclear",
        }
    }
}

impl InfraError {
    /// Returns how many attempts a trial gets in one submission, if its last one ended this way.
    pub fn attempts_allowed(self) -> usize {
        match self {
            // These say the least about the trial itself, so a retry is most likely to help.
            Self::WorkerLost | Self::Cancelled => 5,
            Self::Install | Self::Sandbox | Self::Provider | Self::Grader => 3,
            Self::Misconfigured | Self::BudgetSpent => 1,
        }
    }

    /// Returns the name that JSON and reports use for the reason.
    pub fn name(self) -> &'static str {
        match self {
            Self::Install => "install",
            Self::Sandbox => "sandbox",
            Self::Provider => "provider",
            Self::WorkerLost => "worker_lost",
            Self::Grader => "grader",
            Self::BudgetSpent => "budget_spent",
            Self::Misconfigured => "misconfigured",
            Self::Cancelled => "cancelled",
        }
    }
}
