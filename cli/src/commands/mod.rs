//! The command line: one module for each command.

mod bisect;
mod calibrate;
mod compare;
mod demo;
mod diff;
mod export;
mod harnesses;
mod metrics;
mod probe;
mod run;
mod scenarios;

use std::path::PathBuf;

use clap::{Parser, Subcommand};

use crate::config::Config;
use crate::exit::{Exit, Result};

const EXIT_CODES: &str =
    "Exit codes: 0 pass, 1 regression, 2 bad usage or input, 3 inconclusive, 4 infrastructure.";

/// Finds out what a coding agent's new release changed, and whether it matters.
#[derive(Parser)]
#[command(version, after_help = EXIT_CODES)]
pub(crate) struct Cli {
    /// The settings file [default: canarygrid.yaml, if there is one]
    #[arg(long, global = true, value_name = "FILE")]
    config: Option<PathBuf>,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Compare two Claude Code releases and Aider on the canonical scenarios, with no key
    Demo(demo::Args),
    /// Run scenarios on one or more arms
    Run(run::Args),
    /// Judge a candidate against a baseline
    Compare(compare::Args),
    /// Find out from your own trials what the gate can detect, and at what price
    Calibrate(calibrate::Args),
    /// List each trial's metrics
    Metrics(metrics::Args),
    /// Write transcripts in the Agent Trajectory Interchange Format
    Export(export::Args),
    /// Show what changed inside a harness, at no token cost
    Diff(diff::Args),
    /// Measure how harnesses behave under faults, long contexts and a project's own files
    Probe(probe::Args),
    /// Find the first release in which a setting or a metric changed
    Bisect(bisect::Args),
    /// List harnesses and their versions, or remove installed ones
    #[command(subcommand)]
    Harnesses(harnesses::Command),
    /// List, start or check scenarios
    #[command(subcommand)]
    Scenarios(scenarios::Command),
}

impl Cli {
    pub(crate) async fn run(self) -> Result<Exit> {
        let config = || Config::load(self.config.as_deref());
        match self.command {
            Command::Demo(args) => demo::execute(args).await,
            Command::Run(args) => run::execute(args, &config()?).await,
            Command::Compare(args) => compare::execute(&args, &config()?),
            Command::Calibrate(args) => calibrate::execute(&args, &config()?),
            Command::Metrics(args) => metrics::execute(&args, &config()?),
            Command::Export(args) => export::execute(&args),
            Command::Diff(args) => diff::execute(args, &config()?).await,
            Command::Probe(args) => probe::execute(args, &config()?).await,
            Command::Bisect(args) => bisect::execute(args, &config()?).await,
            Command::Harnesses(command) => harnesses::execute(command, &config()?).await,
            Command::Scenarios(command) => scenarios::execute(command, &config()?).await,
        }
    }
}
