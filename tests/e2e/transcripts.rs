//! Captured transcripts as a source.

use serde_json::{Value, json};

use crate::project::{Project, assert_valid_atif};

const ID: &str = "00000000-0000-4000-8000-000000000001";

fn log(name: &str) -> String {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/crates/transcript/tests/logs");
    std::fs::read_to_string(format!("{folder}/{name}")).unwrap()
}

/// Another Claude Code session, from this version on this day of March.
fn session(version: &str, day: &str) -> String {
    let renamed = log("claude-session.jsonl").replace("-8000-", &format!("-80{day}-"));
    renamed.replace("2.1.92", version).replace("03-04", &format!("03-{day}"))
}

fn columns(project: &Project, source: &str, names: &[&str]) -> Value {
    let cells = |trial: Value| names.iter().map(|name| trial[name].clone()).collect::<Value>();
    project.trials(source).into_iter().map(cells).collect()
}

#[test]
fn subagents_count_towards_their_session_in_either_layout() {
    for subagent in [format!("{ID}/subagents/agent-a1.jsonl"), "agent-a1.jsonl".to_owned()] {
        let project = Project::new();
        project.write(&format!("projects/-repo/{ID}.jsonl"), &log("claude-session.jsonl"));
        project.write(&format!("projects/-repo/{subagent}"), &log("claude-subagent.jsonl"));
        for source in ["projects", &format!("projects/-repo/{ID}.jsonl")] {
            let seen = columns(&project, source, &["scenario", "tool_call_count", "tokens_in"]);
            assert_eq!(seen, json!([["(no scenario)", 3, 4440]]));
        }
    }
}

#[test]
fn names_in_a_folder_are_scenarios_and_copies_count_once() {
    let project = Project::new();
    project.write("old/fix/1.jsonl", &session("2.1.92", "11"));
    project.write("old/fix/2.jsonl", &log("claude-session.jsonl"));
    project.write("old/fix/2-stream.jsonl", &log("claude-stream.jsonl"));
    project.write("old/port.jsonl", &(session("2.1.92", "12") + "{\"type\":\"assi"));
    project.write("old/notes.md", "Captured in March.");
    assert_eq!(
        columns(&project, "old", &["arm", "scenario", "trial", "tokens_in"]),
        json!([["old", "fix", 1, 3330], ["old", "fix", 2, 4500], ["old", "port", 1, 3330]])
    );
    let ran = project.run("metrics old").exits(0).says("port.jsonl: line 9: skipped a line");
    assert_eq!(ran.stderr.lines().count(), 1);
}

#[test]
fn everyday_logs_are_grouped_by_version_or_date() {
    let project = Project::new();
    for (version, day) in [("2.1.107", "20"), ("2.1.92", "10"), ("2.1.92", "15")] {
        project.write(&format!("logs/-repo/{day}.jsonl"), &session(version, day));
    }
    assert_eq!(
        columns(&project, "logs --by version", &["arm"]),
        json!([["claude-code@2.1.92"], ["claude-code@2.1.92"], ["claude-code@2.1.107"]])
    );
    assert_eq!(
        columns(&project, "logs --split-at 2026-03-15", &["arm"]),
        json!([["before 2026-03-15"], ["since 2026-03-15"], ["since 2026-03-15"]])
    );
    let report = project.run("compare logs --by version --format json").json();
    assert_eq!(report["comparisons"][0]["baseline"]["name"], "claude-code@2.1.92");
    project.run("metrics logs --split-at 03/04/2026").exits(2).says("write it as 2026-03-04");
}

#[test]
fn a_model_has_no_cost_until_it_is_priced() {
    let project = Project::new();
    project.write("log", &log("cursor.jsonl"));
    assert_eq!(columns(&project, "log", &["cost_usd"]), json!([[null]]));
    project.write("canarygrid.yaml", "prices: {Auto: {input: 2, cache_read: 1, output: 10}}");
    assert_eq!(columns(&project, "log", &["cost_usd"]), json!([[0.0015]]));
    project.write("canarygrid.yaml", "prices: {Auto: {input: -2, output: 10}}");
    project.run("metrics log").exits(2).says("`prices.Auto`");
}

#[test]
fn every_format_exports_as_valid_atif_with_the_same_figures() {
    let project = Project::new();
    let names = "aider.md atif.json claude-session.jsonl claude-stream.jsonl codex-exec.jsonl codex-rollout.jsonl cursor.jsonl";
    for name in names.split(' ') {
        project.write(name, &log(name));
        project.run(&format!("export {name} --out out/{name}")).exits(0);
        assert_eq!(project.trials(&format!("out/{name}")), project.trials(name));
    }
    assert_valid_atif(&project.files("out", ".json"));
    project.run("export atif.json --out out").exits(2).says("is not empty");
}

#[test]
fn a_broken_attempts_spend_is_reported_apart() {
    let project = Project::with_agent("true", "true");
    let clean = project.trial();
    let mut attempt: Value = project.attempt_file("attempt.json").parse().unwrap();
    attempt["number"] = json!(2);
    attempt["outcome"] =
        json!({"status": "infrastructure_error", "reason": "provider", "detail": ""});
    attempt["spend"]["usage"]["output"] = json!(1200);
    project.write("run/trials/agent/task/1/attempt-2/attempt.json", &attempt.to_string());
    project
        .run("metrics run")
        .exits(0)
        .prints("1 retried or broken attempt also used 1,200 tokens");
    assert_eq!(project.trials("run")[0]["tokens_out"], clean["tokens_out"]);
}
