//! This module names the request and the place at which a harness breaks its cached prefix.

use std::collections::BTreeSet;

use canarygrid_wire::{Lane, PrefixBreak};

use crate::Side;
use crate::identifiers::hide_identifiers;

/// This is a break, with the name of the scenario in which it happened.
type ScenarioBreak<'a> = (&'a str, &'a PrefixBreak);

impl Side {
    /// Returns the breaks in the first trial of each scenario, each with the scenario's name. Only
    /// a side that was read from a run has any.
    pub fn prefix_breaks(&self) -> Vec<(&str, &PrefixBreak)> {
        let mut breaks = Vec::new();
        for (scenario, fingerprint) in &self.fingerprints {
            let found = fingerprint.details.iter().flat_map(|details| &details.prefix_breaks);
            breaks.extend(found.map(|found| (scenario.as_str(), found)));
        }
        breaks
    }
}

/// Returns a clause about the break that says most about the change from a baseline to a candidate,
/// or `None` if both keep their prefix.
pub fn describe_broken_prefix([baseline, candidate]: [&Side; 2]) -> Option<String> {
    let (before, after) = (baseline.prefix_breaks(), candidate.prefix_breaks());
    if after.is_empty() {
        return describe_first(&format!("only {} breaks its", baseline.name), &before);
    }

    let known: BTreeSet<_> = before.iter().map(locate).collect();
    let mut new = after.clone();
    new.retain(|found| !known.contains(&locate(found)));
    describe_first(&format!("{} breaks its", candidate.name), &new)
        .or_else(|| describe_first("both sides break their", &after))
}

/// Two releases that break the prefix in the same request differ little for their users, even if
/// one has a block more ahead of the place. So only the request's field counts, and not its index.
fn locate<'a>(&(scenario, found): &ScenarioBreak<'a>) -> (&'a str, Lane, usize, &'a str) {
    let field = found.place.split('[').next().unwrap_or_default();
    (scenario, found.lane, found.request, field)
}

/// Describes the first of `breaks` and counts the others, or returns `None` if there are none.
fn describe_first(subject: &str, breaks: &[ScenarioBreak]) -> Option<String> {
    let (&(scenario, first), others) = breaks.split_first()?;
    let PrefixBreak { request, place, lost_tokens, .. } = first;
    let conversation = match first.lane {
        Lane::Subagent(index) => format!("subagent {}", index + 1),
        _ => "the main conversation".to_owned(),
    };
    let [before, after] = [&first.before, &first.after].map(|text| {
        if text.is_empty() { "nothing".to_owned() } else { format!("`{}`", make_readable(text)) }
    });

    let scenarios: BTreeSet<&str> = breaks.iter().map(|(scenario, _)| *scenario).collect();
    let rest = match (others.len(), scenarios.len()) {
        (0, _) => String::new(),
        (_, 1) => format!("; {} requests there break it", breaks.len()),
        (_, count) => format!("; {} requests in {count} scenarios break it", breaks.len()),
    };
    Some(format!(
        "{subject} cached prefix in {scenario}: request {request} of {conversation} changes {place} \
         from {before} to {after}, which loses about {lost_tokens} cached tokens{rest}"
    ))
}

fn make_readable(text: &str) -> String {
    hide_identifiers(text).replace('\n', "\\n")
}
