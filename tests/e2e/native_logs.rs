//! What the real Claude Code and Aider log about a trial, against what the gateway saw of it.

use serde_json::json;

use crate::project::{Project, assert_valid_atif};

#[test]
fn a_native_log_matches_the_wire_or_says_why_not() {
    let project = Project::new();
    let arms = "claude-code@2.1.59 claude-code@2.1.92 aider@0.86.2";
    project.run(&format!("run --arm {arms} --scenario bug_fix --out run")).exits(0);

    let report = project.run("metrics run --check-logs --format json").exits(0).json();
    let logs = report["logs"].as_array().unwrap();
    let seen: Vec<_> =
        logs.iter().map(|it| json!([it["arm"], it["log"], it["agreement"]])).collect();
    let expected = json!([
        ["claude-code@2.1.59", "stdout.log", "exact"],
        ["claude-code@2.1.59", "home", "omits_side_calls"],
        ["claude-code@2.1.92", "stdout.log", "exact"],
        ["claude-code@2.1.92", "home", "exact"],
        ["aider@0.86.2", "home", "rounded"],
    ]);
    assert_eq!(json!(seen), expected);
    project.run("metrics run --check-logs").exits(0).prints("omits side calls");

    // Where the two differ, the trial's figure is the wire's.
    let [on_wire, in_log] = ["wire", "logged"].map(|side| &logs[1][side]["tokens_in"]);
    assert!(in_log.as_u64().unwrap() < on_wire.as_u64().unwrap());
    assert_eq!(&project.trials("run")[0]["tokens_in"], on_wire);

    // The same logs, as someone with no run folder would have them.
    for wire in project.trials("run") {
        let arm = wire["arm"].as_str().unwrap();
        let logged = project.trials(&format!("run/trials/{arm}/bug_fix/1/attempt-1/home"));
        assert_eq!(logged.len(), 1, "{logged:?}");
        assert_eq!(logged[0]["tool_distribution"], wire["tool_distribution"]);
    }

    project.run("export run --out atif").exits(0);
    assert_valid_atif(&project.files("atif", ".json"));
    let exported = project.trials("atif");
    for ours in project.trials("run") {
        let theirs = exported.iter().find(|trial| trial["arm"] == ours["arm"]).unwrap();
        for column in ["trial_id", "success", "mode", "tokens_in", "cost_usd", "duration_ms"] {
            assert_eq!(ours[column], theirs[column], "{column}");
        }
    }
}
