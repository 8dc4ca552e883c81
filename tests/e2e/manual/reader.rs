//! This module sets up the files, settings and earlier runs that the manual assumes a reader has.

use serde_json::json;

use crate::support::git::commit;
use crate::support::project::Project;
use crate::support::provider::{MockProtocol, MockProvider, MockReply};
use crate::support::repository::{self, read_sample_log};
use crate::support::versions::{CLAUDE_CODE_2_1_59, CLAUDE_CODE_2_1_92};

/// The guide to harnesses tells the reader to save a copy of this file.
pub(super) const MINI_SWE_AGENT_MANIFEST: &str = "docs/examples/harnesses/mini-swe-agent.yaml";

/// This folder of the project stands for `~`.
pub(super) const HOME_FOLDER: &str = "home";

/// This file holds no settings, so a command that is given it runs all eight scenarios.
pub(super) const DEFAULT_SETTINGS_FILE: &str = "defaults.yaml";

/// Writes the transcripts, trial tables and manifests that the manual's commands name.
pub(super) fn write_readers_files(project: &Project) {
    let session = read_sample_log("claude-session.jsonl");
    for file in ["session.jsonl", "before/task.jsonl", "after/task.jsonl"] {
        project.write(file, &session);
    }

    let later_session = session.replace("2.1.92", "2.1.123").replace("-8000-", "-9000-");
    project.write(&format!("{HOME_FOLDER}/.claude/projects/-repo/old.jsonl"), &session);
    project.write(&format!("{HOME_FOLDER}/.claude/projects/-repo/new.jsonl"), later_session);
    let codex_session = read_sample_log("codex-rollout.jsonl");
    project.write(&format!("{HOME_FOLDER}/.codex/sessions/a.jsonl"), codex_session);

    project.write("mini-swe-agent.yaml", repository::read(MINI_SWE_AGENT_MANIFEST));
    project.write("trials.csv", build_trial_table());
    project.write("TABLE.csv", build_trial_table());
    project.write(DEFAULT_SETTINGS_FILE, "{}");
}

/// Creates a project in which every command of the manual can run. Its suite is one scenario, and
/// its live model is a mock that does nothing but say "Done.".
pub(super) fn create_readers_project() -> Project {
    let mut project = Project::with_docker();
    write_readers_files(&project);

    commit(&project, "Start", &[("shop.py", "TAX = 0\n")]);
    let test = "import shop\ndef test_tax(): assert shop.TAX == 20\n";
    commit(&project, "Tax 20", &[("shop.py", "TAX = 20\n"), ("test_shop.py", test)]);

    let provider = MockProvider::start(&mut project, MockProtocol::AnthropicMessages, |_| {
        MockReply::text("Done.")
    });
    let mut chat_provider = provider.settings();
    chat_provider["protocol"] = json!(MockProtocol::OpenaiChat.name());
    project.update_settings(json!({
        "mode": "scripted",
        "scenarios": ["bug_fix"],
        "probes": {"only": ["tools"]},
        "trials": 1,
        "providers": {"test": provider.settings(), "chat": chat_provider},
        "arms": {
            "pinned": {"harness": CLAUDE_CODE_2_1_59},
            "next": {"harness": CLAUDE_CODE_2_1_92},
            "aider": {"harness": "aider", "provider": "chat"},
        },
    }));

    project.run("run --arm pinned next --out last-night").expect_code(0);
    project
}

/// Builds a table of 20 trials in each of 20 scenarios. Five trials in seven succeed, and the
/// tokens are scattered by about 10% around 1,000.
fn build_trial_table() -> String {
    let mut table = "arm,scenario,trial,success,tool_call_count,tokens_in,tokens_out,\
        latency_ms_p50,latency_ms_p95,retry_count,duration_ms,read,search,edit,shell,other\n"
        .to_owned();
    for row in 0..400 {
        let scenario = row % 20;
        let trial = row / 20 + 1;
        let success = row % 7 > 1;
        let tokens = 900 + row * 37 % 199;
        table += &format!("a,s{scenario},{trial},{success},9,{tokens},{tokens},,,0,,3,2,2,2,0\n");
    }
    table
}
