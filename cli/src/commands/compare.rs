use std::path::{Path, PathBuf};

use canarygrid_analysis::{Policy, Rule, Side, Status, Verdict, judge};
use canarygrid_store::RunFolder;
use clap::ValueEnum;

use crate::config::Config;
use crate::evidence::Run;
use crate::exit::{Exit, Failure, Result};
use crate::output::Format;
use crate::sources::Selection;

#[derive(clap::Args)]
pub(super) struct Args {
    /// A run folder, a trial table or transcripts. Given alone, its first arm is the baseline for the others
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
    /// What decides the verdict on live trials [default: gate]
    #[arg(long)]
    rule: Option<RuleName>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Clone, Copy, ValueEnum)]
enum RuleName {
    Gate,
    Tiers,
}

pub(super) fn execute(args: &Args, config: &Config) -> Result<Exit> {
    let read = |source: &Path| read_sides(source, &args.selection, config);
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

    let rule = args.rule.map(|rule| match rule {
        RuleName::Gate => Rule::Gate,
        RuleName::Tiers => Rule::Tiers,
    });
    let judgement = judge(pairs, &Policy { rule, ..config.policy() });
    args.format.emit(&judgement, || canarygrid_report::comparison(&judgement))?;
    let broke_down = judgement.comparisons.iter().any(|comparison| {
        comparison.scenarios.is_empty()
            && [&comparison.baseline, &comparison.candidate]
                .iter()
                .any(|arm| arm.count(Status::InfrastructureError) > 0)
    });
    Ok(if broke_down && judgement.verdict == Verdict::Inconclusive {
        Exit::Infrastructure
    } else {
        judgement.verdict.into()
    })
}

fn read_sides(source: &Path, selection: &Selection, config: &Config) -> Result<Vec<Side>> {
    let mut sides = selection.read(&[source], &config.prices)?;
    let folder = RunFolder::at(source);
    if folder.holds_a_run() {
        Run::open(folder)?.add_fingerprints(&mut sides)?;
    }
    Ok(sides)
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
