//! These tests run the real Codex, which speaks the Responses protocol, in all three modes.

use serde_json::json;

use crate::support::atif::assert_valid_atif;
use crate::support::project::Project;
use crate::support::provider::{MockProtocol, MockProvider, MockReply};
use crate::support::versions::{NEW_CODEX, OLD_CODEX};

#[test]
fn both_versions_play_a_script() {
    let project = Project::with_docker();
    let arms = format!("{OLD_CODEX} {NEW_CODEX}");
    project
        .run(&format!("run --arm {arms} --scenario bug_fix tool_orchestration --out run"))
        .expect_code(0)
        .expect_stdout("4 passed");

    let trial = project.read_trials("run").remove(0);
    assert!(trial["tool_distribution"]["apply_patch"].is_u64(), "{trial}");
    assert_eq!(trial["retry_count"], 1, "{trial}");
    assert_valid_atif(&project.find_files("run", "transcript.json"));
}

#[test]
fn each_version_differs_from_the_other_and_not_from_itself() {
    let project = Project::with_docker();
    project
        .run(&format!("diff {OLD_CODEX} {NEW_CODEX} --route proxy"))
        .expect_code(1)
        .expect_stdout("update_plan");

    for arm in [OLD_CODEX, NEW_CODEX] {
        project
            .run(&format!("diff {arm} {arm} --full --route proxy"))
            .expect_code(0)
            .expect_stdout("NO CHANGE");
    }
}

#[test]
fn a_live_run_is_metered_and_replays_on_the_other_version() {
    let mut project = Project::with_docker();
    project.write_scenario(json!({}));
    let patch = "*** Begin Patch\n*** Add File: answer.txt\n+ok\n*** End Patch\n";
    let tool_calls = vec![
        MockReply::tool_call("apply_patch", json!(patch)),
        MockReply::tool_call("exec_command", json!({"cmd": "cat answer.txt"})),
    ];
    let provider =
        MockProvider::start_with_calls(&mut project, MockProtocol::OpenaiResponses, tool_calls);

    project
        .run(&format!("run --arm {OLD_CODEX} --scenario task --out live"))
        .expect_code(0)
        .expect_stdout("1 passed");
    provider.assert_served_the_tokens_of(&project.read_trials("live")[0]);

    project
        .run(&format!("run --arm {NEW_CODEX} --recording live"))
        .expect_code(0)
        .expect_stdout("1 reached the recorded patch, 0 diverged");
    assert_eq!(provider.reply_count(), 3);
}
