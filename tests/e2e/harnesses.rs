//! These tests run real harnesses against the scripted model, and compare them.

use serde_json::Value;

use crate::support::atif::assert_valid_atif;
use crate::support::project::Project;
use crate::support::repository;
use crate::support::versions::{AIDER, CLAUDE_CODE_2_1_92, NEW_CODEX, version_of};

/// Aider takes no shell command from the model, and these scenarios cannot be solved without one.
const SCENARIOS_THAT_NEED_A_SHELL: [&str; 2] = ["error_recovery", "tool_orchestration"];

#[test]
fn the_demo_compares_versions_and_harnesses() {
    let project = Project::with_docker();
    project
        .run("demo --out run")
        .expect_code(0)
        .expect_stdout(&format!("{AIDER} cannot perform some scripted steps"))
        .expect_stderr("aider cannot play step")
        .expect_stdout("unsupported by aider")
        .expect_stdout("proxy route")
        .expect_stdout("direct route");
    for trial in project.read_trials("run") {
        assert_demo_trial_went_as_scripted(&trial);
    }
    assert_valid_atif(&project.find_files("run", "transcript.json"));

    // The newer Claude Code makes the same tool calls, with a longer prompt.
    let report = project
        .run(&format!("compare run --candidate-arm {CLAUDE_CODE_2_1_92} --format json"))
        .expect_code(1)
        .json();
    let suite = &report["comparisons"][0]["suite"];
    assert!((10.0..40.0).contains(&suite["tokens_in"]["percent"].as_f64().unwrap()), "{suite}");
    assert_eq!(suite["tool_call_count"]["percent"], 0.0);

    // At its vendor's address it loads tools on demand, which more than makes up for that.
    let report = project
        .run(&format!("compare run --candidate-arm {CLAUDE_CODE_2_1_92}+direct --format json"))
        .json();
    let change = &report["comparisons"][0]["suite"]["tokens_in"];
    assert!((-30.0..-10.0).contains(&change["percent"].as_f64().unwrap()), "{change}");

    // The trial table holds all that the comparison with Aider needs.
    project.write("table.csv", project.run("metrics run --format csv").expect_code(0).stdout);
    let from_run = project.run("compare run --format json").expect_code(1).json();
    let from_table = project.run("compare table.csv --format json").expect_code(1).json();
    let scenarios = &from_run["comparisons"][1]["scenarios"];
    assert!(!scenarios.is_null(), "{from_run}");
    assert_eq!(&from_table["comparisons"][1]["scenarios"], scenarios);
}

fn assert_demo_trial_went_as_scripted(trial: &Value) {
    let scenario = trial["scenario"].as_str().unwrap();
    let is_aider = trial["harness"] == "aider";

    let is_unsupported = is_aider && SCENARIOS_THAT_NEED_A_SHELL.contains(&scenario);
    assert_eq!(trial["outcome"], if is_unsupported { "unsupported" } else { "passed" }, "{trial}");
    assert_eq!(trial["tokens_source"], "estimated", "{trial}");

    // Only `stack_trace` is solved with no edit.
    let edit_tool = if is_aider { "edit" } else { "Edit" };
    let has_edited = !trial["tool_distribution"][edit_tool].is_null();
    assert_eq!(has_edited, scenario != "stack_trace", "{trial}");
}

#[test]
fn a_version_against_itself_is_all_green() {
    let project = Project::with_docker();
    let scenarios = "bug_fix multi_file_edit error_recovery";
    for arm in [CLAUDE_CODE_2_1_92, AIDER] {
        project
            .run(&format!("run --arm {arm} {arm} --scenario {scenarios} --out {arm}"))
            .expect_code(0);

        let report = project.run(&format!("compare {arm} --format json")).expect_code(0).json();
        assert_eq!(report["verdict"], "pass");
        assert_eq!(report["comparisons"][0]["tier"], "green");
    }
}

#[test]
fn a_harness_that_breaks_every_shell_call_is_a_regression_by_its_tool_errors() {
    let project = Project::with_docker();
    project.run("scenarios new task").expect_code(0);
    let manifest = repository::read_manifest("claude-code")
        .replace("\nenv:", "\nenv:\n  CLAUDE_CODE_SHELL_PREFIX: /bin/false");
    project.write("broken.yaml", manifest);
    let broken = format!("broken.yaml@{}", version_of(CLAUDE_CODE_2_1_92));

    project
        .run(&format!("run --arm {CLAUDE_CODE_2_1_92} {broken} --scenario task --out run"))
        .expect_code(0)
        .expect_stdout("2 passed");
    project.run("compare run").expect_code(1).expect_stdout("tool_errors is red in task");
}

#[test]
#[ignore = "installs the newest Claude Code"]
fn the_newest_claude_code_plays_a_script() {
    let project = Project::with_docker();
    project.run("scenarios new task").expect_code(0);

    project
        .run("run --arm claude-code@latest --scenario task --out run")
        .expect_code(0)
        .expect_stdout("1 passed");

    let plan = project.read_json("run/plan.json");
    let version = plan["arms"][0]["version"].as_str().unwrap();
    assert!(version.starts_with(|first: char| first.is_ascii_digit()), "{version}");
}

#[test]
#[ignore = "four harnesses on eight scenarios"]
fn one_command_compares_four_harnesses() {
    let project = Project::with_docker();
    project.write("mini.yaml", repository::read("docs/examples/harnesses/mini-swe-agent.yaml"));

    project
        .run(&format!("run --arm {CLAUDE_CODE_2_1_92} {AIDER} {NEW_CODEX} mini.yaml --out run"))
        .expect_code(0)
        .expect_stdout("32 trials: 30 passed, 2 unsupported")
        .expect_stdout(&format!("→ {NEW_CODEX}"))
        .expect_stdout("→ mini-swe-agent");
    assert_valid_atif(&project.find_files("run", "transcript.json"));
}
