//! These tests cover the caps on spending and on concurrent model calls.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use serde_json::json;

use crate::support::agent::{StockAgent, stock_agent_script};
use crate::support::checkpoint::Checkpoint;
use crate::support::project::Project;
use crate::support::provider::{MockProtocol, MockProvider, MockReply, MockUsage};

const RUN: &str = "run --arm agent.yaml --scenario task --trials 4 --jobs 2 --out run";

/// Creates a live project in which `agent` needs `model_calls` replies to finish a trial.
fn create_project(agent: &StockAgent, model_calls: usize) -> (Project, MockProvider) {
    let mut project = Project::with_agent(&agent.to_script(), "true");
    let tool_calls = vec![MockReply::bash("true"); model_calls - 1];
    let provider =
        MockProvider::start_with_calls(&mut project, MockProtocol::OpenaiChat, tool_calls);
    (project, provider)
}

#[test]
fn a_spent_budget_ends_the_run_and_a_larger_one_resumes_it() {
    let (project, provider) = create_project(&StockAgent::default(), 3);
    // At this price, each reply costs a little over a dollar.
    project.update_settings(json!({"prices": {"m": {"input": 25, "output": 25}}}));

    project.update_settings(json!({"budget": {"usd": 7}}));
    project.run(RUN).expect_code(4).expect_stdout("the run's budget of $7 is spent");
    // The other trial may have had one call in flight when the budget ran out.
    let replies = provider.reply_count();
    assert!((7..=8).contains(&replies), "{replies}");

    project.run(RUN).expect_code(4);
    assert_eq!(provider.reply_count(), replies);

    project.update_settings(json!({"budget": {"usd": 50}}));
    project
        .run(RUN)
        .expect_code(0)
        .expect_stdout("4 passed")
        .expect_stdout("retried or broken attempt");
}

#[test]
fn a_trial_over_its_cap_fails_and_its_cost_is_reported() {
    let (project, provider) = create_project(&StockAgent::default(), 9);
    let two_replies = 2 * MockUsage::DEFAULT.total();
    project.update_settings(json!({"budget": {"per_trial": {"tokens": two_replies}}}));

    let trial = project.run_one_trial();

    assert_eq!(trial["reason"], "over_budget");
    assert_eq!(provider.reply_count(), 2);
    provider.assert_served_the_tokens_of(&trial);
}

#[test]
fn under_a_cap_an_unpriced_model_needs_consent_and_missing_usage_is_estimated() {
    let streaming_agent = StockAgent { stream: true, ..StockAgent::default() };
    let (project, provider) = create_project(&streaming_agent, 9);

    // The refusal comes before the run if the arm names its model, and otherwise at the first call.
    project.update_settings(json!({"budget": {"usd": 5}}));
    project.run(&format!("{RUN} --model m")).expect_code(2).expect_stderr("m has no price");
    project
        .run("run --arm agent.yaml --scenario task")
        .expect_code(4)
        .expect_stdout("m has no price");
    assert_eq!(provider.request_count(), 0);

    // The stream reports no usage, so only an estimate can exceed this cap.
    let budget = json!({"usd": 5, "allow_unmetered": true, "per_trial": {"tokens": 1}});
    project.update_settings(json!({"budget": budget}));
    assert_eq!(project.run_one_trial()["reason"], "over_budget");
    assert_eq!(provider.reply_count(), 1);
}

#[test]
fn concurrent_calls_to_one_provider_are_capped() {
    /// Each call stays open this long, so that calls would overlap if the cap did not hold.
    const CALL_DURATION: Duration = Duration::from_millis(400);

    let mut project = Project::with_docker();
    let checkpoint = Checkpoint::set_up(&project, &stock_agent_script());
    let open_calls = AtomicUsize::new(0);
    let most_open_calls = Arc::new(AtomicUsize::new(0));
    let most_seen = Arc::clone(&most_open_calls);
    let provider = MockProvider::start(&mut project, MockProtocol::OpenaiChat, move |_| {
        let open_now = open_calls.fetch_add(1, Ordering::SeqCst) + 1;
        most_seen.fetch_max(open_now, Ordering::SeqCst);
        std::thread::sleep(CALL_DURATION);
        open_calls.fetch_sub(1, Ordering::SeqCst);
        MockReply::text("Done.")
    });
    let mut capped = provider.settings();
    capped["max_concurrent_calls"] = json!(1);
    project.update_settings(json!({"providers": {"test": capped}}));

    // All four agents start to call the model at the same moment.
    let mut run = project.start("run --arm agent.yaml --scenario task --trials 4 --jobs 4");
    checkpoint.wait_for_arrivals(4);
    checkpoint.allow_all();
    run.wait().expect_code(0);

    assert_eq!(provider.reply_count(), 4);
    assert_eq!(most_open_calls.load(Ordering::SeqCst), 1);
}
