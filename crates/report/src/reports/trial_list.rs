//! This module builds the report of `canarygrid metrics`. It is the summary from the `run_summary`
//! module, followed by each arm's working habits and one row for every trial.

use canarygrid_analysis::{
    CacheTokens, CacheTokensByTrial, Measures, Metric, Side, Status, Tier, TrialRow,
};
use canarygrid_wire::UsageSource;

use super::run_summary::{
    MAIN_METRICS, build_mean_cell, describe_outcome, list_trials, run_summary,
};
use crate::document::{Cell, Document};
use crate::numbers::format_metric;

/// These metrics describe how an agent works. Their means are shown for each arm.
const HABIT_METRICS: [(Metric, &str); 7] = [
    (Metric::Steps, "steps"),
    (Metric::ToolErrors, "tool errors"),
    (Metric::Compactions, "compactions"),
    (Metric::ReadsPerEdit, "reads per edit"),
    (Metric::BlindEditShare, "blind edits"),
    (Metric::RewriteShare, "rewrites"),
    (Metric::CourseChangeStep, "changed course at"),
];

/// These metrics are shown for each trial, after the main ones.
const EXTRA_TRIAL_METRICS: [(Metric, &str); 3] = [
    (Metric::LatencyMsP50, "p50 ms"),
    (Metric::LatencyMsP95, "p95 ms"),
    (Metric::RetryCount, "retries"),
];

pub(crate) const CACHE_TOKEN_TITLES: [&str; 2] = ["cache reads", "cache writes"];

/// Builds a report that has the run's summary and then one row for every trial.
pub fn trial_list(sides: &[Side]) -> Document {
    trial_list_with_cache(sides, &CacheTokensByTrial::default())
}

/// Builds the same report as [`trial_list`], with the tokens that went through the cache.
pub fn trial_list_with_cache(sides: &[Side], cache_tokens: &CacheTokensByTrial) -> Document {
    let mut document = run_summary(sides);

    let mut habits_header = vec!["arm (means per trial)"];
    habits_header.extend(HABIT_METRICS.map(|(_, title)| title));
    document.table(habits_header, sides.iter().map(build_habits_row));

    let mut trials_header = vec!["arm", "scenario", "trial", "outcome"];
    trials_header.extend(list_trial_metrics().map(|(_, title)| title));
    let has_cache_tokens = list_trials(sides).any(|trial| cache_tokens.get(trial).is_some());
    if has_cache_tokens {
        trials_header.extend(CACHE_TOKEN_TITLES);
    }
    trials_header.push("tools");
    let cache_tokens = has_cache_tokens.then_some(cache_tokens);
    document
        .table(trials_header, list_trials(sides).map(|trial| build_trial_row(trial, cache_tokens)));

    if list_trials(sides).any(|trial| trial.measures.tokens_source == UsageSource::Estimated) {
        document.paragraph("A ~ marks an estimate, and a ? what is unknown.");
    }
    document
}

fn list_trial_metrics() -> impl Iterator<Item = (Metric, &'static str)> {
    MAIN_METRICS.into_iter().chain(EXTRA_TRIAL_METRICS)
}

fn build_habits_row(side: &Side) -> Vec<Cell> {
    let arm = side.summary();
    let mut row = vec![Cell::from(&arm.name)];
    row.extend(HABIT_METRICS.map(|(metric, _)| build_mean_cell(&arm, metric)));
    row
}

fn build_trial_row(trial: &TrialRow, cache_tokens: Option<&CacheTokensByTrial>) -> Vec<Cell> {
    let measures = &trial.measures;
    let mut outcome = Cell::from(describe_outcome(trial));
    if trial.status == Status::Failed {
        outcome = outcome.tinted(Tier::Red);
    }

    let mut row = vec![
        Cell::from(&trial.arm),
        Cell::from(&trial.scenario),
        Cell::number(trial.trial),
        outcome,
    ];
    for (metric, _) in list_trial_metrics() {
        row.push(Cell::number(format_metric(metric, measures.get(metric), measures.tokens_source)));
    }
    if let Some(cache_tokens) = cache_tokens {
        row.extend(format_cache_tokens(cache_tokens.get(trial), trial).map(Cell::number));
    }
    row.push(describe_tool_calls(measures).into());
    row
}

/// Returns a text for each of [`CACHE_TOKEN_TITLES`].
pub(crate) fn format_cache_tokens(tokens: Option<CacheTokens>, trial: &TrialRow) -> [String; 2] {
    [tokens.map(|tokens| tokens.read), tokens.map(|tokens| tokens.written)].map(|count| {
        let count = count.map(|count| count as f64);
        format_metric(Metric::TokensIn, count, trial.measures.tokens_source)
    })
}

/// Returns the number of calls in each tool family that was used, such as `3 read, 1 edit`.
fn describe_tool_calls(measures: &Measures) -> String {
    let counts: Vec<String> = measures
        .families
        .iter()
        .filter(|(_, calls)| **calls > 0.0)
        .map(|(family, calls)| format!("{calls} {}", family.name()))
        .collect();
    counts.join(", ")
}
