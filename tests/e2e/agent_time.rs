//! These tests check that the time which canarygrid or the provider costs an agent is not on the
//! agent's clock. In each of them, more time passes than the agent's timeout allows.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::sleep;
use std::time::Duration;

use rustix::process::Signal;
use serde_json::json;

use crate::support::live_agent::{LiveAgent, read_attempts};
use crate::support::project::Project;
use crate::support::provider::{MockError, MockFault, MockProvider, MockReply};
use crate::support::wait::wait_until;

const SOLVE: &str = "echo ok > answer.txt";
const RATE_LIMIT: MockError = MockError {
    status: 429,
    anthropic_type: "rate_limit_error",
    openai_code: "rate_limit_exceeded",
    message: "Slow down.",
};

fn longer_than_timeout(agent: LiveAgent) -> Duration {
    agent.short_timeout() + Duration::from_secs(1)
}

#[track_caller]
fn assert_all_passed_in_time(project: &Project, agent: LiveAgent) {
    for trial in project.read_trials("run") {
        assert_eq!(trial["outcome"], "passed", "{trial}");
        for metric in ["duration_ms", "latency_ms_p95"] {
            let time = Duration::from_secs_f64(trial[metric].as_f64().unwrap() / 1000.0);
            assert!(time < agent.short_timeout(), "{trial}");
        }
    }
}

fn check_wait_for_a_slot(agent: LiveAgent) {
    const TRIALS: u32 = 4;

    let mut project = LiveAgent::create_project(agent.short_timeout());
    let tool_calls = [agent.shell_call(SOLVE)];
    let provider = MockProvider::start(&mut project, agent.protocol(), move |request| {
        if request.offers_tools() && request.count_tool_results() == 0 {
            sleep(longer_than_timeout(agent) / TRIALS);
        }
        MockReply::next_of(&tool_calls, request)
    });
    let mut settings = provider.settings();
    settings["max_concurrent_calls"] = json!(1);
    project.update_settings(json!({"providers": {"test": settings}}));

    project
        .run(&format!("{} --trials {TRIALS} --jobs {TRIALS}", agent.run_command()))
        .expect_code(0);

    assert_all_passed_in_time(&project, agent);
    assert_eq!(read_attempts(&project).len(), TRIALS as usize);
}

/// A harness may wait by itself, ask again at once, or give up. The trial passes in every case.
fn check_retry_after(agent: LiveAgent) {
    let mut project = LiveAgent::create_project(agent.short_timeout());
    let tool_calls = [agent.shell_call(SOLVE)];
    let has_refused = AtomicBool::new(false);
    MockProvider::start(&mut project, agent.protocol(), move |request| {
        let reply = MockReply::next_of(&tool_calls, request);
        if request.count_tool_results() > 0 && !has_refused.swap(true, Ordering::SeqCst) {
            let seconds = longer_than_timeout(agent).as_secs();
            return reply.with_fault(MockFault::RetryAfter(RATE_LIMIT, seconds));
        }
        reply
    });

    project.run(&agent.run_command()).expect_code(0);

    assert_all_passed_in_time(&project, agent);
}

fn check_stop_of_the_process(agent: LiveAgent) {
    let mut project = LiveAgent::create_project(agent.short_timeout());
    let tool_calls = [agent.shell_call(SOLVE)];
    let is_stopped = Arc::new(AtomicBool::new(false));
    let provider_sees_stop = Arc::clone(&is_stopped);
    let provider = MockProvider::start(&mut project, agent.protocol(), move |request| {
        wait_until("canarygrid is stopped", || provider_sees_stop.load(Ordering::SeqCst));
        MockReply::next_of(&tool_calls, request)
    });

    let mut run = project.start(&agent.run_command());
    wait_until("the agent calls its model", || provider.request_count() > 0);
    run.send(Signal::STOP);
    is_stopped.store(true, Ordering::SeqCst);
    sleep(longer_than_timeout(agent));
    run.send(Signal::CONT);
    run.wait().expect_code(0);

    assert_all_passed_in_time(&project, agent);
    assert_eq!(read_attempts(&project).len(), 1);
}

#[test]
fn waiting_for_a_slot_is_not_on_the_agents_clock() {
    check_wait_for_a_slot(LiveAgent::Stock);
}

#[test]
fn a_stop_of_the_whole_process_is_not_on_the_agents_clock() {
    check_stop_of_the_process(LiveAgent::Stock);
}

#[test]
#[ignore = "each case lasts longer than a real harness's timeout"]
fn no_wait_is_on_a_real_harnesss_clock() {
    LiveAgent::test_each(&LiveAgent::ALL, check_retry_after);
    LiveAgent::test_each(&LiveAgent::REAL, check_stop_of_the_process);
    for agent in LiveAgent::REAL {
        check_wait_for_a_slot(agent);
    }
}
