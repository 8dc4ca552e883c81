//! Where a replay first left its recording.

use std::collections::BTreeMap;

use canarygrid_transcript::{Family, ToolCall, Trajectory};
use serde::Serialize;

use crate::Mask;
use crate::fingerprint::surplus;

const QUOTED_CHARS: usize = 160;

/// What one attempt did.
#[derive(Clone, Copy)]
pub struct Course<'a> {
    pub transcript: &'a Trajectory,
    pub patch: &'a str,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Replayed {
    pub arm: String,
    pub scenario: String,
    pub trial: u32,
    pub same_patch: bool,
    pub divergence: Option<Divergence>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Divergence {
    /// The tool call, counted from 1. `None` when no call accounts for a different patch.
    pub step: Option<usize>,
    pub tool: Option<String>,
    pub what: String,
}

/// `mask` hides what a harness adds to results, so that a new numbering of lines is no divergence.
pub fn divergence(recorded: Course, replayed: Course, mask: &Mask) -> Option<Divergence> {
    let (then, now) = (calls(recorded.transcript), calls(replayed.transcript));
    let at = |index: usize, what| {
        let tool = then.get(index).or(now.get(index)).map(|(call, _)| call.function_name.clone());
        Divergence { step: Some(index + 1), tool, what }
    };
    let by_result = (0..then.len().max(now.len()))
        .find_map(|index| Some(at(index, difference(then.get(index), now.get(index), mask)?)));

    // The workspace is seen only at the end, so a file's difference is laid to the first call
    // that could write it.
    let by_workspace = differing_files(recorded.patch, replayed.patch).into_iter().map(|file| {
        let what = format!("{file} ends up different");
        let could_write = |(call, _): &Observed| {
            matches!(call.extra.family, Family::Edit | Family::Shell)
                && call.path().or(call.command()).is_some_and(|subject| subject.contains(file))
        };
        then.iter()
            .position(could_write)
            .map_or(Divergence { step: None, tool: None, what: what.clone() }, |index| {
                at(index, what)
            })
    });
    // A result that differs says more than the file it may explain, so it wins a tie.
    by_result.into_iter().chain(by_workspace).min_by_key(|found| found.step.unwrap_or(usize::MAX))
}

/// A call with its result.
type Observed<'a> = (&'a ToolCall, Option<String>);

fn calls(transcript: &Trajectory) -> Vec<Observed<'_>> {
    let steps = transcript.all_steps();
    steps.flat_map(|step| step.tool_calls.iter().map(|call| (call, step.result_of(call)))).collect()
}

fn difference(then: Option<&Observed>, now: Option<&Observed>, mask: &Mask) -> Option<String> {
    let quote = |lines: &[String]| {
        lines.first().map_or("nothing".to_owned(), |line| format!("\"{line:.QUOTED_CHARS$}\""))
    };
    let ((old, old_result), (new, new_result)) = match (then, now) {
        (Some(then), Some(now)) => (then, now),
        (Some(_), None) => return Some("the replay ended before this call".to_owned()),
        (None, _) => return Some("the recording has no such call".to_owned()),
    };
    let [old_lines, new_lines] =
        [old_result, new_result].map(|result| mask.output(result.as_deref().unwrap_or_default()));
    match (old.extra.failed, new.extra.failed) {
        (Some(false), Some(true)) => return Some(format!("it failed, with {}", quote(&new_lines))),
        (Some(true), Some(false)) => {
            return Some("it succeeded, and had failed in the recording".to_owned());
        }
        _ => {}
    }
    let (lost, gained) = (surplus(&old_lines, &new_lines), surplus(&new_lines, &old_lines));
    (old.extra.family.reports_on_the_world() && !(lost.is_empty() && gained.is_empty())).then(
        || format!("its result has {} where the recording has {}", quote(&gained), quote(&lost)),
    )
}

fn differing_files<'a>(recorded: &'a str, replayed: &'a str) -> Vec<&'a str> {
    let by_file = |patch: &'a str| -> BTreeMap<&str, &str> {
        let sections = patch
            .strip_prefix("diff --git ")
            .into_iter()
            .flat_map(|rest| rest.split("\ndiff --git "));
        sections
            .filter_map(|section| {
                Some((section.lines().next()?.rsplit(" b/").next()?, section.trim_end()))
            })
            .collect()
    };
    let (then, now) = (by_file(recorded), by_file(replayed));
    then.keys().chain(now.keys()).copied().filter(|file| then.get(file) != now.get(file)).collect()
}
