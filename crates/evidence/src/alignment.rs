//! Two trials' events in matching rows, and where they first part ways.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::mem::discriminant;
use std::time::{Duration, Instant};

use serde::Serialize;
use similar::Algorithm;

use crate::{Event, ToolUse, TrialDetails};

/// After this, long trials with little in common are aligned less tightly.
const PATIENCE: Duration = Duration::from_millis(300);

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Alignment {
    pub rows: Vec<Row>,
    /// The first row with a departure.
    pub divergence: Option<usize>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Row {
    /// Positions in each trial's events.
    pub events: [Option<usize>; 2],
    pub departure: Option<Departure>,
}

/// Only tool calls can depart: prompts and prose differ between any two harnesses or live trials.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Departure {
    OnOneSide,
    Call,
    Arguments,
    Failure,
    Result,
}

impl Alignment {
    pub fn of(trials: [&TrialDetails; 2]) -> Self {
        let lens = Lens { trials, same_tools: trials[0].trial.harness == trials[1].trial.harness };
        let [left, right] =
            trials.map(|trial| Vec::from_iter(trial.events.iter().map(|event| lens.key(event))));
        let deadline = Some(Instant::now() + PATIENCE);
        let mut rows = Vec::new();
        for operation in
            similar::capture_diff_slices_deadline(Algorithm::Myers, &left, &right, deadline)
        {
            let (mut ours, mut theirs) = (operation.old_range(), operation.new_range());
            while !(ours.is_empty() && theirs.is_empty()) {
                let events = [ours.next(), theirs.next()];
                rows.push(Row { events, departure: lens.departure(events) });
            }
        }
        Self { divergence: rows.iter().position(|row| row.departure.is_some()), rows }
    }
}

impl Departure {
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

/// Decides what counts as the same.
struct Lens<'a> {
    trials: [&'a TrialDetails; 2],
    /// Across harnesses, names, arguments and results are all worded differently.
    same_tools: bool,
}

impl Lens<'_> {
    fn key(&self, event: &Event) -> u64 {
        let mut hasher = DefaultHasher::new();
        let call = event.tool().map(|tool| self.identity(tool));
        (&event.lane, discriminant(&event.action), call).hash(&mut hasher);
        hasher.finish()
    }

    fn identity<'t>(&self, tool: &'t ToolUse) -> (&'t str, &'t str) {
        if self.same_tools {
            return (&tool.name, &tool.subject);
        }
        // One harness gives a file's whole path, and another a relative one or a `cat` of it.
        (tool.family.name(), tool.subject.rsplit(['/', ' ']).next().unwrap_or_default())
    }

    fn departure(&self, events: [Option<usize>; 2]) -> Option<Departure> {
        let tools = [0, 1].map(|side| self.trials[side].events[events[side]?].tool());
        let [Some(ours), Some(theirs)] = tools else {
            return tools.iter().any(Option::is_some).then_some(Departure::OnOneSide);
        };
        if self.identity(ours) != self.identity(theirs) {
            Some(Departure::Call)
        } else if self.same_tools && ours.arguments != theirs.arguments {
            Some(Departure::Arguments)
        } else if ours.failed.zip(theirs.failed).is_some_and(|(ours, theirs)| ours != theirs) {
            Some(Departure::Failure)
        } else {
            (self.same_tools && self.results_differ([ours, theirs])).then_some(Departure::Result)
        }
    }

    fn results_differ(&self, tools: [&ToolUse; 2]) -> bool {
        let lines = |side: usize| {
            let result = tools[side].result.as_deref().unwrap_or_default();
            let mut lines = self.trials[side].mask.output(result);
            // A search lists its finds in no fixed order.
            lines.sort();
            lines
        };
        tools[0].family.reports_on_the_world()
            && tools[0].result != tools[1].result
            && lines(0) != lines(1)
    }
}

#[cfg(test)]
mod tests {
    use canarygrid_analysis::{Mask, TrialRow};
    use canarygrid_transcript::Family;

    use super::*;
    use crate::Action;

    /// Each call is a command and its result.
    fn trial(harness: &str, calls: &[(&str, &str)]) -> TrialDetails {
        let event = |(command, result): &(&str, &str)| Event {
            lane: None,
            start_ms: None,
            duration_ms: None,
            action: Action::Tool(ToolUse {
                name: format!("{harness}-shell"),
                family: Family::Shell,
                subject: (*command).to_owned(),
                arguments: serde_json::Map::new(),
                result: Some((*result).to_owned()),
                failed: None,
            }),
        };
        let trial = TrialRow { harness: Some(harness.into()), ..TrialRow::new("arm", "task", 1) };
        let events = calls.iter().map(event).collect();
        TrialDetails { events, ..TrialDetails::empty(trial, Mask::default()) }
    }

    fn first_departure(ours: &TrialDetails, theirs: &TrialDetails) -> Option<(usize, Departure)> {
        let Alignment { rows, divergence } = Alignment::of([ours, theirs]);
        divergence.map(|row| (row, rows[row].departure.unwrap()))
    }

    #[test]
    fn rows_match_up_again_after_an_extra_call() {
        let short = trial("a", &[("ls", ""), ("make", "")]);
        let long = trial("a", &[("ls", ""), ("pwd", ""), ("make", "")]);
        let rows = Alignment::of([&short, &long]).rows;
        assert_eq!(
            Vec::from_iter(rows.iter().map(|row| row.events)),
            [[Some(0), Some(0)], [None, Some(1)], [Some(1), Some(2)]]
        );
        assert_eq!(first_departure(&short, &long), Some((1, Departure::OnOneSide)));
    }

    #[test]
    fn a_result_departs_only_in_more_than_its_timings() {
        let ours = trial("a", &[("make", "done in 0.3s"), ("ls", "a")]);
        let theirs = trial("a", &[("make", "done in 0.4s"), ("ls", "b")]);
        assert_eq!(first_departure(&ours, &theirs), Some((1, Departure::Result)));
    }

    #[test]
    fn two_harnesses_may_word_one_call_differently() {
        let ours = trial("a", &[("cat /workspace/x.py", "1: x"), ("make", "")]);
        let theirs = trial("b", &[("cat x.py", "x"), ("pytest", "")]);
        assert_eq!(first_departure(&ours, &theirs), Some((1, Departure::Call)));
    }
}
