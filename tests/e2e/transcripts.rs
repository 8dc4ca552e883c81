//! These tests read transcripts that harnesses wrote on their own, outside any run.

use serde_json::{Value, json};

use crate::support::atif::assert_valid_atif;
use crate::support::project::Project;
use crate::support::repository::read_sample_log;

/// This is the ID of the session in the sample log of Claude Code.
const SESSION_ID: &str = "00000000-0000-4000-8000-000000000001";

/// Returns the sample session with another ID, as if `version` had run it on `day` of March.
fn build_session(version: &str, day: &str) -> String {
    read_sample_log("claude-session.jsonl")
        .replace("-8000-", &format!("-80{day}-"))
        .replace("2.1.92", version)
        .replace("03-04", &format!("03-{day}"))
}

#[test]
fn subagents_count_towards_their_session_in_either_layout() {
    let session_file = format!("projects/-repo/{SESSION_ID}.jsonl");
    let current_layout = format!("projects/-repo/{SESSION_ID}/subagents/agent-a1.jsonl");
    let early_layout = "projects/-repo/agent-a1.jsonl";

    for subagent_file in [&current_layout, early_layout] {
        let project = Project::without_docker();
        project.write(&session_file, read_sample_log("claude-session.jsonl"));
        project.write(subagent_file, read_sample_log("claude-subagent.jsonl"));

        for source in ["projects", &session_file] {
            assert_eq!(
                project.read_columns(source, &["scenario", "tool_call_count", "tokens_in"]),
                json!([["(no scenario)", 3, 4440]])
            );
        }
    }
}

#[test]
fn names_in_a_folder_are_scenarios_and_copies_count_once() {
    let project = Project::without_docker();
    project.write("old/fix/1.jsonl", build_session("2.1.92", "11"));
    project.write("old/fix/2.jsonl", read_sample_log("claude-session.jsonl"));
    project.write("old/fix/2-stream.jsonl", read_sample_log("claude-stream.jsonl"));
    let cut_off_line = r#"{"type":"assi"#;
    project.write("old/port.jsonl", build_session("2.1.92", "12") + cut_off_line);
    project.write("old/notes.md", "Captured in March.");

    assert_eq!(
        project.read_columns("old", &["arm", "scenario", "trial", "tokens_in"]),
        json!([["old", "fix", 1, 3330], ["old", "fix", 2, 4500], ["old", "port", 1, 3330]])
    );

    let output = project
        .run("metrics old")
        .expect_code(0)
        .expect_stderr("port.jsonl: line 9: skipped a line");
    assert_eq!(output.stderr.lines().count(), 1);
}

#[test]
fn everyday_logs_are_grouped_by_version_or_date() {
    let project = Project::without_docker();
    for (version, day) in [("2.1.107", "20"), ("2.1.92", "10"), ("2.1.92", "15")] {
        project.write(&format!("logs/-repo/{day}.jsonl"), build_session(version, day));
    }

    assert_eq!(
        project.read_columns("logs --by version", &["arm"]),
        json!([["claude-code@2.1.92"], ["claude-code@2.1.92"], ["claude-code@2.1.107"]])
    );
    let report = project.run("compare logs --by version --format json").expect_code(3).json();
    assert_eq!(report["comparisons"][0]["baseline"]["name"], "claude-code@2.1.92");

    assert_eq!(
        project.read_columns("logs --split-at 2026-03-15", &["arm"]),
        json!([["before 2026-03-15"], ["since 2026-03-15"], ["since 2026-03-15"]])
    );
    project
        .run("metrics logs --split-at 03/04/2026")
        .expect_code(2)
        .expect_stderr("write it as 2026-03-04");
}

#[test]
fn many_versions_make_a_timeline_of_neighbours() {
    let project = Project::without_docker();
    let mut table =
        "arm,scenario,version,success,tool_call_count,tokens_in,tokens_out\n".to_owned();
    for (version, trials, tokens) in [("1.2", 1, 900), ("1.9", 8, 1000), ("1.10", 8, 3000)] {
        for trial in 0..trials {
            table += &format!("agent,task,{version},true,4,{},50\n", tokens + trial);
        }
    }
    project.write("trials.csv", table);

    project
        .run("compare trials.csv --by version")
        .expect_code(1)
        .expect_stdout("REGRESSION  agent@1.9 → agent@1.10")
        .expect_stdout("agent@1.2..1.9 pools 2 versions");
    let report = project.run("compare trials.csv --by version --format json").expect_code(1).json();
    assert_eq!(report["timeline"][0]["versions"], json!(["1.2", "1.9"]));
    assert_eq!(report["comparisons"][0]["candidate"]["version"], "1.10");
}

#[test]
fn a_model_has_no_cost_until_it_is_priced() {
    let project = Project::without_docker();
    project.write("log", read_sample_log("cursor.jsonl"));
    assert_eq!(project.read_columns("log", &["cost_usd"]), json!([[null]]));

    project
        .update_settings(json!({"prices": {"Auto": {"input": 2, "cache_read": 1, "output": 10}}}));
    assert_eq!(project.read_columns("log", &["cost_usd"]), json!([[0.0015]]));

    project.update_settings(json!({"prices": {"Auto": {"input": -2, "output": 10}}}));
    project.run("metrics log").expect_code(2).expect_stderr("`prices.Auto`");
}

#[test]
fn every_format_exports_as_valid_atif_with_the_same_metrics() {
    let project = Project::without_docker();
    for name in [
        "aider.md",
        "atif.json",
        "claude-session.jsonl",
        "claude-stream.jsonl",
        "codex-exec.jsonl",
        "codex-rollout.jsonl",
        "cursor.jsonl",
    ] {
        project.write(name, read_sample_log(name));
        project.run(&format!("export {name} --out out/{name}")).expect_code(0);
        assert_eq!(project.read_trials(&format!("out/{name}")), project.read_trials(name));
    }
    assert_valid_atif(&project.find_files("out", ".json"));

    project.run("export atif.json --out out").expect_code(2).expect_stderr("is not empty");
}

#[test]
fn the_tokens_of_an_attempt_that_does_not_count_are_reported_separately() {
    let project = Project::with_agent("true", "true");
    let original_trial = project.run_one_trial();

    let mut attempt: Value = project.read_attempt_file("attempt.json").parse().unwrap();
    attempt["number"] = json!(2);
    attempt["outcome"] =
        json!({"status": "infrastructure_error", "reason": "provider", "detail": ""});
    attempt["spend"]["usage"]["output"] = json!(1200);
    project.write_json("run/trials/agent/task/1/attempt-2/attempt.json", &attempt);

    project
        .run("metrics run")
        .expect_code(0)
        .expect_stdout("1 retried or broken attempt also used 1,200 tokens");
    assert_eq!(project.read_trials("run")[0]["tokens_out"], original_trial["tokens_out"]);
}
