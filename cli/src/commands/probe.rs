//! The `probe` command runs the probes on some arms, and prints a table of what they found.

use std::path::PathBuf;

use canarygrid_report::{Cell, Document};
use canarygrid_runner::experiments::probe::{
    ProbeExperiment, ProbeFindings, ProbeOptions, ProbeResults,
};
use canarygrid_runner::probes::{ALL_PROBES, ProbeAnswer};
use canarygrid_runner::session::Urgency;
use canarygrid_runner::settings::Settings;
use clap::builder::PossibleValuesParser;
use serde_json::{Map, Value, json};

use crate::arguments::{GridArgs, RouteArgs};
use crate::exit::{Exit, Result};
use crate::output::OutputFormat;

/// The arguments of `probe`.
#[derive(clap::Args)]
pub(super) struct ProbeArgs {
    #[arg(value_name = "ARM", required = true)]
    arms: Vec<String>,
    /// The model for every arm
    #[arg(long, value_name = "M")]
    model: Option<String>,
    #[command(flatten)]
    route: RouteArgs,
    /// Run only these probes
    #[arg(long, value_name = "PROBE", value_delimiter = ',', value_parser = probe_name_parser())]
    only: Vec<String>,
    /// Keep the trials in this run folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[arg(long, value_enum, default_value_t)]
    format: OutputFormat,
    #[command(flatten)]
    grid: GridArgs,
}

fn probe_name_parser() -> PossibleValuesParser {
    PossibleValuesParser::new(ALL_PROBES.iter().map(|probe| probe.name))
}

pub(super) async fn execute(args: ProbeArgs, settings: &Settings) -> Result<Exit> {
    let options = ProbeOptions {
        arms: args.arms,
        model: args.model,
        route: args.route.route,
        only: args.only,
    };
    let probes = ProbeExperiment::new(&options, args.out.as_deref(), settings)?;
    let results =
        args.grid.with_session(Urgency::Urgent, async |session| probes.run(session).await).await?;

    args.format.print(&build_json(&results), || build_document(&results))?;
    Ok(if results.has_unknown_finding() { Exit::Infrastructure } else { Exit::Pass })
}

fn build_json(results: &ProbeResults) -> Value {
    let mut probes = Vec::new();
    for ProbeFindings { probe, findings } in &results.probes {
        let mut by_arm = Map::new();
        for (arm, finding) in results.arms.iter().zip(findings) {
            by_arm.insert(arm.clone(), json!(finding));
        }
        probes.push(json!({
            "probe": probe.name,
            "area": probe.area,
            "question": probe.question,
            "arms": by_arm,
        }));
    }
    json!({"format": 1, "probes": probes})
}

fn build_document(results: &ProbeResults) -> Document {
    let mut headings = vec!["area", "probe"];
    headings.extend(results.arms.iter().map(String::as_str));

    let mut document = Document::default();
    document.table(headings, results.probes.iter().map(build_row));
    document
}

fn build_row(ProbeFindings { probe, findings }: &ProbeFindings) -> Vec<Cell> {
    let mut row = vec![Cell::from(probe.area), Cell::from(probe.question)];
    for finding in findings {
        row.push(match finding {
            ProbeAnswer::Measured(text) => Cell::from(text),
            ProbeAnswer::DoesNotApply(reason) => Cell::from(format!("n/a: {reason}")),
            ProbeAnswer::Unknown(reason) => Cell::from(format!("unknown: {reason}")),
        });
    }
    row
}
