//! These tests record a live run, and replay its model replies to another version of the harness.

use serde_json::json;

use crate::support::agent::stock_agent_script;
use crate::support::project::Project;
use crate::support::provider::{API_KEY_VARIABLE, MockProtocol, MockProvider, MockReply};
use crate::support::versions::{
    AIDER, CLAUDE_CODE_2_1_59, CLAUDE_CODE_2_1_71, CLAUDE_CODE_2_1_123,
};

const ANSWER_PATH: &str = "/workspace/answer.txt";

/// Creates a project whose `answer.txt` has to be changed from `no` to `ok`.
fn create_project() -> Project {
    let project = Project::with_docker();
    project.write_scenario(json!({}));
    project.write("task/workspace/answer.txt", "no\n");
    project
}

/// Records a live trial of `arm` in the folder `live`. It then removes the key, which a replay
/// must not need.
fn record(project: &mut Project, arm: &str) {
    project
        .run(&format!("run --arm {arm} --scenario task --out live"))
        .expect_code(0)
        .expect_stdout("1 passed");
    project.remove_env(API_KEY_VARIABLE);
}

fn call_claude_bash(command: &str) -> MockReply {
    MockReply::tool_call("Bash", json!({"command": command}))
}

fn call_claude_edit() -> MockReply {
    let edit = json!({"file_path": ANSWER_PATH, "old_string": "no", "new_string": "ok"});
    MockReply::tool_call("Edit", edit)
}

fn read_patch(project: &Project, run: &str, arm: &str) -> String {
    project.read(&format!("{run}/trials/{arm}/task/1/attempt-1/patch.diff"))
}

#[test]
fn a_recording_replays_on_other_versions_to_the_same_patch_with_no_provider() {
    let mut project = create_project();
    let tool_calls = vec![
        call_claude_bash("ls"),
        MockReply::tool_call("Read", json!({"file_path": ANSWER_PATH})),
        call_claude_edit(),
        call_claude_bash("true"),
    ];
    let provider =
        MockProvider::start_with_calls(&mut project, MockProtocol::AnthropicMessages, tool_calls);
    record(&mut project, CLAUDE_CODE_2_1_123);
    let requests_while_recording = provider.request_count();

    let arms = format!("{CLAUDE_CODE_2_1_59} {CLAUDE_CODE_2_1_71}");
    project
        .run(&format!("run --arm {arms} --mode replay --recording live --out replay"))
        .expect_code(0)
        .expect_stdout("2 replays: 2 reached the recorded patch, 0 diverged");

    let recorded_patch = read_patch(&project, "live", CLAUDE_CODE_2_1_123);
    assert!(recorded_patch.contains("+ok"), "{recorded_patch}");
    assert_eq!(read_patch(&project, "replay", CLAUDE_CODE_2_1_59), recorded_patch);
    assert_eq!(provider.request_count(), requests_while_recording);

    // Another harness has other tools, so it cannot use this recording.
    project
        .run(&format!("run --arm {AIDER} --recording live"))
        .expect_code(2)
        .expect_stderr("choose a version of claude-code");
}

#[test]
fn an_edit_after_cat_diverges_on_an_older_version_at_that_step() {
    let mut project = create_project();
    let tool_calls = vec![call_claude_bash("cat answer.txt"), call_claude_edit()];
    MockProvider::start_with_calls(&mut project, MockProtocol::AnthropicMessages, tool_calls);
    record(&mut project, CLAUDE_CODE_2_1_123);

    project
        .run(&format!("run --arm {CLAUDE_CODE_2_1_71} --mode replay --recording live"))
        .expect_code(0)
        .expect_stdout("diverged at step 2 (Edit): it failed");
}

#[test]
fn a_file_that_ends_up_different_is_traced_to_the_call_that_wrote_it() {
    let mut project = create_project();
    project.write_agent("agent.yaml", &stock_agent_script());
    let write_random_file = "echo ok > answer.txt; head -c 9 /dev/urandom | base64 > nonce.txt";
    let tool_calls = vec![MockReply::bash("ls"), MockReply::bash(write_random_file)];
    MockProvider::start_with_calls(&mut project, MockProtocol::OpenaiChat, tool_calls);
    record(&mut project, "agent.yaml");

    project
        .run("run --arm agent.yaml --recording live")
        .expect_code(0)
        .expect_stdout("diverged at step 2 (bash): nonce.txt ends up different");
}
