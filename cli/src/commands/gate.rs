use canarygrid_analysis::{Look, Policy, Rule, Status, Verdict};
use canarygrid_evidence::{Findings, Run};
use canarygrid_store::RunFolder;
use canarygrid_wire::Mode;

use super::run::Options;
use crate::config::Config;
use crate::exit::{Exit, Failure, Result};
use crate::output::tell;
use crate::session::{Session, URGENT};
use crate::verdict::{VerdictOptions, nothing_ran};

const TRIALS_HELP: &str = "The most trials for each arm and scenario [default: 10 if live, else 1]";

#[derive(clap::Args)]
#[command(mut_arg("trials", |arg| arg.help(TRIALS_HELP)))]
pub(super) struct Args {
    /// The arm in use today
    #[arg(long, value_name = "ARM")]
    baseline: String,
    /// The arm to be let in
    #[arg(long, value_name = "ARM")]
    candidate: String,
    #[command(flatten)]
    verdict: VerdictOptions,
    #[command(flatten)]
    options: Options,
}

pub(super) async fn execute(args: Args, config: &Config) -> Result<Exit> {
    let policy = Policy { rule: args.verdict.rule(), ..config.policy() };
    let is_sequential = args.options.mode(config) == Mode::Live && policy.rule != Some(Rule::Tiers);
    let default_trials = if is_sequential { Look::DEFAULT_MAX_TRIALS } else { 1 };
    let request = args.options.request(&[args.baseline, args.candidate], default_trials, config)?;
    let looks = Look::schedule(request.trials());
    let rounds: Vec<u32> = if is_sequential {
        looks.iter().map(|look| look.trials).collect()
    } else {
        vec![request.trials()]
    };

    let mut latest = None;
    let is_decided = |folder: &RunFolder, done: u32| {
        let look = looks.iter().copied().find(|look| is_sequential && look.trials == done);
        let findings = judge_first(done, folder, &Policy { look, ..policy.clone() }, config)?;
        let judgement = &findings.judgement;
        let is_final = look.is_some_and(|look| look.is_final(judgement.verdict));
        if let Some(look) = look {
            let next = if is_final { "" } else { " so far" };
            tell(&format!(
                "after {} trials a side: {}{next}",
                look.trials,
                judgement.verdict.name()
            ));
        }
        // With the provider down or the budget spent, more rounds would only be more errors.
        let is_hopeless = judgement.comparisons.iter().any(|it| {
            nothing_ran(it)
                || it.candidate.count(Status::Pending) + it.baseline.count(Status::Pending) > 0
        });
        // An inconclusive run stays open, since resuming may fill in what it lacks.
        if is_final && judgement.verdict != Verdict::Inconclusive {
            folder.stop_after(done)?;
        }
        latest = Some(findings);
        Ok(is_final || is_hopeless)
    };
    let (place, out) = (&args.options.place, args.options.place.out());
    Session::open(&place.venue, URGENT, async |session| {
        session.run_in_rounds(request, &out, &rounds, is_decided).await
    })
    .await?;
    let findings = latest.ok_or_else(|| Failure::infrastructure("no round was run"))?;
    let exit = args.verdict.deliver(&findings, &[&out], config)?;
    tell(&format!("\nThe run is in {}", out.display()));
    Ok(exit)
}

/// A resumed run may hold more trials than this look is meant to see.
fn judge_first(
    rounds: u32,
    folder: &RunFolder,
    policy: &Policy,
    config: &Config,
) -> Result<Findings> {
    let mut sides = Run::open(folder.clone())?.sides(&config.prices)?;
    sides.iter_mut().for_each(|side| side.trials.retain(|trial| trial.trial <= rounds));
    Ok(Findings::of_arms(sides, policy))
}
