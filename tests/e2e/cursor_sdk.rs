//! These tests take Cursor's real SDK as far as it goes without Cursor's servers.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::json;

use crate::support::http::{self, HttpResponse};
use crate::support::project::Project;
use crate::support::versions::{CURSOR_SDK, version_of};

#[test]
fn a_refused_key_is_an_infrastructure_error_in_cursors_own_words() {
    const KEY: &str = "key_dummy5b1c0de5e7a94f";

    let requests = Arc::new(AtomicUsize::new(0));
    let counter = Arc::clone(&requests);
    let port = http::serve(move |_| {
        counter.fetch_add(1, Ordering::SeqCst);
        HttpResponse::json(&json!({"message": "This server takes no key."})).with_status(401)
    });
    let mut project = Project::with_docker();
    project.set_env("CURSOR_API_KEY", KEY);
    project.write_scenario(json!({"timeout": "2m"}));
    // The sandbox reaches only this server. Its own bridge listens on 127.0.0.1.
    let manifest = json!({
        "extends": "cursor-sdk",
        "version": version_of(CURSOR_SDK),
        "network": [format!("private:localhost:{port}")],
        "env": {
            "CURSOR_BACKEND_URL": format!("http://localhost:{port}"),
            "no_proxy": "127.0.0.1",
            "NO_PROXY": "127.0.0.1",
        },
    });
    project.write_json("cursor.yaml", &manifest);

    project
        .run("run --arm cursor.yaml --mode live --scenario task --out run")
        .expect_code(4)
        .expect_stderr("cursor-sdk reports: AuthenticationError")
        .expect_stderr("correct CURSOR_API_KEY");
    assert!(requests.load(Ordering::SeqCst) > 0);
    assert!(project.find_files_containing("run", KEY).is_empty());
}

#[test]
fn the_messages_of_its_schema_are_read() {
    let project = Project::without_docker();
    let shell = json!({"command": "make test"});
    let usage = json!({"inputTokens": 900, "outputTokens": 40, "cacheReadTokens": 800});
    let events = [
        json!({"type": "system", "subtype": "init", "model": {"id": "gpt-5.5"}, "tools": ["shell"]}),
        json!({"type": "tool_call", "call_id": "a", "name": "shell", "status": "running", "args": shell}),
        json!({"type": "tool_call", "call_id": "a", "name": "shell", "status": "error"}),
        json!({"type": "assistant", "message": {"content": [{"type": "text", "text": "It fails."}]}}),
        json!({"type": "usage", "usage": usage}),
    ];
    let lines = events.map(|mut event| {
        (event["agent_id"], event["run_id"]) = (json!("agent-1"), json!("run-1"));
        format!("{event}\n")
    });
    project.write("log.jsonl", lines.concat());

    let columns = ["harness", "tool_call_count", "tool_errors", "tokens_in", "tokens_out"];
    assert_eq!(project.read_columns("log.jsonl", &columns), json!([["cursor-sdk", 1, 1, 900, 40]]));
}
