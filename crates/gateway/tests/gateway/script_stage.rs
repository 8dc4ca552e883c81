//! These tests check the faults that the scripted model injects, and its rules as a strict gateway.

use serde_json::json;

use crate::scripted_model::{PROMPT, ScriptedModel, answer_calls, start_conversation};

const MESSAGES: &str = "/v1/messages";

#[tokio::test(start_paused = true)]
async fn each_fault_strikes_one_call_and_no_step_is_lost() {
    let cases = [
        ("error: {status: 529, message: Busy.}", r#""type":"overloaded_error","message":"Busy.""#),
        ("stream_error: {type: overloaded_error}", "event: error"),
        ("max_tokens", r#""stop_reason":"max_tokens""#),
        ("not_json", "<html>"),
        ("context_overflow", "prompt is too long"),
        ("empty_reply", r#""stop_reason":"end_turn""#),
        ("unknown_event", "event: canarygrid_novelty"),
        ("delay: 10m", "first-command"),
    ];
    let faults = cases.map(|(fault, _)| fault).join(", ");
    let fields =
        format!("solution: [shell: first-command]\nstage: {{faults: [disconnect, {faults}]}}");
    let model = ScriptedModel::new("claude-code", &fields);
    let mut request = start_conversation(PROMPT, &["Bash"]);
    request["stream"] = json!(true);
    let start = tokio::time::Instant::now();

    assert_eq!(model.post(MESSAGES, "", &request).await, "");
    for (fault, expected) in cases {
        let response = model.post(MESSAGES, "", &request).await;
        assert!(response.contains(expected), "{fault}: {response}");
    }
    assert_eq!(start.elapsed().as_secs(), 600);
}

#[tokio::test]
async fn a_strict_gateway_names_the_rule_that_a_request_breaks() {
    let model = ScriptedModel::new(
        "claude-code",
        "solution: []\n\
         stage: {gateway: {roles: [user, assistant], refused_fields: [/tools/*/strict], \
         required_headers: {x-team: ^a$}, refused_headers: {x-beta: 'new-\\w+', x-api-key: .+}, \
         refused_paths: [count_tokens]}}",
    );
    let good = start_conversation(PROMPT, &["Bash"]);
    let (mut with_role, mut with_field) = (good.clone(), good.clone());
    with_role["messages"][0]["role"] = json!("system");
    with_field["tools"][0]["strict"] = json!(true);

    for (target, headers, body, status, words) in [
        (MESSAGES, "x-team: a\r\n", &good, "200", "Done."),
        (MESSAGES, "x-team: b\r\n", &good, "401", "`x-team`"),
        (MESSAGES, "x-team: a\r\nx-beta: old,new-thing\r\n", &good, "400", "`new-thing`"),
        (MESSAGES, "x-team: a\r\nx-api-key: hidden\r\n", &good, "400", "`x-api-key`"),
        (MESSAGES, "x-team: a\r\n", &with_role, "400", "messages.0.role"),
        (MESSAGES, "x-team: a\r\n", &with_field, "400", "tools.0.strict"),
        ("/v1/messages/count_tokens", "x-team: a\r\n", &good, "404", "not served"),
    ] {
        let response = model.post(target, headers, body).await;
        assert!(response.starts_with(&format!("HTTP/1.1 {status}")), "{response}");
        assert!(response.contains(words) && !response.contains("hidden"), "{response}");
    }
}

#[tokio::test]
async fn thinking_has_to_come_back_unchanged() {
    let fields = "solution: [think: Hmm., shell: ls]\nstage: {gateway: {validates: true}}";
    let model = ScriptedModel::new("claude-code", fields);
    let mut request = start_conversation(PROMPT, &["Bash"]);
    let reply = model.next_message(&mut request).await;
    answer_calls(&mut request, &reply, &json!("a.txt"));
    assert!(model.post(MESSAGES, "", &request).await.contains("Done."));

    request["messages"][1]["content"][0]["thinking"] = json!("Hmm");
    assert!(model.post(MESSAGES, "", &request).await.contains("Invalid `signature`"));
}
