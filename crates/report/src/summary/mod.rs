//! This module sums up each upgrade for a reader who has to decide on it, and will read no further.
//!
//! A summary has the two exact versions, the verdict, and at most five sentences, ordered by harm.
//! An upgrade that was judged on both routes gets one summary. Every format starts with these.

mod bill;
mod losses;
mod settings;

use canarygrid_analysis::{
    ArmSummary, BlockingChange, ChangeKind, Comparison, FingerprintChange, IDENTICAL_ARMS,
    JudgedProbe, Judgement, Verdict, hide_identifiers,
};
use serde::Serialize;
use serde_json::{Map, Value, json};

use crate::ruling::Ruling;
use crate::text::{capitalize, join_with_and, shorten_to};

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

/// The parts of a judgement that are about one upgrade.
#[derive(Debug, Clone)]
pub(crate) struct UpgradeParts<'a> {
    judgement: &'a Judgement,
    /// There is one comparison for each route, with its position in the judgement.
    pub(crate) routes: Vec<(usize, &'a Comparison)>,
    /// This is the first of them that has the worst verdict.
    pub(crate) worst: &'a Comparison,
    /// The most harmful change comes first.
    pub(crate) blocking: Vec<&'a BlockingChange>,
    pub(crate) probes: Vec<&'a JudgedProbe>,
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

fn group_by_upgrade(judgement: &Judgement) -> Vec<UpgradeParts<'_>> {
    let name_arms = |comparison: &Comparison| {
        [&comparison.baseline, &comparison.candidate].map(ArmSummary::name_without_route)
    };
    let mut upgrades: Vec<UpgradeParts> = Vec::new();
    for (position, comparison) in judgement.comparisons.iter().enumerate() {
        let known =
            upgrades.iter().position(|parts| name_arms(parts.worst) == name_arms(comparison));
        let parts = match known {
            Some(index) => &mut upgrades[index],
            None => upgrades.push_mut(UpgradeParts {
                judgement,
                routes: Vec::new(),
                worst: comparison,
                blocking: Vec::new(),
                probes: Vec::new(),
            }),
        };
        if comparison.verdict > parts.worst.verdict {
            parts.worst = comparison;
        }
        parts.routes.push((position, comparison));
        parts.probes.extend(judgement.probes_of(position));
        parts
            .blocking
            .extend(judgement.blocking.iter().filter(|found| found.comparison == position));
        parts.blocking.sort_by_key(|change| change.kind);
    }
    upgrades
}

impl<'a> UpgradeSummary<'a> {
    fn new(parts: UpgradeParts<'a>) -> Self {
        let mut sentences: Vec<String> = parts.describe_doubt().into_iter().collect();
        sentences.extend(parts.describe_in_our_words());
        sentences.extend(parts.quote_instructions());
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
    pub fn ruling(&self) -> Ruling {
        Ruling::of(self.parts.worst)
    }

    /// Returns the comparison that decided the verdict.
    pub fn deciding_comparison(&self) -> &'a Comparison {
        self.parts.worst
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

impl<'a> UpgradeParts<'a> {
    pub(crate) fn comparisons(&self) -> impl Iterator<Item = &'a Comparison> {
        self.routes.iter().map(|(_, comparison)| *comparison)
    }

    /// Lists the lines of every route. A line that only some routes have names its route.
    pub(crate) fn merge_routes(
        &self,
        list: impl Fn(usize, &Comparison) -> Vec<String>,
    ) -> Vec<String> {
        let lists: Vec<Vec<String>> =
            self.routes.iter().map(|&(position, comparison)| list(position, comparison)).collect();
        let is_about_probe = |line: &str| {
            let mut sentences = self.probes.iter().map(|probe| &probe.result.sentence);
            sentences.any(|sentence| !sentence.is_empty() && line.starts_with(sentence))
        };

        let mut merged = Vec::new();
        for (lines, comparison) in lists.iter().zip(self.comparisons()) {
            for line in lines {
                // The probes are judged with the first route, and each chooses its own.
                let is_shared =
                    is_about_probe(line) || lists.iter().all(|list| list.contains(line));
                let line = match comparison.route() {
                    Some(route) if !is_shared => format!("{line} ({route} route)"),
                    _ => line.clone(),
                };
                if !merged.contains(&line) {
                    merged.push(line);
                }
            }
        }
        merged
    }

    /// Returns the sentences that quote nothing of the harness but the names of its tools and the
    /// values of its settings.
    pub(crate) fn describe_in_our_words(&self) -> Vec<String> {
        let sentences = [
            losses::describe_failures(self),
            losses::describe_lost_behaviour(self),
            Some(bill::describe_bill(self)),
            settings::describe_settings(self),
        ];
        sentences.into_iter().flatten().collect()
    }

    /// Returns the changes to the requests on all routes, each once. Two harnesses have nothing in
    /// common, so there are none between them.
    pub(crate) fn list_changes(&self) -> Vec<&'a FingerprintChange> {
        let mut changes = Vec::new();
        if self.worst.baseline.harness == self.worst.candidate.harness {
            for change in self.comparisons().flat_map(|comparison| &comparison.changes).flatten() {
                if !changes.contains(&change) {
                    changes.push(change);
                }
            }
        }
        changes
    }

    fn select(&self, kind: ChangeKind) -> impl Iterator<Item = &'a BlockingChange> {
        self.blocking.iter().copied().filter(move |change| change.kind == kind)
    }

    /// Says why the run cannot be trusted to have tested the upgrade, if that is so.
    fn describe_doubt(&self) -> Option<String> {
        match self.worst.reasons.first() {
            Some(reason) if self.worst.verdict == Verdict::Inconclusive => {
                Some(format!("There is no verdict yet: {}.", hide_identifiers(reason)))
            }
            _ => {
                let is_identical = self.worst.caveats.iter().any(|caveat| caveat == IDENTICAL_ARMS);
                is_identical.then(|| format!("{}.", capitalize(IDENTICAL_ARMS)))
            }
        }
    }

    fn quote_instructions(&self) -> Option<String> {
        let mut instructions = Vec::new();
        for text in
            self.list_changes().into_iter().flat_map(FingerprintChange::list_new_instructions)
        {
            if !instructions.contains(&text) {
                instructions.push(text);
            }
        }
        let quoted = instructions.iter().take(MAX_QUOTED_INSTRUCTIONS);
        let quotes: Vec<String> = quoted
            .map(|text| {
                format!(
                    "\"{}\"",
                    shorten_to(hide_identifiers(text).trim_end_matches('.'), MAX_QUOTE_CHARS)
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
}
