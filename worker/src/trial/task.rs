//! An assignment with all that it refers to, and the sandbox made ready for it.

use std::sync::Arc;

use canarygrid_gateway::{Meter, Provider};
use canarygrid_harnesses::Placeholder;
use canarygrid_proto::Assignment;
use canarygrid_scenarios::{Scenario, Step, Tree};
use canarygrid_store::{Arm, Outcome, Plan};
use canarygrid_wire::{Mode, WireLog};

use super::layout::SCRATCH;
use super::overlay::Overlay;
use super::{Workshop, harbor, misconfigured, outcome, workspace};
use crate::install::{BUNDLE_FOLDER, Stage};
use crate::sandbox::{Confinement, Mount, Sandbox, Volume};

pub(super) struct Task<'a> {
    pub(super) workshop: &'a Workshop,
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
        meter: Arc<Meter>,
    ) -> Result<Self, Outcome> {
        let (inputs, run) = (&workshop.inputs, &assignment.run);
        let mut plan: Plan = serde_json::from_str(&assignment.plan_json).map_err(misconfigured)?;
        let (arm, planned) = plan
            .arms
            .pop()
            .zip(plan.scenarios.pop())
            .ok_or_else(|| misconfigured("the plan is empty"))?;
        let stored = match plan.regraded.as_deref() {
            None => None,
            Some([(_, digest)]) => Some(inputs.tree(run, digest).await?),
            Some(_) => return Err(misconfigured("the earlier run has no result to grade again")),
        };
        if plan.mode == Mode::Live {
            workshop.credentials.ledger.check_unspent().map_err(outcome::of_halt)?;
        }
        let (scenario, stage) = inputs.scenario(run, &planned).await?;
        let solution = scenario.definition.steps(planned.mistake.as_deref());
        if solution.is_none() && stored.is_none() && arm.manifest.uses(Placeholder::Solution) {
            return Err(outcome::no_solution());
        }
        let recording =
            match planned.recording(assignment.trial.as_ref().map_or(1, |trial| trial.number)) {
                Some(digest) => Some(inputs.recording(run, digest).await?),
                None => None,
            };
        let overlay = Overlay(inputs.overlay(run, &arm).await?);
        let bundle = inputs.bundle(run, &arm).await?;
        Ok(Self {
            workshop,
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
            .credentials
            .providers
            .get(name)
            .ok_or_else(|| misconfigured(format!("this worker has no provider {name}")))
    }

    pub(super) fn secret(&self, name: &str) -> Option<&String> {
        self.workshop.credentials.secrets.get(name)
    }
}
