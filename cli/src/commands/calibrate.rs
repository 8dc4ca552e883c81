use std::num::NonZeroUsize;
use std::path::PathBuf;

use canarygrid_analysis::{
    Acceptance, Calibration, Margins, Question, Sampling, Side, acceptance, calibrate,
};
use clap::value_parser;

use crate::config::Config;
use crate::exit::{Exit, Failure, Result};
use crate::output::Format;
use crate::sources::read_source;

#[derive(clap::Args)]
pub(super) struct Args {
    /// Live trials, with two or more of a scenario on one arm
    #[arg(value_name = "SOURCE", required = true)]
    sources: Vec<PathBuf>,
    /// The size of the suite to plan for [default: that of the sources, up to 30]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=1000))]
    scenarios: Option<u16>,
    /// The numbers of trials a side to describe
    #[arg(long, value_name = "N,...", value_delimiter = ',', default_value = "3,5,10", value_parser = value_parser!(u32).range(1..=100))]
    trials: Vec<u32>,
    /// Find the trials that catch this rise in tool calls or tokens
    #[arg(long, value_name = "PERCENT", default_value_t = 25.0, value_parser = positive)]
    cost_rise: f64,
    /// Find the trials that catch this fall in success
    #[arg(long, value_name = "POINTS", default_value_t = 20.0, value_parser = share)]
    success_fall: f64,
    /// How often a change must be caught
    #[arg(long, value_name = "PERCENT", default_value_t = 80.0, value_parser = share)]
    power: f64,
    /// The mean cost of one trial
    #[arg(long, value_name = "USD", value_parser = positive)]
    usd_per_trial: Option<f64>,
    /// Check the gate's documented error rates instead, and exit with 1 if one is missed. Takes a minute or so
    #[arg(long, conflicts_with_all = ["scenarios", "trials", "cost_rise", "success_fall", "power", "usd_per_trial"])]
    acceptance: bool,
    /// How many comparisons to simulate with nothing changed [default: 250, or 1000 with --acceptance]
    #[arg(long, value_name = "N")]
    comparisons: Option<NonZeroUsize>,
    /// Another seed draws other comparisons
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub(super) fn execute(args: &Args, config: &Config) -> Result<Exit> {
    let mut rows = Vec::new();
    for source in &args.sources {
        rows.extend(read_source(source, &config.prices)?);
    }
    let sides = Side::group(rows);
    let sampling =
        |default| Sampling { comparisons: args.comparisons.unwrap_or(default), seed: args.seed };

    if args.acceptance {
        let found = acceptance(&sides, sampling(Acceptance::DEFAULT_COMPARISONS))
            .map_err(Failure::input)?;
        args.format.emit(&found, || canarygrid_report::acceptance(&found))?;
        return Ok(if found.holds { Exit::Pass } else { Exit::Regression });
    }
    let question = Question {
        scenarios: args.scenarios.map(usize::from),
        trials: args.trials.clone(),
        power: args.power,
        cost_rise: args.cost_rise,
        success_fall: args.success_fall,
        usd_per_trial: args.usd_per_trial,
        sampling: sampling(Calibration::DEFAULT_COMPARISONS),
    };
    let found =
        calibrate(&sides, &question, &Margins::default(), &config.tiers).map_err(Failure::input)?;
    args.format.emit(&found, || canarygrid_report::calibration(&found))?;
    Ok(Exit::Pass)
}

fn positive(text: &str) -> std::result::Result<f64, &'static str> {
    let number = text.parse().ok().filter(|number: &f64| number.is_finite() && *number > 0.0);
    number.ok_or("expected a number above 0")
}

/// A fraction such as 0.8 is far more likely a mistake for 80 than meant.
fn share(text: &str) -> std::result::Result<f64, &'static str> {
    let number = text.parse().ok().filter(|number| (1.0..=100.0).contains(number));
    number.ok_or("expected a number from 1 to 100")
}
