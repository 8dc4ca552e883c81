//! These tests change how a harness is started, from an arm's settings and a scenario's `launch`.

use serde_json::json;

use crate::support::project::Project;
use crate::support::versions::CLAUDE_CODE_2_1_92;

#[test]
fn the_arm_and_the_scenario_both_reach_the_harness() {
    let script = r#"echo "$2 $3 $FROM_ARM $SHARED $(cat) $(cat ~/.rc early)"; sleep 99 &"#;
    let project = Project::with_agent(script, "true");
    let env = json!({"FROM_ARM": "{workspace}", "SHARED": "arm"});
    let arm = json!({"harness": "agent.yaml", "args": ["--arm"], "env": env});
    project.update_settings(json!({"arms": {"agent": arm}}));
    let launch = json!({
        "args": ["--scenario"],
        "env": {"SHARED": "scenario", "SHELL": null},
        "stdin": "input",
        "files": {"~/.rc": "home-"},
        "before": "echo before > early",
        "inspect": ["false", "pgrep -c sleep", "echo ${SHELL-gone}"],
    });
    project.write_scenario(json!({"success": "true", "launch": launch}));

    project.run("run --arm agent --scenario task --out run").expect_code(0);

    let expected = "--arm --scenario /workspace scenario input home-before\n";
    assert_eq!(project.read_attempt_file("stdout.log"), expected);
    assert_eq!(project.read_attempt_file("inspections/1"), "1\n");
    assert_eq!(project.read_attempt_file("inspections/2"), "gone\n");
    assert!(!project.path("run/trials/agent/task/1/attempt-1/inspections/0").exists());
}

#[test]
fn claude_code_in_its_own_permission_mode_does_only_what_the_arm_allows() {
    let project = Project::with_docker();
    let arm = json!({
        "harness": CLAUDE_CODE_2_1_92,
        "permissions": "own",
        "args": ["--allowedTools", "Write"],
    });
    project.update_settings(json!({"arms": {"careful": arm}}));
    project.write_scenario(json!({
        "solution": [{"write": {"path": "allowed", "content": "ok"}}, {"shell": "touch refused"}],
        "success": "test -e allowed -a ! -e refused",
    }));

    project.run("run --arm careful --scenario task").expect_code(0).expect_stdout("1 passed");
}
