//! Live mode, against a provider on loopback.

use canarygrid_wire::{Part, Protocol, Reply, ToolCall};
use serde_json::json;

use crate::project::{Project, assert_valid_atif};
use crate::provider::{KEY, Provider, chat_call, metered};

/// Copies everything that an agent can learn about its surroundings into the workspace.
const SNOOP: &str = "(env; cat /proc/*/environ /proc/*/cmdline; grep -rs sk-test /home /tmp /run /etc) > seen.txt 2>&1";

fn assert_key_is_nowhere(project: &Project) {
    for file in project.files("run", "") {
        assert!(!String::from_utf8_lossy(&std::fs::read(&file).unwrap()).contains(KEY), "{file:?}");
    }
}

#[test]
fn claude_codes_totals_equal_what_was_served_and_the_key_stays_outside() {
    let mut project = Project::new();
    project.scenario(&json!({}));
    let provider = Provider::serve(&mut project, Protocol::AnthropicMessages, |request| {
        if request.tools.is_empty() || request.tool_results().next().is_some() {
            return metered(Reply::saying("Done."));
        }
        let arguments =
            json!({"command": format!("echo ok > answer.txt; {SNOOP}; tr -d '\\0' < seen.txt")});
        metered(Reply::of(vec![Part::ToolCall(ToolCall {
            id: "toolu_1".into(),
            name: "Bash".into(),
            arguments,
        })]))
    });
    project.run("run --arm claude-code@2.1.59 --scenario task --out run").exits(0);

    let trial = project.trials("run").remove(0);
    assert_eq!((&trial["success"], &trial["tokens_source"]), (&json!(true), &json!("wire")));
    assert_eq!(
        (trial["tokens_in"].as_u64().unwrap(), trial["tokens_out"].as_u64().unwrap()),
        provider.totals()
    );
    assert!(
        project
            .read("run/trials/claude-code@2.1.59/task/1/attempt-1/transcript.json")
            .contains("canarygrid-stand-in-key")
    );
    assert_key_is_nowhere(&project);
    assert_valid_atif(&project.files("run", "transcript.json"));
}

#[test]
fn aiders_totals_equal_what_was_served_in_either_protocol() {
    for (protocol, model) in [
        (Protocol::OpenaiChat, "gpt-4o"),
        (Protocol::AnthropicMessages, "claude-sonnet-4-20250514"),
    ] {
        let mut project = Project::new();
        project.scenario(&json!({}));
        let edit = "answer.txt\n```\n<<<<<<< SEARCH\n=======\nok\n>>>>>>> REPLACE\n```\n";
        let provider =
            Provider::serve(&mut project, protocol, move |_| metered(Reply::saying(edit)));
        project
            .run(&format!("run --arm aider@0.86.2 --model {model} --scenario task --out run"))
            .exits(0);

        let trial = project.trials("run").remove(0);
        assert_eq!((&trial["success"], &trial["edit"]), (&json!(true), &json!(1)), "{trial}");
        assert_eq!(
            (trial["tokens_in"].as_u64().unwrap(), trial["tokens_out"].as_u64().unwrap()),
            provider.totals()
        );
        assert_key_is_nowhere(&project);
    }
}

#[test]
fn a_provider_error_is_never_a_score_though_the_harness_exits_0() {
    let mut project = Project::with_agent(&chat_call(false), "false");
    Provider::serve(&mut project, Protocol::OpenaiChat, |_| {
        Err((401, format!("{KEY} is out of credit")))
    });
    let ran = project
        .run("run --arm agent.yaml --scenario task --out run")
        .exits(4)
        .prints("the provider answered 401");

    assert_eq!(project.trials("run")[0]["success"], json!(null));
    assert_eq!(
        (project.files("run", "attempt.json").len(), project.files("run", "result.json").len()),
        (3, 0)
    );
    assert!(!format!("{ran:?}").contains(KEY));
    assert_key_is_nowhere(&project);
    project.run("compare run run").exits(4);
}

#[test]
fn a_stream_with_no_usage_gives_unknown_tokens_and_every_trial_calls_anew() {
    let mut project = Project::with_agent(&chat_call(true), "true");
    let provider =
        Provider::serve(&mut project, Protocol::OpenaiChat, |_| metered(Reply::saying("Done.")));
    project.run("run --arm agent.yaml --scenario task --trials 5 --out run").exits(0);
    assert!(
        project
            .trials("run")
            .iter()
            .all(|trial| trial["tokens_in"].is_null() && trial["tokens_source"] == "unknown")
    );
    assert_eq!(provider.calls(), 5);
}

#[test]
fn an_agent_past_its_deadline_makes_no_more_calls_and_all_are_counted() {
    let mut project = Project::with_agent(
        &format!("trap '' TERM; while true; do {}done", chat_call(false)),
        "true",
    );
    project.scenario(&json!({"timeout": "4s"}));
    let provider =
        Provider::serve(&mut project, Protocol::OpenaiChat, |_| metered(Reply::saying("Again.")));
    let trial = project.trial();
    assert_eq!(trial["reason"], "agent_timed_out");
    assert_eq!(trial["tokens_out"], provider.totals().1);
    assert!(provider.calls() > 0);
}
