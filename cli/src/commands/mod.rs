//! The command line: one module for each command.

mod baseline;
mod bisect;
mod calibrate;
mod compare;
mod completions;
mod coordinator;
mod demo;
mod diff;
mod doctor;
mod export;
mod gate;
mod harnesses;
mod init;
mod leaderboard;
mod metrics;
mod probe;
mod regrade;
mod run;
mod runs;
mod scenarios;
mod schema;
mod view;
mod worker;
mod workers;

use std::path::PathBuf;

use clap::{Parser, Subcommand};

use crate::config::Config;
use crate::exit::{Exit, Result};
use crate::logs::{self, LogFormat};

const EXIT_CODES: &str =
    "Exit codes: 0 pass, 1 regression, 2 bad usage or input, 3 inconclusive, 4 infrastructure.";

/// Finds out what a coding agent's new release changed, and whether it matters.
#[derive(Parser)]
#[command(version, after_help = EXIT_CODES)]
pub(crate) struct Cli {
    /// The settings file [default: canarygrid.yaml, if there is one]
    #[arg(long, global = true, value_name = "FILE")]
    config: Option<PathBuf>,
    #[arg(
        long,
        global = true,
        value_enum,
        default_value_t,
        env = "CANARYGRID_LOG_FORMAT",
        hide_short_help = true
    )]
    log_format: LogFormat,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Compare two Claude Code releases and Aider on the canonical scenarios, with no key
    Demo(demo::Args),
    /// Write a canarygrid.yaml to start from
    Init,
    /// Run scenarios on one or more arms
    Run(run::Args),
    /// Run two arms until it is clear whether the candidate may replace the baseline
    Gate(gate::Args),
    /// Judge a candidate against a baseline, from trials that you have
    Compare(compare::Args),
    /// Serve local runs to a browser: reports, trials and trends
    View(view::Args),
    /// Reduce trials to a small file to commit and compare against
    Baseline(baseline::Args),
    /// Rank arms by their live trials
    Leaderboard(leaderboard::Args),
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
    /// Apply changed checks to a run's stored patches, with no agent
    Regrade(regrade::Args),
    /// Serve a grid: its queue, schedules and dashboard
    Coordinator(coordinator::Args),
    /// Run a grid's trials on this machine
    Worker(worker::Args),
    /// List, watch, cancel, resume or copy a grid's runs
    #[command(subcommand)]
    Runs(runs::Command),
    /// List a grid's workers
    #[command(subcommand)]
    Workers(workers::Command),
    /// Check Docker, images, harnesses, providers and disk
    Doctor(doctor::Args),
    /// Print the JSON Schema of a file that you write
    Schema { file: schema::File },
    /// Print a script that completes these commands in a shell
    Completions { shell: clap_complete::Shell },
}

impl Cli {
    pub(crate) fn start_logs(&self) {
        logs::start(
            self.log_format,
            matches!(self.command, Command::Coordinator(_) | Command::Worker(_)),
        );
    }

    pub(crate) async fn run(self) -> Result<Exit> {
        let config = || Config::load(self.config.as_deref());
        match self.command {
            Command::Demo(args) => demo::execute(args).await,
            Command::Run(args) => run::execute(args, &config()?).await,
            Command::Regrade(args) => regrade::execute(args, &config()?).await,
            Command::Doctor(args) => doctor::execute(&args, &config()?).await,
            Command::Coordinator(args) => coordinator::execute(args, &config()?).await,
            Command::Worker(args) => worker::execute(args, &config()?).await,
            Command::Runs(command) => runs::execute(command).await,
            Command::Workers(command) => workers::execute(command).await,
            Command::View(args) => view::execute(args, &config()?).await,
            Command::Init => init::execute(self.config.as_deref()),
            Command::Schema { file } => schema::execute(file),
            Command::Completions { shell } => completions::execute(shell),
            Command::Gate(args) => gate::execute(args, &config()?).await,
            Command::Baseline(args) => baseline::execute(&args, &config()?),
            Command::Leaderboard(args) => leaderboard::execute(&args, &config()?),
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
