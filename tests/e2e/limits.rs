//! These tests check that input which is too large or too deep is refused with little memory, and
//! that a large workspace or wire log takes little too.

use std::fs::File;
use std::os::unix::fs::FileExt;

use serde_json::json;

use crate::support::process::{self, CommandOutput};
use crate::support::project::Project;

/// This caps the data segment. A cap on the address space would also count what threads only reserve.
const MEMORY_LIMIT_KB: usize = 400_000;

const HUGE_FILE_BYTES: u64 = 4 << 30;
const NESTING_DEPTH: usize = 200_000;

/// A refusal is shorter than this, so it does not quote the whole input.
const MESSAGE_BYTES_LIMIT: usize = 2000;

fn run_with_memory_limit(project: &Project, arguments: &str) -> CommandOutput {
    let script = format!(r#"ulimit -d {MEMORY_LIMIT_KB} && exec "$0" {arguments}"#);
    process::run(project.build_command_for("sh").args(["-c", &script]).arg(&project.binary))
}

#[test]
fn a_huge_file_is_refused_without_being_read() {
    let project = Project::without_docker();
    project.write_scenario(json!({}));
    for (file, arguments) in [
        ("log.jsonl", "metrics log.jsonl"),
        ("settings.yaml", "metrics x --config settings.yaml"),
        ("large.yaml", "run --arm large.yaml"),
        ("task/workspace/data", "run --arm nop --scenario task"),
    ] {
        // The file is sparse, so it takes no room on the disk.
        project.write(file, "");
        File::create(project.path(file)).unwrap().set_len(HUGE_FILE_BYTES).unwrap();

        run_with_memory_limit(&project, arguments)
            .expect_code(2)
            .expect_stderr("over ")
            .expect_stderr("iB");
    }
}

#[test]
fn deep_nesting_and_exploding_aliases_are_refused() {
    let lists = nest("[", "]");
    assert_refused("lists.jsonl", &lists, "metrics lists.jsonl");

    let subagents = nest(r#"{"agent":{},"steps":[],"subagent_trajectories":["#, "]}");
    assert_refused("atif.json", &subagents, "metrics atif.json");

    let settings = format!("arms: {}", nest("{a: ", "}"));
    assert_refused("settings.yaml", &settings, "metrics x --config settings.yaml");

    let scenario = format!("solution: {lists}");
    assert_refused("task/scenario.yaml", &scenario, "run --arm nop --scenario task");

    assert_refused("agent.yaml", &build_exploding_yaml(), "run --arm agent.yaml");
}

#[track_caller]
fn assert_refused(file: &str, content: &str, arguments: &str) {
    let project = Project::without_docker();
    project.write(file, content);
    let output = run_with_memory_limit(&project, arguments).expect_code(2).expect_stderr(file);
    assert!(output.stderr.len() < MESSAGE_BYTES_LIMIT, "{file}: {}", output.stderr.len());
}

fn nest(open: &str, close: &str) -> String {
    open.repeat(NESTING_DEPTH) + &close.repeat(NESTING_DEPTH)
}

/// Returns YAML in which each line refers twice to the line before it, and so doubles its size.
fn build_exploding_yaml() -> String {
    let mut yaml = "steps:\n  a0: &a0 [x]\n".to_owned();
    for line in 1..40 {
        let previous = line - 1;
        yaml += &format!("  a{line}: &a{line} [*a{previous}, *a{previous}]\n");
    }
    yaml
}

#[test]
fn a_workspace_that_is_larger_than_the_memory_limit_arrives_whole() {
    const LARGE_FILE_BYTES: u64 = MEMORY_LIMIT_KB as u64 * 1024 + 1;

    let check =
        format!("test $(wc -c <large) = {LARGE_FILE_BYTES} && test $(tail -c 3 large) = end");
    let project = Project::with_agent("true", &check);
    project.write("task/workspace/large", "");
    let file = File::options().write(true).open(project.path("task/workspace/large")).unwrap();
    file.write_all_at(b"end", LARGE_FILE_BYTES - 3).unwrap();

    run_with_memory_limit(&project, "run --arm agent.yaml --scenario task --out run")
        .expect_code(0)
        .expect_stdout("1 passed");
    // Without the derived facts, a report has to open the workspace.
    std::fs::remove_dir_all(project.path("run/derived")).unwrap();
    run_with_memory_limit(&project, "metrics run").expect_code(0).expect_stdout("1 passed");
}

#[test]
fn a_large_wire_log_is_stored_whole_in_little_memory() {
    const CALLER: &str = "python3 - <<'END'
import json, os, urllib.request
for number in range(40):
    body = {'model': 'm', 'messages': [{'role': 'user', 'content': f'{number:8}' * 250_000}]}
    url = os.environ['OPENAI_BASE_URL'] + '/chat/completions'
    urllib.request.urlopen(url, json.dumps(body).encode()).read()
END";
    let project = Project::with_agent(CALLER, "true");
    project.write_scenario(json!({"success": "true", "solution": [{"say": "Done."}]}));

    run_with_memory_limit(&project, "run --arm agent.yaml --scenario task --out run")
        .expect_code(0)
        .expect_stdout("1 passed");

    let wire_log = project.read_attempt_file("wire.jsonl");
    assert_eq!(wire_log.lines().filter(|line| line.len() > 2_000_000).count(), 40);
    // The first sixteen messages fit in the transcript.
    let transcript = project.read_attempt_file("transcript.json");
    assert_eq!(transcript.matches("this text is only in the wire log").count(), 40 - 16);
}
