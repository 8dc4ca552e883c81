//! The one extractor, for every harness's transcripts.

use std::collections::HashSet;

use canarygrid_transcript::{Family, Speaker, ToolCall, Trajectory};
use canarygrid_wire::{Lane, Source};

use crate::habits::{Editing, course_change};
use crate::{Measures, Metric, Prices};

/// Measures a transcript, its subagents included.
pub fn extract(transcript: &Trajectory, prices: &Prices) -> Measures {
    let calls: Vec<&ToolCall> = transcript.all_tool_calls().collect();
    let mut durations: Vec<u64> = calls.iter().filter_map(|call| call.extra.duration_ms).collect();
    durations.sort_unstable();
    let spend = transcript.spend();
    let failures_are_known =
        calls.is_empty() || calls.iter().any(|call| call.extra.failed.is_some());
    let failures = calls.iter().filter(|call| call.extra.failed == Some(true)).count();
    let tokens_in = transcript.input_tokens();

    let counts = [
        (Metric::ToolCallCount, Some(calls.len() as u64)),
        (Metric::TokensIn, tokens_in),
        (Metric::TokensOut, spend.known().map(|usage| usage.output)),
        (Metric::LatencyMsP50, percentile(&durations, 50)),
        (Metric::LatencyMsP95, percentile(&durations, 95)),
        (Metric::RetryCount, failures_are_known.then(|| retries(&calls))),
        (Metric::ToolErrors, failures_are_known.then_some(failures as u64)),
        (Metric::DurationMs, transcript.extra.duration_ms),
        (Metric::Steps, steps(transcript)),
        (Metric::Compactions, transcript.extra.compactions),
        (Metric::CourseChangeStep, course_change(transcript)),
    ];
    let of = |family| calls.iter().filter(|call| call.extra.family == family).count() as u64;
    let editing = Editing::of(transcript);
    let fractions = [
        (Metric::CostUsd, prices.total(&transcript.spend_by_model())),
        (Metric::CacheHitRate, spend.known().and_then(|it| ratio(it.cache_read, it.input()))),
        (Metric::ReadsPerEdit, ratio(of(Family::Read), of(Family::Edit))),
        (Metric::BlindEditShare, ratio(editing.blind, editing.edits)),
        (Metric::RewriteShare, ratio(editing.rewrites, editing.edits)),
    ];
    let counts = counts.map(|(metric, count)| (metric, count.map(|count| count as f64)));
    let values = counts.into_iter().chain(fractions);
    let mut measures = Measures {
        values: values.filter_map(|(metric, value)| Some((metric, value?))).collect(),
        families: Family::ALL.map(|family| (family, 0.0)).into(),
        // Only a harness's log gives the input without the output.
        tokens_source: match (spend.source, tokens_in) {
            (Source::Unknown, Some(_)) => Source::Harness,
            (source, _) => source,
        },
        ..Measures::default()
    };
    if !durations.is_empty() {
        measures.latency_source = transcript.extra.duration_source.unwrap_or(Source::Harness);
    }
    for call in calls {
        *measures.families.entry(call.extra.family).or_default() += 1.0;
        *measures.tools.entry(call.function_name.clone()).or_default() += 1.0;
    }
    measures
}

/// To four places, which keeps the trial table readable.
fn ratio(part: u64, whole: u64) -> Option<f64> {
    (whole > 0).then(|| (part as f64 / whole as f64 * 1e4).round() / 1e4)
}

/// The model's replies on the task: side calls and summaries are the harness's housekeeping.
fn steps(transcript: &Trajectory) -> Option<u64> {
    if matches!(transcript.extra.lane, Some(Lane::Side | Lane::Compaction)) {
        return Some(0);
    }
    let own = transcript.steps.iter().filter(|step| step.source == Speaker::Agent).count() as u64;
    let embedded: Option<u64> = transcript.subagent_trajectories.iter().map(steps).sum();
    embedded.filter(|_| !transcript.extra.steps_are_inferred).map(|embedded| own + embedded)
}

/// By nearest rank, so the result is always a duration that occurred.
fn percentile(sorted: &[u64], percent: usize) -> Option<u64> {
    sorted.get((sorted.len() * percent).div_ceil(100).checked_sub(1)?).copied()
}

/// Calls that repeat a failed one: the same tool, with the same command or file.
fn retries(calls: &[&ToolCall]) -> u64 {
    let mut failing = HashSet::new();
    let is_retry = |call: &&&ToolCall| {
        let subject = call.command().or(call.path()).map(|subject| subject.trim().to_owned());
        let key = (
            call.function_name.clone(),
            subject.unwrap_or_else(|| serde_json::json!(call.arguments).to_string()),
        );
        if call.extra.failed == Some(true) { !failing.insert(key) } else { failing.remove(&key) }
    };
    calls.iter().filter(is_retry).count() as u64
}

#[cfg(test)]
mod tests {
    use canarygrid_transcript::CallExtra;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn a_retry_repeats_a_call_that_is_still_failing() {
        let call = |(command, failed): (&str, bool)| ToolCall {
            tool_call_id: String::new(),
            function_name: "Bash".into(),
            arguments: [("command".to_owned(), command.into())].into_iter().collect(),
            extra: CallExtra { failed: Some(failed), ..CallExtra::default() },
        };
        let calls = [
            ("make", true),
            ("ls", false),
            ("ls", false),
            ("make", true),
            ("make", false),
            ("make", false),
        ]
        .map(call);
        assert_eq!(retries(&calls.each_ref()), 2);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn a_percentile_is_the_least_value_that_covers_its_share(mut values in prop::collection::vec(0..50u64, 1..40), percent in 1..=100usize) {
            values.sort_unstable();
            let found = percentile(&values, percent).unwrap();
            let covers = |limit: u64| values.iter().filter(|value| **value < limit).count() * 100 >= percent * values.len();
            prop_assert!(covers(found + 1) && !covers(found));
        }
    }
}
