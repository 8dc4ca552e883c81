use std::path::PathBuf;

use canarygrid_evidence::Run;
use canarygrid_scenarios::Scenario;
use canarygrid_store::{Arm, RunFolder, Trial};

use super::run::{Place, conclude};
use crate::config::Config;
use crate::exit::{Exit, Failure, Result};
use crate::planning::{Inputs, Request};
use crate::selection::choose_scenarios;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The run whose patches to grade. It is left as it is
    #[arg(value_name = "RUN")]
    run: PathBuf,
    /// The scenarios with their changed checks, matched by name [default: those that `run` would use]
    #[arg(long = "scenario", value_name = "NAME|DIR", num_args = 1..)]
    scenarios: Vec<String>,
    #[command(flatten)]
    place: Place,
}

pub(super) async fn execute(args: Args, config: &Config) -> Result<Exit> {
    let run = Run::open(RunFolder::at(&args.run))?;
    let mut scenarios = choose_scenarios(&args.scenarios, config)?;
    scenarios.retain(|scenario| run.plan.scenario(&scenario.name).is_some());
    if scenarios.is_empty() {
        let names: Vec<&str> =
            run.plan.scenarios.iter().map(|scenario| scenario.name.as_str()).collect();
        return Err(Failure::input(format!(
            "give the folder of one of {} with --scenario",
            names.join(", ")
        )));
    }

    let (mut inputs, mut results) = (Inputs::default(), Vec::new());
    for scenario in &scenarios {
        check_same_task(&run, scenario)?;
        for arm in &run.plan.arms {
            for result in run.results(&arm.name, &scenario.name) {
                let (number, evidence) = result?;
                let trial =
                    Trial { arm: arm.name.clone(), scenario: scenario.name.clone(), number };
                results.push((trial, inputs.add(&evidence.folder.files(|_| true)?)?));
            }
        }
    }
    let mut arms = Vec::new();
    for arm in &run.plan.arms {
        arm.overlay.as_ref().map(|overlay| inputs.add(&run.input(overlay)?)).transpose()?;
        arms.push(Arm { bundle: None, provider: None, ..arm.clone() });
    }
    let rounds = run.folder.stopped_after()?.unwrap_or(run.plan.trials);
    let request = Request::regrading(run.plan.mode, rounds, config, arms, results, inputs)
        .with_scenarios(&scenarios)?;
    Ok(conclude(&args.place.run(request).await?, config)?.0)
}

/// Only the checks may have changed, or the stored work would be an answer to another task.
fn check_same_task(run: &Run, now: &Scenario) -> Result<()> {
    let name = &now.name;
    if now.harbor.is_some() {
        return Err(Failure::input(format!(
            "{name} is a Harbor task, whose work is not kept as a patch; run it again"
        )));
    }
    let then = run.plan.scenario(name).map(|planned| run.scenario(planned)).transpose()?;
    if then.is_some_and(|then| {
        then.definition.prompt != now.definition.prompt || !then.workspace().eq(now.workspace())
    }) {
        return Err(Failure::input(format!(
            "the prompt or workspace of {name} changed, and not only its checks; run it again"
        )));
    }
    Ok(())
}
