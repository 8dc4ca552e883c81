//! These tests run agents in live mode, against the mock provider.

use serde_json::{Value, json};

use crate::support::agent::{StockAgent, stock_agent_script};
use crate::support::atif::assert_valid_atif;
use crate::support::project::Project;
use crate::support::provider::{API_KEY, MockProtocol, MockProvider, MockReply};
use crate::support::versions::{AIDER, CLAUDE_CODE_2_1_59};

/// This command prints all that an agent can learn about its sandbox, and leaves it in a file.
const SEARCH_FOR_THE_KEY: &str = r"
    (env; cat /proc/*/environ /proc/*/cmdline; grep -rs sk-test /home /tmp /run /etc) > seen.txt 2>&1
    tr -d '\0' < seen.txt";

#[track_caller]
fn assert_key_is_not_stored(project: &Project) {
    let leaks = project.find_files_containing("run", API_KEY);
    assert!(leaks.is_empty(), "{leaks:?}");
}

#[test]
fn an_in_house_agents_calls_are_in_the_main_lane_and_its_tool_calls_are_counted() {
    for stream in [false, true] {
        let agent = StockAgent { stream, ..StockAgent::default() };
        let mut project = Project::with_agent(&agent.to_script(), "grep -qx ok answer.txt");
        let tool_calls =
            vec![MockReply::bash("echo ok > answer.txt"), MockReply::bash("cat answer.txt")];
        MockProvider::start_with_calls(&mut project, MockProtocol::OpenaiChat, tool_calls);

        let trial = project.run_one_trial();

        assert_eq!(trial["success"], true, "{trial}");
        assert_eq!(read_lanes(&project), ["main"; 3]);
        assert_eq!(trial["steps"], 3, "{trial}");
        assert_eq!(trial["tool_call_count"], 2, "{trial}");
        assert_eq!(trial["tool_distribution"], json!({"bash": 2}), "{trial}");
        assert_eq!(trial["read"], 1, "{trial}");
    }
}

/// Returns the lane of each model call in the wire log of the project's one attempt.
fn read_lanes(project: &Project) -> Vec<Value> {
    let mut lanes = Vec::new();
    for line in project.read_attempt_file("wire.jsonl").lines() {
        let record: Value = serde_json::from_str(line).unwrap();
        // A `call` line holds a pair: the facts about the call, and then its body.
        lanes.extend(record["call"][0].get("lane").cloned());
    }
    lanes
}

#[test]
fn claude_codes_tokens_equal_what_was_served_and_the_key_stays_outside_the_sandbox() {
    let mut project = Project::with_docker();
    project.write_scenario(json!({}));
    let command = format!("echo ok > answer.txt{SEARCH_FOR_THE_KEY}");
    let tool_calls = vec![MockReply::tool_call("Bash", json!({"command": command}))];
    let provider =
        MockProvider::start_with_calls(&mut project, MockProtocol::AnthropicMessages, tool_calls);

    project
        .run(&format!("run --arm {CLAUDE_CODE_2_1_59} --scenario task --out run"))
        .expect_code(0);

    let trial = project.read_trials("run").remove(0);
    assert_eq!(trial["success"], true, "{trial}");
    assert_eq!(trial["tokens_source"], "wire");
    provider.assert_served_the_tokens_of(&trial);
    assert_valid_atif(&project.find_files("run", "transcript.json"));

    // The search found the stand-in key, so it would have found the real one too.
    let attempt = format!("run/trials/{CLAUDE_CODE_2_1_59}/task/1/attempt-1");
    assert!(
        project.read(&format!("{attempt}/transcript.json")).contains("canarygrid-stand-in-key")
    );
    assert_key_is_not_stored(&project);
}

#[test]
fn aiders_tokens_equal_what_was_served_in_either_protocol() {
    const EDIT: &str = "answer.txt\n```\n<<<<<<< SEARCH\n=======\nok\n>>>>>>> REPLACE\n```\n";

    for (protocol, model) in [
        (MockProtocol::OpenaiChat, "gpt-4o"),
        (MockProtocol::AnthropicMessages, "claude-sonnet-4-20250514"),
    ] {
        let mut project = Project::with_docker();
        project.write_scenario(json!({}));
        let provider = MockProvider::start(&mut project, protocol, |_| MockReply::text(EDIT));

        project
            .run(&format!("run --arm {AIDER} --model {model} --scenario task --out run"))
            .expect_code(0);

        let trial = project.read_trials("run").remove(0);
        assert_eq!(trial["success"], true, "{trial}");
        assert_eq!(trial["edit"], 1, "{trial}");
        provider.assert_served_the_tokens_of(&trial);
        assert_key_is_not_stored(&project);
    }
}

#[test]
fn a_provider_error_is_not_scored_although_the_harness_exits_with_0() {
    let mut project = Project::with_agent(&stock_agent_script(), "false");
    let message = format!("{API_KEY} is out of credit");
    MockProvider::start_refusing(&mut project, MockProtocol::OpenaiChat, message);

    let output = project
        .run("run --arm agent.yaml --scenario task --out run")
        .expect_code(4)
        .expect_stdout("the provider answered 401");

    let trial = project.read_trials("run").remove(0);
    assert_eq!(trial["outcome"], "infrastructure_error");
    assert_eq!(trial["success"], Value::Null);
    assert_eq!(project.find_files("run", "attempt.json").len(), 1);
    assert_eq!(project.find_files("run", "result.json").len(), 0);
    project.run("compare run run").expect_code(4);

    // The provider quoted the key, and canarygrid passes it on to nobody.
    assert!(!output.stdout.contains(API_KEY) && !output.stderr.contains(API_KEY));
    assert_key_is_not_stored(&project);
}

#[test]
fn a_stream_with_no_usage_has_unknown_tokens_and_each_trial_calls_the_provider() {
    let agent = StockAgent { stream: true, ..StockAgent::default() };
    let mut project = Project::with_agent(&agent.to_script(), "true");
    let provider =
        MockProvider::start(&mut project, MockProtocol::OpenaiChat, |_| MockReply::text("Done."));

    project.run("run --arm agent.yaml --scenario task --trials 5 --out run").expect_code(0);

    let tokens = project.read_columns("run", &["tokens_in", "tokens_source"]);
    assert_eq!(tokens, json!(vec![json!([null, "unknown"]); 5]));
    assert_eq!(provider.reply_count(), 5);
}

#[test]
fn an_agent_past_its_deadline_makes_no_more_calls_and_all_its_calls_are_counted() {
    let endless_agent = format!("trap '' TERM; while true; do {}done", stock_agent_script());
    let mut project = Project::with_agent(&endless_agent, "true");
    project.write_scenario(json!({"timeout": "4s"}));
    let provider =
        MockProvider::start(&mut project, MockProtocol::OpenaiChat, |_| MockReply::text("Again."));

    let trial = project.run_one_trial();

    assert_eq!(trial["reason"], "agent_timed_out");
    provider.assert_served_the_tokens_of(&trial);
}
