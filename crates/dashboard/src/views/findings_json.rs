//! This module builds the JSON of a report, which the `run` and `compare` views both serve.

use canarygrid_analysis::{ArmSummary, Side, TrialRow};
use canarygrid_evidence::Findings;
use serde_json::{Value, json};

/// Returns one object with what the commands `compare`, `leaderboard` and `metrics` write as JSON.
pub(super) fn build_findings_json(findings: &Findings) -> Value {
    let judgement = &findings.judgement;
    let verdict = if judgement.comparisons.is_empty() { None } else { Some(judgement.verdict) };
    let arms: Vec<ArmSummary> = findings.sides.iter().map(Side::summary).collect();
    let trials: Vec<&TrialRow> = findings.sides.iter().flat_map(|side| &side.trials).collect();
    json!({
        "verdict": verdict,
        "summary": canarygrid_report::summarize(judgement),
        "blocking": judgement.blocking,
        "comparisons": judgement.comparisons,
        "probes": judgement.probes,
        "leaderboard": findings.ranking,
        "arms": arms,
        "trials": trials,
    })
}
