//! The `compare` command judges a candidate against a baseline, from trials that already exist.

use std::path::{Path, PathBuf};

use canarygrid_runner::results::{ComparedSource, JudgedTimeline, compare_sources};
use canarygrid_runner::settings::Settings;

use crate::arguments::{SelectionArgs, VerdictArgs};
use crate::exit::{Exit, Result};

/// The arguments of `compare`.
#[derive(clap::Args)]
pub(super) struct CompareArgs {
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
    selection: SelectionArgs,
    #[command(flatten)]
    verdict: VerdictArgs,
}

pub(super) fn execute(args: &CompareArgs, settings: &Settings) -> Result<Exit> {
    let first = read_source(&args.baseline, &args.selection, settings)?;
    let second = match &args.candidate {
        Some(path) => Some(read_source(path, &args.selection, settings)?),
        None => None,
    };
    let policy = args.verdict.policy(settings);

    let names_an_arm = args.baseline_arm.is_some() || args.candidate_arm.is_some();
    if args.selection.is_by_version()
        && second.is_none()
        && !names_an_arm
        && let Some(timeline) = JudgedTimeline::build(&first.sides, &first.probes, &policy)
    {
        return args.verdict.report_timeline(&timeline, &args.baseline, settings);
    }

    let findings = compare_sources(
        &first,
        second.as_ref(),
        args.baseline_arm.as_deref(),
        args.candidate_arm.as_deref(),
        policy,
    )?;

    let mut sources = vec![&args.baseline];
    sources.extend(&args.candidate);
    args.verdict.report(&findings, &sources, settings)
}

fn read_source<'a>(
    path: &'a Path,
    selection: &SelectionArgs,
    settings: &Settings,
) -> Result<ComparedSource<'a>> {
    let (sides, probes) = selection.read_sides_with_probes(&[path], settings)?;
    Ok(ComparedSource { path, sides, probes })
}
