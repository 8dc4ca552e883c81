//! This module decides which side is the baseline for which candidate in a comparison.

use canarygrid_analysis::{Side, name_copied_arm};
use canarygrid_wire::Route;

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
/// paired with all of those. If it ran on both routes, each candidate meets it on its own route.
pub fn pair_within<'a>(
    baselines: &[&'a Side],
    candidates: &[&'a Side],
) -> Result<Vec<Pair<'a>>, PairingError> {
    let source = [baselines, candidates].concat();
    for &baseline in baselines {
        let others: Vec<&Side> =
            candidates.iter().copied().filter(|side| side.name != baseline.name).collect();
        let pairs: Vec<Pair> = others
            .iter()
            .filter_map(|&candidate| {
                Some((choose_baseline(baseline, candidate, &source, others.len() == 1)?, candidate))
            })
            .collect();
        if !pairs.is_empty() {
            check_modes_match(&pairs)?;
            return Ok(pairs);
        }
    }
    Err(PairingError::OneArm(join_names(baselines)))
}

/// Returns `baseline`, or its side on the other route if `source` has one and `candidate` is on that
/// route. That side is itself a candidate only if it `is_only_candidate`.
pub(crate) fn choose_baseline<'a>(
    baseline: &'a Side,
    candidate: &Side,
    source: &[&'a Side],
    is_only_candidate: bool,
) -> Option<&'a Side> {
    match find_counterpart(baseline, source) {
        Some(other) if other.name == candidate.name => is_only_candidate.then_some(baseline),
        Some(other) if is_direct(other) == is_direct(candidate) => Some(other),
        _ => Some(baseline),
    }
}

/// Finds the same arm as `side` on the other route, in a run that checked both.
fn find_counterpart<'a>(side: &Side, source: &[&'a Side]) -> Option<&'a Side> {
    let is_copy_of = |copy: &Side, arm: &Side| name_copied_arm(&copy.name) == Some(&arm.name);
    source.iter().copied().find(|other| is_copy_of(other, side) || is_copy_of(side, other))
}

fn is_direct(side: &Side) -> bool {
    side.route() == Some(Route::Direct)
}

/// Pairs sides that come from two sources.
///
/// A single baseline is paired with every candidate. If there are several, each candidate is paired
/// with the baseline of the same name. A candidate that ran on both routes is left out on a route
/// on which it has no baseline.
pub fn pair_across<'a>(
    baselines: &[&'a Side],
    candidates: &[&'a Side],
) -> Result<Vec<Pair<'a>>, PairingError> {
    let mut pairs = Vec::new();
    for &candidate in candidates {
        let baseline = find_baseline(baselines, candidate);
        let shares_route = |side: &Side| {
            find_baseline(baselines, side).is_some_and(|found| is_direct(found) == is_direct(side))
        };
        if !shares_route(candidate)
            && find_counterpart(candidate, candidates).is_some_and(shares_route)
        {
            continue;
        }
        let Some(baseline) = baseline else {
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

/// Finds the baseline of `candidate`. An arm that ran on both routes counts as one arm.
fn find_baseline<'a>(baselines: &[&'a Side], candidate: &Side) -> Option<&'a Side> {
    let name_arm = |side: &Side| name_copied_arm(&side.name).unwrap_or(&side.name).to_owned();
    let has_one_arm = baselines.windows(2).all(|pair| name_arm(pair[0]) == name_arm(pair[1]));
    let fitting =
        baselines.iter().filter(|side| has_one_arm || name_arm(side) == name_arm(candidate));
    fitting.copied().min_by_key(|side| is_direct(side) != is_direct(candidate))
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
    fn within_a_run_on_both_routes_each_candidate_meets_the_baseline_on_its_own_route() {
        let sides =
            ["a", "b", "c", "a+direct", "b+direct"].map(|name| build_side(name, Mode::Live));
        let all @ [a, b, _, direct_a, direct_b] = sides.each_ref();
        let pair = |baselines, candidates| list_names(&pair_within(baselines, candidates).unwrap());

        assert_eq!(pair(&all, &all), [["a", "b"], ["a", "c"], ["a+direct", "b+direct"]]);
        let (only_a, only_b, only_direct_a, only_direct_b) = ([a], [b], [direct_a], [direct_b]);
        assert_eq!(pair(&only_b, &all), [["b", "a"], ["b", "c"], ["b+direct", "a+direct"]]);
        assert_eq!(pair(&all, &only_direct_b), [["a+direct", "b+direct"]]);
        assert_eq!(pair(&only_a, &only_direct_a), [["a", "a+direct"]]);
    }

    #[test]
    fn across_sources_a_route_is_judged_only_against_a_baseline_on_it() {
        let sides = ["a", "b", "a+direct", "b+direct"].map(|name| build_side(name, Mode::Live));
        let all @ [a, b, direct_a, direct_b] = sides.each_ref();
        let pair = |baselines: &[&Side], candidates: &[&Side]| {
            let pairs = pair_across(baselines, candidates).unwrap();
            list_names(&pairs).iter().map(|names| names.join(" ")).collect::<Vec<_>>()
        };

        assert_eq!(pair(&[a, b], &all), ["a a", "b b"]);
        assert_eq!(pair(&[a], &[b, direct_b]), ["a b"]);
        assert_eq!(pair(&[direct_a], &[b, direct_b]), ["a+direct b+direct"]);
        assert_eq!(pair(&[a, direct_a], &[b, direct_b]), ["a b", "a+direct b+direct"]);
        assert_eq!(pair(&[a], &[direct_b]), ["a b+direct"]);
    }

    #[test]
    fn sides_in_different_modes_are_not_paired() {
        let live = build_side("a", Mode::Live);
        let scripted = build_side("b", Mode::Scripted);

        let paired = pair_across(&[&live], &[&scripted]);

        assert!(matches!(paired, Err(PairingError::Modes("live", "scripted"))));
    }
}
