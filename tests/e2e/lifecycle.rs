//! Runs that are interrupted, resumed and repeated.

use std::net::TcpListener;
use std::process::Child;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

use crate::project::{Project, Ran, containers_of, docker, eventually};

fn signal(child: &Child, signal: Signal) {
    kill_process(Pid::from_child(child), signal).unwrap();
}

/// The container of `process` in which the agent has come to its `sleep`.
fn sleeping_agent(process: &Child) -> String {
    let is_asleep = |id: &String| {
        let top = std::process::Command::new("docker").args(["top", id]).output().unwrap();
        String::from_utf8_lossy(&top.stdout).contains("sleep")
    };
    eventually(|| containers_of(process.id()).iter().any(is_asleep));
    containers_of(process.id()).remove(0)
}

#[test]
fn ctrl_c_leaves_no_container_and_the_same_command_resumes() {
    const COMMAND: &str = "run --arm agent.yaml --scenario task --trials 4 --jobs 1 --out run";
    let mut project = Project::with_agent("sleep 2", "true");
    let temporary = tempfile::tempdir().unwrap();
    project.env.push(("TMPDIR", temporary.path().display().to_string()));
    let running = project.start(COMMAND);
    let process = running.id();
    eventually(|| !project.files("run", "result.json").is_empty());
    signal(&running, Signal::INT);
    Ran::of(running).exits(130).says("--out run resumes");
    assert_eq!(containers_of(process), [""; 0]);
    assert_eq!(temporary.path().read_dir().unwrap().count(), 0);

    let kept = project.read("run/trials/agent/task/1/result.json");
    project.run(COMMAND).exits(0).says("resuming").prints("4 trials: 4 passed");
    assert_eq!(project.read("run/trials/agent/task/1/result.json"), kept);
    project.run(COMMAND).exits(0).says("nothing ran");
    project
        .run(&COMMAND.replace("--trials 4", "--trials 5"))
        .exits(2)
        .says("different run: it has --trials 4");
    project.write("task/workspace/new.txt", "");
    project.run(COMMAND).exits(2).says("the scenario task was added, removed or edited");
}

#[test]
fn ctrl_c_during_an_install_leaves_no_volume() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/agent", silent.local_addr().unwrap());
    let name = format!("stalled{}", std::process::id());
    let project = Project::with_agent("true", "true");
    let install = json!({"url": {"url": url}});
    let manifest = json!({"name": name, "version": "1", "install": install, "command": ["agent"]});
    project.write("agent.yaml", &manifest.to_string());
    let volumes = || docker(&["volume", "ls", "--quiet", "--filter", &format!("name={name}")]);

    let running = project.start("run --arm agent.yaml --scenario task");
    eventually(|| !volumes().is_empty());
    signal(&running, Signal::INT);
    Ran::of(running).exits(130);
    assert_eq!(volumes(), "");
}

#[test]
fn a_sandbox_does_not_outlive_a_killed_worker() {
    let project = Project::with_agent("sleep 600", "true");
    let mut running = project.start("run --arm agent.yaml --scenario task --out run");
    sleeping_agent(&running);
    project
        .run("run --arm agent.yaml --scenario task --out run")
        .exits(2)
        .says("in use by another canarygrid");
    signal(&running, Signal::KILL);
    running.wait().unwrap();
    eventually(|| containers_of(running.id()).is_empty());
}

#[test]
fn a_trial_whose_container_dies_is_retried_and_counts_once() {
    let project = Project::with_agent("sleep 5", "true");
    let running = project.start("run --arm agent.yaml --scenario task --out run");
    docker(&["kill", &sleeping_agent(&running)]);
    Ran::of(running)
        .exits(0)
        .says("will be retried: the container died")
        .prints("1 trial: 1 passed");
    assert_eq!(project.files("run", "attempt.json").len(), 2);
}

#[test]
fn many_more_slots_than_cores_time_no_trial_out() {
    let project = Project::with_agent("echo ok > answer.txt", "true");
    project.scenario(&json!({"timeout": "10s"}));
    project
        .run("run --arm agent.yaml --scenario task --trials 32 --jobs 32")
        .exits(0)
        .prints("32 trials: 32 passed");
}
