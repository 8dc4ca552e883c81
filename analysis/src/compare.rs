//! The one comparator, across versions and across harnesses.

use std::collections::{BTreeMap, BTreeSet};

use canarygrid_wire::Mode;
use serde::Serialize;

use crate::metric::mean;
use crate::{
    ArmSummary, Blocking, Change, Difference, FingerprintChange, Metric, ScenarioTiers, Side,
    Status, Thresholds, Tier, TrialRow, diff,
};

/// The version of the JSON that a [`Judgement`] is written as.
const FORMAT: u32 = 1;

/// Ordered so that the worst of several is their maximum.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Pass,
    Inconclusive,
    Regression,
}

/// What decides a verdict.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Rule {
    Gate,
    Tiers,
}

#[derive(Debug, Clone, Default)]
pub struct Policy {
    /// By default the tiers decide unless the trials were live.
    pub rule: Option<Rule>,
    pub thresholds: Thresholds,
    pub blocking: Blocking,
}

#[derive(Debug, Clone, Serialize)]
pub struct Judgement {
    format: u32,
    /// The worst among the comparisons.
    pub verdict: Verdict,
    pub comparisons: Vec<Comparison>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Comparison {
    pub verdict: Verdict,
    pub rule: Rule,
    /// The worst among the scenarios.
    pub tier: Tier,
    pub baseline: ArmSummary,
    pub candidate: ArmSummary,
    /// Why the verdict is not a pass.
    pub reasons: Vec<String>,
    /// What limits the comparison, whatever its verdict.
    pub caveats: Vec<String>,
    /// What differs inside the harness. `None` where a side has no record of the wire.
    pub changes: Option<Vec<FingerprintChange>>,
    /// Means over the compared scenarios.
    pub suite: BTreeMap<Metric, Change>,
    pub scenarios: Vec<ScenarioTiers>,
    pub left_out: Vec<LeftOut>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct LeftOut {
    pub scenario: String,
    pub why: String,
}

/// One scenario's scored trials: the baseline's, then the candidate's.
pub(crate) struct Paired<'a> {
    pub(crate) scenario: &'a str,
    pub(crate) sides: [Vec<&'a TrialRow>; 2],
}

impl Verdict {
    pub fn name(self) -> &'static str {
        match self {
            Self::Pass => "pass",
            Self::Inconclusive => "inconclusive",
            Self::Regression => "regression",
        }
    }
}

/// Compares each pair of a baseline and a candidate.
pub fn judge<'a>(
    pairs: impl IntoIterator<Item = (&'a Side, &'a Side)>,
    policy: &Policy,
) -> Judgement {
    let comparisons: Vec<Comparison> = pairs
        .into_iter()
        .map(|(baseline, candidate)| compare([baseline, candidate], policy))
        .collect();
    let verdict = comparisons
        .iter()
        .map(|comparison| comparison.verdict)
        .max()
        .unwrap_or(Verdict::Inconclusive);
    Judgement { format: FORMAT, verdict, comparisons }
}

fn compare(sides: [&Side; 2], policy: &Policy) -> Comparison {
    let [baseline, candidate] = sides.map(Side::summary);
    let mode = baseline.mode;
    let (paired, left_out) = pair_up(sides);
    let tiers = |pair: &Paired| {
        policy.thresholds.scenario(pair.scenario, pair.sides.each_ref().map(Vec::as_slice), mode)
    };
    let scenarios: Vec<ScenarioTiers> = paired.iter().map(tiers).collect();

    let rule = if mode == Mode::Live { policy.rule.unwrap_or(Rule::Gate) } else { Rule::Tiers };
    let (mut regressions, mut doubts) = match rule {
        Rule::Tiers => (red_flags(&scenarios, mode), Vec::new()),
        Rule::Gate => (
            Vec::new(),
            vec![
                "live trials are too noisy for the tiers to decide; to let them, use --rule tiers"
                    .to_owned(),
            ],
        ),
    };
    let fingerprints = |pair: &Paired| {
        sides[0].fingerprints.get(pair.scenario).zip(sides[1].fingerprints.get(pair.scenario))
    };
    let changes = paired.iter().find_map(fingerprints).map(|(before, after)| diff(before, after));
    if (&baseline.harness, &baseline.model) == (&candidate.harness, &candidate.model) {
        regressions.splice(
            ..0,
            changes.iter().flatten().filter(|change| policy.blocking.blocks(change)).map(blocked),
        );
    }
    doubts.extend(gaps(&baseline, &candidate, &scenarios));
    let verdict = match (regressions.is_empty(), doubts.is_empty()) {
        (false, _) => Verdict::Regression,
        (true, false) => Verdict::Inconclusive,
        (true, true) => Verdict::Pass,
    };
    Comparison {
        verdict,
        rule,
        tier: scenarios.iter().map(|scenario| scenario.tier).max().unwrap_or(Tier::Green),
        reasons: regressions.into_iter().chain(doubts).collect(),
        caveats: caveats(&baseline, &candidate, &scenarios),
        changes,
        suite: suite(&scenarios, &policy.thresholds, mode),
        baseline,
        candidate,
        scenarios,
        left_out,
    }
}

fn blocked(change: &FingerprintChange) -> String {
    let how = match &change.difference {
        Difference::Setting { before, after } => {
            format!("went from {} to {}", Difference::spell(before), Difference::spell(after))
        }
        Difference::Text { .. } => "changed".to_owned(),
    };
    format!("{} {how}; to accept that, add {} to gate.accept", change.path(), change.token())
}

fn pair_up(sides: [&Side; 2]) -> (Vec<Paired<'_>>, Vec<LeftOut>) {
    let grouped = sides.map(Side::by_scenario);
    let names: BTreeSet<&str> = grouped.iter().flat_map(BTreeMap::keys).copied().collect();
    let (mut paired, mut left_out) = (Vec::new(), Vec::new());
    for scenario in names {
        let trials =
            grouped.each_ref().map(|side| side.get(scenario).map_or(&[][..], Vec::as_slice));
        let digests: BTreeSet<&String> = trials
            .iter()
            .copied()
            .flatten()
            .filter_map(|trial| trial.scenario_digest.as_ref())
            .collect();
        let why =
            match sides.iter().zip(trials).find_map(|(side, trials)| why_unusable(side, trials)) {
                None if digests.len() > 1 => Some("it was edited between the trials".to_owned()),
                None if trials
                    .iter()
                    .copied()
                    .flatten()
                    .any(|trial| trial.mode != trials[0][0].mode) =>
                {
                    Some("its trials ran in different modes".to_owned())
                }
                why => why,
            };
        match why {
            Some(why) => left_out.push(LeftOut { scenario: scenario.to_owned(), why }),
            None => {
                let sides = trials.map(|trials| {
                    trials.iter().copied().filter(|trial| trial.status.is_scored()).collect()
                });
                paired.push(Paired { scenario, sides });
            }
        }
    }
    (paired, left_out)
}

fn why_unusable(side: &Side, trials: &[&TrialRow]) -> Option<String> {
    let Some(best) = trials.iter().min_by_key(|trial| (trial.status, &trial.detail)) else {
        return Some(format!("{} did not run it", side.name));
    };
    let detail = best.detail.as_ref().map(|detail| format!(": {detail}")).unwrap_or_default();
    match best.status {
        Status::Passed | Status::Failed | Status::Ungraded => None,
        Status::Unsupported => Some(format!("unsupported by {}{detail}", side.name)),
        Status::InfrastructureError => {
            Some(format!("an infrastructure error for {}{detail}", side.name))
        }
        Status::Pending => Some(format!("{} has not run it yet", side.name)),
    }
}

fn suite(
    scenarios: &[ScenarioTiers],
    thresholds: &Thresholds,
    mode: Mode,
) -> BTreeMap<Metric, Change> {
    let overall = |metric| {
        let changes = || scenarios.iter().filter_map(|scenario| scenario.metrics.get(&metric));
        let baseline = mean(changes().map(|change| change.baseline))?;
        let candidate = mean(changes().map(|change| change.candidate))?;
        Some((metric, thresholds.change(metric, baseline, candidate, mode)?))
    };
    Metric::ALL.into_iter().filter_map(overall).collect()
}

/// One sentence for each measure that is red somewhere, success first.
fn red_flags(scenarios: &[ScenarioTiers], mode: Mode) -> Vec<String> {
    let flag = |what: &str, tier: &dyn Fn(&ScenarioTiers) -> Option<Tier>| {
        let red: Vec<&str> = scenarios
            .iter()
            .filter(|row| tier(row) == Some(Tier::Red))
            .map(|row| row.scenario.as_str())
            .collect();
        match red.len() {
            0 => None,
            1..=3 => Some(format!("{what} in {}", red.join(", "))),
            count => Some(format!("{what} in {count} of {} scenarios", scenarios.len())),
        }
    };
    let metrics = Metric::ALL.into_iter().filter(|metric| metric.counts_in(mode));
    let metrics = metrics.map(|metric| {
        flag(&format!("{} is red", metric.name()), &|row| Some(row.metrics.get(&metric)?.tier))
    });
    let success = flag("success fell", &|row| Some(row.success?.tier));
    let mix = flag("tool_distribution is red", &|row| Some(row.tool_distribution.as_ref()?.tier));
    [success].into_iter().chain(metrics).chain([mix]).flatten().collect()
}

/// What withholds a pass even when nothing was found.
fn gaps(baseline: &ArmSummary, candidate: &ArmSummary, scenarios: &[ScenarioTiers]) -> Vec<String> {
    let mut gaps = Vec::new();
    if scenarios.iter().all(|scenario| scenario.success.is_none() && scenario.metrics.is_empty()) {
        gaps.push("no scenario has measured trials on both sides".to_owned());
    }
    for arm in [baseline, candidate] {
        let missing = arm.count(Status::InfrastructureError) + arm.count(Status::Pending);
        if missing > 0 {
            gaps.push(format!(
                "{} has no result for {missing} of its trials; run the same command to resume",
                arm.name
            ));
        }
    }
    let cannot_play = |arm: &ArmSummary| arm.count(Status::Unsupported) > 0;
    if baseline.harness == candidate.harness && cannot_play(candidate) && !cannot_play(baseline) {
        gaps.push(format!("{} cannot play steps that {} can", candidate.name, baseline.name));
    }
    gaps
}

fn caveats(
    baseline: &ArmSummary,
    candidate: &ArmSummary,
    scenarios: &[ScenarioTiers],
) -> Vec<String> {
    let mut caveats = Vec::new();
    if let (Some(ours), Some(theirs)) = (&baseline.model, &candidate.model)
        && ours != theirs
    {
        caveats.push(format!(
            "the models differ ({ours} and {theirs}), which confounds the harness's effect"
        ));
    }
    let unmetered = scenarios
        .iter()
        .filter(|scenario| !scenario.metrics.contains_key(&Metric::TokensIn))
        .count();
    if unmetered > 0 {
        caveats.push(format!(
            "tokens are unknown, and went unchecked, in {unmetered} of {} scenarios",
            scenarios.len()
        ));
    }
    for arm in [baseline, candidate].into_iter().filter(|arm| !arm.skipped_steps.is_empty()) {
        let steps: Vec<String> =
            arm.skipped_steps.iter().map(|(kind, count)| format!("{count} {kind}")).collect();
        caveats.push(format!(
            "{} cannot perform some scripted steps, and skipped {}",
            arm.name,
            steps.join(" and ")
        ));
    }
    caveats
}
