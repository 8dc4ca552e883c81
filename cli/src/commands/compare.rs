use std::path::{Path, PathBuf};

use canarygrid_analysis::{Policy, Side};
use canarygrid_evidence::{Findings, PairingError, Run, pair_across, pair_within};
use canarygrid_store::RunFolder;

use crate::config::Config;
use crate::exit::{Exit, Failure, Result};
use crate::sources::Selection;
use crate::verdict::VerdictOptions;

#[derive(clap::Args)]
pub(super) struct Args {
    /// A run folder, a baseline file, a trial table or transcripts. Given alone, its first arm is the baseline for the others
    #[arg(value_name = "BASELINE|RUN")]
    baseline: PathBuf,
    /// A second source. Where either has several arms, they are paired by name
    candidate: Option<PathBuf>,
    /// Take only this arm as the baseline
    #[arg(long, value_name = "NAME")]
    baseline_arm: Option<String>,
    /// Take only this arm as the candidate
    #[arg(long, value_name = "NAME")]
    candidate_arm: Option<String>,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    verdict: VerdictOptions,
}

pub(super) fn execute(args: &Args, config: &Config) -> Result<Exit> {
    let read = |source: &Path| args.selection.read(&[source], &config.prices);
    let first = read(&args.baseline)?;
    let second = args.candidate.as_deref().map(read).transpose()?;
    let baselines = narrow(&first, args.baseline_arm.as_deref(), &args.baseline)?;
    let candidates = narrow(
        second.as_ref().unwrap_or(&first),
        args.candidate_arm.as_deref(),
        args.candidate.as_ref().unwrap_or(&args.baseline),
    )?;
    let pair = if second.is_some() { pair_across } else { pair_within };
    let pairs = pair(&baselines, &candidates).map_err(|error| unpaired(&error, &args.baseline))?;

    let folder = RunFolder::at(&args.baseline);
    let is_one_run = second.is_none() && folder.holds_a_run();
    let look = if is_one_run { Run::open(folder)?.deciding_look()? } else { None };
    let policy = Policy { rule: args.verdict.rule(), look, ..config.policy() };
    let sources = Vec::from_iter([&args.baseline].into_iter().chain(&args.candidate));
    args.verdict.deliver(&Findings::of_pairs(&pairs, &policy), &sources, config)
}

fn narrow<'a>(sides: &'a [Side], arm: Option<&str>, source: &Path) -> Result<Vec<&'a Side>> {
    let chosen = Vec::from_iter(sides.iter().filter(|side| arm.is_none_or(|it| side.name == it)));
    if chosen.is_empty() {
        let (source, arm) = (source.display(), arm.unwrap_or_default());
        let names = Vec::from_iter(sides.iter().map(|side| side.name.as_str())).join(", ");
        return Err(Failure::input(format!("{source} has no arm `{arm}`; choose from {names}")));
    }
    Ok(chosen)
}

fn unpaired(error: &PairingError, baseline: &Path) -> Failure {
    Failure::input(match error {
        PairingError::OneArm(arm) => {
            format!(
                "{} has only one arm to compare, {arm}; give a second source",
                baseline.display()
            )
        }
        PairingError::Unmatched { .. } => {
            format!("{error}; choose with --baseline-arm and --candidate-arm")
        }
        PairingError::Modes(..) => error.to_string(),
    })
}
