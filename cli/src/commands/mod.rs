//! This module defines the command line, and passes each command to the module of the same name.
//!
//! A doc comment on a command or on one of its fields is its text in `--help`.

mod accept;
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
mod history;
mod init;
mod leaderboard;
mod metrics;
mod mine;
mod probe;
mod regrade;
mod run;
mod runs;
mod scenarios;
mod schema;
mod view;
mod watch;
mod worker;
mod workers;

use std::path::{Path, PathBuf};

use canarygrid_runner::settings::Settings;
use clap::{CommandFactory, Parser, Subcommand};

use crate::exit::{Exit, Result};
use crate::logs::{self, LogStyle};
use crate::output::print_warning;

const EXIT_CODES: &str =
    "Exit codes: 0 pass, 1 regression, 2 bad usage or input, 3 inconclusive, 4 infrastructure.";

/// Finds out what a coding agent's new release changed, and whether it matters.
#[derive(Parser)]
#[command(version, after_help = EXIT_CODES)]
pub(crate) struct CommandLine {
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
    log_format: LogStyle,
    #[command(subcommand)]
    command: Command,
}

/// The commands, in the order in which `--help` lists them.
#[derive(Subcommand)]
enum Command {
    /// Compare two Claude Code releases and Aider on the canonical scenarios, with no key
    Demo(demo::DemoArgs),
    /// Write a canarygrid.yaml to start from
    Init,
    /// Run scenarios on one or more arms
    Run(run::RunArgs),
    /// Run two arms until it is clear whether the candidate may replace the baseline
    Gate(gate::GateArgs),
    /// Judge a candidate against a baseline, from trials that you have
    Compare(compare::CompareArgs),
    /// Record that what blocked an upgrade is accepted, so that the same gate passes
    Accept(accept::AcceptArgs),
    /// Gate each release that is newer than the pinned one, once, and announce it
    Watch(watch::WatchArgs),
    /// Show what each release in a range changed, and the newest that is safe to take
    History(history::HistoryArgs),
    /// Serve local runs to a browser: reports, trials and trends
    View(view::ViewArgs),
    /// Reduce trials to a small file to commit and compare against
    Baseline(baseline::BaselineArgs),
    /// Rank arms by their live trials
    Leaderboard(leaderboard::LeaderboardArgs),
    /// Find out from your own trials what the gate can detect, and at what price
    Calibrate(calibrate::CalibrateArgs),
    /// List each trial's metrics
    Metrics(metrics::MetricsArgs),
    /// Write transcripts in the Agent Trajectory Interchange Format
    Export(export::ExportArgs),
    /// Show what changed inside a harness, with no tokens spent
    Diff(diff::DiffArgs),
    /// Measure how harnesses behave under faults, long contexts and a project's own files
    Probe(probe::ProbeArgs),
    /// Find the first release in which a setting or a metric changed
    Bisect(bisect::BisectArgs),
    /// List harnesses and their versions, or remove installed ones
    #[command(subcommand)]
    Harnesses(harnesses::HarnessesCommand),
    /// List, start or check scenarios
    #[command(subcommand)]
    Scenarios(scenarios::ScenariosCommand),
    /// Apply changed checks to a run's stored patches, with no agent
    Regrade(regrade::RegradeArgs),
    /// Serve a grid: its queue, schedules and dashboard
    Coordinator(coordinator::CoordinatorArgs),
    /// Run a grid's trials on this machine
    Worker(worker::WorkerArgs),
    /// List, watch, cancel, resume or copy a grid's runs
    #[command(subcommand)]
    Runs(runs::RunsCommand),
    /// List a grid's workers
    #[command(subcommand)]
    Workers(workers::WorkersCommand),
    /// Check Docker, images, harnesses, providers and disk
    Doctor(doctor::DoctorArgs),
    /// Print the JSON Schema of a file that you write
    Schema { file: schema::SchemaFile },
    /// Print a script that completes these commands in a shell
    Completions { shell: clap_complete::Shell },
}

impl CommandLine {
    pub(crate) fn start_logs(&self) {
        let is_server = matches!(self.command, Command::Coordinator(_) | Command::Worker(_));
        logs::start(self.log_format, is_server);
    }

    /// Runs the command. Only a command that uses the settings loads them, so that a broken
    /// settings file does not stop the others.
    pub(crate) async fn execute(self) -> Result<Exit> {
        let path = self.config.as_deref();
        match self.command {
            Command::Demo(args) => demo::execute(args).await,
            Command::Init => init::execute(path),
            Command::Run(args) => run::execute(args, &load_settings(path)?).await,
            Command::Gate(args) => gate::execute(args, &load_settings(path)?).await,
            Command::Compare(args) => compare::execute(&args, &load_settings(path)?),
            Command::Accept(args) => accept::execute(&args, &load_settings(path)?),
            Command::Watch(args) => watch::execute(args, &load_settings(path)?).await,
            Command::History(args) => history::execute(args, &load_settings(path)?).await,
            Command::View(args) => view::execute(args, &load_settings(path)?).await,
            Command::Baseline(args) => baseline::execute(&args, &load_settings(path)?),
            Command::Leaderboard(args) => leaderboard::execute(&args, &load_settings(path)?),
            Command::Calibrate(args) => calibrate::execute(&args, &load_settings(path)?),
            Command::Metrics(args) => metrics::execute(&args, &load_settings(path)?),
            Command::Export(args) => export::execute(&args),
            Command::Diff(args) => diff::execute(args, &load_settings(path)?).await,
            Command::Probe(args) => probe::execute(args, &load_settings(path)?).await,
            Command::Bisect(args) => bisect::execute(args, &load_settings(path)?).await,
            Command::Harnesses(command) => harnesses::execute(command, &load_settings(path)?).await,
            Command::Scenarios(command) => scenarios::execute(command, &load_settings(path)?).await,
            Command::Regrade(args) => regrade::execute(args, &load_settings(path)?).await,
            Command::Coordinator(args) => coordinator::execute(args, load_settings(path)?).await,
            Command::Worker(args) => worker::execute(args, &load_settings(path)?).await,
            Command::Runs(command) => runs::execute(command).await,
            Command::Workers(command) => workers::execute(command).await,
            Command::Doctor(args) => doctor::execute(&args, &load_settings(path)?).await,
            Command::Schema { file } => schema::execute(file),
            Command::Completions { shell } => completions::execute(shell, Self::command()),
        }
    }
}

fn load_settings(path: Option<&Path>) -> Result<Settings> {
    let settings = Settings::load(path)?;
    for warning in settings.warnings() {
        print_warning(warning);
    }
    Ok(settings)
}
