//! Verdicts: `gate`, baselines, and the files and formats around them.

use std::sync::atomic::{AtomicU64, Ordering};

use canarygrid_wire::{Protocol, Reply, Usage};
use serde_json::json;

use crate::project::Project;
use crate::provider::{Provider, chat_call};

/// Three scenarios, and a provider whose usage varies by ±12% around the size in the model's name.
fn noisy_agents() -> Project {
    let mut project = Project::new();
    for (name, size) in [("steady", "100"), ("hungry", "150")] {
        let script = chat_call(false).replace(r#""model": "m""#, &format!(r#""model": "{size}""#));
        project.write(
            &format!("{name}.yaml"),
            &json!({"name": "agent", "command": ["bash", "-c", script]}).to_string(),
        );
    }
    for name in ["a", "b", "c"] {
        project.write(
            &format!("tasks/{name}/scenario.yaml"),
            "prompt: Write ok to answer.txt.\nsuccess: 'true'",
        );
    }
    let calls = AtomicU64::new(0);
    Provider::serve(&mut project, Protocol::OpenaiChat, move |request| {
        let noise = 88 + calls.fetch_add(1, Ordering::Relaxed) * 7 % 25;
        let tokens = request.model.parse::<u64>().unwrap() * noise;
        Ok(Reply {
            usage: Some(Usage { uncached_input: tokens, output: tokens / 10, ..Usage::default() }),
            ..Reply::saying("Done.")
        })
    });
    project
}

#[test]
fn a_noisy_agent_that_is_unchanged_is_no_regression() {
    let project = noisy_agents();
    let ran = project.run("gate --baseline steady.yaml --candidate steady.yaml --scenario tasks --out run --format json");
    assert!(matches!(ran.code, Some(0 | 3)), "{ran:?}");
    assert_eq!(ran.json()["comparisons"][0]["rule"], "gate");
    project.run("leaderboard run").exits(0).prints("tied");
    project.run("calibrate run --comparisons 20 --format json").exits(0);
}

#[test]
fn half_as_many_tokens_again_fail_the_gate_before_its_last_round() {
    const COMMAND: &str = "gate --baseline steady.yaml --candidate hungry.yaml --scenario tasks --out run --junit report.xml";
    let project = noisy_agents();
    let verdict = project.run(COMMAND).exits(1).prints("REGRESSION").prints("tokens_in").stdout;
    assert!(project.files("run", "result.json").len() < 2 * 3 * 10);
    assert!(project.read("report.xml").contains(r#"<failure message="regression: "#));

    assert_eq!(project.run("compare run").exits(1).stdout, verdict);
    assert_eq!(project.run(COMMAND).exits(1).says("nothing ran").stdout, verdict);
}

#[test]
fn one_live_trial_a_side_cannot_pass_and_names_both_ways_on() {
    let project = noisy_agents();
    project
        .run("gate --baseline steady.yaml --candidate steady.yaml --scenario tasks --trials 1")
        .exits(3)
        .prints("--rule tiers");
}

#[test]
fn a_baseline_is_stable_and_carries_what_a_later_comparison_needs() {
    let project = Project::new();
    project.run("scenarios new task").exits(0);
    for run in ["first", "second"] {
        project.run(&format!("run --arm claude-code@2.1.59 --scenario task --out {run}")).exits(0);
        project.run(&format!("baseline {run} --out {run}.json")).exits(0);
    }
    assert_eq!(project.read("first.json"), project.read("second.json"));
    assert!(project.read("first.json").len() < 8_000);
    project.run("compare first.json second").exits(0).prints("Nothing changed inside the harness");

    project.write("canarygrid.yaml", "resources: { cpus: 1 }");
    project.run("run --arm claude-code@2.1.71 --scenario task --out newer").exits(0);
    project
        .run("compare first.json newer")
        .exits(1)
        .prints("sampling.effort went from unset to medium")
        .prints("the resources differ");
    project.write("task/workspace/extra.txt", "");
    project.run("run --arm claude-code@2.1.59 --scenario task --out edited").exits(0);
    project.run("compare first.json edited").exits(3).prints("task is left out: it was edited");
}

#[test]
fn init_writes_settings_that_work_with_every_line_switched_on() {
    let project = Project::new();
    project.run("init").exits(0);
    project.run("scenarios list").exits(0);
    project.run("init").exits(2).says("is there already");

    let lines = project.read("canarygrid.yaml");
    let switched_on: Vec<String> = lines
        .lines()
        .filter(|line| !line.contains("##"))
        .map(|line| line.replacen("# ", "", 1))
        .collect();
    project.write("canarygrid.yaml", &switched_on.join("\n"));
    assert!(!project.run("scenarios list").exits(0).stdout.contains("stack_trace"));
}

#[test]
fn the_checked_in_schemas_are_current() {
    for file in ["config", "scenario", "manifest"] {
        let checked_in =
            std::fs::read_to_string(format!("{}/schemas/{file}.json", env!("CARGO_MANIFEST_DIR")))
                .unwrap();
        assert!(
            Project::new().run(&format!("schema {file}")).stdout == checked_in,
            "run `make schemas`"
        );
    }
}

#[test]
fn the_actions_script_publishes_the_verdict() {
    let project = Project::new();
    let binary = std::path::Path::new(env!("CARGO_BIN_EXE_canarygrid"));
    project.write("canarygrid.yaml", "scenarios: [bug_fix]");
    let status =
        std::process::Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/github-gate"))
            .current_dir(project.path(""))
            .env_clear()
            .envs(std::env::var("DOCKER_HOST").map(|host| ("DOCKER_HOST", host)))
            .env("PATH", format!("{}:/usr/bin:/bin", binary.parent().unwrap().display()))
            .envs([
                ("BASELINE", "oracle"),
                ("CANDIDATE", "nop"),
                ("MODE", ""),
                ("OUT", "run"),
                ("FAIL_ON_INCONCLUSIVE", "true"),
            ])
            .envs([
                ("RUNNER_TEMP", "."),
                ("GITHUB_OUTPUT", "output"),
                ("GITHUB_STEP_SUMMARY", "summary"),
            ])
            .output()
            .unwrap()
            .status;
    assert_eq!((status.code(), project.read("output").as_str()), (Some(1), "verdict=regression\n"));
    assert!(project.read("summary").contains("- success fell in bug_fix"));
}
