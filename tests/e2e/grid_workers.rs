//! These tests cover the workers of a grid: how they share a budget, and what happens when they
//! crash, stop and restart.

use std::process::Command;

use rustix::process::Signal;
use serde_json::json;

use crate::support::agent::stock_agent_script;
use crate::support::checkpoint::{ALLOW_CHECKPOINT, Checkpoint};
use crate::support::docker::docker;
use crate::support::process;
use crate::support::project::Project;
use crate::support::provider::{
    API_KEY, API_KEY_VARIABLE, MockProtocol, MockProvider, MockReply, MockUsage,
};
use crate::support::servers::{EventLog, Server, Worker};
use crate::support::wait::wait_until;

const RUN: &str = "run --arm agent.yaml --scenario task --out run";

/// A live grid in which only the workers have the key and the address of the real provider.
struct LiveGrid {
    /// The workers' settings name this provider.
    provider: MockProvider,
    /// The client's settings give the same name to this provider, which must never be called.
    decoy: MockProvider,
    workers: [Worker; 2],
    _coordinator: Server,
}

impl LiveGrid {
    /// Starts the grid. Its model makes `tool_calls` in each trial.
    fn start(project: &mut Project, tool_calls: Vec<MockReply>) -> Self {
        let coordinator = Server::start_default_coordinator(project, "--lease 4s");

        let provider =
            MockProvider::start_with_calls(project, MockProtocol::OpenaiChat, tool_calls);
        std::fs::rename(project.path("canarygrid.yaml"), project.path("worker.yaml")).unwrap();
        let workers =
            ["w0", "w1"].map(|name| Worker::start(project, name, "--jobs 1 --config worker.yaml"));
        for worker in &workers {
            worker.wait_for_event("connected");
        }

        let decoy = MockProvider::start_with_calls(project, MockProtocol::OpenaiChat, Vec::new());
        project.remove_env(API_KEY_VARIABLE);
        Self { provider, decoy, workers, _coordinator: coordinator }
    }
}

#[test]
fn a_budget_holds_across_workers_and_their_key_goes_only_to_their_provider() {
    let mut project = Project::with_agent(&stock_agent_script(), "true");
    let grid = LiveGrid::start(&mut project, vec![MockReply::bash("true"); 3]);
    let run = format!("{RUN} --trials 6");

    // The other worker may have had one call in flight when the budget ran out.
    project.update_settings(json!({"budget": {"tokens": 10 * MockUsage::DEFAULT.total()}}));
    project.run(&run).expect_code(4).expect_stdout("tokens is spent");
    let replies = grid.provider.reply_count();
    assert!((10..=11).contains(&replies), "{replies}");
    assert!(grid.workers.iter().all(Worker::has_started_a_trial));
    assert_eq!(project.find_newest_run()["state"], "budget_spent");

    project.update_settings(json!({"budget": {}}));
    project.run(&run).expect_code(0).expect_stdout("6 passed");

    assert_eq!(grid.decoy.request_count(), 0);
    let leaks = project.find_files_containing(".", API_KEY);
    assert!(leaks.is_empty(), "{leaks:?}");
}

#[test]
fn work_that_was_paid_for_is_graded_by_another_worker_after_a_crash() {
    // A success check has no network, so the test signals to it with a file in its container.
    let check = "until test -e /tmp/continue; do sleep 0.1; done; grep -qx ok answer.txt";
    let mut project = Project::with_agent(&stock_agent_script(), check);
    let mut grid = LiveGrid::start(&mut project, vec![MockReply::bash("echo ok > answer.txt")]);

    // The first worker dies after the agent has finished, and before its check can end.
    let mut client = project.start(RUN);
    wait_until("the work is saved", || !project.find_files("store", "saved.tar").is_empty());
    let first = grid.workers.iter().position(Worker::has_started_a_trial).unwrap();
    grid.workers[first].process.kill();

    let second_worker = &grid.workers[1 - first];
    wait_until("the run has ended", || {
        for container in second_worker.list_containers() {
            // This fails if the container is still starting or has just ended, so it is repeated.
            process::run(Command::new("docker").args([
                "exec",
                &container,
                "touch",
                "/tmp/continue",
            ]));
        }
        !client.is_running()
    });
    client
        .wait()
        .expect_code(0)
        .expect_stderr("will be retried: its lease")
        .expect_stdout("1 passed");

    // The agent ran once, which took one reply with a tool call and one without.
    let trial = project.read_trials("run").remove(0);
    assert_eq!(grid.provider.reply_count(), 2);
    grid.provider.assert_served_the_tokens_of(&trial);
    assert_eq!(trial["discarded_attempts"], 0);
    assert!(project.find_files("store", "saved.tar").is_empty());
}

#[test]
fn after_sigterm_a_worker_finishes_its_trial_and_exits_once_a_coordinator_has_the_result() {
    let mut project = Project::with_docker();
    let checkpoint = Checkpoint::set_up(&project, "");
    let mut coordinator = Server::start_default_coordinator(&mut project, "");
    let mut worker = Worker::start(&project, "w", &format!("--jobs 1 {ALLOW_CHECKPOINT}"));
    project.run(&format!("{RUN} --trials 2 --detach")).expect_code(0);
    checkpoint.wait_for_arrivals(1);

    coordinator.process.kill();
    worker.process.send(Signal::TERM);
    checkpoint.allow_all();
    wait_until("the trial has ended", || worker.list_containers().is_empty());
    assert!(worker.process.is_running());

    let _restarted = Server::start_coordinator(&project, coordinator.port, "--store store");
    worker.process.wait().expect_code(0);
    assert_eq!(project.find_files("store", "result.json").len(), 1);
    assert_eq!(worker.find_events("started").len(), 1);
    assert_eq!(project.find_newest_run()["queued"], 1);
}

/// Creates a container that looks as if `worker` had made it just before it was killed.
fn create_orphan(worker: &Worker) {
    let images = docker(&["images", "--quiet", "canarygrid-base"]);
    let label = format!("--label=canarygrid=worker:{}", worker.name);
    docker(&["create", &label, images.lines().next().unwrap(), "true"]);
}

#[test]
fn a_restarted_worker_removes_its_own_orphans_and_no_others() {
    let mut project = Project::with_docker();
    let _coordinator = Server::start_default_coordinator(&mut project, "");
    let mut ours = Worker::start(&project, "ours", "");
    let mut theirs = Worker::start(&project, "theirs", "");

    // A worker cannot take the name of a living one, whose containers it would remove.
    theirs.wait_for_event("connected");
    project
        .run(&format!("worker --name {}", theirs.name))
        .expect_code(2)
        .expect_stderr("runs here already");

    for worker in [&mut ours, &mut theirs] {
        worker.wait_for_event("connected");
        worker.process.kill();
        create_orphan(worker);
    }
    let restarted = Worker::start(&project, "ours", "");
    wait_until("the worker has restarted", || restarted.find_events("starting").len() == 2);
    assert_eq!(restarted.find_events("starting")[1]["orphans"], 1);

    // Docker may still be creating a killed worker's container when the next worker first looks.
    create_orphan(&restarted);
    wait_until("the late orphan is removed", || restarted.list_containers().is_empty());

    let their_containers = theirs.list_containers();
    assert_eq!(their_containers.len(), 1);
    docker(&["rm", &their_containers[0]]);
}
