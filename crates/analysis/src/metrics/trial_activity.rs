//! This module gathers what an agent did in one trial, for the table of metrics to read.

use std::collections::HashSet;

use canarygrid_transcript::{Family, Prices, Speaker, ToolCall, Trajectory};
use canarygrid_wire::{Lane, Spend};

use super::editing::EditCounts;

/// Ratios are rounded to four decimals, which keeps the trial table readable.
const RATIO_PRECISION: f64 = 1e4;

/// This holds a transcript with the facts that several metrics need, so that each is found once.
pub(super) struct TrialActivity<'a> {
    pub(super) transcript: &'a Trajectory,
    pub(super) prices: &'a Prices,
    /// These are all the tool calls, including those of subagents.
    pub(super) calls: Vec<&'a ToolCall>,
    /// These are the tokens that the whole trial used.
    pub(super) spend: Spend,
    pub(super) edits: EditCounts,
    sorted_latencies_ms: Vec<u64>,
}

impl<'a> TrialActivity<'a> {
    /// Gathers the facts from a transcript and its subagents.
    pub(super) fn new(transcript: &'a Trajectory, prices: &'a Prices) -> Self {
        let calls: Vec<&ToolCall> = transcript.all_tool_calls().collect();
        let mut sorted_latencies_ms: Vec<u64> =
            calls.iter().filter_map(|call| call.extra.duration_ms).collect();
        sorted_latencies_ms.sort_unstable();

        let spend = transcript.spend();
        let edits = EditCounts::count(transcript);
        Self { transcript, prices, calls, spend, edits, sorted_latencies_ms }
    }

    /// Counts the tool calls in one family.
    pub(super) fn count_calls(&self, family: Family) -> u64 {
        self.calls.iter().filter(|call| call.extra.family == family).count() as u64
    }

    /// Returns a percentile of the tool calls' durations, or `None` if no duration is known.
    pub(super) fn latency_percentile(&self, percent: usize) -> Option<u64> {
        find_percentile(&self.sorted_latencies_ms, percent)
    }

    /// Counts the tool calls that failed, or returns `None` if the transcript does not say.
    pub(super) fn count_failed_calls(&self) -> Option<usize> {
        let failed = self.calls.iter().filter(|call| call.extra.failed == Some(true));
        self.records_failures().then(|| failed.count())
    }

    /// Counts the calls that repeat a failed call, or returns `None` if failures are unknown.
    pub(super) fn count_retries(&self) -> Option<usize> {
        self.records_failures().then(|| count_repeats_of_failed_calls(&self.calls))
    }

    fn records_failures(&self) -> bool {
        self.calls.is_empty() || self.calls.iter().any(|call| call.extra.failed.is_some())
    }
}

/// Divides one count by another, or returns `None` if the divisor is zero.
pub(super) fn rounded_ratio(dividend: u64, divisor: u64) -> Option<f64> {
    if divisor == 0 {
        return None;
    }
    Some((dividend as f64 / divisor as f64 * RATIO_PRECISION).round() / RATIO_PRECISION)
}

/// Counts the model's replies in a conversation and its subagents, or returns `None` if the log does
/// not show where replies begin and end.
pub(super) fn count_steps(conversation: &Trajectory) -> Option<usize> {
    // Side calls and summaries are the harness's own work, and not work on the task.
    if matches!(conversation.extra.lane, Some(Lane::Side | Lane::Compaction)) {
        return Some(0);
    }
    if conversation.extra.steps_are_inferred {
        return None;
    }

    let mut steps = conversation.steps.iter().filter(|step| step.source == Speaker::Agent).count();
    for subagent in &conversation.subagent_trajectories {
        steps += count_steps(subagent)?;
    }
    Some(steps)
}

/// Returns a percentile by the nearest-rank method, so the result is always one of the values.
fn find_percentile(sorted_values: &[u64], percent: usize) -> Option<u64> {
    let rank = (sorted_values.len() * percent).div_ceil(100);
    sorted_values.get(rank.checked_sub(1)?).copied()
}

/// Counts the calls with the same tool and subject as an earlier call that has not yet succeeded.
fn count_repeats_of_failed_calls(calls: &[&ToolCall]) -> usize {
    let mut still_failing = HashSet::new();
    let mut repeats = 0;
    for call in calls {
        let key = (call.function_name.as_str(), describe_subject(call));
        if still_failing.remove(&key) {
            repeats += 1;
        }
        if call.extra.failed == Some(true) {
            still_failing.insert(key);
        }
    }
    repeats
}

/// Returns the call's command or file, or else all of its arguments.
fn describe_subject(call: &ToolCall) -> String {
    match call.command().or(call.path()) {
        Some(subject) => subject.trim().to_owned(),
        None => serde_json::json!(call.arguments).to_string(),
    }
}

#[cfg(test)]
mod tests {
    use canarygrid_transcript::CallExtra;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn succeeding(command: &str) -> ToolCall {
        ToolCall {
            tool_call_id: String::new(),
            function_name: "Bash".into(),
            arguments: [("command".to_owned(), command.into())].into_iter().collect(),
            extra: CallExtra { failed: Some(false), ..CallExtra::default() },
        }
    }

    fn failing(command: &str) -> ToolCall {
        let mut call = succeeding(command);
        call.extra.failed = Some(true);
        call
    }

    #[test]
    fn a_retry_repeats_a_call_that_is_still_failing() {
        let calls = [
            failing("make"),
            succeeding("ls"),
            succeeding("ls"),
            failing("make"),
            succeeding("make"),
            succeeding("make"),
        ];

        assert_eq!(count_repeats_of_failed_calls(&calls.each_ref()), 2);
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..Default::default()
        })]

        #[test]
        fn a_percentile_is_the_smallest_value_that_covers_its_share(
            mut values in prop::collection::vec(0..50_u64, 1..40),
            percent in 1..=100_usize,
        ) {
            values.sort_unstable();
            let percentile = find_percentile(&values, percent).unwrap();
            let up_to_it = values.iter().filter(|&&value| value <= percentile).count();
            let below_it = values.iter().filter(|&&value| value < percentile).count();

            prop_assert!(up_to_it * 100 >= percent * values.len());
            prop_assert!(below_it * 100 < percent * values.len());
        }
    }
}
