//! What an agent can and cannot do.

use std::net::{TcpListener, TcpStream};

use serde_json::json;

use crate::project::Project;

#[test]
fn an_agent_cannot_reach_a_listener_outside() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    let script = format!(
        "(echo hello > /dev/tcp/127.0.0.1/{}) || echo refused; tail -n +2 /proc/net/route",
        address.port()
    );
    let project = Project::with_agent(&script, "true");
    project.trial();

    // With no route at all, no other address could be reached either.
    assert_eq!(project.attempt_file("stdout.log"), "refused\n");
    let ours = TcpStream::connect(address).unwrap();
    assert_eq!(listener.accept().unwrap().1, ours.local_addr().unwrap());
}

#[test]
fn an_agent_cannot_read_the_hidden_tests_or_link_to_them() {
    let script =
        "grep -rs 'the secre[t]' /tests /run /tmp /home /workspace /proc/1/cmdline /proc/1/environ
        ln -s /tests/expected.txt answer.txt; ln -s / root; touch mine; ln -s mine kept";
    let project = Project::with_agent(
        script,
        "cat /tests/expected.txt; ls; cmp answer.txt /tests/expected.txt",
    );
    project.write("task/tests/expected.txt", "the secret\n");

    assert_eq!(project.trial()["success"], false);
    assert_eq!(project.attempt_file("stdout.log"), "");
    assert!(project.attempt_file("check.log").starts_with("the secret\nkept\nmine\ncmp:"));
}

#[test]
fn an_agent_cannot_outlive_its_deadline() {
    let script = "trap '' TERM INT HUP; echo ok > answer.txt; setsid bash -c 'sleep 600; touch late' & sleep 600";
    let project = Project::with_agent(script, "true");
    project.scenario(&json!({"timeout": "2s"}));

    let trial = project.trial();
    assert_eq!((&trial["success"], &trial["reason"]), (&json!(false), &json!("agent_timed_out")));
    assert!(project.attempt_file("patch.diff").contains("+ok"));
}

#[test]
fn nothing_of_the_agent_but_its_workspace_is_left_for_grading() {
    let script =
        "touch /tmp/a /dev/shm/a ~/a; setsid nohup sleep 600 >/dev/null 2>&1 & echo All done.";
    let left = "find / -xdev -user agent; find /tmp /dev /home /run /workspace -user agent; pgrep -u agent";
    let project = Project::with_agent(
        script,
        &format!("({left}) 2>/dev/null; whoami; ls -A ~; cat $CANARYGRID_FINAL_MESSAGE"),
    );
    project.trial();
    assert_eq!(project.attempt_file("check.log"), "grader\nAll done.\n");
}

#[test]
fn an_agent_has_no_privilege_and_inherits_nothing() {
    let script =
        "id -u; grep -E '^(CapEff|CapPrm|NoNewPrivs)' /proc/self/status; echo ${HOST_ONLY:-unset}
        kill -0 1 || echo no signal; touch /var/tmp/a || echo no write; git log --all --format=%s";
    let mut project = Project::with_agent(script, "true");
    project.env.push(("HOST_ONLY", "leaked".to_owned()));
    project.trial();
    let none = "0000000000000000";
    let expected = format!(
        "1000\nCapPrm:\t{none}\nCapEff:\t{none}\nNoNewPrivs:\t1\nunset\nno signal\nno write\nInitial commit\n"
    );
    assert_eq!(project.attempt_file("stdout.log"), expected);
}

#[test]
fn running_out_of_memory_is_named_and_never_a_pass() {
    let project = Project::with_agent("python3 -c 'b\"x\" * (512 << 20)'; exit 0", "true");
    project.write("canarygrid.yaml", "resources: { memory_mb: 128 }");
    assert_eq!(project.trial()["reason"], "out_of_memory");
}

#[test]
fn processes_and_output_are_limited() {
    let script = "head -c 40M /dev/zero; python3 -c 'import subprocess\nfor _ in range(200): subprocess.Popen([\"sleep\", \"600\"])'";
    let project = Project::with_agent(script, "true");
    project.write("canarygrid.yaml", "resources: { processes: 64 }");
    assert_eq!(project.trial()["success"], true);
    assert!(
        project.attempt_file("stdout.log").ends_with("[canarygrid dropped 8388608 more bytes]\n")
    );
    assert!(project.attempt_file("stderr.log").contains("Resource temporarily unavailable"));
}

#[test]
fn the_patch_is_right_whatever_the_agent_does_to_git() {
    let project = Project::with_agent("echo new > kept.txt; rm -rf .git gone.txt", "true");
    project.write("task/workspace/kept.txt", "old\n");
    project.write("task/workspace/gone.txt", "gone\n");
    project.trial();
    let patch = project.attempt_file("patch.diff");
    assert!(patch.contains("-old\n+new\n") && patch.contains("deleted file"), "{patch}");
}

#[test]
fn a_prompt_reaches_a_local_program_as_text() {
    let prompt = "--x $(touch pwned) '\" {model} \u{1b}[31m";
    let project = Project::new();
    project.scenario(&json!({"prompt": prompt, "success": "test ! -e pwned"}));
    project.write("program/my-agent", "#!/bin/sh\nprintf %s \"$2\"\n");
    std::fs::set_permissions(
        project.path("program/my-agent"),
        std::os::unix::fs::PermissionsExt::from_mode(0o755),
    )
    .unwrap();
    project.write(
        "agent.yaml",
        "name: agent\ninstall: { local: program }\ncommand: [my-agent, --task, '{prompt}']",
    );
    assert_eq!(project.trial()["success"], true);
    assert_eq!(project.attempt_file("stdout.log"), prompt);
}
