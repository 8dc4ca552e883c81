//! Which side is judged against which.

use canarygrid_analysis::Side;

/// A baseline and a candidate.
pub type Pair<'a> = (&'a Side, &'a Side);

#[derive(Debug, thiserror::Error)]
pub enum PairingError {
    #[error("there is only one arm to compare, {0}")]
    OneArm(String),
    #[error("the arms {candidates} do not pair up with {baselines}")]
    Unmatched { baselines: String, candidates: String },
    #[error("the baseline is {0} and the candidate {1}; run both in one mode")]
    Modes(&'static str, &'static str),
}

/// Of one source: the first baseline that has any other arm to be set against.
pub fn pair_within<'a>(
    baselines: &[&'a Side],
    candidates: &[&'a Side],
) -> Result<Vec<Pair<'a>>, PairingError> {
    let against = |baseline: &&'a Side| {
        let others = candidates.iter().filter(|candidate| candidate.name != baseline.name);
        Vec::from_iter(others.map(|candidate| (*baseline, *candidate)))
    };
    let pairs = baselines.iter().map(against).find(|pairs| !pairs.is_empty());
    in_one_mode(pairs.ok_or_else(|| PairingError::OneArm(names(baselines)))?)
}

/// Of two sources: one baseline against every candidate, or else arms of the same name.
pub fn pair_across<'a>(
    baselines: &[&'a Side],
    candidates: &[&'a Side],
) -> Result<Vec<Pair<'a>>, PairingError> {
    let paired = |candidate: &&'a Side| match baselines {
        [only] => Some((*only, *candidate)),
        _ => Some((*baselines.iter().find(|side| side.name == candidate.name)?, *candidate)),
    };
    let unmatched =
        || PairingError::Unmatched { baselines: names(baselines), candidates: names(candidates) };
    in_one_mode(candidates.iter().map(paired).collect::<Option<_>>().ok_or_else(unmatched)?)
}

fn names(sides: &[&Side]) -> String {
    Vec::from_iter(sides.iter().map(|side| side.name.as_str())).join(", ")
}

fn in_one_mode(pairs: Vec<Pair>) -> Result<Vec<Pair>, PairingError> {
    let mode = |side: &Side| side.summary().mode.name();
    let mut modes = pairs.iter().map(|(baseline, candidate)| (mode(baseline), mode(candidate)));
    match modes.find(|(ours, theirs)| ours != theirs) {
        Some((ours, theirs)) => Err(PairingError::Modes(ours, theirs)),
        None => Ok(pairs),
    }
}
