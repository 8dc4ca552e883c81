//! This module writes the sentences of a summary that say what users lose.

use canarygrid_analysis::{ChangeKind, JudgedProbe, Metric, ProbeStatus};

use super::parts::UpgradeParts;
use crate::text::{capitalize, lowercase_first_word};

/// The report lists every loss below its summary.
const MAX_NAMED_LOSSES: usize = 6;

/// A loss in an earlier area does more harm. An area of a team's own comes before them all.
const AREAS_BY_HARM: [&str; 17] = [
    "overlay",
    "edits",
    "permissions",
    "mcp",
    "hooks",
    "loop",
    "prompt",
    "skills",
    "context",
    "tools",
    "shell",
    "subagents",
    "cache",
    "headless",
    "gateways",
    "persistence",
    "resources",
];

/// Names the tasks that fail and the tools that are gone.
pub(super) fn describe_failures(parts: &UpgradeParts) -> Option<String> {
    let tool_errors = format!("metric.{}", Metric::ToolErrors.name());
    let mut clauses = Vec::new();
    for change in parts.select(ChangeKind::Failure).chain(parts.select(ChangeKind::Loss)) {
        let clause = match change.kind {
            ChangeKind::Loss => &change.sentence,
            _ if change.change == tool_errors => "tool calls that worked now fail",
            _ => "fewer tasks are solved",
        };
        if !clauses.contains(&clause) {
            clauses.push(clause);
        }
    }

    // A tool's name keeps its spelling, even at the start of a sentence.
    let text = clauses.join("; ");
    match parts.select(ChangeKind::Failure).next() {
        _ if clauses.is_empty() => None,
        Some(_) => Some(format!("{}.", capitalize(&text))),
        None => Some(format!("The agent can do less: {text}.")),
    }
}

/// Names what the probes show to be lost, with the most harmful first.
pub(super) fn describe_lost_behaviour(parts: &UpgradeParts) -> Option<String> {
    let is_lost = |probe: &&JudgedProbe| {
        matches!(probe.result.status, ProbeStatus::Regression | ProbeStatus::Accepted)
    };
    let mut lost: Vec<&JudgedProbe> = parts.probes.iter().copied().filter(is_lost).collect();
    lost.sort_by_key(|probe| rank_area(&probe.result.area));

    let mut losses: Vec<String> = Vec::new();
    for probe in lost {
        let loss = lowercase_first_word(&probe.result.loss);
        // A probe that fails on both routes is one loss.
        if !losses.iter().any(|known| loss.starts_with(known)) {
            losses.push(loss);
        }
    }

    match losses.len() {
        0 => None,
        1 => Some(format!("{}.", capitalize(&losses[0]))),
        count @ ..=MAX_NAMED_LOSSES => {
            Some(format!("{count} things get worse: {}.", losses.join("; ")))
        }
        count => Some(format!(
            "{count} things get worse, above all these: {}.",
            losses[..MAX_NAMED_LOSSES].join("; ")
        )),
    }
}

fn rank_area(area: &str) -> Option<usize> {
    AREAS_BY_HARM.iter().position(|known| *known == area)
}
