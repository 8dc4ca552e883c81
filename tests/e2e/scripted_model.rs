//! These tests play named calls, thinking, subagents and faults to the real Claude Code and Codex.

use serde_json::{Value, json};

use crate::support::project::Project;
use crate::support::versions::{
    CLAUDE_CODE_2_1_59, CLAUDE_CODE_2_1_92, CLAUDE_CODE_2_1_358, CODE_MODE_MODEL, NEW_CODEX,
    OLD_CODEX,
};

/// Writes a scenario that passes only if an MCP tool is given what its own first result held.
fn write_mcp_scenario(project: &Project, launch: &Value) {
    let stamp = |text| json!({"tool": "mcp__office__stamp-it", "arguments": {"text": text}});
    let mut second_stamp = stamp("{receipt}");
    second_stamp["capture"] = json!({"receipt": r"receipt (\w+)"});

    project.write("task/workspace/server.py", include_str!("support/mcp_server.py"));
    project.write_scenario(json!({
        "success": "grep -qx ok answer.txt && grep -qx FIRST stamps.txt",
        "solution": [
            {"think": "Both can run at once."},
            {"together": [{"call": stamp("first")}, {"shell": "echo ok >answer.txt"}]},
            {"call": second_stamp},
        ],
        "stage": {"faults": ["spared", "unknown_event"], "gateway": {"validates": true}},
        "launch": launch,
    }));
}

fn assert_claude_code_calls_a_deferred_tool(arm: &str) {
    let project = Project::with_docker();
    let servers = json!({"mcpServers": {"office": {"command": "python3", "args": ["server.py"]}}});
    let args = [format!("--mcp-config={servers}")];
    write_mcp_scenario(&project, &json!({"args": args, "env": {"ENABLE_TOOL_SEARCH": "true"}}));

    project.run(&format!("run --arm {arm} --scenario task --out run")).expect_stdout("1 passed");

    let trial = project.read_trials("run").remove(0);
    assert!(trial["tool_distribution"]["ToolSearch"].is_u64(), "{trial}");
    assert_eq!(trial["skipped_steps"], json!([]));
}

fn assert_claude_code_runs_a_subagents_script(arm: &str) {
    let project = Project::with_docker();
    let subagent = json!({
        "solution": [{"shell": "echo ok >answer.txt"}, {"say": "It is written."}],
        "faults": ["disconnect"],
    });
    project.write_scenario(json!({
        "solution": [{"delegate": "Put the answer in its file."}],
        "stage": {"subagents": [subagent]},
    }));

    project.run(&format!("run --arm {arm} --scenario task")).expect_stdout("1 passed");
}

#[test]
fn claude_code_loads_an_mcp_tool_and_runs_a_subagents_script() {
    assert_claude_code_calls_a_deferred_tool(CLAUDE_CODE_2_1_92);
    assert_claude_code_runs_a_subagents_script(CLAUDE_CODE_2_1_92);
}

#[test]
#[ignore = "installs more versions"]
fn older_and_newer_claude_codes_do_so_too() {
    for arm in [CLAUDE_CODE_2_1_59, CLAUDE_CODE_2_1_358] {
        assert_claude_code_calls_a_deferred_tool(arm);
        assert_claude_code_runs_a_subagents_script(arm);
    }
}

#[test]
fn codex_calls_an_mcp_tool_and_runs_a_subagents_script_with_and_without_code_mode() {
    let project = Project::with_docker();
    project.update_settings(json!({"arms": {
        "old": {"harness": OLD_CODEX},
        "new": {"harness": NEW_CODEX},
        "code": {"harness": NEW_CODEX, "model": CODE_MODE_MODEL},
    }}));
    let server = r#"mcp_servers.office={command="python3", args=["server.py"], required=true}"#;
    write_mcp_scenario(&project, &json!({"args": ["-c", server]}));

    project.run("run --scenario task --out run").expect_stdout("3 passed");
    project.run("run --arm new --recording run --recording-arm new").expect_stdout("1 passed");

    let arguments = json!({"message": "Put the answer in its file.", "task_name": "writer"});
    project.write_scenario(json!({
        "solution": [
            {"call": {"tool": "spawn_agent", "arguments": arguments}},
            {"shell": "timeout 60 sh -c 'until [ -s answer.txt ]; do sleep 0.2; done'"},
        ],
        "stage": {"subagents": [{"solution": [{"shell": "echo ok >answer.txt"}]}]},
    }));
    project.run("run --arm code --scenario task").expect_stdout("1 passed");
}

#[test]
#[ignore = "runs every canonical scenario, and waits for a slow command"]
fn the_canonical_scenarios_and_a_slow_command_pass_in_code_mode() {
    let project = Project::with_docker();
    let arm = json!({"harness": NEW_CODEX, "model": CODE_MODE_MODEL});
    project.update_settings(json!({"arms": {"code": arm}}));
    project.write_scenario(json!({"solution": [{"shell": "sleep 40; echo ok >answer.txt"}]}));

    project.run("run").expect_stdout("8 passed");
    project.run("run --scenario task").expect_stdout("1 passed");
}
