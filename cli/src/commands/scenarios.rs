//! The `scenarios` commands list scenarios, write or mine new ones, and test that they are sound.

use std::path::{Path, PathBuf};

use canarygrid_analysis::Tier;
use canarygrid_report::{Cell, Document};
use canarygrid_runner::experiments::validation::{ScenarioFault, ValidationExperiment};
use canarygrid_runner::scenarios::{choose_outlines, choose_scenarios};
use canarygrid_runner::session::Urgency;
use canarygrid_runner::settings::Settings;
use canarygrid_scenarios::{Scenario, scaffold};
use clap::Subcommand;
use serde_json::json;

use super::mine::{self, MineArgs};
use crate::arguments::GridArgs;
use crate::exit::{CommandError, Exit, Result};
use crate::output::{OutputFormat, print_document, print_message};

/// The subcommands of `scenarios`.
#[derive(Subcommand)]
pub(super) enum ScenariosCommand {
    /// List the scenarios that a run uses by default, or those in a folder
    List {
        #[arg(value_name = "NAME|DIR")]
        scenarios: Vec<String>,
        #[arg(long, value_enum, default_value_t)]
        format: OutputFormat,
    },
    /// Write a small working scenario to start from
    New {
        #[arg(value_name = "DIR")]
        folder: PathBuf,
    },
    /// Make scenarios from the commits of a repository that change both code and tests
    Mine(Box<MineArgs>),
    /// Check that each solution passes, and that doing nothing and each listed mistake fail
    Check {
        #[arg(value_name = "NAME|DIR")]
        scenarios: Vec<String>,
        #[command(flatten)]
        grid: GridArgs,
    },
}

pub(super) async fn execute(command: ScenariosCommand, settings: &Settings) -> Result<Exit> {
    match command {
        ScenariosCommand::List { scenarios, format } => {
            list(&choose_outlines(&scenarios, settings)?, format)
        }
        ScenariosCommand::New { folder } => create(&folder),
        ScenariosCommand::Mine(args) => mine::execute(*args, settings).await,
        ScenariosCommand::Check { scenarios, grid } => {
            check(&choose_scenarios(&scenarios, settings)?, &grid, settings).await
        }
    }
}

fn list(scenarios: &[Scenario], format: OutputFormat) -> Result<Exit> {
    let mut entries = Vec::new();
    let mut rows = Vec::new();
    for Scenario { name, definition, .. } in scenarios {
        entries.push(json!({
            "name": name,
            "description": definition.description,
            "expected_tools": definition.expected_tools,
        }));
        let tools: Vec<&str> =
            definition.expected_tools.iter().map(|family| family.name()).collect();
        rows.push(vec![name.into(), tools.join(", ").into(), definition.description.trim().into()]);
    }

    let mut document = Document::default();
    document.table(["scenario", "expected tools", "task"], rows);
    format.print(&json!({"format": 1, "scenarios": entries}), || document)?;
    Ok(Exit::Pass)
}

fn create(folder: &Path) -> Result<Exit> {
    let path = folder.display();
    if let Err(error) = scaffold(folder) {
        return Err(CommandError::bad_input(format!("cannot write a scenario to {path}: {error}")));
    }
    print_message(&format!("Wrote {path}. Edit it, then run `canarygrid scenarios check {path}`."));
    Ok(Exit::Pass)
}

async fn check(scenarios: &[Scenario], grid: &GridArgs, settings: &Settings) -> Result<Exit> {
    let validation = ValidationExperiment::new(scenarios, settings)?;
    let faults =
        grid.with_session(Urgency::Urgent, async |session| validation.run(session).await).await?;

    let rows =
        scenarios.iter().zip(&faults).map(|(scenario, faults)| build_check_row(scenario, faults));
    let mut document = Document::default();
    document.table(["scenario", "state", "finding"], rows);
    print_document(&document)?;
    Ok(if faults.iter().all(Vec::is_empty) { Exit::Pass } else { Exit::Regression })
}

fn build_check_row(scenario: &Scenario, faults: &[ScenarioFault]) -> Vec<Cell> {
    let name = Cell::from(&scenario.name);
    if faults.is_empty() {
        let state = Cell::from("ok").tinted(Tier::Green);
        return vec![name, state, describe_sound_scenario(scenario).into()];
    }
    let descriptions: Vec<String> = faults.iter().map(describe_fault).collect();
    vec![name, Cell::from("broken").tinted(Tier::Red), descriptions.join("; ").into()]
}

fn describe_sound_scenario(scenario: &Scenario) -> String {
    match scenario.definition.mistakes.len() {
        0 => "the solution passes; doing nothing fails".to_owned(),
        1 => "the solution passes; doing nothing fails, as does its mistake".to_owned(),
        count => format!("the solution passes; doing nothing fails, as do {count} mistakes"),
    }
}

fn describe_fault(fault: &ScenarioFault) -> String {
    match fault {
        ScenarioFault::SolutionFails { detail } => format!("the solution fails ({detail})"),
        ScenarioFault::DoingNothingPasses => "doing nothing passes".to_owned(),
        ScenarioFault::MistakePasses { mistake } => format!("the mistake {mistake} passes"),
        ScenarioFault::MistakeCannotBePlayed { mistake, detail } => {
            format!("the mistake {mistake} cannot be played ({detail})")
        }
    }
}
