//! These tests run real harnesses on each cloud's platform, against servers on loopback.
//!
//! Every credential is a dummy that the test passes in, and no chain may look for any other.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use crate::support::bedrock::{self, ACCESS_KEY, REGION, SECRET_KEY, SESSION_TOKEN};
use crate::support::http::{self, HttpRequest, HttpResponse};
use crate::support::project::Project;
use crate::support::provider::{MockProtocol, MockProvider, MockReply};
use crate::support::versions::{CLAUDE_CODE_2_1_123, NEW_CODEX, NEW_COPILOT};

/// Each task prints the environment, so that a credential in the sandbox would reach the run's files.
const COMMAND: &str = "env; echo ok > answer.txt";

fn create_project() -> Project {
    let mut project = Project::with_docker();
    project.write_scenario(json!({}));
    let refusing_port = http::serve(|_| HttpResponse::bytes("").with_status(404));
    project.set_env("HOME", project.folder().display().to_string());
    project.set_env("AWS_EC2_METADATA_DISABLED", "true");
    project.set_env("GCE_METADATA_HOST", format!("127.0.0.1:{refusing_port}"));
    project.set_env("AZURE_TOKEN_CREDENTIALS", "dev");
    project.set_env("PATH", project.path("bin").display().to_string());
    project.set_env("no_proxy", "127.0.0.1");
    project
}

fn start_bedrock(project: &mut Project, shell_tool: &str) -> MockProvider {
    project.set_env("AWS_ACCESS_KEY_ID", ACCESS_KEY);
    project.set_env("AWS_SECRET_ACCESS_KEY", SECRET_KEY);
    project.set_env("AWS_SESSION_TOKEN", SESSION_TOKEN);
    let settings = json!({"platform": "bedrock", "region": REGION});
    let calls = vec![MockReply::tool_call(shell_tool, json!({"command": COMMAND}))];
    MockProvider::start_behind(
        project,
        MockProtocol::AnthropicMessages,
        calls,
        settings,
        bedrock::answer,
    )
}

fn start_claude_behind(
    project: &mut Project,
    settings: Value,
    front: impl Fn(&HttpRequest, &dyn Fn(&str, Vec<u8>) -> HttpResponse) -> HttpResponse
    + Send
    + Sync
    + 'static,
) -> MockProvider {
    let calls = vec![MockReply::tool_call("Bash", json!({"command": COMMAND}))];
    MockProvider::start_behind(project, MockProtocol::AnthropicMessages, calls, settings, front)
}

/// Runs one live trial, and checks its tokens, its price, and that none of `secrets` was stored.
#[track_caller]
fn check_live_trial(project: &Project, provider: &MockProvider, arm: &str, secrets: &[&str]) {
    project
        .run(&format!("run --arm {arm} --scenario task --out run"))
        .expect_code(0)
        .expect_stdout("1 passed");

    let trial = project.read_trials("run").remove(0);
    provider.assert_served_the_tokens_of(&trial);
    assert!(trial["cost_usd"].as_f64().unwrap() > 0.0, "{trial}");
    for secret in secrets {
        let leaks = project.find_files_containing("run", secret);
        assert!(leaks.is_empty(), "{leaks:?}");
    }
}

#[test]
fn claude_code_runs_live_on_bedrock_with_signatures_that_botocore_accepts() {
    let mut project = create_project();
    let provider = start_bedrock(&mut project, "Bash");

    check_live_trial(
        &project,
        &provider,
        CLAUDE_CODE_2_1_123,
        &[ACCESS_KEY, SECRET_KEY, SESSION_TOKEN],
    );
    assert!(!project.find_files_containing("run", "invoke-with-response-stream").is_empty());

    project
        .run(&format!("run --arm {CLAUDE_CODE_2_1_123} --recording run"))
        .expect_code(0)
        .expect_stdout("1 reached the recorded patch");
}

#[test]
fn a_harness_with_no_mode_for_bedrock_runs_there_too() {
    let mut project = create_project();
    let provider = start_bedrock(&mut project, "bash");

    let arm = format!("{NEW_COPILOT} --model us.anthropic.claude-sonnet-4-5-20250929-v1:0");
    check_live_trial(&project, &provider, &arm, &[SESSION_TOKEN]);
}

#[test]
fn wrong_or_missing_keys_for_bedrock_stop_the_run_and_are_not_quoted() {
    let mut project = create_project();
    start_bedrock(&mut project, "Bash");
    let run = format!("run --arm {CLAUDE_CODE_2_1_123} --scenario task --out");

    project.set_env("AWS_SECRET_ACCESS_KEY", "another-dummy-secret");
    let output =
        project.run(&format!("{run} wrong")).expect_code(4).expect_stderr("does not match");
    assert!(!output.stderr.contains(SESSION_TOKEN));
    assert!(project.find_files_containing("wrong", SESSION_TOKEN).is_empty());

    project.remove_env("AWS_ACCESS_KEY_ID");
    project.run(&format!("{run} missing")).expect_code(4).expect_stderr("no credentials for AWS");
}

#[test]
fn claude_code_runs_live_on_vertex_with_a_token_from_a_login() {
    const TOKEN: &str = "dummy-google-access-token";
    const REFRESH_TOKEN: &str = "dummy-google-refresh-token";

    let mut project = create_project();
    let token_port = http::serve(|request| {
        assert!(String::from_utf8_lossy(&request.body).contains(REFRESH_TOKEN));
        HttpResponse::json(
            &json!({"access_token": TOKEN, "token_type": "Bearer", "expires_in": 3600}),
        )
    });
    let login = json!({
        "type": "authorized_user",
        "client_id": "dummy",
        "client_secret": "dummy",
        "refresh_token": REFRESH_TOKEN,
        "token_uri": format!("http://127.0.0.1:{token_port}/token"),
    });
    project.write_json("login.json", &login);
    project.set_env("GOOGLE_APPLICATION_CREDENTIALS", "login.json");

    let settings = json!({"platform": "vertex", "project": "shop", "region": "us-east5"});
    let provider = start_claude_behind(&mut project, settings, |request, ask| {
        assert_eq!(request.headers["authorization"], format!("Bearer {TOKEN}"));
        let models = "/v1/projects/shop/locations/us-east5/publishers/anthropic/models/";
        let (model, _operation) =
            request.target.strip_prefix(models).unwrap().split_once(':').unwrap();
        let mut body: Value = serde_json::from_slice(&request.body).unwrap();
        assert_eq!(body["anthropic_version"], "vertex-2023-10-16");
        if model == "count-tokens" {
            return ask("/v1/messages/count_tokens", request.body.clone());
        }
        assert!(body.get("model").is_none());
        body["model"] = json!(model);
        ask("/v1/messages", body.to_string().into())
    });

    check_live_trial(&project, &provider, CLAUDE_CODE_2_1_123, &[TOKEN, REFRESH_TOKEN]);
    assert!(!project.find_files_containing("run", ":streamRawPredict").is_empty());

    // A CI's secret often holds the file's content, where the library expects its path.
    project.set_env("GOOGLE_APPLICATION_CREDENTIALS", login.to_string());
    let run = format!("run --arm {CLAUDE_CODE_2_1_123} --scenario task --out pasted");
    let run = project.run(&run).expect_code(4).expect_stderr("no credentials for Google Cloud");
    let doctor = project.run("doctor").expect_stdout("takes the path of a file");
    assert!(!(run.stderr + &doctor.stdout).contains(REFRESH_TOKEN));
    assert!(project.find_files_containing("pasted", REFRESH_TOKEN).is_empty());
}

#[test]
fn claude_code_runs_live_on_foundry_and_a_token_that_is_about_to_expire_is_renewed() {
    // This stands in for Azure's own command. Each of its tokens is new, and has already expired.
    const AZ: &str = r#"#!/bin/sh
echo "{\"accessToken\": \"dummy-entra-$$\", \"expires_on\": 1700000000, \"tokenType\": \"Bearer\"}""#;

    let mut project = create_project();
    project.write("bin/az", AZ);
    fs::set_permissions(project.path("bin/az"), Permissions::from_mode(0o755)).unwrap();

    let tokens = Arc::new(Mutex::new(Vec::new()));
    let seen = Arc::clone(&tokens);
    let provider =
        start_claude_behind(&mut project, json!({"platform": "foundry"}), move |request, ask| {
            assert!(!request.headers.contains_key("x-api-key"));
            seen.lock().unwrap().push(request.headers["authorization"].clone());
            ask(request.target.strip_prefix("/anthropic").unwrap(), request.body.clone())
        });

    check_live_trial(&project, &provider, CLAUDE_CODE_2_1_123, &["dummy-entra-"]);
    let tokens = tokens.lock().unwrap();
    assert!(tokens[0].starts_with("Bearer dummy-entra-") && tokens[0] != tokens[1], "{tokens:?}");
}

#[test]
fn codex_runs_live_on_azure_with_a_key_and_a_dated_api() {
    const KEY: &str = "dummy-azure-key-5b1c0de5";

    let mut project = create_project();
    project.set_env("AZURE_KEY", KEY);
    let query = "?api-version=2025-04-01-preview";
    let settings = json!({"platform": "azure", "base_url": query, "api_key_env": "AZURE_KEY"});
    let calls = vec![MockReply::tool_call("exec_command", json!({"cmd": COMMAND}))];
    let protocol = MockProtocol::OpenaiResponses;
    let provider =
        MockProvider::start_behind(&mut project, protocol, calls, settings, move |request, ask| {
            assert_eq!(request.headers["api-key"], KEY);
            assert!(!request.headers.contains_key("authorization"));
            let path = request.target.strip_prefix("/openai").unwrap().strip_suffix(query).unwrap();
            ask(&format!("/v1{path}"), request.body.clone())
        });

    check_live_trial(&project, &provider, NEW_CODEX, &[KEY]);
}

#[test]
fn a_company_gateway_gets_its_bearer_token_its_headers_and_its_query() {
    const TOKEN: &str = "dummy-gateway-token-e7a94f";
    const TEAM_KEY: &str = "dummy-team-key-0de5e7";

    let mut project = create_project();
    project.set_env("TOKEN", TOKEN);
    project.set_env("TEAM_KEY", TEAM_KEY);
    let settings = json!({
        "protocol": "anthropic-messages",
        "base_url": "/llm?tenant=7",
        "bearer_token_env": "TOKEN",
        "headers": {"X-Team": "shop"},
        "headers_env": {"X-Team-Key": "TEAM_KEY"},
    });
    let provider = start_claude_behind(&mut project, settings, |request, ask| {
        let values = ["authorization", "x-team", "x-team-key"].map(|name| &request.headers[name]);
        assert_eq!(values, [format!("Bearer {TOKEN}").as_str(), "shop", TEAM_KEY]);
        assert!(request.target.ends_with("?tenant=7&beta=true"), "{}", request.target);
        ask(request.target.strip_prefix("/llm").unwrap(), request.body.clone())
    });

    check_live_trial(&project, &provider, CLAUDE_CODE_2_1_123, &[TOKEN, TEAM_KEY]);
}

#[test]
fn a_scripted_diff_shows_what_a_move_to_a_platform_changes() {
    let project = Project::with_docker();
    project.update_settings(json!({"arms": {
        "now": {"harness": CLAUDE_CODE_2_1_123},
        "aws": {"harness": CLAUDE_CODE_2_1_123, "platform": "bedrock"},
    }}));

    project
        .run("diff now aws --full")
        .expect_code(1)
        .expect_stdout("global.anthropic.claude-opus-4-6-v1")
        .expect_stdout("anthropic_beta");
    project.run("diff now aws --route direct").expect_code(2).expect_stderr("drop the route");
}
