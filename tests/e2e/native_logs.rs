//! These tests compare what real harnesses log about a trial with what the gateway saw of it.

use serde_json::{Value, json};

use crate::support::atif::assert_valid_atif;
use crate::support::project::Project;
use crate::support::versions::{AIDER, CLAUDE_CODE_2_1_59, CLAUDE_CODE_2_1_92};

#[test]
fn a_native_log_matches_the_wire_or_says_why_not() {
    let project = Project::with_docker();
    let arms = format!("{CLAUDE_CODE_2_1_59} {CLAUDE_CODE_2_1_92} {AIDER}");
    project.run(&format!("run --arm {arms} --scenario bug_fix --out run")).expect_code(0);
    let trials = project.read_trials("run");

    assert_each_log_is_explained(&project, &trials);
    assert_logs_alone_show_the_same_tool_calls(&project, &trials);
    assert_an_export_has_the_same_metrics(&project, &trials);
}

fn assert_each_log_is_explained(project: &Project, trials: &[Value]) {
    let report = project.run("metrics run --check-logs --format json").expect_code(0).json();
    let logs = report["logs"].as_array().unwrap();
    let names: Value = logs.iter().map(|log| json!([log["arm"], log["log"]])).collect();
    let expected = [
        (CLAUDE_CODE_2_1_59, "stdout.log", "exact"),
        (CLAUDE_CODE_2_1_59, "home", "omits_side_calls"),
        (CLAUDE_CODE_2_1_92, "stdout.log", "exact"),
        (CLAUDE_CODE_2_1_92, "home", "exact"),
        (AIDER, "home", "rounded"),
    ];
    assert_eq!(names, json!(expected.map(|(arm, log, _)| [arm, log])));
    for (log, (arm, name, agreement)) in logs.iter().zip(expected) {
        // Claude Code may write its session file before a reply's true output count has arrived.
        let has_placeholder =
            arm != AIDER && name == "home" && log["logged"]["tokens_out"].is_null();
        assert_eq!(log["agreement"], if has_placeholder { "tokens_unknown" } else { agreement });
    }
    assert_eq!(logs[3]["logged"]["tokens_in"], logs[3]["wire"]["tokens_in"]);
    project.run("metrics run --check-logs").expect_code(0).expect_stdout("rounds its figures");

    // Where a log and the wire differ, the trial reports the wire's number.
    let incomplete_log = &logs[1];
    let tokens_on_wire = incomplete_log["wire"]["tokens_in"].as_u64().unwrap();
    let tokens_in_log = incomplete_log["logged"]["tokens_in"].as_u64().unwrap();
    assert!(tokens_in_log < tokens_on_wire);
    assert_eq!(trials[0]["tokens_in"], tokens_on_wire);
}

/// Reads each trial's logs as someone who has no run folder would.
fn assert_logs_alone_show_the_same_tool_calls(project: &Project, trials: &[Value]) {
    for trial in trials {
        let arm = trial["arm"].as_str().unwrap();
        let from_logs = project.read_trials(&format!("run/trials/{arm}/bug_fix/1/attempt-1/home"));
        assert_eq!(from_logs.len(), 1, "{from_logs:?}");
        assert!(trial["tool_distribution"].is_object(), "{trial}");
        assert_eq!(from_logs[0]["tool_distribution"], trial["tool_distribution"]);
    }
}

fn assert_an_export_has_the_same_metrics(project: &Project, trials: &[Value]) {
    project.run("export run --out atif").expect_code(0);
    assert_valid_atif(&project.find_files("atif", ".json"));

    let exported_trials = project.read_trials("atif");
    for trial in trials {
        let exported = exported_trials.iter().find(|other| other["arm"] == trial["arm"]).unwrap();
        for column in ["trial_id", "success", "mode", "tokens_in", "cost_usd", "duration_ms"] {
            assert!(!trial[column].is_null(), "{column} in {trial}");
            assert_eq!(exported[column], trial[column], "{column}");
        }
    }
}
