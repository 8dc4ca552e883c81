//! Caps on spending and on concurrent calls.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use canarygrid_wire::{Protocol, Reply};

use crate::project::Project;
use crate::provider::{Provider, chat_call, metered};

/// The tokens of one call, which at this price cost a little over a dollar.
const CALL: u64 = 41_507;
const PRICES: &str = "prices: { m: { input: 25, output: 25 } }";
const COMMAND: &str = "run --arm agent.yaml --scenario task --trials 4 --jobs 2 --out run";

fn spender(calls: usize, stream: bool) -> (Project, Provider, String) {
    let mut project = Project::with_agent(&chat_call(stream).repeat(calls), "true");
    let provider =
        Provider::serve(&mut project, Protocol::OpenaiChat, |_| metered(Reply::saying("Done.")));
    let settings = project.read("canarygrid.yaml");
    (project, provider, settings)
}

#[test]
fn a_spent_budget_ends_the_run_within_the_calls_in_flight_and_it_resumes() {
    let (project, provider, settings) = spender(3, false);
    project.write("canarygrid.yaml", &format!("{settings}{PRICES}\nbudget: {{ usd: 7 }}"));
    project.run(COMMAND).exits(4).prints("the run's budget of $7 is spent");
    let calls = provider.calls();
    assert!((7..=8).contains(&calls), "{calls}");

    project.run(COMMAND).exits(4);
    assert_eq!(provider.calls(), calls);
    project.write("canarygrid.yaml", &format!("{settings}{PRICES}\nbudget: {{ usd: 50 }}"));
    project.run(COMMAND).exits(0).prints("4 passed").prints("retried or broken attempt");
}

#[test]
fn a_trial_over_its_cap_fails_and_keeps_its_cost() {
    let (project, provider, settings) = spender(9, false);
    project.write(
        "canarygrid.yaml",
        &format!("{settings}budget: {{ per_trial: {{ tokens: {} }} }}", 2 * CALL),
    );
    let trial = project.trial();
    assert_eq!(
        (trial["reason"].as_str(), trial["tokens_out"].as_u64(), provider.calls()),
        (Some("over_budget"), Some(602), 2)
    );
}

#[test]
fn under_a_cap_missing_usage_is_estimated_and_an_unpriced_model_needs_consent() {
    let (project, provider, settings) = spender(9, true);
    project.write("canarygrid.yaml", &format!("{settings}budget: {{ usd: 5 }}"));
    project.run(&format!("{COMMAND} --model m")).exits(2).says("m has no price");
    project.run("run --arm agent.yaml --scenario task").exits(4).prints("m has no price");
    assert_eq!(provider.calls(), 0);

    project.write(
        "canarygrid.yaml",
        &format!(
            "{settings}budget: {{ usd: 5, allow_unmetered: true, per_trial: {{ tokens: 1 }} }}"
        ),
    );
    assert_eq!((project.trial()["reason"].as_str(), provider.calls()), (Some("over_budget"), 1));
}

#[test]
fn calls_to_one_provider_are_capped() {
    let mut project = Project::with_agent(&chat_call(false).repeat(2), "true");
    let (in_flight, peak) = (AtomicUsize::new(0), Arc::new(AtomicUsize::new(0)));
    let seen = Arc::clone(&peak);
    Provider::serve(&mut project, Protocol::OpenaiChat, move |_| {
        seen.fetch_max(in_flight.fetch_add(1, SeqCst) + 1, SeqCst);
        std::thread::sleep(std::time::Duration::from_millis(400));
        in_flight.fetch_sub(1, SeqCst);
        metered(Reply::saying("Done."))
    });
    project.write(
        "canarygrid.yaml",
        &project.read("canarygrid.yaml").replace("TEST_KEY", "TEST_KEY, max_concurrent_calls: 1"),
    );
    project.run("run --arm agent.yaml --scenario task --trials 4 --jobs 4").exits(0);
    assert_eq!(peak.load(SeqCst), 1);
}
