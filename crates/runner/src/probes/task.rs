//! This module turns a suite into tasks. A task is one probe on one arm.

use std::sync::Arc;

use canarygrid_analysis::{ProbeAnswer, ProbeCheck, ProbeFinding, ProbeReading};
use canarygrid_probes::{Preparation, PreparedProbe, ProbeError, prepare_probe};
use canarygrid_scenarios::{Digest, Tree};
use canarygrid_wire::Route;
use serde_json::json;

use crate::arms::ChosenArm;
use crate::events::ProgressEvent;
use crate::planning::PlanError;
use crate::probe_suite::{ChosenProbe, ProbeSuite};
use crate::session::{Session, SessionError};
use crate::settings::Settings;

/// An arm that is ready for probes: its model is scripted, and its version is exact.
pub(super) struct Subject {
    pub(super) arm: ChosenArm,
    /// This names everything about the arm that could change a finding.
    pub(super) digest: Digest,
}

/// One probe on one arm, with what its trials have shown so far.
pub(super) struct Task {
    pub(super) subject: Arc<Subject>,
    /// This is `None` if the probe does not apply, and the finding then says why.
    pub(super) prepared: Option<Box<PreparedProbe>>,
    pub(super) finding: ProbeFinding,
    /// This is true while the finding is one that an earlier command kept.
    pub(super) is_kept: bool,
}

impl Subject {
    async fn resolve(
        session: &Session,
        settings: &Settings,
        arm: &ChosenArm,
    ) -> Result<Arc<Self>, SessionError> {
        let mut arm = arm.clone();
        arm.provider = None;
        let mut resolved = session.resolve_arm(&arm).await?;
        let arm = arm.pinned_to(&resolved);

        resolved.name.clear();
        resolved.requested_version = None;
        let digest = Digest::of(json!([resolved, settings.resources]).to_string().as_bytes());
        Ok(Arc::new(Self { arm, digest }))
    }
}

impl Task {
    /// Returns whether the probe has had one trial, in which the harness missed a right answer.
    /// The whole gate would wait for a hang to time out again, so a hang counts only once it is kept.
    /// One stall would otherwise hide a real hang from every later gate.
    pub(super) fn has_unconfirmed_miss(&self) -> bool {
        match &self.finding.readings[..] {
            [only] => {
                let is_hang = self.prepared.as_ref().is_some_and(|probe| probe.shows_hang(only));
                matches!(only.answer, ProbeAnswer::Measured(_))
                    && only.checks.iter().any(ProbeCheck::is_unmet)
                    && (self.is_kept || !is_hang)
            }
            _ => false,
        }
    }

    fn new(subject: &Arc<Subject>, chosen: &ChosenProbe) -> Result<Self, ProbeError> {
        let arm = &subject.arm;
        let mut finding = chosen.start_finding();
        let no_overlay = Tree::default();
        let overlay = arm.overlay.as_ref().unwrap_or(&no_overlay);
        let prepared = match prepare_probe(&chosen.probe, &arm.manifest, overlay)? {
            Preparation::Ready(prepared) => Some(prepared),
            Preparation::DoesNotApply(reason) => {
                let answer = ProbeAnswer::DoesNotApply(reason);
                finding.readings.push(ProbeReading::new(answer, Vec::new()));
                None
            }
        };
        Ok(Self { subject: Arc::clone(subject), prepared, finding, is_kept: false })
    }
}

/// Returns a task for each chosen probe of the suite, and of the arm's overlay.
pub(super) async fn list_tasks(
    session: &Session,
    settings: &Settings,
    suite: &ProbeSuite,
    arm: &ChosenArm,
) -> Result<Vec<Task>, SessionError> {
    let subject = Subject::resolve(session, settings, arm).await?;
    let on_direct = match subject.arm.on_route(Route::Direct) {
        Some(arm) if subject.arm.route().is_none() => {
            Some(Subject::resolve(session, settings, &arm).await?)
        }
        _ => None,
    };

    let chosen = suite.choose_for(&subject.arm).map_err(PlanError::Probe)?;
    for warning in chosen.warnings {
        session.events().send(ProgressEvent::Warning(format!("{}: {warning}", arm.name)));
    }

    let mut tasks = Vec::new();
    for probe in &chosen.probes {
        let subject = on_direct.as_ref().filter(|_| probe.is_on_direct).unwrap_or(&subject);
        tasks.push(Task::new(subject, probe).map_err(PlanError::Probe)?);
    }
    Ok(tasks)
}
