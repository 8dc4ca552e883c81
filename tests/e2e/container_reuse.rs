//! These tests check that a container which passes from one trial to the next carries nothing over.

use serde_json::json;

use crate::support::project::Project;

/// This agent reports its container and all that it finds there, and then leaves as much as it can.
const LITTERING_AGENT: &str = r#"
cut -d' ' -f22 /proc/1/stat
if find /workspace /home /tmp /dev/shm /run /tests -name litter 2>/dev/null | grep -q . ||
    grep -qs litte[r] /proc/[0-9]*/comm; then exit 1; fi
echo ok >answer.txt
touch litter ~/litter /dev/shm/litter
cp /bin/sleep /tmp/litter
setsid /tmp/litter 600 >/dev/null 2>&1 &
"#;

/// Runs three trials one after another, and returns the number of containers that they had.
fn count_containers(script: &str, reuses_container: bool) -> usize {
    let project = Project::with_docker();
    project.write_agent("agent.yaml", script);
    project.write_scenario(json!({"launch": {"reuses_container": reuses_container}}));
    project.write("task/tests/litter", "");
    let run = "run --arm agent.yaml --scenario task --trials 3 --jobs 1 --out run";
    project.run(run).expect_code(0).expect_stdout("3 passed");

    // Each output is the time at which the container's first process started.
    let outputs = project.find_files("run", "stdout.log");
    let mut starts: Vec<Vec<u8>> =
        outputs.iter().map(|path| std::fs::read(path).unwrap()).collect();
    starts.dedup();
    starts.len()
}

#[test]
fn a_container_is_emptied_and_used_again_only_if_the_scenario_allows_it() {
    assert_eq!(count_containers(LITTERING_AGENT, true), 1);
    assert_eq!(count_containers(LITTERING_AGENT, false), 3);
}

#[test]
fn a_container_in_which_a_port_is_still_taken_is_not_used_again() {
    let server = "import socket; s = socket.socket(); s.bind(('127.0.0.1', 9000)); s.listen(); \
                  c = socket.create_connection(('127.0.0.1', 9000)); s.accept()[0].close()";
    assert_eq!(
        count_containers(&format!("python3 -c \"{server}\" || exit\n{LITTERING_AGENT}"), true),
        3
    );
}
