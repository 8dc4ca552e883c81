//! Harnesses from each kind of source, and scenarios with images of their own.

use serde_json::json;

use crate::project::{Project, assert_valid_atif, docker};
use crate::site;

const PROGRAM: &str = "#!/bin/sh\necho ok > answer.txt\n";

fn with_source(project: &Project, install: &serde_json::Value) {
    project.scenario(&json!({}));
    project.write(
        "agent.yaml",
        &json!({"name": "agent", "version": "1.0.0", "install": install, "command": ["my-agent"]})
            .to_string(),
    );
}

#[test]
fn a_download_must_match_its_checksum() {
    let port = site::serve(|_, _| PROGRAM.into());
    let project = Project::new();
    let source = |sum: &str| json!({"url": {"url": format!("http://127.0.0.1:{port}/{{version}}/my-agent"), "sha256": {"1.0.0": sum}}});
    with_source(&project, &source("00"));
    project.run("run --arm agent.yaml --scenario task").exits(4).says("should be 00");
    with_source(
        &project,
        &source("b097fe8ad384811ccd0b704c851fd521ef297eb7998316bc9ea31c151f0d4448"),
    );
    assert_eq!(project.trial()["success"], true);
}

#[test]
fn a_program_comes_from_one_local_file_or_from_an_image() {
    let project = Project::new();
    project.write("my-agent", PROGRAM);
    with_source(&project, &json!({"local": "my-agent"}));
    assert_eq!(project.trial()["success"], true);

    let image = format!("canarygrid-test-{}:1.0.0", std::process::id());
    std::fs::write(project.path("root.tgz"), site::archive(&[("opt/agent/my-agent", PROGRAM)]))
        .unwrap();
    docker(&["import", project.path("root.tgz").to_str().unwrap(), &image]);
    with_source(
        &project,
        &json!({"image": {"name": image.replace("1.0.0", "{version}"), "folder": "/opt/agent"}}),
    );
    project.run("run --arm agent.yaml --scenario task").exits(0).prints("1 passed");
    docker(&["rmi", &image]);
}

#[test]
#[ignore = "installs Debian's npm"]
fn an_npm_package_runs_where_there_is_no_node() {
    let port = site::serve(|path, port| match path {
        "/my-agent" => {
            let release = json!({"name": "my-agent", "version": "1.0.0", "bin": {"my-agent": "main.js"}, "dist": {"tarball": format!("http://127.0.0.1:{port}/a.tgz")}});
            json!({"name": "my-agent", "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": release}}).to_string().into()
        }
        _ => site::archive(&[
            (
                "package/package.json",
                r#"{"name": "my-agent", "version": "1.0.0", "bin": {"my-agent": "main.js"}}"#,
            ),
            (
                "package/main.js",
                "#!/usr/bin/env node\nimport('node:fs').then(fs => new Headers() && fs.writeFileSync('answer.txt', 'ok\\n'))",
            ),
        ]),
    });
    let mut project = Project::new();
    project.env.push(("NPM_CONFIG_REGISTRY", format!("http://127.0.0.1:{port}")));
    with_source(&project, &json!({"npm": {"package": "my-agent"}}));
    project.scenario(&json!({"success": "grep -qx ok answer.txt && ! command -v node"}));
    project.run("harnesses versions agent.yaml").prints("1.0.0");
    assert_eq!(project.trial()["success"], true);
}

#[test]
fn a_bundle_brings_its_runtime_and_a_lack_is_named_before_the_run() {
    let project = Project::new();
    project.run("scenarios new task").exits(0);
    let scenario = project.read("task/scenario.yaml").replace(
        "sh /tests/check.sh",
        "grep -q 'Hello, {name}' greeting.py && test $FLAVOUR = bare",
    );
    project.write("task/scenario.yaml", &scenario.replace("python3 greeting.py world", "'true'"));
    let dockerfile = "FROM canarygrid-base\nENV FLAVOUR=bare\nRUN rm -r /usr/bin/python3* /usr/lib/python3* /usr/lib/*/libsqlite3*";
    project.write("task/environment/Dockerfile", dockerfile);
    project.run("run --arm aider@0.86.2 --scenario task").exits(0).prints("1 passed");

    project.write("task/environment/Dockerfile", &format!("{dockerfile} /usr/bin/git"));
    project
        .run("run --arm aider@0.86.2 --scenario task")
        .exits(2)
        .says("lacks git, which is needed by aider@0.86.2");
    project.run("run --arm claude-code@2.1.92 --scenario task").exits(0).prints("1 passed");
}

#[test]
fn a_repository_arrives_at_its_commit_with_no_history_and_is_set_up_once() {
    let project = Project::with_agent("cat state.txt built.txt; git log --all --format=%s", "true");
    let git = |arguments: &str| {
        let mut git = std::process::Command::new("git");
        git.args(["-c", "user.name=t", "-c", "user.email=t@example.com"])
            .args(arguments.split(' '))
            .current_dir(project.path("origin"));
        String::from_utf8(git.output().unwrap().stdout).unwrap()
    };
    project.write("origin/state.txt", "broken\n");
    for arguments in ["init", "add .", "commit -m bug"] {
        git(arguments);
    }
    let commit = git("rev-parse HEAD");
    project.write("origin/state.txt", "fixed\n");
    git("commit -am fix");

    let setup = format!("echo built > built.txt # {}", std::process::id());
    project.scenario(&json!({"environment": {"git": {"url": "../origin", "commit": commit.trim()}, "setup": [setup]}}));
    let ran = project.run("run --arm agent.yaml --scenario task --trials 3 --out run").exits(0);
    assert_eq!(ran.stderr.matches("setting up task").count(), 1);
    assert_eq!(project.attempt_file("stdout.log"), "broken\nbuilt\nInitial commit\n");
}

#[test]
fn harbor_tasks_run_as_they_are() {
    let project = Project::new();
    let tasks = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/harbor-tasks");
    project
        .run(&format!("run --arm oracle nop --scenario {tasks} --out run"))
        .exits(0)
        .prints("isolates less");
    let rewards = project.files("run", "result.json").into_iter().map(|file| {
        serde_json::from_slice::<serde_json::Value>(&std::fs::read(file).unwrap()).unwrap()["reward"].as_f64().unwrap()
    });
    assert_eq!(rewards.collect::<Vec<_>>(), [0.0, 0.0, 0.0, 0.0, 0.0, 1.0, 1.0, 0.5, 1.0, 1.0]);
    project
        .run(&format!("run --arm claude-code@2.1.92 --scenario {tasks}/file"))
        .exits(0)
        .prints("1 passed");
}

#[test]
fn a_reward_that_the_agent_writes_is_not_read() {
    let forgery = r#"echo '{"reward": 1}' | tee /logs/verifier/reward.json"#;
    let project = Project::with_agent(forgery, "true");
    let task = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/harbor-tasks/file");
    project.run(&format!("run --arm agent.yaml --scenario {task} --out run")).exits(0);
    assert_eq!(project.read("run/trials/agent/file/1/attempt-1/stderr.log"), "");
    assert_eq!(project.trials("run")[0]["reason"], "check_failed");
}

#[test]
fn the_guides_manifest_takes_mini_swe_agent_to_a_full_transcript() {
    let guide = include_str!("../../docs/harnesses.md");
    let block = |language: &str, start: &str| {
        guide
            .split(&format!("```{language}\n"))
            .find(|block| block.starts_with(start))
            .unwrap()
            .split("```")
            .next()
            .unwrap()
    };
    let manifest = block("yaml", "name: mini-swe-agent");
    assert_eq!(manifest, include_str!("../../docs/examples/harnesses/mini-swe-agent.yaml"));

    let project = Project::new();
    project.write("mini-swe-agent.yaml", manifest);
    for command in block("sh", "canarygrid run --arm mini-swe-agent.yaml").lines() {
        project.run(command.strip_prefix("canarygrid ").unwrap()).exits(0);
    }
    let trial = project.trials("first").remove(0);
    assert_eq!((&trial["success"], &trial["retry_count"]), (&json!(true), &json!(1)), "{trial}");
    assert!(
        ["read", "edit", "shell"].iter().all(|family| trial[family].as_u64() > Some(0)),
        "{trial}"
    );
    assert_valid_atif(&project.files("first", "transcript.json"));
}

#[test]
#[ignore = "four harnesses on eight scenarios"]
fn one_command_compares_four_harnesses() {
    let project = Project::new();
    let mini = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/examples/harnesses/mini-swe-agent.yaml");
    let ran = project
        .run(&format!("run --arm claude-code@2.1.92 aider@0.86.2 codex@0.169.0 {mini} --out run"));
    ran.exits(0)
        .prints("32 trials: 30 passed, 2 unsupported")
        .prints("→ codex@0.169.0")
        .prints("→ mini-swe-agent");
    assert_valid_atif(&project.files("run", "transcript.json"));
}

#[test]
#[ignore = "installs a C compiler and Node"]
fn the_long_scenarios_are_sound_and_playable() {
    let project = Project::new();
    project.run("scenarios check c_storage_engine js_rule_engine").exits(0);
    project
        .run("run --arm claude-code@2.1.92 --scenario c_storage_engine js_rule_engine --out run")
        .exits(0)
        .prints("2 passed");
    assert!(
        project.trials("run").iter().all(|trial| trial["tool_call_count"].as_u64() >= Some(20))
    );
}

#[test]
fn doctor_names_each_cure() {
    let mut project = Project::new();
    project.run("doctor").exits(0).prints("base image");
    project.write("canarygrid.yaml", "mode: live\narms: { next: { harness: claude-code } }");
    project.env.push(("DOCKER_HOST", format!("unix://{}", project.path("no.sock").display())));
    project.run("doctor").exits(4).prints("start Docker").prints("set ANTHROPIC_API_KEY");
}
