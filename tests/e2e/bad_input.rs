//! These tests give canarygrid input that cannot work, and check that it says what is wrong.

use serde_json::json;

use crate::support::agent::stock_agent_script;
use crate::support::index::PackageIndex;
use crate::support::project::Project;
use crate::support::versions::{CLAUDE_CODE_2_1_92, CLAUDE_CODE_NOT_ON_THE_INDEX};

/// Runs a command, and requires it to be refused with `message` before it plans or prints anything.
#[track_caller]
fn assert_refused(project: &Project, arguments: &str, message: &str) {
    let output = project.run(arguments).expect_code(2).expect_stderr(message);
    assert_eq!(output.stdout, "");
    assert!(project.find_files(".", "plan.json").is_empty());
}

#[test]
fn bad_arguments_and_files_are_refused_without_docker() {
    let project = Project::without_docker();
    project.write_scenario(json!({}));
    project.write("typo/scenario.yaml", "prompt: x\nsuccess: y\ntimeuot: 1m\n");
    project.write("typo.yaml", "name: a\ncommand: [a]\nenviron: {}\n");
    project.write("notes/notes.txt", "mine");
    let header = "arm,scenario,trial,success,tool_call_count,tokens_in,tokens_out,duration_ms\n";
    project.write("none.csv", header);

    for (arguments, message) in [
        (
            "run --arm nop --scenario typo",
            "typo/scenario.yaml: line 3 column 1: unknown field `timeuot`",
        ),
        ("run --arm typo.yaml", "typo.yaml: line 3 column 1: unknown field `environ`"),
        ("run --arm claude", "choose from aider, claude-code"),
        ("run --arm nop --scenario bugfix", "choose from bug_fix"),
        ("run --arm nop --scenario notes", "has no scenario.yaml"),
        ("run --arm nop@1", "has no versions"),
        ("run --arm oracle --scenario task", "has no `solution`"),
        ("run --arm nop --config typo.yaml", "typo.yaml: line 1 column 1: unknown field `name`"),
        ("run --arm nop --trials 0", "--trials"),
        ("run", "name an arm"),
        ("compare none.csv none.csv", "holds no trials"),
        ("metrics nowhere", "nowhere: No such file"),
    ] {
        assert_refused(&project, arguments, message);
    }
}

#[test]
fn a_missing_key_and_an_occupied_folder_are_refused_before_anything_runs() {
    let project = Project::with_docker();
    let live_run = format!("run --arm {CLAUDE_CODE_2_1_92} --mode live");
    assert_refused(&project, &live_run, "set ANTHROPIC_API_KEY");

    project.write("occupied/notes.txt", "mine");
    assert_refused(&project, "run --arm nop --out occupied", "holds files but no run");
}

#[test]
fn an_unknown_version_is_refused_with_the_nearest_ones() {
    // Claude Code's version is inside its package, and is not the version of the package.
    let mut project = Project::with_docker();
    let run = format!("run --arm {CLAUDE_CODE_NOT_ON_THE_INDEX}");
    assert_refused(&project, &run, "the nearest versions are");

    PackageIndex::start(&mut project);
    assert_refused(&project, "run --arm tiny.yaml@1.9", "1.7, 1.8");
}

#[test]
fn a_missing_docker_engine_is_reported_in_one_line() {
    let project = Project::without_docker();
    let output = project.run("demo").expect_code(4).expect_stderr("no Docker engine answers");
    assert_eq!(output.stderr.lines().count(), 1);
}

#[test]
fn a_trial_that_cannot_work_says_why_and_is_not_retried() {
    let project = Project::with_agent(&stock_agent_script(), "true");
    project.write("absent.yaml", "name: absent\ncommand: [my-agent]");

    project
        .run("run --arm agent.yaml absent.yaml --scenario task --out run")
        .expect_code(4)
        .expect_stdout("the scenario has no `solution`")
        .expect_stdout("cannot start my-agent");
    assert_eq!(project.find_files("run", "attempt.json").len(), 2);
}

#[test]
fn an_agents_output_is_escaped_in_every_report() {
    let project = Project::with_agent(r"printf '=1 \033[2J <b>|' >&2; exit 1", "false");
    assert_eq!(project.run_one_trial()["reason"], "agent_crashed");

    project.run("metrics run").expect_code(0).expect_stdout(r"\u{1b}[2J");
    project.run("metrics run --format markdown").expect_code(0).expect_stdout(r"\<b\>\|");
}
