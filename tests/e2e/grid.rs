//! These tests submit runs to a grid whose coordinator, workers and clients are separate processes.

use serde_json::json;

use crate::support::checkpoint::{ALLOW_CHECKPOINT, Checkpoint};
use crate::support::project::Project;
use crate::support::servers::{EventLog, Server, Worker, find_free_port};
use crate::support::versions::{CLAUDE_CODE_2_1_71, CLAUDE_CODE_2_1_92};
use crate::support::wait::wait_until;

/// These metrics depend neither on the clock nor on the host.
const REPEATABLE_METRICS: [&str; 6] =
    ["scenario", "success", "tool_call_count", "tokens_out", "retry_count", "tool_distribution"];

#[test]
fn a_client_with_no_docker_gets_what_a_local_run_gets() {
    // The arm `own` has a program and an overlay that exist only on the client.
    let mut project = Project::with_docker();
    project.write("mine/agent", "#!/bin/sh\ncat CLAUDE.md\n");
    project.write("agent.yaml", "name: agent\ninstall: { local: mine/agent }\ncommand: [agent]");
    project.write("overlay/CLAUDE.md", "Be brief.\n");
    project
        .update_settings(json!({"arms": {"own": {"harness": "agent.yaml", "overlay": "overlay"}}}));
    let run = format!("run --arm {CLAUDE_CODE_2_1_92} own --scenario bug_fix");
    project.run(&format!("{run} --out local")).expect_code(0);

    // The same run on a grid measures the same.
    let redis = Server::start_redis(&project, find_free_port());
    let coordinator = Server::start_default_coordinator(&mut project, &redis.redis_flag());
    let worker = Worker::start(&project, "w", "");
    project.disconnect_docker();
    project.run(&format!("{run} --out remote")).expect_code(0);
    assert_eq!(
        project.read_columns("remote", &REPEATABLE_METRICS),
        project.read_columns("local", &REPEATABLE_METRICS)
    );
    assert_eq!(project.read("remote/trials/own/bug_fix/1/attempt-1/stdout.log"), "Be brief.\n");
    let pins = project.read(&format!("remote/pins/{CLAUDE_CODE_2_1_92}.json"));
    assert!(pins.contains("claude-agent-sdk=="), "{pins}");

    // The grid knows its own run, and does not take over the local one.
    project.run(&format!("{run} --out remote")).expect_code(0).expect_stderr("nothing ran");
    project.run(&format!("{run} --out local")).expect_code(2);
    project
        .run("workers list")
        .expect_code(0)
        .expect_stdout(&worker.name)
        .expect_stdout(CLAUDE_CODE_2_1_92);

    // Both logs say which run and which trial an event is about.
    let run_name = project.find_newest_run()["run"].as_str().unwrap().to_owned();
    for event in [coordinator.wait_for_event("ended"), worker.wait_for_event("acknowledged")] {
        assert_eq!(event["span"]["run"], run_name);
        assert!(event["span"]["trial"].as_str().unwrap().ends_with("/bug_fix/1"), "{event}");
    }

    // Experiments run on the grid too.
    project
        .run(&format!("diff {CLAUDE_CODE_2_1_71} {CLAUDE_CODE_2_1_92} --route proxy"))
        .expect_code(1)
        .expect_stdout("max_tokens");
}

#[test]
fn a_waiting_run_says_why_and_can_be_left_cancelled_resumed_and_pulled() {
    const RUN: &str = "run --arm agent.yaml --scenario task --trials 4 --label gpu --out run";

    let mut project = Project::with_docker();
    let checkpoint = Checkpoint::set_up(&project, "");
    let _coordinator = Server::start_default_coordinator(&mut project, "");

    // The run waits until a worker has its label.
    let run_name = project.run(&format!("{RUN} --detach")).expect_code(0).stdout;
    project.run("runs list").expect_code(0).expect_stdout("no worker is connected");
    let unlabelled_worker = Worker::start(&project, "plain", ALLOW_CHECKPOINT);
    wait_until("the run asks for its label", || {
        project.run("runs list").stdout.contains("would need --label gpu")
    });
    let _gpu_worker =
        Worker::start(&project, "gpu", &format!("--label gpu --jobs 1 {ALLOW_CHECKPOINT}"));

    // A client joins the run and is killed. The run goes on, as far as the checkpoint allows.
    let mut client = project.start(RUN);
    wait_until("the client has joined", || client.read_stderr().contains("resuming"));
    client.kill();
    checkpoint.allow_first(1);
    checkpoint.wait_for_arrivals(2);
    wait_until("a result is stored", || !project.find_files("store", "result.json").is_empty());

    // Cancelling it leaves the finished trial in place.
    project.run(&format!("runs cancel {run_name}")).expect_code(0);
    project.run(&format!("runs watch {run_name}")).expect_code(0);
    assert_eq!(project.find_newest_run()["state"], "cancelled");
    project.run(&format!("runs pull {run_name} --out copy")).expect_code(0);
    assert_eq!(project.find_files("copy", "result.json").len(), 1);

    // Resuming it runs the others, and a second pull brings the copy up to date.
    checkpoint.allow_all();
    project
        .run(&format!("runs resume {run_name}"))
        .expect_code(0)
        .expect_stderr("3 of 4 trials are left");
    project.run(RUN).expect_code(0).expect_stdout("4 passed");
    project.run(&format!("runs pull {run_name} --out copy")).expect_code(0);
    assert_eq!(project.read_trials("copy"), project.read_trials("run"));

    assert!(!unlabelled_worker.has_started_a_trial());
    project.run("runs watch nothing").expect_code(2).expect_stderr("there is no run");
}
