//! The `run` command runs scenarios on one or more arms, and prints what happened.

use std::path::PathBuf;

use canarygrid_report::{ReportOptions, comparison_with};
use canarygrid_runner::experiments::run_probes::RunProbes;
use canarygrid_runner::results::RunResults;
use canarygrid_runner::session::{SessionError, Urgency};
use canarygrid_runner::settings::Settings;
use canarygrid_store::RunFolder;

use crate::arguments::{RequestArgs, RunPlaceArgs};
use crate::exit::{Exit, Result};
use crate::output::{print_document, print_message, print_result};

/// The arguments of `run`.
#[derive(clap::Args)]
pub(super) struct RunArgs {
    /// claude-code@2.1.92, an arm in canarygrid.yaml, or a manifest's path. The first is the baseline
    /// [default: the arms in canarygrid.yaml]
    #[arg(long = "arm", value_name = "ARM", num_args = 1..)]
    arms: Vec<String>,
    /// Leave the run to the grid, and print its name there
    #[arg(long, requires = "coordinator")]
    detach: bool,
    /// Also run the probes, so that `baseline` and `compare` have their findings
    #[arg(long, conflicts_with = "detach")]
    probes: bool,
    /// Repeat each probe that shows a loss against this baseline, as `gate` does
    #[arg(long, value_name = "BASELINE", requires = "probes")]
    against: Option<PathBuf>,
    /// Shorten no list in the comparison, and show every change with its text
    #[arg(long)]
    full: bool,
    #[command(flatten)]
    request: RequestArgs,
    #[command(flatten)]
    place: RunPlaceArgs,
}

pub(super) async fn execute(args: RunArgs, settings: &Settings) -> Result<Exit> {
    let out = args.place.choose_folder();
    let options = args.request.into_options(args.arms);
    let request = options.build_request(&out, settings)?;
    let probes = match (args.probes, &args.against) {
        (false, _) => None,
        (true, None) => Some(RunProbes::new(&options, &request)?),
        (true, Some(baseline)) => Some(RunProbes::new(&options, &request)?.against(baseline)?),
    };

    if args.detach {
        let grid = &args.place.grid;
        let name = grid
            .with_session(Urgency::Routine, async |session| session.detach(request, &out).await)
            .await?;
        print_result(&format!("{name}\n"))?;
        return Ok(Exit::Pass);
    }

    let folder = args
        .place
        .grid
        .with_session(Urgency::Routine, async |session| {
            let result = session.run(request, &out).await;
            if let Err(SessionError::RunStopped { .. }) = result {
                report_stopped_run(&RunFolder::at(&out), settings);
            }
            if let (Ok(_), Some(probes)) = (&result, &probes) {
                probes.run(session, &out).await?;
            }
            result
        })
        .await?;
    report_run(&RunResults::read(&folder, settings)?, &folder, args.full)
}

/// Prints the results that a run had when it was stopped. They may be unreadable for the reason that
/// stopped it, and that reason is the error that the user has to see.
fn report_stopped_run(folder: &RunFolder, settings: &Settings) {
    if let Ok(results) = RunResults::read(folder, settings) {
        report_run(&results, folder, false).ok();
    }
}

/// Prints a run's results. A run is not a gate, so only missing results make its exit code fail.
pub(super) fn report_run(results: &RunResults, folder: &RunFolder, full: bool) -> Result<Exit> {
    let findings = &results.findings;
    let mut document = canarygrid_report::run_summary(&findings.sides);
    document.append(canarygrid_report::harness_costs(findings));
    document.append(canarygrid_report::replays(&results.replays));
    document.append(canarygrid_report::probed_arms(&results.probes));
    if let Some(ranking) = &findings.ranking {
        document.append(canarygrid_report::ranking(ranking));
    }
    document.append(comparison_with(&findings.judgement, &ReportOptions::new(full)));

    print_document(&document)?;
    print_message(&format!("\nThe run is in {folder}"));
    Ok(if results.is_complete() { Exit::Pass } else { Exit::Infrastructure })
}
