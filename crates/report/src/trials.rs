//! Reports that describe trials without judging them.

use std::collections::BTreeSet;

use canarygrid_analysis::{Discarded, Metric, Side, Status, Tier, TrialRow};
use canarygrid_wire::{Mode, Source};

use crate::figures::{counted, dollars, measure, number};
use crate::{Cell, Document};

const MAX_PROBLEMS: usize = 12;

pub(crate) const COLUMNS: [(Metric, &str); 5] = [
    (Metric::ToolCallCount, "calls"),
    (Metric::TokensIn, "tokens in"),
    (Metric::TokensOut, "tokens out"),
    (Metric::CostUsd, "cost"),
    (Metric::DurationMs, "time"),
];

const HABITS: [(Metric, &str); 8] = [
    (Metric::Steps, "steps"),
    (Metric::CacheHitRate, "cache hits"),
    (Metric::ToolErrors, "tool errors"),
    (Metric::Compactions, "compactions"),
    (Metric::ReadsPerEdit, "reads per edit"),
    (Metric::BlindEditShare, "blind edits"),
    (Metric::RewriteShare, "rewrites"),
    (Metric::CourseChangeStep, "changed course at"),
];

/// How each arm fared, and what did not pass.
pub fn run_summary(sides: &[Side]) -> Document {
    let mut document = Document::default();
    document.heading(tally(sides));
    document.append(arm_means(sides));
    document.append(failures_by_reason(sides));

    let problems = Vec::from_iter(problems(sides));
    let more = problems.len().checked_sub(MAX_PROBLEMS).filter(|more| *more > 0);
    let more = more.map(|more| format!("and {more} more, which `canarygrid metrics` lists"));
    document.list(problems.iter().take(MAX_PROBLEMS).map(|trial| problem(trial)).chain(more));
    document
}

pub(crate) fn problems(sides: &[Side]) -> impl Iterator<Item = &TrialRow> {
    sides.iter().flat_map(|side| &side.trials).filter(|trial| trial.detail.is_some())
}

/// Such as "24 trials: 23 passed, 1 failed".
pub(crate) fn tally(sides: &[Side]) -> String {
    let trials = || sides.iter().flat_map(|side| &side.trials);
    let counts = Status::ALL.iter().filter_map(|status| {
        let count = trials().filter(|trial| trial.status == *status).count();
        (count > 0).then(|| format!("{count} {}", spoken(*status)))
    });
    format!("{}: {}", counted(trials().count(), "trial"), Vec::from_iter(counts).join(", "))
}

pub(crate) fn arm_means(sides: &[Side]) -> Document {
    let trials = || sides.iter().flat_map(|side| &side.trials);
    let mut document = Document::default();
    let rows = sides.iter().map(Side::summary).map(|arm| {
        let (passed, graded) =
            (arm.count(Status::Passed), arm.count(Status::Passed) + arm.count(Status::Failed));
        let name = match arm.version.as_ref().filter(|version| !arm.name.contains(*version)) {
            Some(version) => format!("{} ({version})", arm.name),
            None => arm.name.clone(),
        };
        let mut row =
            vec![name.into(), arm.model.as_deref().unwrap_or("-").into(), arm.mode.name().into()];
        row.push(Cell::figure(if graded > 0 { format!("{passed}/{graded}") } else { "-".into() }));
        row.extend(COLUMNS.map(|(metric, _)| {
            measure(metric, arm.means.get(&metric).copied(), arm.tokens_source)
        }));
        row
    });
    document.table(
        ["arm (means per trial)", "model", "mode", "passed"]
            .into_iter()
            .chain(COLUMNS.map(|(_, title)| title)),
        rows,
    );

    if trials().any(|it| it.mode != Mode::Live && it.measures.get(Metric::CostUsd) > Some(0.0)) {
        document.paragraph("Only live trials spend money. The others' cost is what the same tokens would have cost.");
    }
    document.list(labels(sides).chain(sides.iter().filter_map(discarded_spend)));
    document
}

pub fn labels(sides: &[Side]) -> impl Iterator<Item = String> {
    sides.iter().flat_map(|side| side.labels.clone()).collect::<BTreeSet<_>>().into_iter()
}

pub(crate) fn failures_by_reason(sides: &[Side]) -> Document {
    fn reasons(side: &Side) -> impl Iterator<Item = &str> {
        side.trials
            .iter()
            .filter(|trial| trial.status == Status::Failed)
            .filter_map(|trial| trial.reason.as_deref())
    }
    let row = |reason: &str| {
        let counts = sides
            .iter()
            .map(|side| Cell::figure(reasons(side).filter(|other| *other == reason).count()));
        [reason.into()].into_iter().chain(counts).collect()
    };
    let header =
        ["failures by reason"].into_iter().chain(sides.iter().map(|side| side.name.as_str()));
    let mut document = Document::default();
    document.table(
        header,
        sides.iter().flat_map(reasons).collect::<BTreeSet<_>>().into_iter().map(row),
    );
    document
}

/// What an arm's retried and broken attempts used, if they used anything.
fn discarded_spend(side: &Side) -> Option<String> {
    let lost = || side.trials.iter().map(|trial| trial.discarded).filter(|it| it.attempts > 0);
    let total = |part: fn(Discarded) -> Option<f64>| lost().map(part).sum::<Option<f64>>();
    let used = match (total(|it| it.tokens), total(|it| it.cost_usd)) {
        (Some(0.0), _) => return None,
        (Some(tokens), Some(cost)) => format!("{} tokens ({})", number(tokens), dollars(cost)),
        (Some(tokens), None) => format!("{} tokens", number(tokens)),
        (None, _) => "an unknown number of tokens".to_owned(),
    };
    let attempts = lost().map(|it| it.attempts as usize).sum();
    let attempts = counted(attempts, "retried or broken attempt");
    Some(format!("{}: {attempts} also used {used}, which the means leave out", side.name))
}

pub(crate) fn spoken(status: Status) -> String {
    status.name().replace('_', " ")
}

pub(crate) fn outcome(trial: &TrialRow) -> String {
    let reason = trial.reason.as_ref().map(|reason| format!(" ({reason})")).unwrap_or_default();
    format!("{}{reason}", spoken(trial.status))
}

fn problem(trial: &TrialRow) -> String {
    let TrialRow { arm, scenario, trial: number, detail, .. } = trial;
    format!(
        "{arm} on {scenario}, trial {number}: {}: {}",
        outcome(trial),
        detail.as_deref().unwrap_or_default()
    )
}

/// The summary, then a line for every trial.
pub fn trial_list(sides: &[Side]) -> Document {
    let more = [
        (Metric::LatencyMsP50, "p50 ms"),
        (Metric::LatencyMsP95, "p95 ms"),
        (Metric::RetryCount, "retries"),
    ];
    let columns = || COLUMNS.into_iter().chain(more);
    let trials = || sides.iter().flat_map(|side| &side.trials);
    let rows = trials().map(|trial| {
        let measures = &trial.measures;
        let outcome = Cell::from(outcome(trial));
        let outcome =
            if trial.status == Status::Failed { outcome.tinted(Tier::Red) } else { outcome };
        let mut row = vec![
            trial.arm.as_str().into(),
            trial.scenario.as_str().into(),
            Cell::figure(trial.trial),
            outcome,
        ];
        row.extend(
            columns()
                .map(|(metric, _)| measure(metric, measures.get(metric), measures.tokens_source)),
        );
        let used = measures.families.iter().filter(|(_, count)| **count > 0.0);
        row.push(
            used.map(|(family, count)| format!("{count} {}", family.name()))
                .collect::<Vec<_>>()
                .join(", ")
                .into(),
        );
        row
    });
    let habits = sides.iter().map(Side::summary).map(|arm| {
        let mean = |metric| measure(metric, arm.means.get(&metric).copied(), arm.tokens_source);
        [arm.name.as_str().into()].into_iter().chain(HABITS.map(|(it, _)| mean(it))).collect()
    });
    let mut document = run_summary(sides);
    document
        .table(["arm (means per trial)"].into_iter().chain(HABITS.map(|(_, title)| title)), habits);
    document.table(
        ["arm", "scenario", "trial", "outcome"]
            .into_iter()
            .chain(columns().map(|(_, title)| title))
            .chain(["tools"]),
        rows,
    );
    if trials().any(|trial| trial.measures.tokens_source == Source::Estimated) {
        document.paragraph("A ~ marks an estimate, and a ? what is unknown.");
    }
    document
}
