//! This module says how a release's probe findings differ from those of the good release.

use canarygrid_analysis::{
    ProbeComparison, ProbeFinding, ProbeStatus, Score, Tier, compare_probes,
};

use super::error::BisectError;

/// Returns the severity of the change from `good` to `other`, and a line for each probe that has it.
///
/// A loss is red. Any other change is yellow, so that a search can also find a fix.
pub(super) fn find_probe_change(
    good: &[ProbeFinding],
    other: &[ProbeFinding],
) -> Result<(Tier, Vec<String>), BisectError> {
    let comparisons = compare_probes(good, other);
    let losses: Vec<String> = comparisons
        .iter()
        .filter(|comparison| comparison.regression)
        .map(|comparison| comparison.sentence.clone())
        .collect();
    if !losses.is_empty() {
        return Ok((Tier::Red, losses));
    }

    let gains = compare_probes(other, good);
    let mut changes = Vec::new();
    for ProbeComparison { probe, baseline, candidate, status, sentence, .. } in comparisons {
        if matches!(status, ProbeStatus::Unknown | ProbeStatus::Unstable) {
            return Err(BisectError::NoFinding(sentence));
        }
        // A number moves a little in every trial, so it counts only beyond its tolerance.
        let is_exact = !good.iter().any(|finding| finding.probe == probe && has_number(finding));
        let is_gain = gains.iter().any(|gain| gain.probe == probe && gain.regression);
        if is_gain || (is_exact && baseline != candidate) {
            changes.push(format!("{probe}: {baseline} → {candidate}"));
        }
    }
    Ok((if changes.is_empty() { Tier::Green } else { Tier::Yellow }, changes))
}

fn has_number(finding: &ProbeFinding) -> bool {
    let mut checks = finding.readings.iter().flat_map(|reading| &reading.checks);
    checks.any(|check| matches!(check.score, Score::Number { .. }))
}

#[cfg(test)]
mod tests {
    use canarygrid_analysis::{Direction, ProbeAnswer, ProbeCheck, ProbeReading, Tolerance};

    use super::*;

    fn build_finding(trials: &[Score]) -> [ProbeFinding; 1] {
        let mut finding = ProbeFinding::default();
        for score in trials {
            let check = ProbeCheck::new(String::new(), score.clone());
            let answer = ProbeAnswer::Measured(format!("{score:?}"));
            finding.readings.push(ProbeReading::new(answer, vec![check]));
        }
        [finding]
    }

    fn memory(megabytes: f64) -> Score {
        let mut tolerance = Tolerance::default();
        tolerance.percent = 50.0;
        Score::Number { value: Some(megabytes), worse: Direction::Higher, tolerance }
    }

    #[test]
    fn a_loss_is_red_and_a_fix_is_yellow_and_noise_is_neither() {
        for (good, other, expected) in [
            (Score::Met(true), Score::Met(false), Tier::Red),
            (Score::Met(false), Score::Met(true), Tier::Yellow),
            (Score::Met(true), Score::Met(true), Tier::Green),
            (memory(300.0), memory(900.0), Tier::Red),
            (memory(900.0), memory(300.0), Tier::Yellow),
            (memory(300.0), memory(310.0), Tier::Green),
        ] {
            let change = find_probe_change(&build_finding(&[good]), &build_finding(&[other]));
            assert_eq!(change.unwrap().0, expected);
        }
    }

    #[test]
    fn an_unstable_release_is_neither_good_nor_bad() {
        let good = build_finding(&[Score::Met(true)]);
        let other = build_finding(&[Score::Met(false), Score::Met(true)]);
        assert!(matches!(find_probe_change(&good, &other), Err(BisectError::NoFinding(_))));
    }
}
