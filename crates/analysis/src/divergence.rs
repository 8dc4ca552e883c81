//! This module finds the first tool call at which a replay differs from its recording.
//!
//! A replay serves the harness the recorded model's replies. Any difference in a tool's result, or in
//! the final patch, is therefore the harness's doing.

use std::collections::BTreeMap;

use canarygrid_transcript::{Family, ToolCall, Trajectory};
use serde::Serialize;

use crate::Mask;
use crate::fingerprint::subtract_lines;

/// A line of a tool's result is cut to this length when it is quoted.
const MAX_QUOTED_CHARACTERS: usize = 160;

/// This is what one attempt produced.
#[derive(Clone, Copy)]
pub struct AttemptOutput<'a> {
    /// This is the attempt's transcript.
    pub transcript: &'a Trajectory,
    /// This is the attempt's change to the workspace, as a git diff.
    pub patch: &'a str,
}

/// This says how the replay of one trial compares with its recording.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct ReplayOutcome {
    /// This is the name of the arm that replayed the recording.
    pub arm: String,
    /// This is the name of the scenario.
    pub scenario: String,
    /// This is the number of the trial.
    pub trial: u32,
    /// This says whether the replay ended with the recorded patch.
    pub same_patch: bool,
    /// This is the first difference, if there is one.
    pub divergence: Option<Divergence>,
}

/// A divergence is the first difference between a replay and its recording.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Divergence {
    /// This is the number of the tool call, counted from 1. It is `None` if the patches differ and
    /// no call accounts for that.
    pub step: Option<usize>,
    /// This is the name of that call's tool.
    pub tool: Option<String>,
    /// This clause says what differs.
    pub what: String,
}

/// This is a tool call with the result that the model was given.
struct CallWithResult<'a> {
    call: &'a ToolCall,
    result: String,
}

/// Returns the first difference between a replay and its recording, or `None` if there is none.
///
/// `mask` hides what a harness adds to results, so that a new way of numbering lines, for example,
/// does not count as a difference.
pub fn find_divergence(
    recorded: AttemptOutput,
    replayed: AttemptOutput,
    mask: &Mask,
) -> Option<Divergence> {
    let recorded_calls = list_calls(recorded.transcript);
    let replayed_calls = list_calls(replayed.transcript);

    let in_a_result = find_first_different_call(&recorded_calls, &replayed_calls, mask);
    let in_files = list_different_files(recorded.patch, replayed.patch)
        .into_iter()
        .map(|file| attribute_different_file(file, &recorded_calls));

    // A different result says more than the file that it may explain, so it comes first to win a tie.
    let divergences = in_a_result.into_iter().chain(in_files);
    divergences.min_by_key(|divergence| divergence.step.unwrap_or(usize::MAX))
}

impl Divergence {
    fn at_call(index: usize, call: &ToolCall, what: String) -> Self {
        Self { step: Some(index + 1), tool: Some(call.function_name.clone()), what }
    }
}

fn list_calls(transcript: &Trajectory) -> Vec<CallWithResult<'_>> {
    let mut calls = Vec::new();
    for step in transcript.all_steps() {
        for call in &step.tool_calls {
            calls.push(CallWithResult { call, result: step.result_of(call).unwrap_or_default() });
        }
    }
    calls
}

fn find_first_different_call(
    recorded: &[CallWithResult],
    replayed: &[CallWithResult],
    mask: &Mask,
) -> Option<Divergence> {
    for (index, original) in recorded.iter().enumerate() {
        let difference = match replayed.get(index) {
            Some(repeat) => describe_different_result(original, repeat, mask),
            None => Some("the replay ended before this call".to_owned()),
        };
        if let Some(what) = difference {
            return Some(Divergence::at_call(index, original.call, what));
        }
    }

    let extra = replayed.get(recorded.len())?;
    let what = "the recording has no such call".to_owned();
    Some(Divergence::at_call(recorded.len(), extra.call, what))
}

fn describe_different_result(
    recorded: &CallWithResult,
    replayed: &CallWithResult,
    mask: &Mask,
) -> Option<String> {
    let recorded_lines = mask.output(&recorded.result);
    let replayed_lines = mask.output(&replayed.result);

    match (recorded.call.extra.failed, replayed.call.extra.failed) {
        (Some(false), Some(true)) => {
            Some(format!("it failed, with {}", quote_first_line(&replayed_lines)))
        }
        (Some(true), Some(false)) => {
            Some("it succeeded, and had failed in the recording".to_owned())
        }
        _ if recorded.call.extra.family.has_comparable_results() => {
            describe_different_lines(&recorded_lines, &replayed_lines)
        }
        _ => None,
    }
}

fn describe_different_lines(recorded: &[String], replayed: &[String]) -> Option<String> {
    let lost = subtract_lines(recorded, replayed);
    let gained = subtract_lines(replayed, recorded);
    if lost.is_empty() && gained.is_empty() {
        return None;
    }
    Some(format!(
        "its result has {} where the recording has {}",
        quote_first_line(&gained),
        quote_first_line(&lost)
    ))
}

fn quote_first_line(lines: &[String]) -> String {
    match lines.first() {
        Some(line) => format!("\"{line:.MAX_QUOTED_CHARACTERS$}\""),
        None => "nothing".to_owned(),
    }
}

/// Attributes a file that ends up different to the first call that could have written it. Nothing
/// more exact is possible, because the workspace is seen only at the end.
fn attribute_different_file(file: &str, calls: &[CallWithResult]) -> Divergence {
    let what = format!("{file} ends up different");
    match calls.iter().position(|recorded| could_write(recorded.call, file)) {
        Some(index) => Divergence::at_call(index, calls[index].call, what),
        None => Divergence { step: None, tool: None, what },
    }
}

fn could_write(call: &ToolCall, file: &str) -> bool {
    let subject = call.path().or(call.command());
    matches!(call.extra.family, Family::Edit | Family::Shell)
        && subject.is_some_and(|subject| subject.contains(file))
}

fn list_different_files<'a>(recorded_patch: &'a str, replayed_patch: &'a str) -> Vec<&'a str> {
    let recorded = split_patch_by_file(recorded_patch);
    let replayed = split_patch_by_file(replayed_patch);

    let files = recorded.keys().chain(replayed.keys()).copied();
    files.filter(|file| recorded.get(file) != replayed.get(file)).collect()
}

/// Returns each file's section of a git diff, by the file's path after the change.
fn split_patch_by_file(patch: &str) -> BTreeMap<&str, &str> {
    let mut sections = BTreeMap::new();
    let Some(patch) = patch.strip_prefix("diff --git ") else { return sections };

    for section in patch.split("\ndiff --git ") {
        if let Some(header) = section.lines().next()
            && let Some(path) = header.rsplit(" b/").next()
        {
            sections.insert(path, section.trim_end());
        }
    }
    sections
}
