//! This module judges the neighbouring versions in one source of trials, for `compare --by version`.

use canarygrid_analysis::{
    ComparedVersions, Policy, ProbesByArm, Side, Verdict, VersionPeriod, VersionTimeline,
};
use canarygrid_evidence::Findings;

/// The periods of a history, and the comparison of each with the one before it.
pub struct JudgedTimeline {
    pub periods: Vec<VersionPeriod>,
    pub findings: Findings,
}

impl JudgedTimeline {
    /// Judges sides that were formed by version. Returns `None` if they make no timeline: there are
    /// only two, or no two are of one harness, or their modes differ.
    pub fn build(sides: &[Side], probes: &ProbesByArm, policy: &Policy) -> Option<Self> {
        let first_mode = sides.first()?.trials.first()?.mode;
        let mut trials = sides.iter().flat_map(|side| &side.trials);
        if sides.len() <= 2 || trials.any(|trial| trial.mode != first_mode) {
            return None;
        }

        let timeline = VersionTimeline::new(sides);
        let whole_periods = timeline.build_pairs(ComparedVersions::All);
        let nearest_versions = timeline.build_pairs(ComparedVersions::Nearest);
        if whole_periods.is_empty() {
            return None;
        }

        // Whole periods have the most trials, so they decide. The nearest versions are shown in their
        // place if they reach the same verdicts, because they say more exactly where a change is.
        let mut findings = judge_pairs(&whole_periods, probes, policy);
        if nearest_versions != whole_periods {
            let exact = judge_pairs(&nearest_versions, probes, policy);
            if list_verdicts(&exact) == list_verdicts(&findings) {
                findings = exact;
            }
        }

        let periods = timeline.describe_periods();
        add_caveats(&mut findings, &periods);
        Some(Self { periods, findings })
    }
}

fn judge_pairs(pairs: &[(Side, Side)], probes: &ProbesByArm, policy: &Policy) -> Findings {
    let pairs: Vec<_> = pairs.iter().map(|(baseline, candidate)| (baseline, candidate)).collect();
    Findings::of_probed_pairs(&pairs, [probes, probes], policy)
}

fn list_verdicts(findings: &Findings) -> Vec<Verdict> {
    findings.judgement.comparisons.iter().map(|comparison| comparison.verdict).collect()
}

/// Names the versions that were pooled or not compared, so that a report of the comparisons alone
/// still accounts for them all.
fn add_caveats(findings: &mut Findings, periods: &[VersionPeriod]) {
    let comparisons = &mut findings.judgement.comparisons;
    for (position, period) in periods.iter().enumerate() {
        let name = &period.summary.name;
        let next_comparison = periods.get(position + 1).and_then(|next| next.comparison);

        match period.comparison.or(next_comparison) {
            None => {
                comparisons[0].caveats.push(format!("{name} has no other version to compare with"))
            }
            Some(index) if period.versions.len() > 1 => comparisons[index].caveats.push(format!(
                "{name} pools {} versions, which were searched for changes but not judged one by one",
                period.versions.len()
            )),
            Some(_) => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use canarygrid_analysis::{Metric, TrialRow};

    use super::*;

    fn build_version(name: &str, trials: u32, tokens: f64) -> Side {
        let rows = (1..=trials).map(|number| {
            let mut row = TrialRow::new(name, TrialRow::NO_SCENARIO, number);
            row.measures.values.insert(Metric::TokensIn, tokens + f64::from(number));
            row
        });
        Side::new(name, rows.collect())
    }

    #[test]
    fn a_change_is_shown_between_its_neighbours_and_every_other_version_is_named() {
        let sides = [
            build_version("a@1", 1, 1000.0),
            build_version("a@2", 8, 1000.0),
            build_version("a@3", 8, 3000.0),
            build_version("b@1", 8, 1000.0),
        ];
        let judgement = JudgedTimeline::build(&sides, &ProbesByArm::new(), &Policy::default())
            .unwrap()
            .findings
            .judgement;

        let [comparison] = &judgement.comparisons[..] else { panic!("{judgement:?}") };
        assert_eq!([&comparison.baseline.name, &comparison.candidate.name], ["a@2", "a@3"]);
        assert_eq!(judgement.verdict, Verdict::Regression);
        let caveats = comparison.caveats.join("; ");
        assert!(caveats.contains("a@1..2 pools 2 versions"), "{caveats}");
        assert!(caveats.contains("b@1 has no other version"), "{caveats}");
    }

    #[test]
    fn whole_periods_are_shown_if_the_nearest_versions_have_too_few_trials() {
        let sides: Vec<Side> = (1..=10)
            .map(|version| {
                build_version(&format!("a@{version}"), 3, if version > 5 { 3000.0 } else { 1000.0 })
            })
            .collect();
        let judgement = JudgedTimeline::build(&sides, &ProbesByArm::new(), &Policy::default())
            .unwrap()
            .findings
            .judgement;

        assert_eq!(judgement.verdict, Verdict::Regression);
        assert_eq!(judgement.comparisons[0].candidate.name, "a@6..10");
    }
}
