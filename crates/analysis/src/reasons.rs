//! The sentences that explain a verdict, and those that qualify it.

use canarygrid_wire::Mode;

use crate::{
    ArmSummary, Difference, FingerprintChange, Metric, Rule, ScenarioTiers, Side, Status, Tier,
    TrialRow,
};

pub(crate) fn blocked(change: &FingerprintChange) -> String {
    let how = match &change.difference {
        Difference::Setting { before, after } => {
            format!("went from {} to {}", Difference::spell(before), Difference::spell(after))
        }
        Difference::Text { .. } => "changed".to_owned(),
    };
    format!("{} {how}; to accept that, add {} to gate.accept", change.path(), change.token())
}

/// One sentence for each measure that is red somewhere, success first.
pub(crate) fn red_flags(scenarios: &[ScenarioTiers], mode: Mode) -> Vec<String> {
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
pub(crate) fn gaps(
    baseline: &ArmSummary,
    candidate: &ArmSummary,
    scenarios: &[ScenarioTiers],
    rule: Rule,
) -> Vec<String> {
    let mut gaps = Vec::new();
    if scenarios.iter().all(|scenario| scenario.success.is_none() && scenario.metrics.is_empty()) {
        gaps.push("no scenario has measured trials on both sides".to_owned());
    }
    for arm in [baseline, candidate] {
        // The gate has a rule of its own for how many infrastructure errors are too many.
        let broken = if rule == Rule::Tiers { arm.count(Status::InfrastructureError) } else { 0 };
        let missing = broken + arm.count(Status::Pending);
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

pub(crate) fn caveats(
    sides: [&Side; 2],
    [baseline, candidate]: [&ArmSummary; 2],
    scenarios: &[ScenarioTiers],
    rule: Rule,
) -> Vec<String> {
    let mut caveats = Vec::new();
    if let (Some(ours), Some(theirs)) = (&baseline.model, &candidate.model)
        && ours != theirs
    {
        caveats.push(format!(
            "the models differ ({ours} and {theirs}), which confounds the harness's effect"
        ));
    }
    if let [Some(ours), Some(theirs)] = sides.map(|side| &side.resources)
        && ours != theirs
    {
        caveats.push(format!("the resources differ ({ours}, and {theirs})"));
    }
    if baseline.mode == Mode::Live && sides[0].run != sides[1].run {
        caveats.push(
            "the baseline is a stored one, which is weaker evidence than one run alongside"
                .to_owned(),
        );
    }
    for arm in
        [baseline, candidate].into_iter().filter(|arm| arm.count(Status::InfrastructureError) > 0)
    {
        caveats.push(format!(
            "{} lost {} trials to infrastructure errors",
            arm.name,
            arm.count(Status::InfrastructureError)
        ));
    }
    if scenarios.iter().any(|scenario| scenario.scenario == TrialRow::NO_SCENARIO) {
        caveats.push(
            "observational: the sides did different work, so a difference may not be the harness's"
                .to_owned(),
        );
    }
    caveats.extend(sides[0].labels.union(&sides[1].labels).cloned());
    let unmetered = scenarios
        .iter()
        .filter(|scenario| !scenario.metrics.contains_key(&Metric::TokensIn))
        .count();
    if unmetered > 0 && rule == Rule::Tiers {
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
