//! The README and the docs are true to the binary.

use std::fs;
use std::path::{Path, PathBuf};

use canarygrid_scenarios::Scenario;
use canarygrid_wire::{Protocol, Reply};
use serde_json::{Value, json};

use crate::project::Project;
use crate::provider::{Provider, metered};
use crate::servers::{Server, free_port};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn pages() -> Vec<(PathBuf, String)> {
    let docs = fs::read_dir(format!("{ROOT}/docs")).unwrap().map(|entry| entry.unwrap().path());
    let mut paths =
        Vec::from_iter(docs.filter(|path| path.extension().is_some_and(|it| it == "md")));
    paths.sort();
    paths.insert(0, format!("{ROOT}/README.md").into());
    paths.into_iter().map(|path| (path.clone(), fs::read_to_string(path).unwrap())).collect()
}

fn blocks<'a>(page: &'a str, language: &str) -> Vec<&'a str> {
    let fenced = page.split("```").skip(1).step_by(2).filter_map(|it| it.split_once('\n'));
    fenced.filter(|(tag, _)| *tag == language).map(|(_, block)| block).collect()
}

/// The arguments of each of our commands, with any `&` but no comment or redirection.
fn commands(page: &str) -> Vec<&str> {
    let lines = page.split("```").skip(1).step_by(2).flat_map(str::lines);
    let ours = lines.filter_map(|line| line.trim_start_matches("$ ").strip_prefix("canarygrid "));
    ours.map(|line| line.split(['#', '>']).next().unwrap().trim()).collect()
}

fn trial_table() -> String {
    let row = |it: usize| {
        let (scenario, trial, passed, tokens) =
            (it % 20, it / 20 + 1, it % 7 > 1, 900 + it * 37 % 199);
        format!("a,s{scenario},{trial},{passed},9,{tokens},{tokens},,,0,,3,2,2,2,0\n")
    };
    let header = "arm,scenario,trial,success,tool_call_count,tokens_in,tokens_out,latency_ms_p50,\
        latency_ms_p95,retry_count,duration_ms,read,search,edit,shell,other\n";
    header.to_owned() + &String::from_iter((0..400).map(row))
}

#[test]
fn every_command_is_one_that_the_binary_takes() {
    let project = Project::new();
    let pages = pages();
    let all = Vec::from_iter(pages.iter().flat_map(|(_, page)| commands(page)));
    assert!(all.len() > 20);
    for command in all {
        let ran = project.run(&format!("{} --config absent.yaml", command.trim_end_matches('&')));
        // Every flag is parsed before anything is read, and only the parser's refusals start so.
        assert!(!ran.stderr.starts_with("error:"), "{command}: {ran:?}");
    }
}

#[test]
fn every_example_of_a_file_is_valid() {
    let project = Project::new();
    project.write("trials.csv", &trial_table());
    for example in pages().iter().flat_map(|(_, page)| blocks(page, "yaml")) {
        let mut fields: Value = serde_saphyr::from_str(example).unwrap();
        if fields.get("command").is_some() {
            let manifest = serde_saphyr::from_str(example).unwrap();
            canarygrid_harnesses::validate(&manifest).unwrap();
        } else if ["prompt", "environment", "network", "gates"]
            .iter()
            .any(|it| fields.get(it).is_some())
        {
            (fields["prompt"], fields["success"]) = (json!("Rest."), json!("true"));
            Scenario::of("example", &fields.to_string(), &[("tests/test_contract.py", "")])
                .unwrap();
        } else {
            project.write("canarygrid.yaml", example);
            project.run("metrics trials.csv").exits(0);
        }
    }
}

#[test]
fn every_link_leads_somewhere() {
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        words.replace(|letter: char| !letter.is_alphanumeric() && letter != '-', "")
    };
    for (path, page) in pages() {
        let targets = page.split("](").skip(1).filter_map(|rest| Some(rest.split_once(')')?.0));
        for target in targets.filter(|target| !target.starts_with("https://")) {
            let (file, fragment) = target.split_once('#').unwrap_or((target, ""));
            let file = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
            assert!(file.exists(), "{path:?}: {target}");
            let has_heading = || {
                let text = fs::read_to_string(&file).unwrap();
                text.lines().any(|line| line.starts_with('#') && anchor(line) == fragment)
            };
            assert!(fragment.is_empty() || has_heading(), "{path:?}: {target}");
        }
    }
}

/// Has all that the pages take for granted. Its model is on loopback, and its suite is small.
fn readers_project() -> Project {
    let mut project = Project::new();
    Provider::serve(&mut project, Protocol::AnthropicMessages, |_| metered(Reply::saying("Done.")));
    let mut config: Value = serde_saphyr::from_str(&project.read("canarygrid.yaml")).unwrap();
    config["providers"]["chat"] = config["providers"]["test"].clone();
    config["providers"]["chat"]["protocol"] = json!("openai-chat");
    let arm = |version: &str| json!({"harness": format!("claude-code@{version}")});
    config["arms"] = json!({"pinned": arm("2.1.59"), "next": arm("2.1.92")});
    config["arms"]["aider"] = json!({"harness": "aider", "provider": "chat"});
    (config["mode"], config["scenarios"], config["trials"]) =
        (json!("scripted"), json!(["bug_fix"]), json!(1));
    project.write("canarygrid.yaml", &config.to_string());

    let ours = |path: &str| fs::read_to_string(Path::new(ROOT).join(path)).unwrap();
    let session = ours("transcript/tests/logs/claude-session.jsonl");
    for file in ["session", "before/task", "after/task", "home/.claude/projects/-repo/old"] {
        project.write(&format!("{file}.jsonl"), &session);
    }
    let upgraded = session.replace("2.1.92", "2.1.123").replace("-8000-", "-9000-");
    project.write("home/.claude/projects/-repo/new.jsonl", &upgraded);
    project
        .write("home/.codex/sessions/a.jsonl", &ours("transcript/tests/logs/codex-rollout.jsonl"));
    project.write("mini-swe-agent.yaml", &ours("docs/examples/harnesses/mini-swe-agent.yaml"));
    project.write("trials.csv", &trial_table());
    project.write("TABLE.csv", &trial_table());
    project.run("run --arm pinned next --out last-night").exits(0);
    project
}

#[test]
#[ignore = "installs the newest harnesses, and runs some fifty trials"]
fn every_command_runs_to_a_result() {
    let project = readers_project();
    let address = format!("127.0.0.1:{}", free_port());
    let port = address[10..].parse().unwrap();
    let mut failures = Vec::new();
    for (path, page) in pages() {
        let mut servers = Vec::new();
        for command in commands(&page) {
            let command = command.replace('~', "home").replace("127.0.0.1:7400", &address);
            let line = command.trim_end_matches('&');
            match line.split(' ').next().unwrap() {
                "coordinator" | "view" => {
                    let mut server = project.command(&format!("{line} --listen {address}"));
                    servers.retain(|it: &Server| it.name != address[10..]);
                    servers.push(Server::listening(&project, port, &mut server));
                }
                "worker" => {
                    let flags = format!("{} --coordinator http://{address}", &line[6..]);
                    servers.push(Server::worker(&project, "w", &flags));
                }
                _ => {
                    // Each page means its own run by this name.
                    if line.contains("--out nightly") {
                        fs::remove_dir_all(project.path("nightly")).ok();
                    }
                    let ran = project.run(line);
                    if !matches!(ran.code, Some(0 | 1 | 3)) {
                        failures.push(format!("{}: {line}: {ran:?}", path.display()));
                    }
                }
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
