use std::path::PathBuf;

use canarygrid_analysis::{Side, write_baseline};

use crate::config::Config;
use crate::exit::{Exit, Failure, Result};
use crate::output::{save, tell};
use crate::sources::Selection;

#[derive(clap::Args)]
pub(super) struct Args {
    /// Run folders, trial tables or transcripts. Arms of one name are pooled
    #[arg(value_name = "SOURCE", required = true)]
    sources: Vec<PathBuf>,
    /// The file to write, such as baseline.json
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// Keep only this arm
    #[arg(long, value_name = "NAME")]
    arm: Option<String>,
    #[command(flatten)]
    selection: Selection,
}

pub(super) fn execute(args: &Args, config: &Config) -> Result<Exit> {
    let mut sides = args.selection.read(&args.sources, &config.prices)?;
    let names = sides.iter().map(|side| side.name.clone()).collect::<Vec<_>>().join(", ");
    sides.retain(|side| args.arm.as_ref().is_none_or(|arm| side.name == *arm));
    if sides.is_empty() {
        return Err(Failure::input(format!("--arm names none of {names}")));
    }
    sides.sort_by(|one, other| one.name.cmp(&other.name));
    let scored = |side: &Side| side.trials.iter().filter(|trial| trial.status.is_scored()).count();
    if let Some(side) = sides.iter().find(|side| scored(side) == 0) {
        return Err(Failure::input(format!(
            "{} has no scored trial; finish its run, or choose another --arm",
            side.name
        )));
    }
    if let Some(side) =
        sides.iter().find(|side| side.trials.iter().any(|trial| trial.mode != side.trials[0].mode))
    {
        return Err(Failure::input(format!(
            "{} has trials in more than one mode; give sources of one",
            side.name
        )));
    }
    save(&args.out, &write_baseline(&sides))?;
    tell(&format!(
        "Wrote {} trials to {}",
        sides.iter().map(scored).sum::<usize>(),
        args.out.display()
    ));
    Ok(Exit::Pass)
}
