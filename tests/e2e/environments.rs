//! These tests cover scenarios that bring their own environment: a Dockerfile, a git repository,
//! or a task in Harbor's format.

use std::process::Command;

use serde_json::json;

use crate::support::process;
use crate::support::project::Project;
use crate::support::versions::{AIDER, CLAUDE_CODE_2_1_92};

const DOCKERFILE_WITHOUT_PYTHON: &str = "FROM canarygrid-base
ENV FLAVOUR=bare
RUN rm -r /usr/bin/python3* /usr/lib/python3* /usr/lib/*/libsqlite3*";

#[test]
fn a_bundle_brings_its_own_runtime_and_a_missing_program_is_named_before_the_run() {
    // The sample scenario is changed so that neither of its checks needs Python.
    let project = Project::with_docker();
    project.run("scenarios new task").expect_code(0);
    let scenario = project
        .read("task/scenario.yaml")
        .replace(
            "sh /tests/check.sh",
            "grep -q 'Hello, {name}' greeting.py && test $FLAVOUR = bare",
        )
        .replace("python3 greeting.py world", "'true'");
    project.write("task/scenario.yaml", scenario);
    let run_aider = format!("run --arm {AIDER} --scenario task");

    // Aider is written in Python, and runs in an image that has none.
    project.write("task/environment/Dockerfile", DOCKERFILE_WITHOUT_PYTHON);
    project.run(&run_aider).expect_code(0).expect_stdout("1 passed");

    // Aider needs the image to have git, and Claude Code does not.
    project
        .write("task/environment/Dockerfile", format!("{DOCKERFILE_WITHOUT_PYTHON} /usr/bin/git"));
    project
        .run(&run_aider)
        .expect_code(2)
        .expect_stderr(&format!("lacks git, which is needed by {AIDER}"));
    project
        .run(&format!("run --arm {CLAUDE_CODE_2_1_92} --scenario task"))
        .expect_code(0)
        .expect_stdout("1 passed");
}

/// Runs git in the project's folder `origin`, and returns its output.
#[track_caller]
fn run_git(project: &Project, arguments: &str) -> String {
    let mut git = Command::new("git");
    git.args(["-c", "user.name=t", "-c", "user.email=t@example.com"]);
    git.args(arguments.split(' ')).current_dir(project.path("origin"));
    process::run(&mut git).expect_code(0).stdout
}

#[test]
fn a_repository_arrives_at_its_commit_with_no_history_and_is_set_up_once() {
    let project = Project::with_agent("cat state.txt built.txt; git log --all --format=%s", "true");
    project.write("origin/state.txt", "broken\n");
    run_git(&project, "init");
    run_git(&project, "add .");
    run_git(&project, "commit -m bug");
    let buggy_commit = run_git(&project, "rev-parse HEAD");
    project.write("origin/state.txt", "fixed\n");
    run_git(&project, "commit -am fix");

    // The comment makes the command unique, so no image from an earlier test run is used.
    let setup = format!("echo built > built.txt # {}", std::process::id());
    let git = json!({"url": "../origin", "commit": buggy_commit.trim()});
    project.write_scenario(json!({"environment": {"git": git, "setup": [setup]}}));
    let output =
        project.run("run --arm agent.yaml --scenario task --trials 3 --out run").expect_code(0);

    assert_eq!(output.stderr.matches("setting up task").count(), 1);
    assert_eq!(project.read_attempt_file("stdout.log"), "broken\nbuilt\nInitial commit\n");
}
