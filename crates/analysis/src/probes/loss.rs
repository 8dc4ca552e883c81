//! This module tells one loss in a probe from another, so that accepting one does not accept both.

use std::collections::BTreeMap;

use serde_json::json;

use super::check::{ProbeCheck, SAME_CUT, Score};
use super::finding::ProbeFinding;
use crate::blocking_change::ChangeSize;
use crate::fingerprint::short_digest;

/// Times and memory vary with the machine, so another run may find a move that is this much larger.
const REPEAT_ALLOWANCE_SHARE: f64 = 0.5;

/// Returns a digest of what is lost, and the size of each loss that has one. If some checks are
/// worse in every trial, only those count, because another run may not show the others.
pub(crate) fn measure_loss(
    before: &ProbeFinding,
    after: &ProbeFinding,
) -> (Option<String>, BTreeMap<String, ChangeSize>) {
    let mut pairs_by_check: BTreeMap<usize, Vec<[&ProbeCheck; 2]>> = BTreeMap::new();
    for old in before.usable_readings() {
        for new in after.usable_readings() {
            for (index, pair) in old.checks.iter().zip(&new.checks).enumerate() {
                pairs_by_check.entry(index).or_default().push(pair.into());
            }
        }
    }
    let is_worse = |[old, new]: &[&ProbeCheck; 2]| new.is_worse_than(old);
    if pairs_by_check.values().any(|pairs| pairs.iter().all(is_worse)) {
        pairs_by_check.retain(|_, pairs| pairs.iter().all(is_worse));
    }

    let mut losses = Vec::new();
    let mut sizes = BTreeMap::new();
    for (index, pairs) in pairs_by_check {
        let Some([old, new]) = pairs.into_iter().find(is_worse) else { continue };
        let mut detail = json!(null);
        let mut add_size = |size| sizes.insert(format!("expectation {index}"), size);
        match (&old.score, &new.score) {
            (_, &Score::Markers { found, total }) => {
                let missing = total.saturating_sub(found) as f64;
                add_size(ChangeSize::new(missing, found as f64 * (1.0 - SAME_CUT)));
            }
            (Score::Number { value: Some(old), .. }, Score::Number { value: Some(new), .. }) => {
                add_size(ChangeSize::new(new - old, (new - old).abs() * REPEAT_ALLOWANCE_SHARE));
            }
            (_, Score::Number { value: None, .. }) => detail = json!("no number"),
            (Score::Items(old), Score::Items(new)) => {
                detail = json!(old.difference(new).collect::<Vec<_>>());
            }
            (_, Score::Text(text)) => detail = json!(text),
            _ => {}
        }
        losses.push((index, detail));
    }
    (Some(short_digest(&losses)), sizes)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::probes::{Direction, ProbeAnswer, ProbeReading, Tolerance};

    fn build_finding(values: [Option<f64>; 2]) -> ProbeFinding {
        let (worse, tolerance) = (Direction::Lower, Tolerance::default());
        let checks = values
            .map(|value| ProbeCheck::new(String::new(), Score::Number { value, worse, tolerance }));
        let reading = ProbeReading::new(ProbeAnswer::Measured(String::new()), checks.into());
        ProbeFinding { readings: vec![reading], ..ProbeFinding::default() }
    }

    #[test]
    fn a_number_that_is_gone_or_a_second_lost_check_is_another_loss() {
        let measure = |after| measure_loss(&build_finding([Some(10.0); 2]), &build_finding(after));
        let (digest, sizes) = measure([Some(8.0), Some(10.0)]);

        assert_eq!(sizes["expectation 0"].limit, -3.0);
        assert_eq!(measure([Some(7.5), Some(11.0)]).0, digest);
        assert_ne!(measure([None, Some(10.0)]).0, digest);
        assert_ne!(measure([Some(8.0), Some(8.0)]).0, digest);
    }
}
