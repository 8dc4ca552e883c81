//! Turns a request for a run into a plan, refusing first whatever is known not to work.

use std::collections::BTreeMap;

use canarygrid_gateway::check_priced;
use canarygrid_harnesses::Placeholder;
use canarygrid_scenarios::{Digest, Scenario, Tree};
use canarygrid_store::{Arm, Graders, Plan, PlannedScenario, Requirement, RunOptions, Trial};
use canarygrid_wire::Mode;
use canarygrid_worker::{Capabilities, Installer, from_env};

use crate::arms::ChosenArm;
use crate::config::Config;
use crate::exit::{Failure, Result};

pub(crate) struct Request<'a> {
    config: &'a Config,
    mode: Mode,
    trials: u32,
    subjects: Subjects,
    scenarios: Vec<(PlannedScenario, Scenario)>,
    inputs: Inputs,
}

enum Subjects {
    Agents(Vec<ChosenArm>),
    /// An earlier run's arms, with the files of their results.
    Stored(Vec<Arm>, Vec<(Trial, Digest)>),
}

/// Packed file trees, by digest.
#[derive(Default)]
pub(crate) struct Inputs(pub(crate) BTreeMap<Digest, Vec<u8>>);

impl Inputs {
    pub(crate) fn add(&mut self, files: &Tree) -> Result<Digest> {
        let packed = files.pack().map_err(Failure::input)?;
        let digest = Digest::of(&packed);
        self.0.insert(digest.clone(), packed);
        Ok(digest)
    }
}

impl<'a> Request<'a> {
    pub(crate) fn new(mode: Mode, trials: u32, config: &'a Config, arms: Vec<ChosenArm>) -> Self {
        Self {
            config,
            mode,
            trials,
            subjects: Subjects::Agents(arms),
            scenarios: Vec::new(),
            inputs: Inputs::default(),
        }
    }

    pub(crate) fn regrading(
        mode: Mode,
        trials: u32,
        config: &'a Config,
        arms: Vec<Arm>,
        results: Vec<(Trial, Digest)>,
        inputs: Inputs,
    ) -> Self {
        let subjects = Subjects::Stored(arms, results);
        Self { subjects, inputs, ..Self::new(mode, trials, config, Vec::new()) }
    }

    pub(crate) fn trials(&self) -> u32 {
        self.trials
    }

    fn agents(&self) -> &[ChosenArm] {
        match &self.subjects {
            Subjects::Agents(arms) => arms,
            Subjects::Stored(..) => &[],
        }
    }

    pub(crate) fn with_scenarios(mut self, scenarios: &[Scenario]) -> Result<Self> {
        for scenario in scenarios {
            self.add(scenario)?;
        }
        Ok(self)
    }

    pub(crate) fn add(&mut self, scenario: &Scenario) -> Result<&mut PlannedScenario> {
        // An agent that names no model may never call one, so that is left for its trial to find.
        let plays_the_solution = |arm: &&ChosenArm| {
            let is_scripted = self.mode == Mode::Scripted
                && !arm.manifest.bypasses_gateway
                && arm.manifest.install.is_some()
                && arm.manifest.model.is_some();
            is_scripted || arm.manifest.uses(Placeholder::Solution)
        };
        let name = &scenario.name;
        if let (None, Some(arm)) =
            (&scenario.definition.solution, self.agents().iter().find(plays_the_solution))
        {
            let arm = &arm.name;
            return Err(Failure::input(format!(
                "scenario {name} has no `solution` for {arm} to play; add one, or run a harness with --mode live"
            )));
        }
        let planned = PlannedScenario {
            name: name.clone(),
            files: self.inputs.add(&scenario.files)?,
            mistake: None,
            recordings: Vec::new(),
        };
        Ok(&mut self.scenarios.push_mut((planned, scenario.clone())).0)
    }

    pub(crate) fn add_recorded(&mut self, scenario: &Scenario, attempts: &[Tree]) -> Result<()> {
        let recordings =
            attempts.iter().map(|files| self.inputs.add(files)).collect::<Result<_>>()?;
        self.add(scenario)?.recordings = recordings;
        Ok(())
    }

    pub(crate) fn terms(&self, others: RunOptions) -> RunOptions {
        RunOptions { budget: self.config.budget, prices: self.config.prices.clone(), ..others }
    }

    /// With an `installer`, also installs and builds what the run needs. Otherwise workers will.
    pub(crate) async fn prepare(
        mut self,
        installer: Option<&Installer>,
        earlier: Option<&Plan>,
    ) -> Result<(Plan, Inputs)> {
        let graders = self.graders()?;
        self.check_metered(&graders)?;
        let (arms, regraded) = match &self.subjects {
            Subjects::Stored(arms, results) => (arms.clone(), Some(results.clone())),
            Subjects::Agents(chosen) => {
                let mut arms = Vec::new();
                for arm in chosen {
                    arms.push(
                        arm.resolve(
                            installer,
                            earlier.and_then(|plan| plan.arm(&arm.name)),
                            &mut self.inputs,
                        )
                        .await?,
                    );
                }
                (arms, None)
            }
        };
        let scenarios = self.scenarios.iter().map(|(planned, _)| planned.clone()).collect();
        let mut plan = Plan::new(self.mode, self.trials, self.config.resources, arms, scenarios);
        (plan.graders, plan.regraded) = (graders, regraded);
        plan.validate().map_err(Failure::input)?;
        if let Some(installer) = installer {
            installer.prepare().await?;
            let arms =
                Vec::from_iter(self.agents().iter().map(|arm| (arm.name.as_str(), &arm.manifest)));
            for (_, scenario) in &self.scenarios {
                installer.check_image(scenario, &arms).await?;
            }
        }
        Ok((plan, self.inputs))
    }

    /// Only those that some scenario's gates ask for.
    fn graders(&self) -> Result<Graders> {
        let needed = |role: &str, configured: &Option<_>, asks: fn(&Scenario) -> bool| {
            let Some((_, asking)) = self.scenarios.iter().find(|(_, it)| asks(it)) else {
                return Ok(None);
            };
            let cure = format!("name it under `graders.{role}` in canarygrid.yaml");
            let problem = format!("a gate of scenario {} asks a model; {cure}", asking.name);
            configured.clone().map(Some).ok_or_else(|| Failure::input(problem))
        };
        let Graders { embeddings, judge } = &self.config.graders;
        Ok(Graders {
            embeddings: needed("embeddings", embeddings, |scenario| {
                scenario.definition.gates.fidelity.is_some()
            })?,
            judge: needed("judge", judge, |scenario| scenario.definition.gates.judge)?,
        })
    }

    fn check_metered(&self, graders: &Graders) -> Result<()> {
        let Config { budget, prices, .. } = self.config;
        if let Some(ChosenArm { name, .. }) =
            self.agents().iter().find(|arm| arm.manifest.bypasses_gateway)
        {
            if self.mode != Mode::Live {
                return Err(Failure::input(format!(
                    "{name} talks to its vendor directly, so it runs only with --mode live"
                )));
            }
            if budget.forbids_unmetered() {
                return Err(Failure::input(format!(
                    "no budget can hold for {name}, which bypasses the gateway; to run it anyway, set `budget.allow_unmetered`"
                )));
            }
        }
        let live = self.agents().iter().filter(|arm| arm.provider.is_some());
        let graders = graders.embeddings.iter().chain(&graders.judge).map(|grader| &grader.model);
        let mut models = graders.chain(live.filter_map(|arm| arm.model.as_ref()));
        models.try_for_each(|model| check_priced(budget, prices, model).map_err(Failure::input))
    }

    /// For a worker in the user's own process, which may do whatever the user asks.
    pub(crate) fn grant(&self) -> Result<Capabilities> {
        let (config, graders) = (self.config, self.graders()?);
        self.check_metered(&graders)?;
        let mut grant =
            Capabilities { others: Requirement::PERMISSIONS.into(), ..Capabilities::default() };
        grant.secrets.extend(
            config.pass_env.iter().filter_map(|name| Some((name.clone(), from_env(name)?))),
        );
        let graders =
            graders.embeddings.iter().chain(&graders.judge).map(|grader| &grader.provider);
        for name in graders.chain(self.agents().iter().filter_map(|arm| arm.provider.as_ref())) {
            grant.providers.insert(name.clone(), config.provider(name)?);
        }
        for arm in self.agents() {
            for secret in &arm.manifest.secrets {
                let unset = || Failure::input(format!("{} needs {secret}; set it", arm.name));
                grant.secrets.insert(secret.clone(), from_env(secret).ok_or_else(unset)?);
            }
        }
        Ok(grant)
    }
}
