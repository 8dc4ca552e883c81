//! This module compares a candidate with a baseline, whether they are two versions or two harnesses.
//!
//! It pairs the sides' scenarios, lets the gate or the tiers judge them, compares the fingerprints,
//! and combines what they all found into one verdict.

use std::collections::BTreeMap;

use canarygrid_wire::Mode;
use serde::Serialize;

use crate::caveats::list_caveats;
use crate::gate::{Gate, PERMUTATIONS, find_infra_error_reasons};
use crate::pairing::{PairedScenario, ScenarioPairing, pair_scenarios};
use crate::reasons::{explain_blocked_change, explain_missing_evidence, explain_red_tiers};
use crate::tiers::{compare_scenario, compare_suite};
use crate::{
    ArmSummary, BlockingRules, FingerprintChange, GateResult, InterimAnalysis, LeftOut, Margins,
    Metric, MetricChange, Rule, ScenarioTiers, Side, Thresholds, Tier, Verdict, diff,
};

/// This is the version of the JSON that a [`Judgement`] is written as.
const JSON_FORMAT: u32 = 1;

/// A policy holds the user's choices about how to reach a verdict.
#[derive(Debug, Clone, Default)]
pub struct Policy {
    /// This rule judges live trials, and it is the gate by default. The tiers judge all others.
    pub rule: Option<Rule>,
    /// These are the limits of the tiers.
    pub thresholds: Thresholds,
    /// These say which changes to a fingerprint are regressions.
    pub blocking: BlockingRules,
    /// These are the margins of the gate.
    pub margins: Margins,
    /// This is the current interim analysis, if the trials are judged more than once as they arrive.
    pub look: Option<InterimAnalysis>,
}

/// A judgement holds one or more comparisons and their overall verdict.
#[derive(Debug, Clone, Serialize)]
pub struct Judgement {
    format: u32,
    /// This is the worst verdict of any comparison. It is inconclusive if there are none.
    pub verdict: Verdict,
    /// There is one comparison for each pair of sides.
    pub comparisons: Vec<Comparison>,
}

/// A comparison holds everything that was found about one candidate and its baseline.
#[derive(Debug, Clone, Serialize)]
pub struct Comparison {
    /// This says whether the candidate is safe to take.
    pub verdict: Verdict,
    /// This rule judged the trials.
    pub rule: Rule,
    /// This is the worst tier of any scenario.
    pub tier: Tier,
    /// This summarizes the baseline.
    pub baseline: ArmSummary,
    /// This summarizes the candidate.
    pub candidate: ArmSummary,
    /// These say why the verdict is not a pass.
    pub reasons: Vec<String>,
    /// These say what limits the comparison, whatever its verdict is.
    pub caveats: Vec<String>,
    /// This is the gate's own result, if the gate was the rule.
    pub gate: Option<GateResult>,
    /// These are the differences between the fingerprints. It is `None` if a side has no fingerprint.
    pub changes: Option<Vec<FingerprintChange>>,
    /// This holds each metric's means over the compared scenarios.
    pub suite: BTreeMap<Metric, MetricChange>,
    /// These scenarios were compared.
    pub scenarios: Vec<ScenarioTiers>,
    /// These scenarios could not be compared.
    pub left_out: Vec<LeftOut>,
}

/// Compares each pair of a baseline and a candidate.
pub fn judge<'a>(
    pairs: impl IntoIterator<Item = (&'a Side, &'a Side)>,
    policy: &Policy,
) -> Judgement {
    let comparisons: Vec<Comparison> = pairs
        .into_iter()
        .map(|(baseline, candidate)| compare_sides(baseline, candidate, policy))
        .collect();

    let worst_verdict = comparisons.iter().map(|comparison| comparison.verdict).max();
    let verdict = worst_verdict.unwrap_or(Verdict::Inconclusive);
    Judgement { format: JSON_FORMAT, verdict, comparisons }
}

fn compare_sides(baseline_side: &Side, candidate_side: &Side, policy: &Policy) -> Comparison {
    let baseline = baseline_side.summary();
    let candidate = candidate_side.summary();
    let mode = baseline.mode;
    let rule = if mode == Mode::Live { policy.rule.unwrap_or(Rule::Gate) } else { Rule::Tiers };

    let ScenarioPairing { paired, left_out } = pair_scenarios(baseline_side, candidate_side);
    let scenarios: Vec<ScenarioTiers> =
        paired.iter().map(|pair| compare_scenario(pair, &policy.thresholds, mode)).collect();
    let changes = compare_fingerprints(baseline_side, candidate_side, &paired);
    let gate = match rule {
        Rule::Gate => Some(run_gate(&paired, policy)),
        Rule::Tiers => None,
    };

    let mut outcome = ExplainedVerdict { verdict: Verdict::Pass, reasons: Vec::new() };
    // Different harnesses or models are expected to send different requests.
    if baseline.harness == candidate.harness && baseline.model == candidate.model {
        let blocked = changes.iter().flatten().filter(|change| policy.blocking.blocks(change));
        outcome.add(Verdict::Regression, blocked.map(explain_blocked_change).collect());
    }
    if let Some(gate) = &gate {
        outcome.add(gate.verdict, gate.reasons.clone());
        outcome.add(Verdict::Inconclusive, find_infra_error_reasons(&baseline, &candidate));
    } else {
        outcome.add(Verdict::Regression, explain_red_tiers(&scenarios, mode));
    }
    let missing_evidence = explain_missing_evidence(&baseline, &candidate, &scenarios, rule);
    outcome.add(Verdict::Inconclusive, missing_evidence);

    let sides = [baseline_side, candidate_side];
    Comparison {
        verdict: outcome.verdict,
        rule,
        tier: scenarios.iter().map(|scenario| scenario.tier).max().unwrap_or(Tier::Green),
        reasons: outcome.reasons,
        caveats: list_caveats(sides, [&baseline, &candidate], &scenarios, rule),
        gate,
        changes,
        suite: compare_suite(&scenarios, &policy.thresholds, mode),
        baseline,
        candidate,
        scenarios,
        left_out,
    }
}

/// This collects the reasons against a pass, and the worst verdict that any of them calls for.
struct ExplainedVerdict {
    verdict: Verdict,
    reasons: Vec<String>,
}

impl ExplainedVerdict {
    /// Adds reasons that call for `verdict`. An empty list changes nothing.
    fn add(&mut self, verdict: Verdict, reasons: Vec<String>) {
        if !reasons.is_empty() {
            self.verdict = self.verdict.max(verdict);
            self.reasons.extend(reasons);
        }
    }
}

fn run_gate(paired: &[PairedScenario], policy: &Policy) -> GateResult {
    let alpha_scale = policy.look.map_or(1.0, |analysis| analysis.alpha_scale);
    let gate = Gate { margins: &policy.margins, alpha_scale, permutations: PERMUTATIONS };
    gate.judge_trials(paired)
}

/// Compares the fingerprints of a scenario that both sides ran. If there is no such scenario, it
/// compares only the components that are the same in every scenario.
fn compare_fingerprints(
    baseline: &Side,
    candidate: &Side,
    paired: &[PairedScenario],
) -> Option<Vec<FingerprintChange>> {
    for scenario in paired {
        if let Some(before) = baseline.fingerprints.get(scenario.name)
            && let Some(after) = candidate.fingerprints.get(scenario.name)
        {
            return Some(diff(before, after));
        }
    }

    let before = baseline.fingerprints.values().next()?;
    let after = candidate.fingerprints.values().next()?;
    let mut changes = diff(before, after);
    changes.retain(|change| change.component.is_same_in_every_scenario());
    Some(changes)
}
