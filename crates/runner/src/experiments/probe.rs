//! This module runs each probe once on some arms, for a user who wants to look at the findings.

use std::path::Path;

use canarygrid_analysis::{ProbeAnswer, ProbeFinding};
use canarygrid_wire::{Mode, Route};

use crate::arms::{ArmChooser, ChosenArm};
use crate::planning::{PlanError, read_stored_plan};
use crate::probes::{ProbeSuite, probe_each_once};
use crate::session::{Session, SessionError};
use crate::settings::Settings;

/// The user's choice of arms and probes.
pub struct ProbeOptions {
    pub arms: Vec<String>,
    pub model: Option<String>,
    pub route: Option<Route>,
    /// Only the probes with these names or areas run. If it is empty, the settings choose.
    pub only: Vec<String>,
}

/// A run of probes that is ready to start.
pub struct ProbeExperiment<'a> {
    settings: &'a Settings,
    suite: ProbeSuite,
    arms: Vec<ChosenArm>,
    out: Option<&'a Path>,
}

/// What the probes found on one arm.
pub struct ArmFindings {
    pub arm: String,
    pub findings: Vec<ProbeFinding>,
}

impl<'a> ProbeExperiment<'a> {
    /// Prepares a run in the folder `out`, or else in a temporary folder.
    pub fn new(
        options: &ProbeOptions,
        out: Option<&'a Path>,
        settings: &'a Settings,
    ) -> Result<Self, PlanError> {
        let suite = ProbeSuite::load(settings)?.only(&options.only)?;
        let stored_plan = out.and_then(read_stored_plan);
        let mut arms = ArmChooser::new(settings, Mode::Scripted)
            .with_model(options.model.as_deref())
            .with_route(options.route)
            .resuming(stored_plan.as_ref())
            .choose_all(&options.arms)?;
        for arm in &mut arms {
            if let Some(stored) = stored_plan.as_ref().and_then(|plan| plan.arm(&arm.name)) {
                *arm = arm.pinned_to(stored);
            }
        }
        suite.check_with(&arms)?;
        Ok(Self { settings, suite, arms, out })
    }

    /// Runs one trial of each probe on each arm, and reads the findings from them.
    pub async fn run(self, session: &Session) -> Result<Vec<ArmFindings>, SessionError> {
        let temporary = tempfile::tempdir().map_err(SessionError::Folder)?;
        let out = self.out.unwrap_or(temporary.path());
        let found = probe_each_once(session, self.settings, &self.suite, &self.arms, out).await?;
        if found.iter().all(Vec::is_empty) {
            return Err(PlanError::NoProbes.into());
        }

        let by_arm = self.arms.into_iter().zip(found);
        Ok(by_arm.map(|(arm, findings)| ArmFindings { arm: arm.name, findings }).collect())
    }
}

impl ArmFindings {
    /// Returns the finding of the probe with this name, if the arm has that probe.
    pub fn find(&self, probe: &str) -> Option<&ProbeFinding> {
        self.findings.iter().find(|finding| finding.probe == probe)
    }

    /// Returns whether some probe could not measure the arm.
    pub fn has_unknown_finding(&self) -> bool {
        let mut answers = self.findings.iter().filter_map(ProbeFinding::answer);
        answers.any(|answer| matches!(answer, ProbeAnswer::Unknown(_)))
    }
}
