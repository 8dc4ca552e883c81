//! The real Claude Code and Aider, against the scripted model.

use serde_json::{Value, json};

use crate::project::{Project, assert_valid_atif};

#[test]
fn the_demo_compares_versions_and_harnesses() {
    let project = Project::new();
    project
        .run("demo --out run")
        .exits(0)
        .prints("aider@0.86.2 cannot perform some scripted steps")
        .prints("unsupported by aider");

    for trial in project.trials("run") {
        let scenario = trial["scenario"].as_str().unwrap();
        let needs_a_shell = ["error_recovery", "tool_orchestration"].contains(&scenario);
        let expected =
            if trial["harness"] == "aider" && needs_a_shell { "unsupported" } else { "passed" };
        assert_eq!(
            (&trial["outcome"], &trial["tokens_source"]),
            (&json!(expected), &json!("estimated")),
            "{trial}"
        );
        let edits =
            &trial["tool_distribution"][if trial["harness"] == "aider" { "edit" } else { "Edit" }];
        assert_eq!(edits.is_null(), scenario == "stack_trace", "{trial}");
    }
    assert_valid_atif(&project.files("run", "transcript.json"));

    let report =
        project.run("compare run --candidate-arm claude-code@2.1.92 --format json").exits(1).json();
    let suite = &report["comparisons"][0]["suite"];
    assert!((10.0..40.0).contains(&suite["tokens_in"]["percent"].as_f64().unwrap()), "{suite}");
    assert_eq!(suite["tool_call_count"]["percent"], 0.0);

    project.write("table.csv", &project.run("metrics run --format csv").stdout);
    let scenarios = |source: &str| {
        project.run(&format!("compare {source} --format json")).json()["comparisons"][1]["scenarios"].clone()
    };
    assert_eq!(scenarios("table.csv"), scenarios("run"));
}

#[test]
fn a_version_against_itself_is_all_green() {
    let project = Project::new();
    for arm in ["claude-code@2.1.92", "aider@0.86.2"] {
        project.run(&format!("run --arm {arm} {arm} --scenario bug_fix multi_file_edit error_recovery --out {arm}")).exits(0);
        let report = project.run(&format!("compare {arm} --format json")).exits(0).json();
        assert_eq!(
            (&report["verdict"], &report["comparisons"][0]["tier"]),
            (&json!("pass"), &json!("green"))
        );
    }
}

#[test]
fn latest_is_resolved_once_and_recorded() {
    let mut project = Project::new();
    project.run("scenarios new task").exits(0);
    const COMMAND: &str = "run --arm claude-code@latest --scenario task --trials 2 --out run";
    project.run(COMMAND).exits(0).prints("2 passed");
    let plan: Value = serde_json::from_str(&project.read("run/plan.json")).unwrap();
    assert!(
        plan["arms"][0]["version"]
            .as_str()
            .unwrap()
            .starts_with(|first: char| first.is_ascii_digit())
    );

    // Resuming asks no index.
    project.env.push(("PIP_INDEX_URL", "not a URL".to_owned()));
    std::fs::remove_dir_all(project.path("run/trials/claude-code@latest/task/2")).unwrap();
    project.run(COMMAND).exits(0).says("1 of 2 trials are left");
}

#[test]
fn a_harness_that_breaks_every_shell_call_is_a_regression_by_its_tool_errors() {
    let project = Project::new();
    project.run("scenarios new task").exits(0);
    let manifest = include_str!("../../harnesses/manifests/claude-code.yaml");
    project.write(
        "broken.yaml",
        &manifest.replace("env:", "env:\n  CLAUDE_CODE_SHELL_PREFIX: /bin/false"),
    );
    project
        .run("run --arm claude-code@2.1.92 broken.yaml@2.1.92 --scenario task --out run")
        .exits(0)
        .prints("2 passed");
    project.run("compare run").exits(1).prints("tool_errors is red in task");
}
