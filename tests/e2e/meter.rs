//! These tests cover agents and providers whose calls are hard to count.

use serde_json::json;

use crate::support::agent::stock_agent_script;
use crate::support::project::Project;
use crate::support::provider::{MockProtocol, MockProvider, MockReply, MockUsage};

/// This agent escapes its prompt, and leaves the conversation to the provider's store.
const CHAINING_AGENT: &str = r#"python3 - "$1" <<'END'
import html, json, os, subprocess, sys, urllib.request

parameters = {"type": "object", "properties": {"command": {"type": "string"}}}
body = {
    "model": "m",
    "tools": [{"type": "function", "name": "bash", "parameters": parameters}],
    "input": [{"role": "user", "content": f"<task>{html.escape(sys.argv[1])}</task>"}],
}
while body["input"]:
    url = os.environ["OPENAI_BASE_URL"] + "/responses"
    response = json.load(urllib.request.urlopen(url, json.dumps(body).encode()))
    body.update(previous_response_id=response["id"], input=[])
    for item in response["output"]:
        if item["type"] == "function_call":
            output = subprocess.getoutput(json.loads(item["arguments"])["command"])
            result = {"type": "function_call_output", "call_id": item["call_id"], "output": output}
            body["input"].append(result)
END
"#;

#[test]
fn an_agent_that_escapes_its_prompt_and_chains_its_responses_has_all_its_calls() {
    let project = Project::with_agent(CHAINING_AGENT, "true");
    project.write_scenario(json!({
        "prompt": "Write \"ok\" > answer.txt & stop.",
        "solution": [{"shell": "true"}, {"shell": "true"}, {"shell": "echo ok > answer.txt"}],
    }));

    let trial = project.run_one_trial();

    assert_eq!(trial["success"], true, "{trial}");
    assert_eq!(trial["tool_call_count"], 3);
    assert_eq!(trial["steps"], 4);
}

#[test]
fn a_provider_that_reports_no_input_leaves_the_cost_unknown_and_the_cap_in_force() {
    let mut project = Project::with_agent(&stock_agent_script(), "true");
    let nothing = MockUsage { uncached_input: 0, cached_input: 0, output: 0 };
    let provider = MockProvider::start(&mut project, MockProtocol::OpenaiChat, move |_| {
        MockReply::bash("true").with_usage(nothing)
    });
    project.update_settings(json!({
        "prices": {"m": {"input": 100, "output": 100}},
        "budget": {"per_trial": {"usd": 0.001}},
    }));

    let trial = project.run_one_trial();

    assert_eq!(trial["reason"], "over_budget");
    assert_eq!(provider.reply_count(), 1);
    assert!(trial["tokens_in"].is_null() && trial["cost_usd"].is_null(), "{trial}");
}
