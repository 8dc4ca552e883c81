//! This module defines the reasons for which a run cannot be planned.

use std::path::PathBuf;

use canarygrid_evidence::EvidenceError;
use canarygrid_probes::ProbeError;
use canarygrid_scenarios::ScenarioError;
use canarygrid_store::StoreError;
use canarygrid_worker::InstallError;

use crate::arms::ArmError;
use crate::error::{Classify, ErrorKind};
use crate::inputs::PackError;
use crate::probe_suite::SuiteError;
use crate::scenarios::ScenarioChoiceError;
use crate::settings::SettingsError;

/// A run cannot be planned as the user asked.
#[derive(Debug, thiserror::Error)]
pub enum PlanError {
    #[error("name an arm, such as --arm claude-code@latest, or list `arms` in canarygrid.yaml")]
    NoArms,
    #[error(
        "scenario {scenario} has no `solution` for {arm} to play; add one, or run a harness with --mode live"
    )]
    NoSolution { scenario: String, arm: String },
    #[error(
        "a gate of scenario {scenario} asks a model; name it under `graders.{role}` in canarygrid.yaml"
    )]
    NoGrader { scenario: String, role: &'static str },
    #[error("{0} talks to its vendor directly, so it runs only with --mode live")]
    LiveOnly(String),
    #[error(
        "no budget can hold for {0}, which bypasses the gateway; to run it anyway, set `budget.allow_unmetered`"
    )]
    Unmetered(String),
    /// The budget caps dollars, and a model has no price.
    #[error("{0}")]
    Unpriced(String),
    #[error("{arm} needs {variable}; set it")]
    MissingSecret { arm: String, variable: String },
    /// The plan breaks one of the limits that every plan must keep.
    #[error("{0}")]
    Invalid(String),

    #[error("no arm has any of these probes; those of an overlay are listed by --only overlay/")]
    NoProbes,

    #[error("--mode replay needs --recording, an earlier run's folder")]
    RecordingRequired,
    #[error("--recording is for --mode replay")]
    RecordingWithoutReplay,
    #[error("{recording} has no such arm; choose from {}", .known.join(", "))]
    ArmNotRecorded { recording: PathBuf, known: Vec<String> },
    #[error(
        "{recording} has no recording of `{scenario}`; leave --scenario out to replay all that it has"
    )]
    ScenarioNotRecorded { recording: String, scenario: String },
    #[error("{recording} has no finished trial of {arm}")]
    NothingRecorded { recording: String, arm: String },
    #[error(
        "the recording calls the tools of {harness}, so {arm} cannot replay it; choose a version of {harness}"
    )]
    OtherHarnessRecorded { harness: String, arm: String },

    #[error("give the folder of one of {} with --scenario", .0.join(", "))]
    NothingToRegrade(Vec<String>),
    #[error("{0} is a Harbor task, whose work is not kept as a patch; run it again")]
    CannotRegradeHarborTask(String),
    #[error("the prompt or workspace of {0} changed, and not only its checks; run it again")]
    TaskChanged(String),

    #[error(transparent)]
    Arm(#[from] ArmError),
    #[error(transparent)]
    ScenarioChoice(#[from] ScenarioChoiceError),
    #[error(transparent)]
    Scenario(#[from] ScenarioError),
    #[error(transparent)]
    Probe(#[from] ProbeError),
    #[error(transparent)]
    ProbeSuite(#[from] SuiteError),
    #[error(transparent)]
    Settings(#[from] SettingsError),
    #[error(transparent)]
    Pack(#[from] PackError),
    #[error(transparent)]
    Install(#[from] InstallError),
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Evidence(#[from] EvidenceError),
}

impl Classify for PlanError {
    fn kind(&self) -> ErrorKind {
        match self {
            Self::Arm(error) => error.kind(),
            Self::Install(error) => error.kind(),
            Self::Store(error) => error.kind(),
            Self::Evidence(error) => error.kind(),
            _ => ErrorKind::BadInput,
        }
    }
}
