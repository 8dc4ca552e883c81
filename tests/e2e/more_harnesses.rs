//! These tests run the real Copilot, Vibe and OpenHands in all three modes, and Antigravity as the
//! client of Gemini's protocol.

use std::time::Duration;

use serde_json::{Value, json};

use crate::support::atif::assert_valid_atif;
use crate::support::http::{self, HttpResponse};
use crate::support::project::Project;
use crate::support::provider::{MockProtocol, MockProvider, MockReply};
use crate::support::repository;
use crate::support::versions::{
    AIDER, CLAUDE_CODE_2_1_123, NEW_CODEX, NEW_COPILOT, OLD_COPILOT, OPENHANDS, VIBE,
};

const COMMAND: &str = "echo ok > answer.txt";

/// Runs `arm` live with one call of its shell tool, and replays that. Returns the project.
fn check_live_run_and_replay(arm: &str, protocol: MockProtocol, call: MockReply) -> Project {
    let mut project = Project::with_docker();
    project.write_scenario(json!({}));
    let provider = MockProvider::start_with_calls(&mut project, protocol, vec![call]);

    project.run(&format!("run --arm {arm} --scenario task --out live")).expect_stdout("1 passed");
    provider.assert_served_the_tokens_of(&project.read_trials("live")[0]);
    project
        .run(&format!("run --arm {arm} --recording live"))
        .expect_code(0)
        .expect_stdout("1 reached the recorded patch, 0 diverged");
    assert_valid_atif(&project.find_files("live", "transcript.json"));
    project
}

fn check_manifest(arm: &str) {
    let report = Project::with_docker().run(&format!("harnesses check {arm} --format json"));
    let report = report.expect_code(0).json();
    assert!(
        report["checks"].as_array().unwrap().iter().all(|check| check["state"] == "ok"),
        "{report}"
    );
}

#[test]
fn copilot_passes_its_check() {
    check_manifest(NEW_COPILOT);
}

#[test]
fn copilots_own_log_gives_the_figures_that_the_wire_does() {
    let call = MockReply::tool_call("bash", json!({"command": format!("{COMMAND}; false")}));
    let project = check_live_run_and_replay(NEW_COPILOT, MockProtocol::AnthropicMessages, call);

    let columns = ["tokens_in", "tokens_out", "cost_usd", "tool_call_count", "tool_errors"];
    let home = format!("live/trials/{NEW_COPILOT}/task/1/attempt-1/home");
    assert_eq!(project.read_columns(&home, &columns), project.read_columns("live", &columns));
    assert_eq!(project.read_trials(&home)[0]["tool_errors"], 1);
}

#[test]
fn two_copilot_releases_differ_in_their_output_limit_and_temperature() {
    Project::with_docker()
        .run(&format!("diff {OLD_COPILOT} {NEW_COPILOT}"))
        .expect_code(1)
        .expect_stdout("max_tokens")
        .expect_stdout("temperature");
}

#[test]
fn copilots_versions_go_on_from_npm_and_a_registry_that_fails_is_named() {
    let mut project = Project::without_docker();
    let port = http::serve(|request| {
        if request.target.starts_with("/down") {
            return HttpResponse::bytes("").with_status(503);
        }
        let versions = json!({"1.0.21": {}, "1.0.64": {}, "1.0.64-1": {}, "1.0.64-0": {}});
        HttpResponse::json(&json!({"dist-tags": {"latest": "1.0.64"}, "versions": versions}))
    });

    project.set_env("NPM_CONFIG_REGISTRY", format!("http://127.0.0.1:{port}"));
    let versions = project.run("harnesses versions copilot").expect_code(0).stdout;
    assert!(versions.ends_with("1.0.64-0\n1.0.64-1\n1.0.64\n"), "{versions}");

    project.set_env("NPM_CONFIG_REGISTRY", format!("http://127.0.0.1:{port}/down"));
    project
        .run("harnesses versions copilot")
        .expect_stdout("1.0.21")
        .expect_stderr("the newest versions are missing");
}

#[test]
fn vibe_passes_its_check_runs_live_and_keeps_a_users_own_settings() {
    check_manifest(VIBE);
    let call = MockReply::tool_call("bash", json!({"command": COMMAND}));
    let project = check_live_run_and_replay(VIBE, MockProtocol::OpenaiChat, call);

    project.update_settings(json!({"arms": {"mine": {"harness": VIBE, "overlay": "overlay"}}}));
    project.write("overlay/home/.vibe/config.toml", "disabled_tools = ['todo']\n");
    project.run(&format!("diff {VIBE} mine")).expect_code(1).expect_stdout("todo");

    project.write("overlay/home/.vibe/config.toml", "active_model = 'other'\n");
    project
        .run(&format!("diff {VIBE} mine"))
        .expect_code(2)
        .expect_stderr("both set `active_model`");
}

#[test]
#[ignore = "installs OpenHands"]
fn openhands_passes_its_check_and_runs_live() {
    check_manifest(OPENHANDS);
    let call =
        MockReply::tool_call("terminal", json!({"command": COMMAND, "security_risk": "LOW"}));
    check_live_run_and_replay(OPENHANDS, MockProtocol::AnthropicMessages, call);
}

#[test]
fn antigravity_plays_a_script_and_is_metered_live_in_geminis_protocol() {
    const KEY: &str = "dummy-gemini-key-51c47d";

    let mut project = Project::with_docker();
    project.write("agent.yaml", repository::read("docs/examples/harnesses/antigravity.yaml"));
    project.run("run --arm agent.yaml --scenario bug_fix --out scripted").expect_stdout("1 passed");
    let trial = project.read_trials("scripted").remove(0);
    assert_eq!(trial["tool_distribution"]["replace_file_content"], 1, "{trial}");
    assert_eq!(trial["retry_count"], 1, "{trial}");

    let port = http::serve(|request| {
        assert_eq!(request.headers["x-goog-api-key"], KEY);
        assert!(request.target.ends_with(":streamGenerateContent?alt=sse"), "{}", request.target);
        assert!(serde_json::from_slice::<Value>(&request.body).unwrap().get("stream").is_none());
        let first =
            json!({"candidates": [{"content": {"role": "model", "parts": [{"text": "Do"}]}}]});
        let last = json!({
            "candidates": [{"content": {"role": "model", "parts": [{"text": "ne."}]}, "finishReason": "STOP"}],
            "usageMetadata": {
                "promptTokenCount": 9000,
                "cachedContentTokenCount": 8000,
                "candidatesTokenCount": 7,
                "thoughtsTokenCount": 293,
            },
        });
        HttpResponse::new("text/event-stream", format!("data: {first}\r\n\r\ndata: {last}\r\n\r\n"))
    });
    let url = format!("http://127.0.0.1:{port}");
    let provider = json!({"protocol": "gemini", "base_url": url, "api_key_env": "KEY"});
    project.update_settings(json!({"mode": "live", "providers": {"google": provider}}));
    project.set_env("KEY", KEY);
    project.write_scenario(json!({"success": "true"}));

    let trial = project.run_one_trial();
    assert_eq!([&trial["tokens_in"], &trial["tokens_out"]], [9000, 300], "{trial}");
    assert!(trial["cost_usd"].as_f64().unwrap() > 0.0, "{trial}");
    assert_valid_atif(&project.find_files(".", "transcript.json"));
}

#[test]
#[ignore = "ten diffs of three harnesses"]
fn each_of_them_shows_no_change_against_itself() {
    let project = Project::with_docker();
    for arm in [NEW_COPILOT, VIBE, OPENHANDS] {
        for _ in 0..10 {
            project
                .run(&format!("diff {arm} {arm} --full"))
                .expect_code(0)
                .expect_stdout("NO CHANGE");
        }
    }
}

#[test]
#[ignore = "six harnesses on eight scenarios and all probes"]
fn one_command_puts_six_harnesses_side_by_side() {
    let project = Project::with_docker();
    let arms = [CLAUDE_CODE_2_1_123, NEW_CODEX, NEW_COPILOT, VIBE, OPENHANDS, AIDER].join(" ");

    project
        .start(&format!("run --arm {arms} --probes --out run"))
        .wait_at_most(Duration::from_hours(2))
        .expect_code(0)
        .expect_stdout("48 trials: 46 passed, 2 unsupported")
        .expect_stdout("mean of the 6 that all pass");
    let page = project.run("compare run --format html");
    let page = page.expect_stdout("Side by side").expect_stdout("agents_md");
    assert!(!page.stdout.contains("✗ n/a"), "a probe that does not apply counts as failed");
}
