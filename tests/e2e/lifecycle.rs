//! These tests interrupt, kill, resume and repeat local runs.

use std::net::TcpListener;

use rustix::process::Signal;
use serde_json::json;

use crate::support::checkpoint::Checkpoint;
use crate::support::docker::{docker, list_containers};
use crate::support::project::Project;
use crate::support::wait::wait_until;

const RUN: &str = "run --arm agent.yaml --scenario task --out run";

/// A shell reports this exit code for a process that Ctrl-C ended.
const INTERRUPTED: i32 = 130;

#[test]
fn ctrl_c_leaves_no_container_and_the_same_command_resumes() {
    const FIRST_RESULT: &str = "run/trials/agent/task/1/result.json";

    let mut project = Project::with_docker();
    let checkpoint = Checkpoint::set_up(&project, "");
    let temporary_folder = tempfile::tempdir().unwrap();
    project.set_env("TMPDIR", temporary_folder.path().to_str().unwrap());
    let four_trials = format!("{RUN} --trials 4 --jobs 1");

    // Ctrl-C comes when the first trial has finished and the second is in progress.
    let mut run = project.start(&four_trials);
    checkpoint.allow_first(1);
    checkpoint.wait_for_arrivals(2);
    wait_until("the first result is stored", || project.path(FIRST_RESULT).exists());
    assert!(!list_containers(run.id()).is_empty());
    run.send(Signal::INT);
    run.wait().expect_code(INTERRUPTED).expect_stderr("--out run resumes");
    assert!(list_containers(run.id()).is_empty());
    assert_eq!(temporary_folder.path().read_dir().unwrap().count(), 0);

    // The same command runs only the other trials.
    let first_result = project.read(FIRST_RESULT);
    checkpoint.allow_all();
    project
        .run(&four_trials)
        .expect_code(0)
        .expect_stderr("resuming: 3 of 4 trials are left")
        .expect_stdout("4 trials: 4 passed");
    assert_eq!(project.read(FIRST_RESULT), first_result);
    project.run(&four_trials).expect_code(0).expect_stderr("nothing ran");

    // A different run is refused in the same folder.
    project
        .run(&format!("{RUN} --trials 3 --jobs 1"))
        .expect_code(2)
        .expect_stderr("different run: it has --trials 4");
    project.write("task/workspace/new.txt", "");
    project
        .run(&four_trials)
        .expect_code(2)
        .expect_stderr("the scenario task was added, removed or edited");
}

fn list_volumes_of(harness: &str) -> String {
    docker(&["volume", "ls", "--quiet", "--filter", &format!("name={harness}")])
}

#[test]
fn ctrl_c_during_an_install_leaves_no_volume() {
    // This server never answers, so the install never ends.
    let silent_server = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/agent", silent_server.local_addr().unwrap());
    let harness = format!("stalled{}", std::process::id());
    let project = Project::with_docker();
    project.write_scenario(json!({}));
    let install = json!({"url": {"url": url}});
    let manifest =
        json!({"name": harness, "version": "1", "install": install, "command": ["agent"]});
    project.write_json("agent.yaml", &manifest);

    let mut run = project.start(RUN);
    wait_until("the install has a volume", || !list_volumes_of(&harness).is_empty());
    run.send(Signal::INT);

    run.wait().expect_code(INTERRUPTED);
    assert_eq!(list_volumes_of(&harness), "");
}

#[test]
fn a_run_locks_its_folder_and_its_sandbox_does_not_outlive_it() {
    let project = Project::with_docker();
    let checkpoint = Checkpoint::set_up(&project, "sleep 600");
    let mut run = project.start(RUN);
    checkpoint.wait_for_arrivals(1);
    assert!(!list_containers(run.id()).is_empty());

    project.run(RUN).expect_code(2).expect_stderr("in use by another canarygrid");

    run.kill();
    wait_until("the sandbox is gone", || list_containers(run.id()).is_empty());
}

#[test]
fn a_trial_whose_container_dies_is_retried_and_counts_once() {
    let project = Project::with_docker();
    let checkpoint = Checkpoint::set_up(&project, "");
    let mut run = project.start(RUN);

    checkpoint.wait_for_arrivals(1);
    docker(&["kill", &list_containers(run.id())[0]]);
    checkpoint.wait_for_arrivals(2);
    checkpoint.allow_all();

    run.wait()
        .expect_code(0)
        .expect_stderr("will be retried: the container died")
        .expect_stdout("1 trial: 1 passed");
    assert_eq!(project.find_files("run", "attempt.json").len(), 2);
}

#[test]
fn no_trial_times_out_when_there_are_many_more_jobs_than_cores() {
    let project = Project::with_agent("echo ok > answer.txt", "true");
    project.write_scenario(json!({"timeout": "10s"}));

    project
        .run(&format!("{RUN} --trials 32 --jobs 32"))
        .expect_code(0)
        .expect_stdout("32 trials: 32 passed");
}
