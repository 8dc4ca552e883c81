//! How one attempt at a trial ended. A failed trial is data, never an `Err`.

use canarygrid_wire::{Charge, Spend};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::FORMAT;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Attempt {
    format: u32,
    /// Counted from 1 within the trial. The coordinator sets it, and `worker`.
    pub number: u32,
    pub worker: String,
    pub ended_at: Timestamp,
    pub outcome: Outcome,
    /// How long the agent ran, without set-up or grading.
    pub duration_ms: Option<u64>,
    pub exit_code: Option<i32>,
    pub spend: Spend,
    /// What counted against the budget, the graders' calls included.
    pub charged: Charge,
    /// The earlier attempt whose saved work this one graded, with no agent.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub work_of: Option<u32>,
    pub skipped_steps: Vec<SkippedStep>,
    /// A Harbor task's reward.
    pub reward: Option<f64>,
    /// Whether the tests ran beside whatever the agent left running or changed, as in a Harbor task.
    pub shared_sandbox: bool,
    /// Of the patch and the design, if the fidelity gate was reached.
    pub similarity: Option<f64>,
    /// What the judge model said, if it was asked.
    pub judgement: Option<String>,
}

/// A scripted step that the harness has no way to perform.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct SkippedStep {
    pub number: usize,
    pub kind: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "status", rename_all = "snake_case")]
pub enum Outcome {
    Passed,
    Failed {
        reason: Failure,
        detail: String,
    },
    /// The harness cannot play a scripted step that the result depends on. Not scored.
    Unsupported {
        detail: String,
    },
    /// Says nothing about the agent. Not scored, and never a trial's result.
    InfrastructureError {
        reason: InfraError,
        detail: String,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Failure {
    CheckFailed,
    CheckTimedOut,
    AgentTimedOut,
    AgentCrashed,
    OutOfMemory,
    OverBudget,
    TestsFailed,
    LintFailed,
    TypesFailed,
    ProtectedPath,
    PathNotAllowed,
    Insufficient,
    LowFidelity,
    JudgeRejected,
    JudgeUnclear,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum InfraError {
    Install,
    Sandbox,
    Provider,
    WorkerLost,
    /// The judge or the embeddings endpoint.
    Grader,
    BudgetSpent,
    /// The trial cannot work as planned, such as a command that does not exist.
    Misconfigured,
    Cancelled,
}

impl Attempt {
    pub fn new(outcome: Outcome) -> Self {
        Self {
            format: FORMAT,
            number: 0,
            worker: String::new(),
            ended_at: Timestamp::now(),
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
        }
    }
}

impl Outcome {
    pub fn broke(reason: InfraError, detail: impl ToString) -> Self {
        Self::InfrastructureError { reason, detail: detail.to_string() }
    }

    pub fn breakdown(&self) -> Option<InfraError> {
        match self {
            Self::InfrastructureError { reason, .. } => Some(*reason),
            Self::Passed | Self::Failed { .. } | Self::Unsupported { .. } => None,
        }
    }

    pub fn status(&self) -> &'static str {
        match self {
            Self::Passed => "passed",
            Self::Failed { .. } => "failed",
            Self::Unsupported { .. } => "unsupported",
            Self::InfrastructureError { .. } => "infrastructure_error",
        }
    }

    pub fn reason(&self) -> Option<&'static str> {
        match self {
            Self::Passed | Self::Unsupported { .. } => None,
            Self::Failed { reason, .. } => Some(reason.name()),
            Self::InfrastructureError { reason, .. } => Some(reason.name()),
        }
    }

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
    /// How many attempts a trial gets in one sitting, when the last ended this way.
    pub fn attempts_allowed(self) -> usize {
        match self {
            // These say least about the trial itself.
            Self::WorkerLost | Self::Cancelled => 5,
            Self::Install | Self::Sandbox | Self::Provider | Self::Grader => 3,
            Self::Misconfigured | Self::BudgetSpent => 1,
        }
    }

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
