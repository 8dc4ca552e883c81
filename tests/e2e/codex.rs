//! The real Codex, over the Responses protocol, in all three modes.

use canarygrid_wire::{Part, Protocol, Reply, ToolCall};
use serde_json::json;

use crate::project::{Project, assert_valid_atif};
use crate::provider::{Provider, metered};

const BOTH: &str = "codex@0.133.0 codex@0.169.0";

#[test]
fn both_versions_play_a_script_and_differ_only_from_each_other() {
    let project = Project::new();
    project
        .run(&format!("run --arm {BOTH} --scenario bug_fix tool_orchestration --out run"))
        .exits(0)
        .prints("4 passed");
    let trial = project.trials("run").remove(0);
    assert!(
        trial["tool_distribution"]["apply_patch"].is_u64() && trial["retry_count"] == 1,
        "{trial}"
    );
    assert_valid_atif(&project.files("run", "transcript.json"));

    project.run(&format!("diff {BOTH}")).exits(1).prints("update_plan");
    for arm in BOTH.split(' ') {
        project.run(&format!("diff {arm} {arm} --full")).exits(0);
    }
}

#[test]
fn a_live_run_is_metered_and_replays_on_the_other_version() {
    let mut project = Project::new();
    project.scenario(&json!({}));
    let provider = Provider::serve(&mut project, Protocol::OpenaiResponses, |request| {
        let call = |name: &str, arguments| {
            Reply::of(vec![Part::ToolCall(ToolCall {
                id: format!("call_{name}"),
                name: name.into(),
                arguments,
            })])
        };
        metered(match request.tool_results().count() {
            0 => call(
                "apply_patch",
                json!("*** Begin Patch\n*** Add File: answer.txt\n+ok\n*** End Patch\n"),
            ),
            1 => call("exec_command", json!({"cmd": "cat answer.txt"})),
            _ => Reply::saying("Done."),
        })
    });
    project.run("run --arm codex@0.133.0 --scenario task --out live").exits(0).prints("1 passed");
    let trial = project.trials("live").remove(0);
    assert_eq!(
        (trial["tokens_in"].as_u64().unwrap(), trial["tokens_out"].as_u64().unwrap()),
        provider.totals()
    );

    project
        .run("run --arm codex@0.169.0 --recording live")
        .exits(0)
        .prints("1 reached the recorded patch, 0 diverged");
    assert_eq!(provider.calls(), 3);
}
