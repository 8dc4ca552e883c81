//! These tests check what an agent can and cannot do in its sandbox.

use std::fs::{self, Permissions};
use std::io::ErrorKind;
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::support::project::Project;

#[test]
fn an_agent_cannot_reach_a_listener_outside() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    let script = format!(
        "(echo hello > /dev/tcp/127.0.0.1/{port}) || echo refused
        tail -n +2 /proc/net/route"
    );
    let project = Project::with_agent(&script, "true");

    project.run_one_trial();

    // The agent printed no route, so it could not have reached any other address either.
    assert_eq!(project.read_attempt_file("stdout.log"), "refused\n");
    listener.set_nonblocking(true).unwrap();
    assert_eq!(listener.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
}

#[test]
fn an_agent_cannot_read_the_hidden_tests_or_link_to_them() {
    // The brackets stop the pattern from matching the script itself.
    let script =
        "grep -rs 'the secre[t]' /tests /run /tmp /home /workspace /proc/1/cmdline /proc/1/environ
        ln -s /tests/expected.txt answer.txt; ln -s / root; touch mine; ln -s mine kept";
    let check = "cat /tests/expected.txt; ls; cmp answer.txt /tests/expected.txt";
    let project = Project::with_agent(script, check);
    project.write("task/tests/expected.txt", "the secret\n");

    assert_eq!(project.run_one_trial()["success"], false);

    assert_eq!(project.read_attempt_file("stdout.log"), "");
    // Of the three links, only the one that stays inside the workspace is left for the check.
    let check_output = project.read_attempt_file("check.log");
    assert!(check_output.starts_with("the secret\nkept\nmine\ncmp:"), "{check_output}");
}

#[test]
fn an_agent_cannot_outlive_its_deadline() {
    let script = "trap '' TERM INT HUP
        echo ok > answer.txt
        setsid sleep 600 &
        sleep 600";
    let project = Project::with_agent(script, "true");
    project.write_scenario(json!({"timeout": "2s"}));

    let trial = project.run_one_trial();

    assert_eq!(trial["success"], false);
    assert_eq!(trial["reason"], "agent_timed_out");
    assert!(project.read_attempt_file("patch.diff").contains("+ok"));
}

#[test]
fn nothing_of_the_agent_but_its_workspace_is_left_for_grading() {
    let script = "touch /tmp/a /dev/shm/a ~/a
        setsid nohup sleep 600 >/dev/null 2>&1 &
        echo All done.";
    let check = "(
            find / -xdev -user agent
            find /tmp /dev /home /run /workspace -user agent
            pgrep -u agent
        ) 2>/dev/null
        whoami; ls -A ~; cat $CANARYGRID_FINAL_MESSAGE";
    let project = Project::with_agent(script, check);

    project.run_one_trial();

    assert_eq!(project.read_attempt_file("check.log"), "grader\nAll done.\n");
}

#[test]
fn an_agent_has_no_privilege_and_inherits_nothing() {
    let script = "id -u
        grep -E '^(CapEff|CapPrm|NoNewPrivs)' /proc/self/status
        echo ${HOST_ONLY:-unset}
        kill -0 1 || echo no signal
        touch /var/tmp/a || echo no write
        git log --all --format=%s";
    let mut project = Project::with_agent(script, "true");
    project.set_env("HOST_ONLY", "leaked");

    project.run_one_trial();

    let expected = "1000\n\
        CapPrm:\t0000000000000000\n\
        CapEff:\t0000000000000000\n\
        NoNewPrivs:\t1\n\
        unset\n\
        no signal\n\
        no write\n\
        Initial commit\n";
    assert_eq!(project.read_attempt_file("stdout.log"), expected);
}

#[test]
fn running_out_of_memory_is_named_and_is_never_a_pass() {
    let project = Project::with_agent(r#"python3 -c 'b"x" * (512 << 20)'; exit 0"#, "true");
    project.update_settings(json!({"resources": {"memory_mb": 128}}));

    let trial = project.run_one_trial();

    assert_eq!(trial["success"], false);
    assert_eq!(trial["reason"], "out_of_memory");
}

#[test]
fn processes_and_output_are_limited() {
    let script = r#"head -c 40M /dev/zero
python3 -c 'import subprocess
for _ in range(200): subprocess.Popen(["sleep", "600"])'"#;
    let project = Project::with_agent(script, "true");
    project.update_settings(json!({"resources": {"processes": 64}}));

    assert_eq!(project.run_one_trial()["success"], true);

    // The first 32 of the 40 MiB are stored.
    let stdout = project.read_attempt_file("stdout.log");
    assert!(stdout.ends_with("[canarygrid dropped 8388608 more bytes]\n"));
    assert!(project.read_attempt_file("stderr.log").contains("Resource temporarily unavailable"));
}

#[test]
fn the_patch_is_right_whatever_the_agent_does_to_git() {
    let project = Project::with_agent("echo new > kept.txt; rm -rf .git gone.txt", "true");
    project.write("task/workspace/kept.txt", "old\n");
    project.write("task/workspace/gone.txt", "gone\n");

    project.run_one_trial();

    let patch = project.read_attempt_file("patch.diff");
    assert!(patch.contains("-old\n+new\n"), "{patch}");
    assert!(patch.contains("deleted file"), "{patch}");
}

#[test]
fn a_prompt_reaches_a_local_program_as_plain_text() {
    let prompt = "--x $(touch pwned) '\" {model} \u{1b}[31m";
    let project = Project::with_docker();
    project.write_scenario(json!({"prompt": prompt, "success": "test ! -e pwned"}));
    project.write("program/my-agent", "#!/bin/sh\nprintf %s \"$2\"\n");
    fs::set_permissions(project.path("program/my-agent"), Permissions::from_mode(0o755)).unwrap();
    let command = ["my-agent", "--task", "{prompt}"];
    let manifest = json!({"name": "agent", "install": {"local": "program"}, "command": command});
    project.write_json("agent.yaml", &manifest);

    assert_eq!(project.run_one_trial()["success"], true);
    assert_eq!(project.read_attempt_file("stdout.log"), prompt);
}
