//! This module lines up the events of two trials as a diff lines up two files, and finds the first
//! tool call in which they differ. The side-by-side pages show the result.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::mem::discriminant;
use std::time::{Duration, Instant};

use serde::Serialize;
use similar::{Algorithm, capture_diff_slices_deadline};

use crate::event::{TimelineEvent, ToolUse};
use crate::trial_details::TrialDetails;

/// After this time the diff accepts a rougher answer. Only long trials with little in common need it.
const DIFF_TIME_LIMIT: Duration = Duration::from_millis(300);

/// This holds the events of two trials, arranged in matching rows.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Alignment {
    /// Every event of both trials is in exactly one row.
    pub rows: Vec<AlignedRow>,
    /// This is the index of the first row in which the trials differ.
    pub divergence: Option<usize>,
}

/// This is one row of an alignment, with an event from one trial or from both.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct AlignedRow {
    /// These are indexes into the events of the first and of the second trial.
    pub events: [Option<usize>; 2],
    /// This says how the trials differ in this row, if they do.
    pub departure: Option<CallDifference>,
}

/// This says how two trials differ in a tool call.
///
/// Only tool calls are compared, because prompts and prose differ between any two harnesses or live
/// trials.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum CallDifference {
    /// Only one trial made the call.
    OnOneSide,
    /// The trials called different tools, or gave them different subjects.
    Call,
    /// The calls differ in some other argument.
    Arguments,
    /// The call failed in one trial and succeeded in the other.
    Failure,
    /// The results differ in more than noise.
    Result,
}

impl Alignment {
    /// Aligns the events of two trials.
    pub fn of(trials: [&TrialDetails; 2]) -> Self {
        let comparer = EventComparer::new(trials);
        let left_keys = comparer.hash_events(comparer.left);
        let right_keys = comparer.hash_events(comparer.right);
        let deadline = Some(Instant::now() + DIFF_TIME_LIMIT);
        let operations =
            capture_diff_slices_deadline(Algorithm::Myers, &left_keys, &right_keys, deadline);

        let mut rows = Vec::new();
        for operation in operations {
            let mut left_indexes = operation.old_range();
            let mut right_indexes = operation.new_range();
            while !left_indexes.is_empty() || !right_indexes.is_empty() {
                let left = left_indexes.next();
                let right = right_indexes.next();
                let departure = comparer.compare_events(left, right);
                rows.push(AlignedRow { events: [left, right], departure });
            }
        }

        let divergence = rows.iter().position(|row| row.departure.is_some());
        Self { rows, divergence }
    }
}

impl CallDifference {
    /// Returns the difference in words, for a page to show.
    pub fn describe(self) -> &'static str {
        match self {
            Self::OnOneSide => "only one trial made this call",
            Self::Call => "they made different calls",
            Self::Arguments => "the arguments differ",
            Self::Failure => "the call failed in only one trial",
            Self::Result => "the results differ",
        }
    }
}

/// This decides which events of two trials count as the same.
struct EventComparer<'a> {
    left: &'a TrialDetails,
    right: &'a TrialDetails,
    /// Two harnesses word their tool names, arguments and results differently, so those are compared
    /// only if this is true.
    is_same_harness: bool,
}

impl<'a> EventComparer<'a> {
    fn new([left, right]: [&'a TrialDetails; 2]) -> Self {
        Self { left, right, is_same_harness: left.trial.harness == right.trial.harness }
    }

    /// Returns a hash for each event. Events with equal hashes may be put in one row.
    fn hash_events(&self, trial: &TrialDetails) -> Vec<u64> {
        trial.events.iter().map(|event| self.hash_event(event)).collect()
    }

    fn hash_event(&self, event: &TimelineEvent) -> u64 {
        let mut hasher = DefaultHasher::new();
        event.lane.hash(&mut hasher);
        discriminant(&event.action).hash(&mut hasher);
        event.tool().map(|tool| self.identify_call(tool)).hash(&mut hasher);
        hasher.finish()
    }

    /// Returns the tool and the subject of a call, in a form that both trials would share.
    fn identify_call<'t>(&self, tool: &'t ToolUse) -> (&'t str, &'t str) {
        if self.is_same_harness {
            return (&tool.name, &tool.subject);
        }
        // One harness names a file by its whole path, and another by a relative path or in a `cat`.
        let last_word = tool.subject.rsplit(['/', ' ']).next().unwrap_or_default();
        (tool.family.name(), last_word)
    }

    fn compare_events(
        &self,
        left_index: Option<usize>,
        right_index: Option<usize>,
    ) -> Option<CallDifference> {
        let left = left_index.and_then(|index| self.left.events[index].tool());
        let right = right_index.and_then(|index| self.right.events[index].tool());
        match (left, right) {
            (Some(left), Some(right)) => self.compare_calls(left, right),
            (None, None) => None,
            _ => Some(CallDifference::OnOneSide),
        }
    }

    fn compare_calls(&self, left: &ToolUse, right: &ToolUse) -> Option<CallDifference> {
        let only_one_failed =
            left.failed.is_some() && right.failed.is_some() && left.failed != right.failed;

        if self.identify_call(left) != self.identify_call(right) {
            Some(CallDifference::Call)
        } else if self.is_same_harness && left.arguments != right.arguments {
            Some(CallDifference::Arguments)
        } else if only_one_failed {
            Some(CallDifference::Failure)
        } else if self.is_same_harness && self.results_differ(left, right) {
            Some(CallDifference::Result)
        } else {
            None
        }
    }

    fn results_differ(&self, left: &ToolUse, right: &ToolUse) -> bool {
        left.family.has_comparable_results()
            && left.result != right.result
            && normalize_result(self.left, left) != normalize_result(self.right, right)
    }
}

/// Returns the lines of a call's result with the noise masked. They are sorted, because a search
/// lists its matches in no fixed order.
fn normalize_result(trial: &TrialDetails, tool: &ToolUse) -> Vec<String> {
    let mut lines = trial.mask.output(tool.result.as_deref().unwrap_or_default());
    lines.sort();
    lines
}

#[cfg(test)]
mod tests {
    use canarygrid_analysis::{Mask, TrialRow};
    use canarygrid_transcript::Family;

    use super::*;
    use crate::event::Action;

    /// Builds a trial from shell calls, each of which is a command and its result.
    fn build_trial(harness: &str, calls: &[(&str, &str)]) -> TrialDetails {
        let row = TrialRow { harness: Some(harness.into()), ..TrialRow::new("arm", "task", 1) };
        let mut trial = TrialDetails::without_attempts(row, Mask::default());
        for &(command, result) in calls {
            trial.events.push(TimelineEvent {
                lane: None,
                start_ms: None,
                duration_ms: None,
                action: Action::Tool(ToolUse {
                    name: format!("{harness}-shell"),
                    family: Family::Shell,
                    subject: command.to_owned(),
                    arguments: serde_json::Map::new(),
                    result: Some(result.to_owned()),
                    failed: None,
                }),
            });
        }
        trial
    }

    fn find_first_difference(
        left: &TrialDetails,
        right: &TrialDetails,
    ) -> Option<(usize, CallDifference)> {
        let Alignment { rows, divergence } = Alignment::of([left, right]);
        divergence.map(|index| (index, rows[index].departure.unwrap()))
    }

    #[test]
    fn rows_match_up_again_after_an_extra_call() {
        let short = build_trial("a", &[("ls", ""), ("make", "")]);
        let long = build_trial("a", &[("ls", ""), ("pwd", ""), ("make", "")]);

        let rows = Alignment::of([&short, &long]).rows;

        let indexes: Vec<_> = rows.iter().map(|row| row.events).collect();
        assert_eq!(indexes, [[Some(0), Some(0)], [None, Some(1)], [Some(1), Some(2)]]);
        assert_eq!(find_first_difference(&short, &long), Some((1, CallDifference::OnOneSide)));
    }

    #[test]
    fn results_that_differ_only_in_timings_count_as_the_same() {
        let left = build_trial("a", &[("make", "done in 0.3s"), ("ls", "a")]);
        let right = build_trial("a", &[("make", "done in 0.4s"), ("ls", "b")]);

        assert_eq!(find_first_difference(&left, &right), Some((1, CallDifference::Result)));
    }

    #[test]
    fn two_harnesses_may_word_one_call_differently() {
        let left = build_trial("a", &[("cat /workspace/x.py", "1: x"), ("make", "")]);
        let right = build_trial("b", &[("cat x.py", "x"), ("pytest", "")]);

        assert_eq!(find_first_difference(&left, &right), Some((1, CallDifference::Call)));
    }
}
