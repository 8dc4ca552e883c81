//! These tests check that each fault of a provider has the same outcome with every agent and
//! protocol. The faults that a real harness retries until its timeout are in the ignored tests.

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use serde_json::json;
use walkdir::WalkDir;

use crate::support::live_agent::{AMPLE_TIMEOUT, LiveAgent, read_attempts};
use crate::support::provider::MockFault::{
    BreaksOff, InDocument, InStream, NeverAnswers, Stalls, Status,
};
use crate::support::provider::{
    API_KEY, API_KEY_VARIABLE, MockError, MockFault, MockProvider, MockReply,
};
use crate::support::servers::{Server, Worker};

const SOLVE: &str = "echo ok > answer.txt";

const USAGE_LIMIT: MockError = MockError {
    status: 400,
    anthropic_type: "invalid_request_error",
    openai_code: "billing_hard_limit_reached",
    message: "You have reached your specified API usage limits.",
};
const NO_QUOTA: MockError = MockError {
    status: 429,
    anthropic_type: "rate_limit_error",
    openai_code: "insufficient_quota",
    message: "You exceeded your current quota.",
};
const OVERLOADED: MockError = MockError {
    status: 529,
    anthropic_type: "overloaded_error",
    openai_code: "server_error",
    message: "We are overloaded.",
};
const TOO_LONG: MockError = MockError {
    status: 400,
    anthropic_type: "invalid_request_error",
    openai_code: "context_length_exceeded",
    message: "prompt is too long: 250000 tokens > 200000 maximum",
};
const MALFORMED: MockError = MockError {
    status: 400,
    anthropic_type: "invalid_request_error",
    openai_code: "invalid_value",
    message: "messages.1.content: Field required",
};
const REVOKED_KEY: MockError = MockError {
    status: 401,
    anthropic_type: "authentication_error",
    openai_code: "invalid_api_key",
    message: "This key has been revoked.",
};

/// What a fault means for the run.
#[derive(Clone, Copy)]
enum Expected {
    /// The attempt is an infrastructure error, and the next one is the result.
    Retried,
    /// The attempt is the result, and the agent has failed.
    Scored,
    /// The attempt is an infrastructure error, and no other is made.
    StopsRun,
}

/// Runs a trial whose first attempt meets `fault` in every call after its first tool call, and
/// checks that this attempt's explanation holds `words`.
fn check_fault(agents: &[LiveAgent], fault: MockFault, expected: Expected, words: &str) {
    LiveAgent::test_each(agents, |agent| {
        let mut project = LiveAgent::create_project(choose_timeout(agent, fault));
        let tool_calls = [agent.shell_call("echo begun"), agent.shell_call(SOLVE)];
        let has_failed = AtomicBool::new(false);
        let run_folder = project.path("run");
        MockProvider::start(&mut project, agent.protocol(), move |request| {
            let reply = MockReply::next_of(&tool_calls, request);
            let is_past_first_call =
                request.count_tool_results() > 0 || has_failed.load(Ordering::SeqCst);
            if is_past_first_call && !has_second_attempt(&run_folder) {
                has_failed.store(true, Ordering::SeqCst);
                return reply.with_fault(fault);
            }
            reply
        });

        let output = project.run(&agent.run_command());

        let attempts = read_attempts(&project);
        let outcomes: Vec<_> = attempts
            .iter()
            .map(|attempt| json!([attempt["outcome"]["status"], attempt["outcome"]["reason"]]))
            .collect();
        let not_scored = json!(["infrastructure_error", "provider"]);
        let (code, expected_outcomes) = match expected {
            Expected::Retried => (0, vec![not_scored, json!(["passed", null])]),
            Expected::Scored => (0, vec![json!(["failed", "agent_crashed"])]),
            Expected::StopsRun => (4, vec![not_scored]),
        };
        assert_eq!(outcomes, expected_outcomes, "{fault:?}: {output:?}");
        let detail = attempts[0]["outcome"]["detail"].as_str().unwrap();
        assert!(detail.contains(words), "{fault:?}: {detail}");
        output.expect_code(code);
    });
}

/// Returns a short timeout if the agent may wait or retry until it is stopped.
fn choose_timeout(agent: LiveAgent, fault: MockFault) -> Duration {
    match (agent, fault) {
        (LiveAgent::ClaudeCode, _) | (_, NeverAnswers | Stalls) => agent.short_timeout(),
        _ => AMPLE_TIMEOUT,
    }
}

/// The coordinator makes an attempt's folder before it assigns the attempt.
fn has_second_attempt(run_folder: &Path) -> bool {
    WalkDir::new(run_folder).into_iter().flatten().any(|entry| entry.file_name() == "attempt-2")
}

#[test]
fn a_usage_limit_with_the_status_400_is_not_scored() {
    check_fault(&LiveAgent::ALL, Status(USAGE_LIMIT), Expected::Retried, USAGE_LIMIT.message);
}

#[test]
fn an_error_of_length_inside_a_stream_is_scored() {
    check_fault(&LiveAgent::ALL, InStream(TOO_LONG), Expected::Scored, TOO_LONG.message);
}

#[test]
fn a_key_that_is_revoked_in_mid_trial_stops_the_run() {
    check_fault(&LiveAgent::ALL, Status(REVOKED_KEY), Expected::StopsRun, REVOKED_KEY.message);
}

#[test]
fn a_provider_that_never_answers_the_stock_agent_is_not_scored() {
    check_fault(&[LiveAgent::Stock], NeverAnswers, Expected::Retried, "did not answer");
}

/// Checks `error` with a status, inside a stream, and as the body of a 200.
fn check_error_in_every_place(error: MockError, expected: Expected) {
    for fault in [Status(error), InStream(error), InDocument(error)] {
        check_fault(&LiveAgent::ALL, fault, expected, error.message);
    }
}

#[test]
#[ignore = "the harnesses retry for a long time"]
fn no_error_of_the_account_is_scored_wherever_it_appears() {
    check_error_in_every_place(USAGE_LIMIT, Expected::Retried);
    check_error_in_every_place(NO_QUOTA, Expected::Retried);
}

#[test]
#[ignore = "the harnesses retry for a long time"]
fn an_overloaded_provider_is_not_scored_wherever_it_says_so() {
    check_error_in_every_place(OVERLOADED, Expected::Retried);
}

#[test]
#[ignore = "the harnesses retry for a long time"]
fn every_error_of_length_or_shape_is_scored_wherever_it_appears() {
    check_error_in_every_place(TOO_LONG, Expected::Scored);
    check_error_in_every_place(MALFORMED, Expected::Scored);
}

#[test]
#[ignore = "the harnesses wait until their timeout"]
fn a_reply_that_does_not_arrive_whole_is_not_scored() {
    for (fault, words) in
        [(NeverAnswers, "did not answer"), (Stalls, "did not answer"), (BreaksOff, "broke off")]
    {
        check_fault(&LiveAgent::ALL, fault, Expected::Retried, words);
    }
}

#[test]
#[ignore = "it completes the table of faults"]
fn a_refused_key_stops_the_run_although_the_status_is_200() {
    for fault in [InStream(REVOKED_KEY), InDocument(REVOKED_KEY)] {
        check_fault(&LiveAgent::ALL, fault, Expected::StopsRun, REVOKED_KEY.message);
    }
}

#[test]
fn a_wrong_key_stops_a_run_on_a_grid_and_the_right_one_resumes_it() {
    let agent = LiveAgent::Stock;
    let mut project = LiveAgent::create_project(AMPLE_TIMEOUT);
    let provider = MockProvider::start_with_calls(
        &mut project,
        agent.protocol(),
        vec![agent.shell_call(SOLVE)],
    );
    let _coordinator = Server::start_default_coordinator(&mut project, "");
    let worker_flags = "--jobs 1";
    let run = format!("{} --trials 3", agent.run_command());

    project.set_env(API_KEY_VARIABLE, "sk-a-wrong-key");
    let worker = Worker::start(&project, "wrong", worker_flags);
    project
        .run(&run)
        .expect_code(4)
        .expect_stderr(&format!("stopped on worker {}: the provider answered 401", worker.name))
        .expect_stderr("the same command with --out run resumes");
    assert_eq!(provider.request_count(), 1);
    assert_eq!(read_attempts(&project).len(), 1);
    drop(worker);

    project.set_env(API_KEY_VARIABLE, API_KEY);
    let _worker = Worker::start(&project, "right", worker_flags);
    project.run(&run).expect_code(0).expect_stdout("3 passed");
}
