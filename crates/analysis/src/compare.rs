//! The one comparator, across versions and across harnesses.

use std::collections::{BTreeMap, BTreeSet};

use canarygrid_wire::Mode;
use serde::Serialize;

use crate::gate::{gate, infrastructure_doubts};
use crate::metric::mean;
use crate::reasons::{blocked, caveats, gaps, red_flags};
use crate::{
    ArmSummary, Blocking, Change, FingerprintChange, GateResult, Look, Margins, Metric,
    ScenarioTiers, Side, Status, Thresholds, Tier, TrialRow, diff,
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
    pub margins: Margins,
    /// Set when the trials are judged more than once as they come in.
    pub look: Option<Look>,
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
    /// Present when the gate decided.
    pub gate: Option<GateResult>,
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
    let alpha_scale = policy.look.map_or(1.0, |look| look.alpha_scale);
    let gate = (rule == Rule::Gate).then(|| gate(&paired, &policy.margins, alpha_scale));
    let changes = changes(sides, &paired);

    let comparable = (&baseline.harness, &baseline.model) == (&candidate.harness, &candidate.model);
    let blocked = changes
        .iter()
        .flatten()
        .filter(|change| comparable && policy.blocking.blocks(change))
        .map(blocked);
    let mut findings: Vec<(Verdict, Vec<String>)> = vec![(Verdict::Regression, blocked.collect())];
    match &gate {
        Some(gate) => {
            findings.push((gate.verdict, gate.reasons.clone()));
            findings.push((Verdict::Inconclusive, infrastructure_doubts(&baseline, &candidate)));
        }
        None => findings.push((Verdict::Regression, red_flags(&scenarios, mode))),
    }
    findings.push((Verdict::Inconclusive, gaps(&baseline, &candidate, &scenarios, rule)));
    let found =
        findings.iter().filter(|(_, reasons)| !reasons.is_empty()).map(|(verdict, _)| *verdict);
    let verdict =
        found.chain(gate.as_ref().map(|gate| gate.verdict)).max().unwrap_or(Verdict::Pass);
    Comparison {
        verdict,
        rule,
        tier: scenarios.iter().map(|scenario| scenario.tier).max().unwrap_or(Tier::Green),
        reasons: findings.into_iter().flat_map(|(_, reasons)| reasons).collect(),
        caveats: caveats(sides, [&baseline, &candidate], &scenarios, rule),
        gate,
        changes,
        suite: suite(&scenarios, &policy.thresholds, mode),
        baseline,
        candidate,
        scenarios,
        left_out,
    }
}

/// From a scenario that both sides ran, or else only in what no scenario affects.
fn changes(sides: [&Side; 2], paired: &[Paired]) -> Option<Vec<FingerprintChange>> {
    let [ours, theirs] = sides.map(|side| &side.fingerprints);
    if let Some((before, after)) =
        paired.iter().find_map(|pair| ours.get(pair.scenario).zip(theirs.get(pair.scenario)))
    {
        return Some(diff(before, after));
    }
    let mut changes = diff(ours.values().next()?, theirs.values().next()?);
    changes.retain(|change| change.component.ignores_the_task());
    Some(changes)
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
