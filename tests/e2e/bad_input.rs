use serde_json::json;

use crate::project::Project;
use crate::provider::chat_call;

#[test]
fn bad_input_is_refused_before_anything_runs() {
    let project = Project::with_agent("true", "true");
    project.write("typo/scenario.yaml", "prompt: x\nsuccess: y\ntimeuot: 1m\n");
    project.write("typo.yaml", "name: a\ncommand: [a]\nenviron: {}\n");
    project.write("busy/notes.txt", "mine");
    let header = "arm,scenario,trial,success,tool_call_count,tokens_in,tokens_out,duration_ms\n";
    project.write("none.csv", header);
    for (arguments, message) in [
        (
            "run --arm nop --scenario typo",
            "typo/scenario.yaml: line 3 column 1: unknown field `timeuot`",
        ),
        ("run --arm typo.yaml", "typo.yaml: line 3 column 1: unknown field `environ`"),
        ("run --arm claude", "choose from aider, claude-code"),
        ("run --arm nop --scenario bugfix", "choose from bug_fix"),
        ("run --arm nop --scenario busy", "has no scenario.yaml"),
        ("run --arm nop@1", "has no versions"),
        ("run --arm claude-code@2.1.60", "the nearest versions are"),
        ("run --arm aider@0.86.9", "0.86.1, 0.86.2"),
        ("run --arm oracle --scenario task", "has no `solution`"),
        ("run --arm claude-code --mode live", "set ANTHROPIC_API_KEY"),
        ("run --arm nop --out busy", "holds files but no run"),
        ("run --arm nop --config typo.yaml", "typo.yaml: line 1 column 1: unknown field `name`"),
        ("run --arm nop --trials 0", "--trials"),
        ("run", "name an arm"),
        ("compare none.csv none.csv", "holds no trials"),
        ("metrics nowhere", "nowhere: No such file"),
    ] {
        let ran = project.run(arguments).exits(2).says(message);
        assert_eq!(ran.stdout, "");
    }
    assert!(project.files(".", "plan.json").is_empty());
}

#[test]
fn with_no_engine_one_sentence_says_so() {
    let mut project = Project::new();
    project.env.push(("DOCKER_HOST", format!("unix://{}", project.path("no.sock").display())));
    assert_eq!(
        project.run("demo").exits(4).says("no Docker engine answers").stderr.lines().count(),
        1
    );
}

#[test]
fn a_trial_that_cannot_work_says_why_and_is_not_retried() {
    let project = Project::with_agent(&chat_call(false), "true");
    project.write("absent.yaml", "name: absent\ncommand: [my-agent]");
    project
        .run("run --arm agent.yaml absent.yaml --scenario task --out run")
        .exits(4)
        .prints("the scenario has no `solution`")
        .prints("cannot start my-agent");
    assert_eq!(project.files("run", "attempt.json").len(), 2);
}

#[test]
fn an_agents_words_stay_text_in_every_report() {
    let project = Project::with_agent(r"printf '=1 \033[2J <b>|' >&2; exit 1", "false");
    assert_eq!(project.trial()["reason"], json!("agent_crashed"));
    project.run("metrics run").prints(r"\u{1b}[2J");
    project.run("metrics run --format markdown").prints(r"\<b\>\|");
}
