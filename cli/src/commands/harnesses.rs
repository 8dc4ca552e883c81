//! The `harnesses` commands list, show and check harnesses, and manage those that are installed.

use std::path::PathBuf;

use canarygrid_report::{Cell, Document};
use canarygrid_runner::experiments::check::{CheckExperiment, CheckResult};
use canarygrid_runner::harnesses::{self, HarnessListing};
use canarygrid_runner::session::Urgency;
use canarygrid_runner::settings::Settings;
use clap::Subcommand;
use serde_json::{Value, json};

use super::doctor;
use crate::arguments::GridArgs;
use crate::exit::{Exit, Result};
use crate::output::{OutputFormat, print_message, print_result};
use crate::progress;

/// The subcommands of `harnesses`.
#[derive(Subcommand)]
pub(super) enum HarnessesCommand {
    /// List the harnesses, and their installed versions
    List {
        #[arg(long, value_enum, default_value_t)]
        format: OutputFormat,
    },
    /// List the versions of a harness that the package index has, oldest first
    Versions {
        /// A harness, an arm in canarygrid.yaml, or a manifest's path
        harness: String,
        #[arg(long, value_enum, default_value_t)]
        format: OutputFormat,
    },
    /// Print a built-in manifest, to read or to start your own from
    Show {
        /// The name of a built-in harness
        harness: String,
    },
    /// Prove a manifest with the scripted model, and propose the fields that it lacks
    Check(CheckArgs),
    /// Build the sandbox image unless it is here, and print its name
    BaseImage,
    /// Remove installed versions, and leftovers. They are installed again when next needed
    Prune {
        /// NAME or NAME@VERSION [default: all but the versions that canarygrid.yaml pins]
        #[arg(value_name = "HARNESS")]
        harnesses: Vec<String>,
    },
}

/// The arguments of `harnesses check`.
#[derive(clap::Args)]
pub(super) struct CheckArgs {
    /// A manifest's path, a harness, or an arm in canarygrid.yaml
    arm: String,
    /// The model to name [default: the arm's]
    #[arg(long, value_name = "M")]
    model: Option<String>,
    /// Keep the trials in this run folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[arg(long, value_enum, default_value_t)]
    format: OutputFormat,
    #[command(flatten)]
    grid: GridArgs,
}

pub(super) async fn execute(command: HarnessesCommand, settings: &Settings) -> Result<Exit> {
    match command {
        HarnessesCommand::List { format } => list(format).await?,
        HarnessesCommand::Versions { harness, format } => {
            list_versions(&harness, format, settings).await?
        }
        HarnessesCommand::Show { harness } => print_result(harnesses::show_builtin(&harness)?)?,
        HarnessesCommand::Check(args) => return check(args, settings).await,
        HarnessesCommand::BaseImage => {
            let image = harnesses::build_base_image(&progress::build_sink()).await?;
            print_result(&format!("{image}\n"))?;
        }
        HarnessesCommand::Prune { harnesses } => prune(&harnesses, settings).await?,
    }
    Ok(Exit::Pass)
}

async fn list(format: OutputFormat) -> Result<()> {
    // The built-in harnesses are worth listing even on a machine with no Docker.
    let installed = harnesses::read_installed(&progress::build_sink()).await;
    if let Err(error) = &installed {
        print_message(&format!("installed versions are unknown: {error}"));
    }
    let listings = harnesses::list_harnesses(installed.as_deref().ok())?;

    format.print(&json!({"format": 1, "harnesses": listings}), || {
        let mut document = Document::default();
        document.table(["harness", "what it is", "installed"], listings.iter().map(build_row));
        document
    })
}

fn build_row(listing: &HarnessListing) -> Vec<Cell> {
    let installed = match &listing.installed {
        Some(versions) => versions.join(", "),
        None => "?".to_owned(),
    };
    vec![Cell::from(&listing.name), Cell::from(&listing.description), Cell::from(installed)]
}

async fn list_versions(harness: &str, format: OutputFormat, settings: &Settings) -> Result<()> {
    let versions = harnesses::fetch_versions(harness, settings, &progress::build_sink()).await?;
    if format == OutputFormat::Text {
        // Plain lines, with no bullets, are easier for a script to read.
        return print_result(&(versions.join("\n") + "\n"));
    }
    format.print(&json!({"format": 1, "versions": versions}), || {
        let mut document = Document::default();
        document.list(versions);
        document
    })
}

async fn check(args: CheckArgs, settings: &Settings) -> Result<Exit> {
    let check = CheckExperiment::new(&args.arm, args.model.as_deref(), settings)?;
    let out = args.out.as_deref();
    let result = args
        .grid
        .with_session(Urgency::Urgent, async |session| Box::pin(check.run(session, out)).await)
        .await?;

    let json = json!({"format": 1, "checks": result.checks, "proposed": result.proposed});
    args.format.print(&json, || describe_check(&result))?;
    Ok(if result.has_problem() { Exit::Regression } else { Exit::Pass })
}

fn describe_check(result: &CheckResult) -> Document {
    let mut document = Document::default();
    document.table(["the harness", "", ""], result.checks.iter().map(doctor::build_row));
    if result.proposed.is_empty() {
        return document;
    }

    // JSON on one line is YAML too.
    let mut lines = Vec::new();
    for (field, value) in &result.proposed {
        if let Value::Object(entries) = value {
            lines.push(format!("{field}:"));
            lines.extend(entries.iter().map(|(name, entry)| format!("  {name}: {entry}")));
        } else {
            lines.push(format!("{field}: {value}"));
        }
    }
    document.paragraph(
        "What it sent suggests these fields. Add them to the manifest, and check again:",
    );
    document.code(&lines.join("\n"));
    document
}

async fn prune(named: &[String], settings: &Settings) -> Result<()> {
    let pruned = harnesses::prune(named, settings, &progress::build_sink()).await?;

    let mut lines = Vec::new();
    for release in &pruned.harnesses {
        lines.push(format!("removed {}@{}", release.harness, release.version));
    }
    if pruned.leftovers > 0 {
        lines.push(format!("removed {} leftovers", pruned.leftovers));
    }
    if lines.is_empty() {
        lines.push("nothing to remove".to_owned());
    }
    print_result(&(lines.join("\n") + "\n"))
}
