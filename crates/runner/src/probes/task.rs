//! This module turns a suite into tasks. A task is one probe on one arm.

use std::sync::Arc;

use canarygrid_analysis::{ProbeAnswer, ProbeCheck, ProbeFinding, ProbeReading};
use canarygrid_probes::{
    Preparation, PreparedProbe, Probe, ProbeError, list_overlay_probes, prepare_probe,
};
use canarygrid_scenarios::{Digest, Tree};
use canarygrid_wire::Route;
use serde_json::json;

use crate::arms::ChosenArm;
use crate::events::ProgressEvent;
use crate::planning::PlanError;
use crate::probe_suite::{DIRECT_SUFFIX, ProbeSuite};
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
    /// A hang does not count, because the whole gate would wait for it to time out once more.
    pub(super) fn has_unconfirmed_miss(&self) -> bool {
        match &self.finding.readings[..] {
            [only] => {
                matches!(only.answer, ProbeAnswer::Measured(_))
                    && only.checks.iter().any(ProbeCheck::is_unmet)
                    && !self.prepared.as_ref().is_some_and(|probe| probe.shows_hang(only))
            }
            _ => false,
        }
    }

    fn new(subject: &Arc<Subject>, probe: &Probe, name: String) -> Result<Self, ProbeError> {
        let arm = &subject.arm;
        let mut finding = probe.start_finding();
        if name != probe.name {
            finding.question.push_str(", on the direct route");
            finding.loss.push_str(" on the direct route");
        }
        finding.probe = name;

        let no_overlay = Tree::default();
        let overlay = arm.overlay.as_ref().unwrap_or(&no_overlay);
        let prepared = match prepare_probe(probe, &arm.manifest, overlay)? {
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

    let declared = arm.overlay.as_ref().map(|overlay| list_overlay_probes(&arm.manifest, overlay));
    let declared = declared.transpose().map_err(PlanError::Probe)?.unwrap_or_default();
    for warning in declared.warnings {
        session.events().send(ProgressEvent::Warning(format!("{}: {warning}", arm.name)));
    }

    let mut tasks = Vec::new();
    for probe in suite.probes().iter().chain(&declared.probes) {
        let mut variants = vec![(&subject, probe.name.clone())];
        if let Some(on_direct) = on_direct.as_ref().filter(|_| probe.runs_on_both_routes()) {
            variants.push((on_direct, format!("{}{DIRECT_SUFFIX}", probe.name)));
        }
        for (subject, name) in variants {
            if suite.includes(probe, &name) {
                tasks.push(Task::new(subject, probe, name).map_err(PlanError::Probe)?);
            }
        }
    }
    Ok(tasks)
}
