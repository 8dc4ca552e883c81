//! Turns a request for a run into a plan.

use std::collections::{BTreeMap, HashMap};

use canarygrid_gateway::Provider;
use canarygrid_harnesses::Placeholder;
use canarygrid_scenarios::{Digest, Scenario, Tree};
use canarygrid_store::{Plan, PlannedScenario, Resources};
use canarygrid_wire::Mode;
use canarygrid_worker::Installer;

use crate::arms::ChosenArm;
use crate::exit::{Failure, Result};

pub(crate) struct Request {
    mode: Mode,
    trials: u32,
    resources: Resources,
    arms: Vec<ChosenArm>,
    scenarios: Vec<PlannedScenario>,
    inputs: Inputs,
}

/// Packed file trees, by digest.
#[derive(Default)]
pub(crate) struct Inputs(pub(crate) BTreeMap<Digest, Vec<u8>>);

/// All that a grid needs to carry out a run.
pub(crate) struct Prepared {
    pub(crate) plan: Plan,
    pub(crate) inputs: Inputs,
    pub(crate) providers: HashMap<String, Provider>,
}

impl Inputs {
    pub(crate) fn add(&mut self, files: &Tree) -> Result<Digest> {
        let packed = files.pack().map_err(Failure::input)?;
        let digest = Digest::of(&packed);
        self.0.insert(digest.clone(), packed);
        Ok(digest)
    }
}

impl Request {
    pub(crate) fn new(mode: Mode, trials: u32, resources: Resources, arms: Vec<ChosenArm>) -> Self {
        Self { mode, trials, resources, arms, scenarios: Vec::new(), inputs: Inputs::default() }
    }

    pub(crate) fn trials(&self) -> u32 {
        self.trials
    }

    pub(crate) fn with_scenarios(mut self, scenarios: &[Scenario]) -> Result<Self> {
        scenarios.iter().try_for_each(|scenario| self.add(&scenario.name, scenario, None))?;
        Ok(self)
    }

    pub(crate) fn add(
        &mut self,
        name: &str,
        scenario: &Scenario,
        mistake: Option<&str>,
    ) -> Result<()> {
        // An agent that names no model may never call one, so that is left for its trial to find.
        let plays_the_solution = |arm: &&ChosenArm| {
            arm.manifest.uses(Placeholder::Solution)
                || (self.mode == Mode::Scripted
                    && arm.manifest.install.is_some()
                    && arm.manifest.model.is_some())
        };
        if let (None, Some(arm)) =
            (&scenario.definition.solution, self.arms.iter().find(plays_the_solution))
        {
            let arm = &arm.name;
            return Err(Failure::input(format!(
                "scenario {name} has no `solution` for {arm} to play; add one, or run a harness with --mode live"
            )));
        }
        let files = self.inputs.add(&scenario.files)?;
        self.scenarios.push(PlannedScenario {
            name: name.to_owned(),
            files,
            mistake: mistake.map(String::from),
            recordings: Vec::new(),
        });
        Ok(())
    }

    pub(crate) fn add_recorded(&mut self, scenario: &Scenario, attempts: &[Tree]) -> Result<()> {
        let recordings =
            attempts.iter().map(|files| self.inputs.add(files)).collect::<Result<_>>()?;
        let files = self.inputs.add(&scenario.files)?;
        self.scenarios.push(PlannedScenario {
            name: scenario.name.clone(),
            files,
            mistake: None,
            recordings,
        });
        Ok(())
    }

    /// Installs what the arms need.
    pub(crate) async fn prepare(
        mut self,
        installer: &Installer,
        earlier: Option<&Plan>,
    ) -> Result<Prepared> {
        let mut arms = Vec::new();
        for arm in &self.arms {
            arms.push(
                arm.resolve(
                    installer,
                    earlier.and_then(|plan| plan.arm(&arm.name)),
                    &mut self.inputs,
                )
                .await?,
            );
        }
        let plan = Plan::new(self.mode, self.trials, self.resources, arms, self.scenarios);
        plan.validate().map_err(Failure::input)?;
        installer.prepare().await?;
        Ok(Prepared {
            plan,
            inputs: self.inputs,
            providers: self.arms.into_iter().filter_map(|arm| arm.provider).collect(),
        })
    }
}
