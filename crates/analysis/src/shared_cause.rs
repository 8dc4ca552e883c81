//! This module finds the cause that many unsuccessful trials have in common.

use std::collections::BTreeMap;

use crate::TrialRow;

/// A longer detail is shortened, because it is quoted in the first line of a report.
const MAX_DETAIL_CHARS: usize = 200;

/// Returns a phrase such as "agent_crashed (it exited with 1)" for the most common reason among the
/// trials. It says how many have that reason, unless all do. Returns `None` if no trial says why.
pub(crate) fn describe_shared_cause(trials: &[&TrialRow]) -> Option<String> {
    let (reason, count) = find_most_common(trials.iter().copied().filter_map(read_reason))?;
    let sharing = trials.iter().filter(|trial| read_reason(trial) == Some(reason));
    let details = sharing.filter_map(|trial| trial.detail.as_deref());

    let mut cause = shorten(reason);
    if let Some((detail, _)) = find_most_common(details)
        && detail != reason
    {
        cause += &format!(" ({})", shorten(detail));
    }
    if count < trials.len() {
        cause += &format!(" in {count} of {}", trials.len());
    }
    Some(cause)
}

/// A table from another tool may have only a `detail`, which then serves as the reason.
fn read_reason(trial: &TrialRow) -> Option<&str> {
    trial.reason.as_deref().or(trial.detail.as_deref())
}

/// Returns the most common text with its count. The order of the texts does not matter.
fn find_most_common<'a>(texts: impl Iterator<Item = &'a str>) -> Option<(&'a str, usize)> {
    let mut counts = BTreeMap::new();
    for text in texts {
        *counts.entry(text).or_default() += 1;
    }
    counts.into_iter().max_by_key(|&(_, count)| count)
}

fn shorten(text: &str) -> String {
    let words: Vec<&str> = text.split_whitespace().collect();
    let line = words.join(" ");
    if line.chars().count() > MAX_DETAIL_CHARS {
        format!("{line:.MAX_DETAIL_CHARS$}…")
    } else {
        line
    }
}
