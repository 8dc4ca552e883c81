//! This module decides which side is the baseline for which candidate in a comparison.

use canarygrid_analysis::Side;

/// A pair is a baseline and a candidate, in that order.
pub type Pair<'a> = (&'a Side, &'a Side);

/// This error says why the sides cannot be paired.
#[derive(Debug, thiserror::Error)]
pub enum PairingError {
    /// The source has only the named arm.
    #[error("there is only one arm to compare, {0}")]
    OneArm(String),
    /// Some candidate has no baseline of the same name. Both fields list the names of arms.
    #[error("the arms {candidates} do not pair up with {baselines}")]
    Unmatched { baselines: String, candidates: String },
    /// A baseline and its candidate ran in these two different modes.
    #[error("the baseline is {0} and the candidate {1}; run both in one mode")]
    Modes(&'static str, &'static str),
}

/// Pairs sides that come from one source.
///
/// The baseline is the first of `baselines` for which `candidates` holds any other arm, and it is
/// paired with all of those.
pub fn pair_within<'a>(
    baselines: &[&'a Side],
    candidates: &[&'a Side],
) -> Result<Vec<Pair<'a>>, PairingError> {
    for &baseline in baselines {
        let pairs: Vec<Pair> = candidates
            .iter()
            .filter(|candidate| candidate.name != baseline.name)
            .map(|&candidate| (baseline, candidate))
            .collect();
        if !pairs.is_empty() {
            check_modes_match(&pairs)?;
            return Ok(pairs);
        }
    }
    Err(PairingError::OneArm(join_names(baselines)))
}

/// Pairs sides that come from two sources.
///
/// A single baseline is paired with every candidate. If there are several, each candidate is paired
/// with the baseline of the same name.
pub fn pair_across<'a>(
    baselines: &[&'a Side],
    candidates: &[&'a Side],
) -> Result<Vec<Pair<'a>>, PairingError> {
    let mut pairs = Vec::new();
    for &candidate in candidates {
        let baseline = match baselines {
            [only] => Some(only),
            _ => baselines.iter().find(|baseline| baseline.name == candidate.name),
        };
        let Some(&baseline) = baseline else {
            return Err(PairingError::Unmatched {
                baselines: join_names(baselines),
                candidates: join_names(candidates),
            });
        };
        pairs.push((baseline, candidate));
    }
    check_modes_match(&pairs)?;
    Ok(pairs)
}

fn check_modes_match(pairs: &[Pair]) -> Result<(), PairingError> {
    for (baseline, candidate) in pairs {
        let baseline_mode = baseline.summary().mode.name();
        let candidate_mode = candidate.summary().mode.name();
        if baseline_mode != candidate_mode {
            return Err(PairingError::Modes(baseline_mode, candidate_mode));
        }
    }
    Ok(())
}

fn join_names(sides: &[&Side]) -> String {
    let names: Vec<&str> = sides.iter().map(|side| side.name.as_str()).collect();
    names.join(", ")
}

#[cfg(test)]
mod tests {
    use canarygrid_analysis::TrialRow;
    use canarygrid_wire::Mode;

    use super::*;

    fn build_side(name: &str, mode: Mode) -> Side {
        Side::new(name, vec![TrialRow { mode, ..TrialRow::new(name, "task", 1) }])
    }

    fn list_names<'a>(pairs: &[Pair<'a>]) -> Vec<[&'a str; 2]> {
        pairs.iter().map(|(baseline, candidate)| [&*baseline.name, &*candidate.name]).collect()
    }

    #[test]
    fn within_a_source_the_first_arm_is_the_baseline_for_the_others() {
        let [a, b, c] = ["a", "b", "c"].map(|name| build_side(name, Mode::Live));

        let pairs = pair_within(&[&a, &b, &c], &[&a, &b, &c]).unwrap();

        assert_eq!(list_names(&pairs), [["a", "b"], ["a", "c"]]);
        assert!(matches!(pair_within(&[&a], &[&a]), Err(PairingError::OneArm(_))));
    }

    #[test]
    fn across_sources_several_baselines_are_matched_by_name() {
        let [a, b, c] = ["a", "b", "c"].map(|name| build_side(name, Mode::Live));

        assert_eq!(list_names(&pair_across(&[&a], &[&b, &c]).unwrap()), [["a", "b"], ["a", "c"]]);
        assert_eq!(list_names(&pair_across(&[&a, &b], &[&b]).unwrap()), [["b", "b"]]);
        assert!(matches!(pair_across(&[&a, &b], &[&c]), Err(PairingError::Unmatched { .. })));
    }

    #[test]
    fn sides_in_different_modes_are_not_paired() {
        let live = build_side("a", Mode::Live);
        let scripted = build_side("b", Mode::Scripted);

        let paired = pair_across(&[&live], &[&scripted]);

        assert!(matches!(paired, Err(PairingError::Modes("live", "scripted"))));
    }
}
