use std::path::PathBuf;

use canarygrid_analysis::{Prices, Status, Tier, TrialRow};
use canarygrid_evidence::Run;
use canarygrid_report::{Cell, Document};
use canarygrid_scenarios::{Scenario, scaffold};
use canarygrid_wire::Mode;
use clap::Subcommand;
use serde_json::json;

use crate::arms::choose_arms;
use crate::config::Config;
use crate::exit::{Exit, Failure, Result};
use crate::output::{Format, show, tell};
use crate::planning::Request;
use crate::selection::choose_scenarios;
use crate::session::{Session, URGENT, Venue};

#[derive(Subcommand)]
pub(super) enum Command {
    /// List the scenarios that a run uses by default, or those in a folder
    List {
        #[arg(value_name = "NAME|DIR")]
        scenarios: Vec<String>,
        #[arg(long, value_enum, default_value_t)]
        format: Format,
    },
    /// Write a small working scenario to start from
    New {
        #[arg(value_name = "DIR")]
        folder: PathBuf,
    },
    /// Check that each solution passes, and that doing nothing and each listed mistake fail
    Check {
        #[arg(value_name = "NAME|DIR")]
        scenarios: Vec<String>,
        #[command(flatten)]
        venue: Venue,
    },
}

pub(super) async fn execute(command: Command, config: &Config) -> Result<Exit> {
    match command {
        Command::List { scenarios, format } => list(&choose_scenarios(&scenarios, config)?, format),
        Command::New { folder } => {
            let shown = folder.display();
            scaffold(&folder).map_err(|error| {
                Failure::input(format!("cannot write a scenario to {shown}: {error}"))
            })?;
            tell(&format!(
                "Wrote {shown}. Edit it, then run `canarygrid scenarios check {shown}`."
            ));
            Ok(Exit::Pass)
        }
        Command::Check { scenarios, venue } => {
            check(&choose_scenarios(&scenarios, config)?, &venue, config).await
        }
    }
}

fn list(scenarios: &[Scenario], format: Format) -> Result<Exit> {
    let data = scenarios.iter().map(|Scenario { name, definition, .. }| {
        json!({"name": name, "description": definition.description, "expected_tools": definition.expected_tools})
    });
    let rows = scenarios.iter().map(|Scenario { name, definition, .. }| {
        let tools: Vec<&str> =
            definition.expected_tools.iter().map(|family| family.name()).collect();
        vec![name.into(), tools.join(", ").into(), definition.description.trim().into()]
    });
    let mut document = Document::default();
    document.table(["scenario", "expected tools", "task"], rows);
    format.emit(&json!({"format": 1, "scenarios": data.collect::<Vec<_>>()}), || document)?;
    Ok(Exit::Pass)
}

async fn check(scenarios: &[Scenario], venue: &Venue, config: &Config) -> Result<Exit> {
    let request = |harness: &str| {
        let arms = choose_arms(&[harness.to_owned()], None, Mode::Scripted, &Config::default())?;
        Request::new(Mode::Scripted, 1, config, arms).with_scenarios(scenarios)
    };
    let (nop, mut oracle) = (request("nop")?, request("oracle")?);
    for scenario in scenarios {
        for (number, mistake) in (1..).zip(scenario.definition.mistakes.keys()) {
            let planned = oracle.add(scenario)?;
            (planned.name, planned.mistake) =
                (mistake_name(scenario, number), Some(mistake.clone()));
        }
    }
    let scratch = tempfile::tempdir().map_err(Failure::infrastructure)?;
    let trials = Session::open(venue, URGENT, async |session| {
        let nop = session.experiment(nop, &scratch.path().join("nop")).await?;
        let oracle = session.experiment(oracle, &scratch.path().join("oracle")).await?;
        let prices = Prices::default();
        Ok([Run::open(nop)?.rows(&prices)?, Run::open(oracle)?.rows(&prices)?].concat())
    })
    .await?;
    if let Some(trial) = trials.iter().find(|trial| !trial.status.is_scored()) {
        return Err(Failure::infrastructure(format!(
            "{}: {}",
            trial.scenario,
            trial.detail.as_deref().unwrap_or_default()
        )));
    }

    let faults: Vec<Vec<String>> =
        scenarios.iter().map(|scenario| faults(scenario, &trials)).collect();
    let rows = scenarios.iter().zip(&faults).map(|(scenario, faults)| {
        let sound = match scenario.definition.mistakes.len() {
            0 => "the solution passes; doing nothing fails".to_owned(),
            1 => "the solution passes; doing nothing fails, as does its mistake".to_owned(),
            count => format!("the solution passes; doing nothing fails, as do {count} mistakes"),
        };
        let (state, finding) = if faults.is_empty() {
            (Cell::from("ok").tinted(Tier::Green), sound)
        } else {
            (Cell::from("broken").tinted(Tier::Red), faults.join("; "))
        };
        vec![scenario.name.as_str().into(), state, finding.into()]
    });
    let mut document = Document::default();
    document.table(["scenario", "state", "finding"], rows);
    show(&document)?;
    Ok(if faults.iter().all(Vec::is_empty) { Exit::Pass } else { Exit::Regression })
}

fn mistake_name(scenario: &Scenario, number: usize) -> String {
    format!("{}, mistake {number}", scenario.name)
}

fn faults(scenario: &Scenario, trials: &[TrialRow]) -> Vec<String> {
    let trial = |arm: &str, name: &str| {
        trials.iter().find(|trial| trial.arm == arm && trial.scenario == name)
    };
    let detail = |trial: &TrialRow| trial.detail.clone().unwrap_or_default();
    let mut faults = Vec::new();
    if let Some(solution) =
        trial("oracle", &scenario.name).filter(|trial| trial.status != Status::Passed)
    {
        faults.push(format!("the solution fails ({})", detail(solution)));
    }
    if trial("nop", &scenario.name).is_some_and(|trial| trial.status == Status::Passed) {
        faults.push("doing nothing passes".to_owned());
    }
    for (number, mistake) in (1..).zip(scenario.definition.mistakes.keys()) {
        match trial("oracle", &mistake_name(scenario, number)) {
            Some(trial) if trial.status == Status::Passed => {
                faults.push(format!("the mistake {mistake} passes"))
            }
            Some(trial)
                if trial.reason.as_deref()
                    == Some(canarygrid_store::Failure::AgentCrashed.name()) =>
            {
                faults.push(format!("the mistake {mistake} cannot be played ({})", detail(trial)));
            }
            _ => {}
        }
    }
    faults
}
