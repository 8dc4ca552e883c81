//! This module sums up each upgrade for a reader who has to decide on it, and will read no further.
//!
//! A summary has the two exact versions, the verdict, and at most five sentences, ordered by harm.
//! An upgrade that was judged on both routes gets one summary. Every format starts with these.

mod bill;
mod losses;
mod parts;
mod settings;

use canarygrid_analysis::{
    BlockingChange, Comparison, IDENTICAL_ARMS, Judgement, Verdict, hide_identifiers,
    list_new_instructions,
};
use serde::Serialize;
use serde_json::{Map, Value, json};

use self::parts::{UpgradeParts, group_by_upgrade};
use crate::money::{describe_cost_change, describe_money};
use crate::ruling::Ruling;
use crate::text::{capitalize, join_with_and, shorten_at_word};

const MAX_SENTENCES: usize = 5;
const MAX_QUOTED_INSTRUCTIONS: usize = 2;
const MAX_QUOTE_CHARS: usize = 160;

/// What a judgement says about one baseline and one candidate, on all their routes.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct UpgradeSummary<'a> {
    /// This names the baseline, with its exact version.
    pub baseline: String,
    /// This names the candidate, with its exact version.
    pub candidate: String,
    /// This is the worst verdict on any route.
    pub verdict: Verdict,
    /// These are at most five whole sentences, with the greatest harm first.
    pub sentences: Vec<String>,
    #[serde(skip)]
    pub(crate) parts: UpgradeParts<'a>,
}

/// Returns the summary of each upgrade in `judgement`.
pub fn summarize(judgement: &Judgement) -> Vec<UpgradeSummary<'_>> {
    group_by_upgrade(judgement).into_iter().map(UpgradeSummary::new).collect()
}

/// Returns the JSON of `judgement`, with the summaries directly after its verdict.
pub fn judgement_json(judgement: &Judgement) -> Value {
    let mut object = Map::new();
    if let Value::Object(fields) = json!(judgement) {
        for (name, value) in fields {
            let is_verdict = name == "verdict";
            object.insert(name, value);
            if is_verdict {
                object.insert("summary".to_owned(), json!(summarize(judgement)));
            }
        }
    }
    object.into()
}

impl<'a> UpgradeSummary<'a> {
    fn new(parts: UpgradeParts<'a>) -> Self {
        let mut sentences: Vec<String> = describe_doubt(&parts).into_iter().collect();
        sentences.extend(describe_in_our_words(&parts));
        sentences.extend(quote_instructions(&parts));
        sentences.truncate(MAX_SENTENCES);
        Self {
            baseline: parts.worst.baseline.title(),
            candidate: parts.worst.candidate.title(),
            verdict: parts.worst.verdict,
            sentences,
            parts,
        }
    }

    /// Returns the word and the colour with which to show the verdict.
    pub(crate) fn ruling(&self) -> Ruling {
        Ruling::of(self.parts.worst)
    }

    /// Returns the comparison that decided the verdict.
    pub fn deciding_comparison(&self) -> &'a Comparison {
        self.parts.worst
    }

    /// Returns the money of the headline. One route may save where the other costs more, so it
    /// gives both unless they agree.
    pub(crate) fn describe_money(&self) -> String {
        let deciding = self.deciding_comparison();
        let money = describe_money(&deciding.money());
        let Some(route) = deciding.route() else { return money };

        let deciding_change = describe_cost_change(&deciding.money());
        let mut text = format!("{money} on the {route} route");
        for other in self.parts.comparisons() {
            let change = describe_cost_change(&other.money());
            if change != deciding_change
                && let (Some(change), Some(route)) = (change, other.route())
            {
                text.push_str(&format!("; cost {change} on the {route} route"));
            }
        }
        text
    }

    /// Returns every reason why the verdict is not a pass. None is shortened or left out.
    pub fn list_reasons(&self) -> Vec<String> {
        self.parts.merge_routes(|position, _| self.parts.judgement.explain_reasons(position))
    }

    /// Returns each change that was accepted, with the reason that was given.
    pub fn list_accepted(&self) -> Vec<String> {
        self.parts.merge_routes(|position, _| {
            let changes = self.parts.blocking.iter();
            let accepted = changes.filter(|found| found.accepted && found.comparison == position);
            let describe = |found: &&BlockingChange| match &found.reason {
                Some(reason) => {
                    format!("{} ({} is accepted: {reason})", found.sentence, found.change)
                }
                None => format!("{} ({} is accepted)", found.sentence, found.change),
            };
            accepted.map(describe).collect()
        })
    }
}

/// Returns the sentences that quote nothing of the harness but the names of its tools and the
/// values of its settings.
pub(crate) fn describe_in_our_words(parts: &UpgradeParts) -> Vec<String> {
    let sentences = [
        losses::describe_failures(parts),
        losses::describe_lost_behaviour(parts),
        Some(bill::describe_bill(parts)),
        settings::describe_settings(parts),
    ];
    sentences.into_iter().flatten().collect()
}

/// Says why the run cannot be trusted to have tested the upgrade, if that is so.
fn describe_doubt(parts: &UpgradeParts) -> Option<String> {
    match parts.worst.reasons.first() {
        Some(reason) if parts.worst.verdict == Verdict::Inconclusive => {
            Some(format!("There is no verdict yet: {}.", hide_identifiers(reason)))
        }
        _ => {
            let is_identical = parts.worst.caveats.iter().any(|caveat| caveat == IDENTICAL_ARMS);
            is_identical.then(|| format!("{}.", capitalize(IDENTICAL_ARMS)))
        }
    }
}

fn quote_instructions(parts: &UpgradeParts) -> Option<String> {
    let instructions = list_new_instructions(parts.list_changes());
    let quoted = instructions.iter().take(MAX_QUOTED_INSTRUCTIONS);
    let quotes: Vec<String> = quoted
        .map(|text| {
            format!(
                "\"{}\"",
                shorten_at_word(hide_identifiers(text).trim_end_matches('.'), MAX_QUOTE_CHARS)
            )
        })
        .collect();
    let quotes = join_with_and(&quotes);
    match instructions.len() {
        0 => None,
        1..=MAX_QUOTED_INSTRUCTIONS => Some(format!("The system prompt gains {quotes}.")),
        count => {
            Some(format!("The system prompt gains {count} instructions, among them {quotes}."))
        }
    }
}
