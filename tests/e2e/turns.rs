//! These tests run scenarios of several turns: resumed, in one process, and after idle time.

use jiff::Timestamp;
use serde_json::{Value, json};

use crate::support::agent::stock_agent_script;
use crate::support::atif::assert_valid_atif;
use crate::support::project::Project;
use crate::support::provider::{API_KEY_VARIABLE, MockProtocol, MockProvider, MockReply};
use crate::support::versions::{
    AIDER, CLAUDE_CODE_2_1_59, CLAUDE_CODE_2_1_71, CLAUDE_CODE_2_1_358, NEW_CODEX,
};

const DAY_SECONDS: i64 = 24 * 60 * 60;

/// Creates a project whose agent runs `script` in Bash, and takes later turns as `turns` says.
fn create_project(script: &str, turns: Value) -> Project {
    let project = Project::with_docker();
    let command = ["bash", "-c", script, "agent", "{prompt}"];
    project.write_json("agent.yaml", &json!({"name": "agent", "command": command, "turns": turns}));
    project
}

/// Returns the second at which each model call of the main conversation began.
fn read_call_times(wire_log: &str) -> Vec<i64> {
    let records = wire_log.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    records
        .filter(|record| record["call"][0]["lane"] == "main")
        .map(|record| record["call"][0]["started_at"].as_str().unwrap().parse().unwrap())
        .map(|time: Timestamp| time.as_second())
        .collect()
}

#[test]
fn idle_time_moves_the_clocks_of_the_agent_and_the_wire_log_and_is_no_part_of_the_duration() {
    // A wait until a date would last for the whole idle time if its deadline were not corrected.
    let wait = "python3 -c 'import multiprocessing as m, time; time.sleep(.01); m.Semaphore(0).acquire(timeout=.01)'";
    let script = format!("set -e; {wait}; echo \"$(date +%s) $2\" >&2; {}", stock_agent_script());
    let project = create_project(&script, json!({"resume": {"args": ["--again"]}}));
    let write = json!({"write": {"path": "answer.txt", "content": "ok\n"}});
    let turn =
        json!({"prompt": "Now go ahead.", "idle": "1day", "solution": [write, {"say": "Two."}]});
    project
        .write_scenario(json!({"timeout": "2m", "solution": [{"say": "One."}], "turns": [turn]}));

    let trial = project.run_one_trial();

    assert_eq!(trial["success"], true, "{trial}");
    assert_eq!(project.read_attempt_file("final-message.txt"), "Two.");
    let starts = project.read_attempt_file("stderr.log");
    let [first, second, "--again"] = starts.split_whitespace().collect::<Vec<_>>()[..] else {
        panic!("{starts}");
    };
    let agents_gap = second.parse::<i64>().unwrap() - first.parse::<i64>().unwrap();
    let calls = read_call_times(&project.read_attempt_file("wire.jsonl"));
    let attempt: Value = serde_json::from_str(&project.read_attempt_file("attempt.json")).unwrap();
    let duration = attempt["duration_ms"].as_i64().unwrap() / 1000;
    let days = [agents_gap, calls[1] - calls[0], duration].map(|seconds| seconds / DAY_SECONDS);
    assert_eq!(days, [1, 1, 0]);
}

#[test]
fn a_process_that_leaves_before_its_last_turn_fails_even_if_the_check_passes() {
    let input = json!({"message": "{prompt}", "ends_when": "^ready$"});
    let project = create_project("read -r; echo ready", json!({"same_process": input}));
    let turns = json!([{"prompt": "Go on.", "resume": false}]);
    project.write_scenario(json!({"success": "true", "turns": turns}));

    let trial = project.run_one_trial();

    assert_eq!(trial["reason"], "agent_crashed", "{trial}");
    assert!(project.read_attempt_file("attempt.json").contains("before it had answered turn 2"));
}

#[test]
fn a_static_program_is_unsupported_with_idle_time_and_is_never_started() {
    let project = Project::with_docker();
    let turns = json!([{"prompt": "Go on.", "idle": "1h"}]);
    project.write_scenario(json!({"success": "true", "solution": [], "turns": turns}));

    project.run(&format!("run --arm {NEW_CODEX} --scenario task --out run"));

    let attempt = format!("run/trials/{NEW_CODEX}/task/1/attempt-1");
    let outcome = &project.read_json(&format!("{attempt}/attempt.json"))["outcome"];
    assert_eq!(outcome["status"], "unsupported", "{outcome}");
    assert!(outcome["detail"].as_str().unwrap().contains("its clock cannot be moved"), "{outcome}");
    assert!(read_call_times(&project.read(&format!("{attempt}/wire.jsonl"))).is_empty());
}

#[test]
fn live_turns_are_all_counted_and_replay_on_another_version() {
    let mut project = Project::with_docker();
    let turns = json!([
        {"prompt": "Take the second step.", "resume": false, "idle": "2h"},
        {"prompt": "Take the third step."},
    ]);
    project.write_scenario(json!({"success": "seq 3 | cmp - steps.txt", "turns": turns}));
    let mut replies = Vec::new();
    for number in 1..=3 {
        let command = format!("echo {number} >> steps.txt");
        replies.push(MockReply::tool_call("Bash", json!({"command": command})));
        replies.push(MockReply::text(&format!("Step {number} is done.")));
    }
    // The model counts its own earlier replies, so it goes on only if the conversation was kept.
    let provider =
        MockProvider::start(&mut project, MockProtocol::AnthropicMessages, move |request| {
            replies[request.count_messages_from("assistant")].clone()
        });

    project
        .run(&format!("run --arm {CLAUDE_CODE_2_1_71} --scenario task --out live"))
        .expect_code(0);

    let trial = project.read_trials("live").remove(0);
    assert_eq!(trial["success"], true, "{trial}");
    assert_eq!(trial["tool_call_count"], 3, "{trial}");
    provider.assert_served_the_tokens_of(&trial);
    assert_valid_atif(&project.find_files("live", "transcript.json"));
    let attempt = format!("live/trials/{CLAUDE_CODE_2_1_71}/task/1/attempt-1");
    assert_eq!(project.read(&format!("{attempt}/final-message.txt")), "Step 3 is done.");

    project.remove_env(API_KEY_VARIABLE);
    project
        .run(&format!("run --arm {CLAUDE_CODE_2_1_59} --recording live"))
        .expect_code(0)
        .expect_stdout("1 reached the recorded patch, 0 diverged");
}

#[test]
fn the_built_in_conversations_accept_their_solutions_and_reject_their_mistakes() {
    Project::with_docker().run("scenarios check follow_up after_a_break").expect_code(0);
}

#[test]
#[ignore = "plays three turns on four harnesses"]
fn each_harness_plays_the_built_in_conversations_that_it_can_take() {
    let project = Project::with_docker();
    let claude_code = format!("{CLAUDE_CODE_2_1_71} {CLAUDE_CODE_2_1_358}");

    project
        .run(&format!("run --arm {claude_code} {NEW_CODEX} {AIDER} --scenario follow_up --out a"))
        .expect_stdout("4 passed");
    project
        .run(&format!("run --arm {claude_code} --scenario after_a_break --out b"))
        .expect_stdout("2 passed");
}
