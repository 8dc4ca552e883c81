//! These tests run the real harnesses on the direct route, and compare it with the proxy route.

use serde_json::{Value, json};

use crate::support::project::Project;
use crate::support::provider::{API_KEY, MockProtocol, MockProvider, MockReply};
use crate::support::versions::{CLAUDE_CODE_2_1_59, CLAUDE_CODE_2_1_92, NEW_CODEX};

/// This solves the task, and leaves all that an agent can learn about its sandbox in the workspace.
const SOLVE_AND_SEARCH: &str = r"echo ok > answer.txt
    (env; cat /proc/*/environ /proc/*/cmdline; grep -rsE 'sk-tes[t]|PRIVATE KE[Y]' /home /tmp /run
     cat /run/canarygrid/authority.pem) 2>&1 | tr '\0' '\n' > /tmp/seen; mv /tmp/seen seen.txt";

#[test]
fn one_upgrade_adds_a_fifth_to_the_input_on_proxy_and_saves_a_fifth_on_direct() {
    let diff = Project::with_docker()
        .run(&format!("diff {CLAUDE_CODE_2_1_59} {CLAUDE_CODE_2_1_92} --format json"))
        .expect_code(1)
        .json();

    for (index, route, range) in [(0, "proxy", 15.0..30.0), (1, "direct", -30.0..-15.0)] {
        let result = &diff["routes"][index];
        assert_eq!(result["route"], route);
        let change = &result["tokens_in"];
        assert!(range.contains(&change["percent"].as_f64().unwrap()), "{route}: {change}");
    }
    assert_eq!(diff["changes"], diff["routes"][0]["changes"]);
}

#[test]
fn claude_code_runs_live_with_no_key_in_its_sandbox_and_replays() {
    let call = MockReply::tool_call("Bash", json!({"command": SOLVE_AND_SEARCH}));
    check_live_run_and_replay(CLAUDE_CODE_2_1_92, MockProtocol::AnthropicMessages, call);
}

#[test]
fn codex_runs_live_with_no_key_in_its_sandbox_and_replays() {
    let call = MockReply::tool_call("exec_command", json!({"cmd": SOLVE_AND_SEARCH}));
    check_live_run_and_replay(NEW_CODEX, MockProtocol::OpenaiResponses, call);
}

fn check_live_run_and_replay(arm: &str, protocol: MockProtocol, call: MockReply) {
    let mut project = Project::with_docker();
    project.write_scenario(json!({}));
    let provider = MockProvider::start_with_calls(&mut project, protocol, vec![call]);

    project
        .run(&format!("run --arm {arm} --route direct --scenario task --out live"))
        .expect_code(0)
        .expect_stdout("1 passed");
    provider.assert_served_the_tokens_of(&project.read_trials("live")[0]);

    // The search found the stand-in key and the certificate, so it would have found real keys too.
    let seen = project.read(&format!("live/trials/{arm}/task/1/attempt-1/patch.diff"));
    assert!(seen.contains("canarygrid-stand-in-key") && seen.contains("BEGIN CERTIFICATE"));
    assert!(!seen.contains("PRIVATE KEY") && !seen.contains("_BASE_URL="), "{seen}");
    assert!(project.find_files_containing("live", API_KEY).is_empty());

    let requests = provider.request_count();
    project
        .run(&format!("run --arm {arm} --recording live --out replay"))
        .expect_code(0)
        .expect_stdout("1 passed");
    assert_eq!(project.read_json("replay/plan.json")["arms"][0]["manifest"]["route"], "direct");
    assert_eq!(provider.request_count(), requests);
}

#[test]
fn a_scripted_gate_judges_each_route_and_an_old_baseline_meets_only_its_own() {
    let project = Project::with_docker();
    let gate = format!(
        "gate --baseline {NEW_CODEX} --candidate {NEW_CODEX} --scenario bug_fix --out run \
         --format json --no-probes"
    );
    let list_routes = |report: Value| -> Vec<Value> {
        report["comparisons"].as_array().unwrap().iter().map(|one| one["route"].clone()).collect()
    };

    assert_eq!(list_routes(project.run(&gate).expect_code(0).json()), ["proxy", "direct"]);
    project.run(&gate).expect_code(0).expect_stderr("nothing ran");
    let again = project.run("compare run --format json").expect_code(0).json();
    assert_eq!(list_routes(again), ["proxy", "direct"]);

    project.run(&format!("baseline run --arm {NEW_CODEX} --out proxy.json")).expect_code(0);
    project.run("compare proxy.json run").expect_code(0).expect_stdout("no baseline on its route");
    let across = project.run(&format!("compare proxy.json run --candidate-arm {NEW_CODEX}+direct"));
    across.expect_stdout("the routes differ (proxy and direct)");
}
