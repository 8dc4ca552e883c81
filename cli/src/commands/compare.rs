use std::path::{Path, PathBuf};

use canarygrid_analysis::{Look, Policy, Side, judge};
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
    let pairs = if second.is_some() {
        pair_across(&baselines, &candidates)?
    } else {
        pair_within(&baselines, &candidates, &args.baseline)?
    };
    for (baseline, candidate) in &pairs {
        let [ours, theirs] = [baseline, candidate].map(|side| side.summary().mode.name());
        if ours != theirs {
            return Err(Failure::input(format!(
                "the baseline is {ours} and the candidate {theirs}; run both in one mode"
            )));
        }
    }

    let look = if second.is_none() { deciding_look(&args.baseline)? } else { None };
    args.verdict
        .deliver(&judge(pairs, &Policy { rule: args.verdict.rule(), look, ..config.policy() }))
}

/// A gate's run is judged as strictly as it was when the gate stopped it.
fn deciding_look(source: &Path) -> Result<Option<Look>> {
    let folder = RunFolder::at(source);
    if !folder.holds_a_run() {
        return Ok(None);
    }
    let stop = folder.plan()?.zip(folder.stopped_after()?);
    Ok(stop.and_then(|(plan, rounds)| {
        Look::schedule(plan.trials).into_iter().find(|look| look.trials == rounds)
    }))
}

type Pairs<'a> = Vec<(&'a Side, &'a Side)>;

fn narrow<'a>(sides: &'a [Side], arm: Option<&str>, source: &Path) -> Result<Vec<&'a Side>> {
    let chosen: Vec<&Side> =
        sides.iter().filter(|side| arm.is_none_or(|arm| side.name == arm)).collect();
    if chosen.is_empty() {
        let (source, arm) = (source.display(), arm.unwrap_or_default());
        return Err(Failure::input(format!(
            "{source} has no arm `{arm}`; choose from {}",
            names(sides)
        )));
    }
    Ok(chosen)
}

fn pair_within<'a>(
    baselines: &[&'a Side],
    candidates: &[&'a Side],
    source: &Path,
) -> Result<Pairs<'a>> {
    let others = |baseline: &'a Side| {
        candidates
            .iter()
            .filter(move |candidate| candidate.name != baseline.name)
            .map(move |candidate| (baseline, *candidate))
    };
    let pairs = baselines
        .iter()
        .map(|baseline| others(baseline).collect::<Pairs>())
        .find(|pairs| !pairs.is_empty());
    pairs.ok_or_else(|| {
        Failure::input(format!(
            "{} has only one arm to compare; give a second source",
            source.display()
        ))
    })
}

fn pair_across<'a>(baselines: &[&'a Side], candidates: &[&'a Side]) -> Result<Pairs<'a>> {
    if let [baseline] = baselines {
        return Ok(candidates.iter().map(|candidate| (*baseline, *candidate)).collect());
    }
    let namesake = |candidate: &&'a Side| {
        Some((*baselines.iter().find(|baseline| baseline.name == candidate.name)?, *candidate))
    };
    candidates.iter().map(namesake).collect::<Option<Pairs>>().ok_or_else(|| {
        let (ours, theirs) = (names(baselines.iter().copied()), names(candidates.iter().copied()));
        Failure::input(format!("the arms {theirs} do not pair up with {ours}; choose with --baseline-arm and --candidate-arm"))
    })
}

fn names<'a>(sides: impl IntoIterator<Item = &'a Side>) -> String {
    sides.into_iter().map(|side| side.name.as_str()).collect::<Vec<_>>().join(", ")
}
