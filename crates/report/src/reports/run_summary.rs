//! This module builds the summary that is printed after a run. It describes each arm's trials, and
//! does not compare the arms. The web pages reuse its tables and its wording.

use std::collections::BTreeSet;

use canarygrid_analysis::{ArmSummary, DiscardedAttempts, Metric, Side, Status, TrialRow};
use canarygrid_wire::{Mode, Route};

use crate::document::{Cell, Document};
use crate::numbers::{format_count, format_dollars, format_metric, format_number};

const MAX_LISTED_PROBLEMS: usize = 12;

/// These metrics are shown for every arm and every trial, under these titles.
pub(crate) const MAIN_METRICS: [(Metric, &str); 6] = [
    (Metric::ToolCallCount, "calls"),
    (Metric::TokensIn, "tokens in"),
    (Metric::TokensOut, "tokens out"),
    (Metric::CacheHitRate, "cache hits"),
    (Metric::CostUsd, "cost"),
    (Metric::DurationMs, "time"),
];

/// Builds a report of each arm's results, and of the trials that did not pass.
pub fn run_summary(sides: &[Side]) -> Document {
    let mut document = Document::default();
    document.heading(describe_status_counts(sides));
    document.append(build_means_section(sides));
    document.append(build_failure_table(sides));
    document.list(describe_problems(sides));
    document
}

/// Returns the labels of all the sides, sorted and without repeats.
pub fn labels(sides: &[Side]) -> impl Iterator<Item = String> {
    let labels: BTreeSet<String> = sides.iter().flat_map(|side| side.notes().cloned()).collect();
    labels.into_iter()
}

/// Returns the trials of all the sides.
pub(crate) fn list_trials(sides: &[Side]) -> impl Iterator<Item = &TrialRow> {
    sides.iter().flat_map(|side| &side.trials)
}

/// Returns the trials that have a message about what went wrong.
pub(crate) fn find_problem_trials(sides: &[Side]) -> Vec<&TrialRow> {
    list_trials(sides).filter(|trial| trial.detail.is_some()).collect()
}

/// Returns a text such as `24 trials: 23 passed, 1 failed`.
pub(crate) fn describe_status_counts(sides: &[Side]) -> String {
    let mut counts = Vec::new();
    for status in Status::ALL {
        let count = list_trials(sides).filter(|trial| trial.status == status).count();
        if count > 0 {
            counts.push(format!("{count} {}", describe_status(status)));
        }
    }
    format!("{}: {}", format_count(list_trials(sides).count(), "trial"), counts.join(", "))
}

/// Builds the table of each arm's means per trial, with the notes that explain it.
pub(crate) fn build_means_section(sides: &[Side]) -> Document {
    let mut header = vec!["arm (means per trial)", "model", "mode", "passed"];
    header.extend(MAIN_METRICS.map(|(_, title)| title));

    let mut rows: Vec<_> = sides.iter().map(|side| build_means_row(&side.summary())).collect();
    if sides.iter().any(|side| side.route() == Some(Route::Direct)) {
        header.insert(1, "route");
        for (row, side) in rows.iter_mut().zip(sides) {
            row.insert(1, side.route().map_or("-", Route::name).into());
        }
    }

    let mut document = Document::default();
    document.table(header, rows);
    if let Some(note) = explain_unpaid_cost(sides) {
        document.paragraph(note);
    }
    document.list(labels(sides).chain(sides.iter().filter_map(describe_discarded_attempts)));
    document
}

fn build_means_row(arm: &ArmSummary) -> Vec<Cell> {
    let name = match &arm.version {
        Some(version) if !arm.name.contains(version) => format!("{} ({version})", arm.name),
        _ => arm.name.clone(),
    };
    let passed = arm.count(Status::Passed);
    let graded = passed + arm.count(Status::Failed);
    let success = if graded > 0 { format!("{passed}/{graded}") } else { "-".to_owned() };

    let mut row = vec![
        name.into(),
        arm.model.as_deref().unwrap_or("-").into(),
        arm.mode.name().into(),
        Cell::number(success),
    ];
    row.extend(MAIN_METRICS.map(|(metric, _)| build_mean_cell(arm, metric)));
    row
}

/// Builds the cell for an arm's mean per trial of one metric.
pub(super) fn build_mean_cell(arm: &ArmSummary, metric: Metric) -> Cell {
    Cell::number(format_metric(metric, arm.means.get(&metric).copied(), arm.tokens_source))
}

/// Says how the trials that called no provider were priced, if there are any.
fn explain_unpaid_cost(sides: &[Side]) -> Option<String> {
    let unpaid: Vec<&Side> =
        sides.iter().filter(|side| side.trials.iter().any(has_unpaid_cost)).collect();
    if unpaid.is_empty() {
        return None;
    }
    let unsimulated = unpaid.iter().filter(|side| !side.has_simulated_cache());
    let names: Vec<&str> = unsimulated.map(|side| side.name.as_str()).collect();
    let basis = if names.is_empty() {
        "the provider's cache simulated".to_owned()
    } else {
        format!("no cache simulated for {}", names.join(", "))
    };
    Some(format!(
        "Only live trials spend money. The others' cost is what a user would have paid, with {basis}."
    ))
}

/// Returns whether the trial shows a cost although it called no provider.
fn has_unpaid_cost(trial: &TrialRow) -> bool {
    trial.mode != Mode::Live && trial.measures.get(Metric::CostUsd).is_some_and(|usd| usd > 0.0)
}

/// Says what was spent on attempts that did not become a trial's result. Returns `None` if they
/// used no tokens.
fn describe_discarded_attempts(side: &Side) -> Option<String> {
    let discarded: Vec<DiscardedAttempts> = side
        .trials
        .iter()
        .map(|trial| trial.discarded)
        .filter(|spend| spend.attempts > 0)
        .collect();
    let attempts: usize = discarded.iter().map(|spend| spend.attempts as usize).sum();
    // A sum is unknown if any part of it is unknown.
    let tokens: Option<f64> = discarded.iter().map(|spend| spend.tokens).sum();
    let cost_usd: Option<f64> = discarded.iter().map(|spend| spend.cost_usd).sum();

    let used = match (tokens, cost_usd) {
        (Some(0.0), _) => return None,
        (Some(tokens), Some(usd)) => {
            format!("{} tokens ({})", format_number(tokens), format_dollars(usd))
        }
        (Some(tokens), None) => format!("{} tokens", format_number(tokens)),
        (None, _) => "an unknown number of tokens".to_owned(),
    };
    let attempts = format_count(attempts, "retried or broken attempt");
    Some(format!("{}: {attempts} also used {used}, which the means leave out", side.name))
}

/// Builds the table that counts failed trials, with a row for each reason and a column for each
/// arm.
pub(crate) fn build_failure_table(sides: &[Side]) -> Document {
    let mut header = vec!["failures by reason"];
    header.extend(sides.iter().map(|side| side.name.as_str()));
    let reasons: BTreeSet<&str> = sides.iter().flat_map(list_failure_reasons).collect();

    let mut document = Document::default();
    document.table(header, reasons.into_iter().map(|reason| build_failure_row(reason, sides)));
    document
}

fn build_failure_row(reason: &str, sides: &[Side]) -> Vec<Cell> {
    let mut row = vec![Cell::from(reason)];
    for side in sides {
        let count = list_failure_reasons(side).filter(|other| *other == reason).count();
        row.push(Cell::number(count));
    }
    row
}

fn list_failure_reasons(side: &Side) -> impl Iterator<Item = &str> {
    side.trials
        .iter()
        .filter(|trial| trial.status == Status::Failed)
        .filter_map(|trial| trial.reason.as_deref())
}

fn describe_problems(sides: &[Side]) -> Vec<String> {
    let trials = find_problem_trials(sides);

    let mut lines = Vec::new();
    for trial in trials.iter().take(MAX_LISTED_PROBLEMS) {
        let detail = trial.detail.as_deref().unwrap_or_default();
        lines.push(format!("{}: {}: {detail}", format_trial_name(trial), describe_outcome(trial)));
    }
    if trials.len() > MAX_LISTED_PROBLEMS {
        let hidden = trials.len() - MAX_LISTED_PROBLEMS;
        lines.push(format!("and {hidden} more, which `canarygrid metrics` lists"));
    }
    lines
}

/// Returns a text such as `codex on bug_fix, trial 2`.
pub(crate) fn format_trial_name(trial: &TrialRow) -> String {
    format!("{} on {}, trial {}", trial.arm, trial.scenario, trial.trial)
}

/// Returns the name of a status as ordinary words.
pub(crate) fn describe_status(status: Status) -> String {
    status.name().replace('_', " ")
}

/// Returns the trial's status, followed by the reason in brackets if there is one.
pub(crate) fn describe_outcome(trial: &TrialRow) -> String {
    let status = describe_status(trial.status);
    match &trial.reason {
        Some(reason) => format!("{status} ({reason})"),
        None => status,
    }
}
