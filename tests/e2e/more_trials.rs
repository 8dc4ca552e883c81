//! These tests extend a live run with more trials, and check what it says about money on the way.

use serde_json::json;

use crate::support::agent::stock_agent_script;
use crate::support::project::Project;
use crate::support::provider::{MockProtocol, MockProvider, MockReply, MockUsage};
use crate::support::servers::{Server, Worker};

const RUN: &str = "run --arm agent.yaml --scenario task --model m --out run";

/// Creates a live project in which each trial makes two calls, and each call costs 50 cents.
fn create_project() -> (Project, MockProvider) {
    let mut project = Project::with_agent(&stock_agent_script(), "true");
    let tool_calls = [MockReply::bash("true")];
    let provider = MockProvider::start(&mut project, MockProtocol::OpenaiChat, move |request| {
        let usage = MockUsage { uncached_input: 50_000, cached_input: 0, output: 10 };
        MockReply::next_of(&tool_calls, request).with_usage(usage)
    });
    let prices = json!({"m": {"input": 10, "output": 0}});
    project.update_settings(json!({"prices": prices}));
    (project, provider)
}

fn run_one_trial_and_then_three(project: &Project, provider: &MockProvider) {
    project
        .run(&format!("{RUN} --trials 1"))
        .expect_code(0)
        .expect_stderr("estimate for up to 1 live trial: about $1.80; that assumes short tasks")
        .expect_stderr("spent in all: $1.00 for 100,020 tokens");

    project
        .run(&format!("{RUN} --trials 3"))
        .expect_code(0)
        .expect_stderr("estimate for up to 2 live trials: about $2.00; `budget.usd`")
        .expect_stderr("2 of 3 trials are left")
        .expect_stderr("spent so far: $3.00")
        .expect_stderr("spent in all: $3.00")
        .expect_stdout("3 passed");

    assert_eq!(provider.reply_count(), 6);
    assert_eq!(project.read_trials("run").len(), 3);
    project.run(&format!("{RUN} --trials 2")).expect_code(2).expect_stderr("it has --trials 3");
}

#[test]
fn more_trials_extend_a_local_run_and_keep_those_that_are_paid_for() {
    let (project, provider) = create_project();
    run_one_trial_and_then_three(&project, &provider);
}

#[test]
fn more_trials_extend_a_run_on_a_grid_and_reach_an_earlier_copy() {
    let (mut project, provider) = create_project();
    let _coordinator = Server::start_default_coordinator(&mut project, "");
    let _worker = Worker::start(&project, "w", "");
    run_one_trial_and_then_three(&project, &provider);

    let name = project.find_newest_run()["run"].as_str().unwrap().to_owned();
    project.run(&format!("runs pull {name} --out copy")).expect_code(0);
    project.run(&format!("{RUN} --trials 4")).expect_code(0);
    project.run(&format!("runs pull {name} --out copy")).expect_code(0);
    assert_eq!(project.read_trials("copy").len(), 4);
}
