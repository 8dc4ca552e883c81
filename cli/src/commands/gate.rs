//! The `gate` command runs two arms until it is clear whether the candidate may replace the baseline.

use canarygrid_runner::experiments::gate::GateExperiment;
use canarygrid_runner::session::Urgency;
use canarygrid_runner::settings::Settings;

use crate::arguments::{RequestArgs, RunPlaceArgs, VerdictArgs};
use crate::exit::{Exit, Result};
use crate::output::print_message;

const TRIALS_HELP: &str = "The most trials for each arm and scenario [default: 10 if live, else 1]";

/// The arguments of `gate`.
#[derive(clap::Args)]
#[command(mut_arg("trials", |arg| arg.help(TRIALS_HELP)))]
pub(super) struct GateArgs {
    /// The arm in use today
    #[arg(long, value_name = "ARM")]
    baseline: String,
    /// The arm to be let in
    #[arg(long, value_name = "ARM")]
    candidate: String,
    /// Judge the scenarios alone. This is quicker, and misses most of what a harness can lose
    #[arg(long)]
    no_probes: bool,
    #[command(flatten)]
    verdict: VerdictArgs,
    #[command(flatten)]
    request: RequestArgs,
    #[command(flatten)]
    place: RunPlaceArgs,
}

pub(super) async fn execute(args: GateArgs, settings: &Settings) -> Result<Exit> {
    let options = args.request.into_options(vec![args.baseline, args.candidate]);
    let out = args.place.choose_folder();
    let mut gate =
        GateExperiment::new(&options, args.verdict.policy.build(settings), &out, settings)?;
    if !args.no_probes {
        gate = gate.with_probes(&options)?;
    }
    let findings = args
        .place
        .grid
        .with_session(Urgency::Urgent, async |session| gate.run(session).await)
        .await?;

    let exit = args.verdict.report(&findings, &[&out], Vec::new(), settings)?;
    print_message(&format!("\nThe run is in {}", out.display()));
    Ok(exit)
}
