//! This module defines one thing that a probe checked, and says when it has become worse.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Text that was already cut must shrink to less than this part of its earlier share to be a loss.
/// The place of a cut moves a little whenever the text around it is reworded.
pub(super) const SAME_CUT: f64 = 0.9;

/// The result of one of a probe's expectations in one trial.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ProbeCheck {
    /// This says what was seen, such as "the exit code is 1".
    pub statement: String,
    /// This is the value alone, such as "1". It is empty if there is no short way to say it.
    pub value: String,
    /// This is what a comparison judges.
    pub score: Score,
    /// This quotes what the statement rests on. It may be empty.
    pub evidence: String,
}

/// A score is an observation in the form in which two arms are compared.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Score {
    /// There is a right answer, and this says whether the harness gave it.
    Met(bool),
    /// All of `total` markers should arrive, and `found` of them did.
    Markers { found: usize, total: usize },
    /// No number is the right one, but a move in one direction is worse. So is having no number.
    Number { value: Option<f64>, worse: Direction, tolerance: Tolerance },
    /// Losing any of these items is worse.
    Items(BTreeSet<String>),
    /// Any other text is worse.
    Text(String),
}

/// This says which change of a number is for the worse.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Direction {
    /// A greater number is worse.
    Higher,
    /// A smaller number is worse, and so is a list that has lost an item.
    Lower,
    /// Any change is worse.
    Different,
}

/// A number has changed only if it has moved by more than both of these.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Tolerance {
    /// This is a percentage of the baseline's number.
    pub percent: f64,
    /// This is in the number's own unit.
    pub amount: f64,
}

impl ProbeCheck {
    /// Creates a check that has no short value and no evidence yet.
    pub fn new(statement: String, score: Score) -> Self {
        Self { statement, value: String::new(), score, evidence: String::new() }
    }

    /// Returns whether there is a right answer, and the harness did not give it.
    pub fn is_unmet(&self) -> bool {
        match self.score {
            Score::Met(is_met) => !is_met,
            Score::Markers { found, total } => found < total,
            Score::Number { .. } | Score::Items(_) | Score::Text(_) => false,
        }
    }

    pub(super) fn is_worse_than(&self, before: &Self) -> bool {
        match (&before.score, &self.score) {
            (
                &Score::Markers { found: found_before, total: total_before },
                &Score::Markers { found, total },
            ) if before.is_unmet() => {
                share(found, total) < SAME_CUT * share(found_before, total_before)
            }
            (
                &Score::Number { value: Some(before), .. },
                &Score::Number { value, worse, tolerance },
            ) => value.is_none_or(|value| worse.has_moved(before, value, tolerance)),
            (Score::Items(before), Score::Items(items)) => !before.is_subset(items),
            (Score::Text(before), Score::Text(text)) => before != text,
            _ => self.is_unmet() && !before.is_unmet(),
        }
    }

    /// Says how this check differs from `before`, in words that follow a colon.
    pub(super) fn describe_change_from(&self, before: &Self) -> String {
        let link = match (&before.score, &self.score) {
            // A lone value, such as a setting's, means nothing without the statement's subject.
            (Score::Items(before), Score::Items(items)) if before.len() > 1 || items.len() > 1 => {
                let lost: Vec<&str> = before.difference(items).map(String::as_str).collect();
                let verb = if lost.len() == 1 { "is" } else { "are" };
                return format!("{} {verb} gone", lost.join(", "));
            }
            (Score::Markers { .. }, _) => "down from",
            (Score::Number { value: Some(old), .. }, Score::Number { value: Some(new), .. }) => {
                if new > old {
                    "up from"
                } else {
                    "down from"
                }
            }
            _ => "where it was",
        };
        if before.value.is_empty() || before.value == self.value {
            self.statement.clone()
        } else {
            format!("{}, {link} {}", self.statement, before.value)
        }
    }
}

impl Direction {
    fn has_moved(self, before: f64, after: f64, tolerance: Tolerance) -> bool {
        let distance = match self {
            Self::Higher => after - before,
            Self::Lower => before - after,
            Self::Different => (after - before).abs(),
        };
        distance > tolerance.amount && distance > before.abs() * tolerance.percent / 100.0
    }
}

fn share(found: usize, total: usize) -> f64 {
    found as f64 / total.max(1) as f64
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn is_worse(before: Score, after: Score) -> bool {
        let [before, after] = [before, after].map(|score| ProbeCheck::new(String::new(), score));
        after.is_worse_than(&before)
    }

    fn markers(found: usize) -> Score {
        Score::Markers { found, total: 400 }
    }

    fn memory(value: Option<f64>) -> Score {
        let tolerance = Tolerance { percent: 50.0, amount: 100.0 };
        Score::Number { value, worse: Direction::Higher, tolerance }
    }

    fn items(names: &[&str]) -> Score {
        Score::Items(names.iter().map(ToString::to_string).collect())
    }

    #[test]
    fn one_lost_marker_is_a_loss_but_a_cut_may_move_a_little() {
        assert!(is_worse(markers(400), markers(399)));
        assert!(is_worse(markers(200), markers(40)));
        assert!(!is_worse(markers(40), markers(39)));
        assert!(!is_worse(markers(40), markers(400)));
    }

    #[test]
    fn a_number_must_pass_both_tolerances_or_vanish() {
        assert!(is_worse(memory(Some(300.0)), memory(Some(451.0))));
        assert!(!is_worse(memory(Some(300.0)), memory(Some(449.0))));
        assert!(!is_worse(memory(Some(30.0)), memory(Some(90.0))));
        assert!(!is_worse(memory(Some(900.0)), memory(Some(100.0))));
        assert!(is_worse(memory(Some(300.0)), memory(None)));
        assert!(!is_worse(memory(None), memory(Some(300.0))));
    }

    #[test]
    fn a_gained_item_does_not_make_up_for_a_lost_one() {
        assert!(is_worse(items(&["a", "b"]), items(&["a", "c", "d"])));
        assert!(!is_worse(items(&["a"]), items(&["a", "c"])));
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            ..ProptestConfig::default()
        })]

        #[test]
        fn no_score_is_worse_than_itself(score in prop_oneof![
            any::<bool>().prop_map(Score::Met),
            (0..=400usize).prop_map(markers),
            proptest::option::of(-1e9..1e9).prop_map(memory),
            ".*".prop_map(Score::Text),
        ]) {
            prop_assert!(!is_worse(score.clone(), score));
        }
    }

    #[test]
    fn a_lone_value_that_is_lost_is_named_with_its_subject() {
        let mut before = ProbeCheck::new(String::new(), items(&["medium"]));
        before.value = "medium".to_owned();
        let after = ProbeCheck::new("its effort is empty".to_owned(), items(&[]));
        assert_eq!(after.describe_change_from(&before), "its effort is empty, where it was medium");
    }
}
