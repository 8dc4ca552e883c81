//! These tests cover changes that a harness's first request does not show, and the counting of
//! calls in code mode.

use serde_json::json;

use crate::support::project::Project;
use crate::support::versions::{CODE_MODE_MODEL, NEW_CODEX};

#[test]
fn a_smaller_model_after_the_first_call_or_in_subagents_shows_and_blocks() {
    let project = Project::with_docker();
    for place in ["nowhere", "later", "subagents"] {
        let program = include_str!("support/switching_agent.py");
        let manifest = json!({
            "name": "agent",
            "command": ["python3", "-c", program, place, "{prompt}"],
            "protocols": ["openai-chat"],
            "steps": {
                "shell": {"tool": "bash", "arguments": {"command": "{command}"}},
                "delegate": {"tool": "delegate", "arguments": {"task": "{prompt}"}},
            },
        });
        project.write_json(&format!("{place}.yaml"), &manifest);
    }

    for place in ["later", "subagents"] {
        let diff = project.run(&format!("diff nowhere.yaml {place}.yaml --format json"));
        let field = format!("model.{place}");
        assert_eq!(
            diff.expect_code(1).json()["changes"][0],
            json!({"component": "sampling", "field": field, "before": "gpt-4o", "after": "gpt-4o-mini"})
        );
    }

    project.write_scenario(json!({"success": "true", "solution": [{"delegate": "Look around."}]}));
    project.run("run --arm nowhere.yaml subagents.yaml --scenario task --out run").expect_code(0);
    project
        .run("compare run")
        .expect_code(1)
        .expect_stdout("sampling.model.subagents went from gpt-4o to gpt-4o-mini");
}

#[test]
fn code_mode_is_counted_like_the_same_calls_outside_it() {
    let project = Project::with_docker();
    let columns = ["success", "tool_call_count", "tool_errors", "retry_count", "tool_distribution"];
    let [plain, code] = ["gpt-5.5", CODE_MODE_MODEL].map(|model| {
        let arguments = format!("--arm {NEW_CODEX} --model {model} --scenario bug_fix");
        project.run(&format!("run {arguments} --out {model}")).expect_code(0);
        project.read_columns(model, &columns)
    });

    assert_eq!(code, plain);
    assert!(!project.find_files_containing(CODE_MODE_MODEL, "tools.apply_patch(").is_empty());
}
