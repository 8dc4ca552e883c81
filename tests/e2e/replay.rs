//! Live runs, recorded on one version and replayed on another.

use canarygrid_wire::{Part, Protocol, Reply, ToolCall};
use serde_json::{Value, json};

use crate::project::Project;
use crate::provider::{Provider, metered};

/// Records the latest Claude Code making these calls, in the run `live`.
fn record(calls: Vec<(&'static str, Value)>) -> (Project, Provider) {
    let mut project = Project::new();
    project.scenario(&json!({}));
    project.write("task/workspace/answer.txt", "no\n");
    let provider = Provider::serve(&mut project, Protocol::AnthropicMessages, move |request| {
        let turn = request.tool_results().count();
        metered(match calls.get(turn).filter(|_| !request.tools.is_empty()) {
            Some((name, arguments)) => Reply::of(vec![Part::ToolCall(ToolCall {
                id: format!("toolu_{turn}"),
                name: name.to_string(),
                arguments: arguments.clone(),
            })]),
            None => Reply::saying("Done."),
        })
    });
    project
        .run("run --arm claude-code@2.1.123 --scenario task --out live")
        .exits(0)
        .prints("1 passed");
    project.env.clear();
    (project, provider)
}

fn edit() -> (&'static str, Value) {
    ("Edit", json!({"file_path": "/workspace/answer.txt", "old_string": "no", "new_string": "ok"}))
}

#[test]
fn a_recording_replays_on_other_versions_to_the_same_patch_with_no_upstream_call() {
    let read = ("Read", json!({"file_path": "/workspace/answer.txt"}));
    let (project, provider) = record(vec![
        ("Bash", json!({"command": "ls"})),
        read,
        edit(),
        ("Bash", json!({"command": "true"})),
    ]);
    let calls = provider.calls();
    project
        .run("run --arm claude-code@2.1.59 claude-code@2.1.71 --mode replay --recording live --out replay")
        .exits(0)
        .prints("2 replays: 2 reached the recorded patch, 0 diverged");

    let patch = |run: &str, version: &str| {
        project.read(&format!("{run}/trials/claude-code@{version}/task/1/attempt-1/patch.diff"))
    };
    assert!(patch("live", "2.1.123").contains("+ok"));
    assert_eq!(patch("replay", "2.1.59"), patch("live", "2.1.123"));
    assert_eq!(provider.calls(), calls);
    project
        .run("run --arm aider --recording live")
        .exits(2)
        .says("choose a version of claude-code");
}

#[test]
fn an_edit_after_cat_diverges_on_an_older_version_at_that_step() {
    let (project, _provider) = record(vec![("Bash", json!({"command": "cat answer.txt"})), edit()]);
    project
        .run("run --arm claude-code@2.1.71 --mode replay --recording live")
        .exits(0)
        .prints("diverged at step 2 (Edit): it failed");
}

#[test]
fn a_file_that_ends_up_different_is_laid_to_the_call_that_wrote_it() {
    let random = (
        "Bash",
        json!({"command": "echo ok > answer.txt; head -c 9 /dev/urandom | base64 > nonce.txt"}),
    );
    let (project, _provider) = record(vec![("Bash", json!({"command": "ls"})), random]);
    project
        .run("run --arm claude-code@2.1.123 --recording live")
        .prints("diverged at step 2 (Bash): nonce.txt ends up different");
}
