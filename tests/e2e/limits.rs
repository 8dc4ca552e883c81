//! Input that is too large or too deep is refused, within a cap on memory.

use std::process::{Command, Stdio};

use crate::project::{Project, Ran};

/// The data segment, which unlike the address space leaves out what threads only reserve.
const MEMORY_KB: usize = 400_000;

fn capped(project: &Project, arguments: &str) -> Ran {
    let mut command = Command::new("sh");
    command.args(["-c", &format!(r#"ulimit -d {MEMORY_KB} && exec "$0" {arguments}"#)]);
    command.arg(env!("CARGO_BIN_EXE_canarygrid")).current_dir(project.path("")).env_clear();
    Ran::of(command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap())
}

#[test]
fn what_is_oversized_is_refused_unread() {
    let project = Project::with_agent("true", "true");
    for (file, command) in [
        ("log.jsonl", "metrics log.jsonl"),
        ("settings.yaml", "metrics x --config settings.yaml"),
        ("large.yaml", "run --arm large.yaml"),
        ("task/workspace/data", "run --arm nop --scenario task"),
    ] {
        project.write(file, "");
        std::fs::File::create(project.path(file)).unwrap().set_len(4 << 30).unwrap();
        capped(&project, command).exits(2).says("over ").says("iB");
    }
}

#[test]
fn what_is_deeply_nested_or_multiplies_itself_is_refused() {
    let project = Project::new();
    let deep = |open: &str, close: &str| open.repeat(200_000) + &close.repeat(200_000);
    let doubling = (1..40).map(|it| format!("  a{it}: &a{it} [*a{0}, *a{0}]\n", it - 1));
    let laughs = format!("steps:\n  a0: &a0 [x]\n{}", String::from_iter(doubling));
    for (file, text, command) in [
        ("lists.jsonl", deep("[", "]"), "metrics lists.jsonl"),
        (
            "atif.json",
            deep(r#"{"agent":{},"steps":[],"subagent_trajectories":["#, "]}"),
            "metrics atif.json",
        ),
        (
            "settings.yaml",
            format!("arms: {}", deep("{a: ", "}")),
            "metrics x --config settings.yaml",
        ),
        (
            "task/scenario.yaml",
            format!("solution: {}", deep("[", "]")),
            "run --arm nop --scenario task",
        ),
        ("agent.yaml", laughs, "run --arm agent.yaml"),
    ] {
        project.write(file, &text);
        let ran = capped(&project, command).exits(2).says(file);
        assert!(ran.stderr.len() < 2000, "{file}: {}", ran.stderr.len());
    }
}
