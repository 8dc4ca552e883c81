//! These tests check that a real harness gets neither the web nor the key from its provider.

use std::sync::{Arc, Mutex};

use serde_json::json;

use crate::support::live_agent::{AMPLE_TIMEOUT, LiveAgent};
use crate::support::project::Project;
use crate::support::provider::{API_KEY, MockProvider, MockReply};

/// Runs a trial in which the model quotes the key. Returns the project, and whether any request
/// offered the provider a web search.
fn run_trial(agent: LiveAgent, network: &[&str]) -> (Project, bool) {
    let mut project = LiveAgent::create_project(AMPLE_TIMEOUT);
    project.write_scenario(json!({"network": network}));
    let tool_call = agent.shell_call("echo ok > answer.txt");
    let offered_tools = Arc::new(Mutex::new(Vec::new()));
    let seen_tools = Arc::clone(&offered_tools);
    MockProvider::start(&mut project, agent.protocol(), move |request| {
        seen_tools.lock().unwrap().extend(request.tool_names());
        if request.offers_tools() && request.count_tool_results() == 0 {
            return tool_call.clone();
        }
        // The mock sends each half of a text in an event of its own.
        MockReply::text(&format!("<{API_KEY}>"))
    });

    project.run(&agent.run_command()).expect_code(0).expect_stdout("1 passed");

    let offered_tools = offered_tools.lock().unwrap();
    (project, offered_tools.iter().any(|name| name == web_search_tool(agent)))
}

fn web_search_tool(agent: LiveAgent) -> &'static str {
    match agent {
        LiveAgent::ClaudeCode => "WebSearch",
        LiveAgent::Codex | LiveAgent::Stock => "web_search",
    }
}

#[test]
fn with_no_network_the_provider_is_offered_no_web_search_and_its_key_is_masked() {
    LiveAgent::test_each(&LiveAgent::REAL, |agent| {
        let (project, offered_web_search) = run_trial(agent, &[]);

        assert!(!offered_web_search);
        let wire_log =
            std::fs::read_to_string(&project.find_files("run", "wire.jsonl")[0]).unwrap();
        assert!(wire_log.contains(&format!("\"{}\"", web_search_tool(agent))));

        let masked_key = format!("<{}>", "*".repeat(API_KEY.len()));
        let files = project.find_files_containing("run", &masked_key);
        assert!(files.iter().any(|file| file.ends_with("stdout.log")), "{files:?}");
        let leaks = project.find_files_containing("run", API_KEY);
        assert!(leaks.is_empty(), "{leaks:?}");
    });
}

#[test]
fn with_a_network_the_provider_is_offered_its_web_search() {
    let (_project, offered_web_search) = run_trial(LiveAgent::Codex, &["example.invalid"]);

    assert!(offered_web_search);
}
