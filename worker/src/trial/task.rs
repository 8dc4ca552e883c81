//! An assignment with all that it refers to, and the sandbox made ready for it.

use std::sync::Arc;

use canarygrid_gateway::{Meter, Provider};
use canarygrid_harnesses::Placeholder;
use canarygrid_proto::{Assignment, Lease};
use canarygrid_scenarios::{Scenario, Step, Tree};
use canarygrid_store::{Arm, Outcome, Plan, Requirement};
use canarygrid_wire::{Mode, WireLog};

use super::layout::SCRATCH;
use super::overlay::Overlay;
use super::{harbor, misconfigured, outcome, workspace};
use crate::install::{BUNDLE_FOLDER, Stage};
use crate::sandbox::{Confinement, Mount, Sandbox, Volume};
use crate::workshop::Workshop;

pub(super) struct Task<'a> {
    pub(super) workshop: &'a Workshop,
    pub(super) lease: &'a Lease,
    pub(super) plan: Plan,
    pub(super) arm: Arm,
    pub(super) scenario: Arc<Scenario>,
    pub(super) solution: Option<Vec<Step>>,
    pub(super) overlay: Overlay,
    pub(super) stage: Stage,
    pub(super) meter: Arc<Meter>,
    pub(super) recording: Option<WireLog>,
    /// The files of an earlier attempt, to grade again with no agent.
    pub(super) stored: Option<Tree>,
    bundle: Option<Volume>,
}

impl<'a> Task<'a> {
    pub(super) async fn fetch(
        workshop: &'a Workshop,
        assignment: &Assignment,
        lease: &'a Lease,
        meter: Arc<Meter>,
    ) -> Result<Self, Outcome> {
        let (inputs, trial) =
            (workshop.inputs(&lease.run, lease.sitting), lease.trial.clone().unwrap_or_default());
        let plan: Plan = serde_json::from_str(&assignment.plan_json).map_err(misconfigured)?;
        let ours = plan.arm(&trial.arm).cloned().zip(plan.scenario(&trial.scenario));
        let (arm, planned) = ours.ok_or_else(|| misconfigured("the plan lacks this trial"))?;
        let scenario = inputs.scenario(planned).await?;
        workshop.grant.check(&Requirement::of(&plan, [&*scenario]))?;
        let stored = match plan.regraded.as_deref() {
            None if assignment.has_saved_work => Some(inputs.saved_work(trial.clone()).await?),
            None => None,
            Some([(_, digest)]) => Some(inputs.tree(digest).await?),
            Some(_) => return Err(misconfigured("the earlier run has no result to grade again")),
        };
        if plan.mode == Mode::Live && !assignment.has_saved_work {
            meter.check_unspent().await.map_err(outcome::of_halt)?;
        }
        let stage = inputs.stage(&scenario, &arm).await?;
        let solution = scenario.definition.steps(planned.mistake.as_deref());
        if solution.is_none() && stored.is_none() && arm.manifest.uses(Placeholder::Solution) {
            return Err(outcome::no_solution());
        }
        let recording = match planned.recording(trial.number) {
            Some(digest) => Some(inputs.recording(digest).await?),
            None => None,
        };
        let overlay = Overlay(inputs.overlay(&arm).await?);
        let mut bundle = None;
        if stored.is_none() {
            bundle = inputs.bundle(&arm).await?;
            workshop.note_installed(arm.release());
        }
        Ok(Self {
            workshop,
            lease,
            plan,
            arm,
            scenario,
            solution,
            overlay,
            stage,
            meter,
            recording,
            stored,
            bundle,
        })
    }

    pub(super) async fn open_sandbox(&self) -> Result<Sandbox, Outcome> {
        let mount = self.bundle.as_ref().map(|volume| Mount {
            volume: &volume.name,
            at: BUNDLE_FOLDER,
            writable: false,
        });
        let resources = self.plan.resources;
        let rules = self.scenario.harbor.as_ref();
        let confinement = rules
            .map_or(Confinement::Trial { resources, scratch: &SCRATCH }, |rules| {
                harbor::confinement(rules, resources)
            });
        let _paced = self.workshop.starts.acquire().await;
        let mut sandbox =
            self.workshop.installer.sandbox(&self.stage.image.id, mount, &confinement).await?;
        sandbox.image_env.clone_from(&self.stage.image.env);
        if rules.is_none() {
            workspace::lay_out(&mut sandbox, self).await?;
        }
        Ok(sandbox)
    }

    pub(super) fn provider(&self, name: &str) -> Result<&Provider, Outcome> {
        self.workshop
            .grant
            .providers
            .get(name)
            .ok_or_else(|| misconfigured(format!("this worker has no provider {name}")))
    }

    pub(super) fn secret(&self, name: &str) -> Option<&String> {
        self.workshop.grant.secrets.get(name)
    }
}
