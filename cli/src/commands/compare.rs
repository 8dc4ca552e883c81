//! The `compare` command judges a candidate against a baseline, from trials that already exist.

use canarygrid_runner::results::JudgedTimeline;
use canarygrid_runner::settings::Settings;

use crate::arguments::{SourcesArgs, VerdictArgs};
use crate::exit::{Exit, Result};

/// The arguments of `compare`.
#[derive(clap::Args)]
pub(super) struct CompareArgs {
    #[command(flatten)]
    sources: SourcesArgs,
    #[command(flatten)]
    verdict: VerdictArgs,
}

pub(super) fn execute(args: &CompareArgs, settings: &Settings) -> Result<Exit> {
    let sources = args.sources.read(settings)?;
    let policy = args.verdict.policy.build(settings);

    let first = &sources.first;
    if args.sources.asks_for_timeline()
        && let Some(timeline) = JudgedTimeline::build(&first.sides, &first.probes, &policy)
    {
        return args.verdict.report_timeline(&timeline, first.path, settings);
    }

    let findings = sources.compare(policy)?;
    args.verdict.report(&findings, &args.sources.paths(), args.sources.list_flags(), settings)
}
