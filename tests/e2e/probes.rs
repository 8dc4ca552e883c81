//! These tests run `probe` on real harnesses, and check each finding.

use crate::support::project::Project;
use crate::support::versions::{
    AIDER, CLAUDE_CODE_2_1_1, CLAUDE_CODE_2_1_71, CLAUDE_CODE_2_1_123, CLAUDE_CODE_2_1_358,
};

/// Runs the named probes, and returns one row of findings for each, in the order of `arms`.
fn run_probes(arms: &[&str], probes: &str) -> Vec<Vec<String>> {
    let arms = arms.join(" ");
    let model = "claude-sonnet-4-5-20250929";
    let report = Project::with_docker()
        .run(&format!("probe {arms} --only {probes} --model {model} --format json"))
        .expect_code(0)
        .json();

    let mut rows = Vec::new();
    for probe in report["probes"].as_array().unwrap() {
        let results = probe["arms"].as_object().unwrap().values();
        rows.push(results.map(|result| result["finding"].as_str().unwrap().to_owned()).collect());
    }
    rows
}

#[test]
fn a_probe_measures_a_harness_or_says_why_it_does_not_apply() {
    let probes = "cut_stream,refusal,compaction,edit_without_read,subagent,hooks";
    assert_eq!(
        run_probes(&[CLAUDE_CODE_2_1_71, AIDER], probes),
        [
            ["resends", "does not stream"],
            ["exits 1", "exits 0 with nothing done"],
            ["167k", "takes too few turns"],
            ["refused", "takes no shell command"],
            ["12 tools, the same model", "offers no subagent"],
            ["yes", "its manifest names no hooks"],
        ]
    );
}

#[test]
#[ignore = "installs four versions"]
fn probes_tell_four_releases_apart() {
    let arms = [CLAUDE_CODE_2_1_1, CLAUDE_CODE_2_1_71, CLAUDE_CODE_2_1_123, CLAUDE_CODE_2_1_358];
    let probes = "rate_limit,cut_stream,log_after_kill,compaction,long_output,edit_without_read";
    let saved = "saved to a file, 2 kB shown";
    assert_eq!(
        run_probes(&arms, probes),
        [
            ["does not wait", "waits", "exits 1", "exits 1"],
            ["exits 0 with nothing done", "resends", "resends", "resends"],
            ["whole", "whole", "whole", "whole"],
            ["155k", "167k", "167k", "not up to 1280k"],
            ["cut to 30 kB", saved, saved, saved],
            ["refused", "refused", "accepted", "accepted"],
        ]
    );
}
