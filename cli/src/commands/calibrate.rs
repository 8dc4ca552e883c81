//! The `calibrate` command works out from a user's own trials what the gate can detect.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use canarygrid_analysis::{
    Acceptance, Calibration, CalibrationOptions, Resampling, Side, SuiteOptions, calibrate,
    measure_acceptance, propose_suite,
};
use canarygrid_runner::results::find_mean_cost;
use canarygrid_runner::settings::Settings;
use clap::value_parser;

use crate::arguments::SelectionArgs;
use crate::exit::{CommandError, Exit, Result};
use crate::output::OutputFormat;

/// The arguments of `calibrate`.
#[derive(clap::Args)]
pub(super) struct CalibrateArgs {
    /// Live trials, with two or more of a scenario on one arm
    #[arg(value_name = "SOURCE", required = true)]
    sources: Vec<PathBuf>,
    /// The size of the suite to plan for [default: that of the sources, up to 30]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=1000))]
    scenarios: Option<u16>,
    /// The numbers of trials a side to describe
    #[arg(long, value_name = "N,...", value_delimiter = ',', default_value = "3,5,10", value_parser = value_parser!(u32).range(1..=100))]
    trials: Vec<u32>,
    /// Find the trials that catch this rise in tool calls, tokens or dollars
    #[arg(long, visible_alias = "cost-rise", value_name = "PERCENT", default_value_t = 25.0, value_parser = parse_positive)]
    rise: f64,
    /// Find the trials that catch this fall in success
    #[arg(long, value_name = "POINTS", default_value_t = 20.0, value_parser = parse_percentage)]
    success_fall: f64,
    /// How often a change must be caught
    #[arg(long, value_name = "PERCENT", default_value_t = 80.0, value_parser = parse_percentage)]
    power: f64,
    /// The mean cost of one trial [default: that of the sources]
    #[arg(long, value_name = "USD", value_parser = parse_positive)]
    usd_per_trial: Option<f64>,
    /// Propose the scenarios and trials that catch --rise for at most this much a comparison, and exit with 3 if none do
    #[arg(long, value_name = "USD", value_parser = parse_positive, conflicts_with_all = ["scenarios", "trials", "success_fall", "acceptance"])]
    budget: Option<f64>,
    /// Check the gate's documented error rates instead, and exit with 1 if one is missed. Takes a few minutes
    #[arg(long, conflicts_with_all = ["scenarios", "trials", "rise", "success_fall", "power", "usd_per_trial"])]
    acceptance: bool,
    /// How many comparisons to simulate with nothing changed [default: 250, or 1000 with --acceptance]
    #[arg(long, value_name = "N")]
    comparisons: Option<NonZeroUsize>,
    /// Another seed draws other comparisons
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    #[arg(long, value_enum, default_value_t)]
    format: OutputFormat,
}

impl CalibrateArgs {
    fn sampling(&self, default_comparisons: NonZeroUsize) -> Resampling {
        Resampling { comparisons: self.comparisons.unwrap_or(default_comparisons), seed: self.seed }
    }
}

pub(super) fn execute(args: &CalibrateArgs, settings: &Settings) -> Result<Exit> {
    let sides = SelectionArgs::default().read_trials(&args.sources, settings)?.sides;
    if args.acceptance {
        check_error_rates(args, &sides)
    } else if let Some(budget) = args.budget {
        report_suite(args, budget, &sides, settings)
    } else {
        report_calibration(args, &sides, settings)
    }
}

fn check_error_rates(args: &CalibrateArgs, sides: &[Side]) -> Result<Exit> {
    let sampling = args.sampling(Acceptance::DEFAULT_COMPARISONS);
    let result = measure_acceptance(sides, sampling).map_err(CommandError::bad_input)?;

    args.format.print(&result, || canarygrid_report::acceptance(&result))?;
    Ok(if result.holds { Exit::Pass } else { Exit::Regression })
}

fn report_suite(
    args: &CalibrateArgs,
    budget: f64,
    sides: &[Side],
    settings: &Settings,
) -> Result<Exit> {
    let mut options = SuiteOptions::new(budget, args.sampling(Calibration::DEFAULT_COMPARISONS));
    (options.rise, options.power, options.usd_per_trial) =
        (args.rise, args.power, args.usd_per_trial);
    let proposal = propose_suite(sides, &options, &settings.policy().margins)
        .map_err(CommandError::bad_input)?;

    args.format.print(&proposal, || canarygrid_report::suite_proposal(&proposal))?;
    Ok(if proposal.is_enough { Exit::Pass } else { Exit::Inconclusive })
}

fn report_calibration(args: &CalibrateArgs, sides: &[Side], settings: &Settings) -> Result<Exit> {
    let question = CalibrationOptions {
        scenarios: args.scenarios.map(usize::from),
        trials: args.trials.clone(),
        power: args.power,
        cost_rise: args.rise,
        success_fall: args.success_fall,
        usd_per_trial: args.usd_per_trial.or_else(|| find_mean_cost(sides)),
        sampling: args.sampling(Calibration::DEFAULT_COMPARISONS),
    };
    let policy = settings.policy();
    let result = calibrate(sides, &question, &policy.margins, &policy.thresholds)
        .map_err(CommandError::bad_input)?;

    args.format.print(&result, || canarygrid_report::calibration(&result))?;
    Ok(Exit::Pass)
}

fn parse_positive(text: &str) -> std::result::Result<f64, &'static str> {
    match text.parse::<f64>() {
        Ok(number) if number.is_finite() && number > 0.0 => Ok(number),
        _ => Err("expected a number above 0"),
    }
}

/// Refuses a number below 1, because 0.8 is far more likely to be a mistake for 80 than to be meant.
fn parse_percentage(text: &str) -> std::result::Result<f64, &'static str> {
    match text.parse::<f64>() {
        Ok(number) if (1.0..=100.0).contains(&number) => Ok(number),
        _ => Err("expected a number from 1 to 100"),
    }
}
