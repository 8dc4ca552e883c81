//! Turns a request for a run into a plan, refusing first whatever is known not to work.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use canarygrid_gateway::Ledger;
use canarygrid_harnesses::Placeholder;
use canarygrid_scenarios::{Digest, Scenario, Tree};
use canarygrid_store::{Arm, Graders, Plan, PlannedScenario, Trial};
use canarygrid_transcript::ModelSpend;
use canarygrid_wire::{Charge, Mode, Source, Spend};
use canarygrid_worker::{Credentials, Installer};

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

/// All that a grid needs to carry out a run.
pub(crate) struct Prepared {
    pub(crate) plan: Plan,
    pub(crate) inputs: Inputs,
    pub(crate) credentials: Credentials,
}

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
        Self {
            config,
            mode,
            trials,
            subjects: Subjects::Stored(arms, results),
            scenarios: Vec::new(),
            inputs,
        }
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

    /// Installs what the arms and scenarios need. `spent` is what an `earlier` sitting of the run used.
    pub(crate) async fn prepare(
        mut self,
        installer: &Installer,
        earlier: Option<&Plan>,
        spent: Charge,
    ) -> Result<Prepared> {
        let graders = self.graders()?;
        let credentials = self.credentials(&graders, spent)?;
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
        installer.prepare().await?;
        for (_, scenario) in &self.scenarios {
            self.check_image(installer, scenario).await?;
        }
        Ok(Prepared { plan, inputs: self.inputs, credentials })
    }

    /// Only those that some scenario's gates ask for.
    fn graders(&self) -> Result<Graders> {
        let needed = |role: &str, configured: &Option<_>, asks: fn(&Scenario) -> bool| match self
            .scenarios
            .iter()
            .find(|(_, it)| asks(it))
        {
            Some((_, Scenario { name, .. })) if configured.is_none() => {
                Err(Failure::input(format!(
                    "a gate of scenario {name} asks a model; name it under `graders.{role}` in canarygrid.yaml"
                )))
            }
            found => Ok(found.and(configured.clone())),
        };
        let Graders { embeddings, judge } = &self.config.graders;
        Ok(Graders {
            embeddings: needed("embeddings", embeddings, |scenario| {
                scenario.definition.gates.fidelity.is_some()
            })?,
            judge: needed("judge", judge, |scenario| scenario.definition.gates.judge)?,
        })
    }

    fn credentials(&self, graders: &Graders, spent: Charge) -> Result<Credentials> {
        let (config, prices) = (self.config, self.config.prices.clone());
        let ledger = Ledger::new(config.budget, spent, move |model, usage| {
            prices.total(&[ModelSpend {
                model: Some(model.to_owned()),
                spend: Spend { usage, source: Source::Wire },
            }])
        });
        let read = |name: &String| {
            Some((name.clone(), std::env::var(name).ok().filter(|value| !value.is_empty())?))
        };
        let mut secrets: HashMap<String, String> =
            config.pass_env.iter().filter_map(read).collect();
        let mut providers = HashMap::new();
        for grader in graders.embeddings.iter().chain(&graders.judge) {
            ledger.check_priced(&grader.model).map_err(Failure::input)?;
            providers.insert(grader.provider.clone(), config.provider(&grader.provider)?);
        }
        for arm in self.agents() {
            let name = &arm.name;
            if arm.manifest.bypasses_gateway && self.mode != Mode::Live {
                return Err(Failure::input(format!(
                    "{name} talks to its vendor directly, so it runs only with --mode live"
                )));
            }
            if arm.manifest.bypasses_gateway && config.budget.forbids_unmetered() {
                return Err(Failure::input(format!(
                    "no budget can hold for {name}, which bypasses the gateway; to run it anyway, set `budget.allow_unmetered`"
                )));
            }
            if let (Some(model), Some(_)) = (&arm.model, &arm.provider) {
                ledger.check_priced(model).map_err(Failure::input)?;
            }
            for secret in &arm.manifest.secrets {
                secrets.extend([read(secret)
                    .ok_or_else(|| Failure::input(format!("{name} needs {secret}; set it")))?]);
            }
            providers.extend(arm.provider.clone());
        }
        Ok(Credentials { providers, secrets, ledger: Arc::new(ledger) })
    }

    async fn check_image(&self, installer: &Installer, scenario: &Scenario) -> Result<()> {
        let mut needs: BTreeMap<&str, &str> = BTreeMap::new();
        for arm in self.agents() {
            needs.extend(arm.manifest.needs.iter().map(|need| (need.as_str(), arm.name.as_str())));
        }
        needs.extend(scenario.definition.gates.need_the_patch().then_some(("git", "its gates")));
        needs.extend(scenario.harbor.as_ref().map(|_| ("bash", "a Harbor task")));
        match installer.lacking(scenario, &Vec::from_iter(needs.keys().copied())).await?.first() {
            None => Ok(()),
            Some(lack) => {
                let (name, user) =
                    (&scenario.name, needs.get(lack.as_str()).unwrap_or(&"every trial"));
                Err(Failure::input(format!(
                    "the image of scenario {name} lacks {lack}, which is needed by {user}; install it there"
                )))
            }
        }
    }
}
