//! The proxy, and a harness that needs it: Cursor, played by a stand-in.

use serde_json::json;

use crate::project::{Project, assert_valid_atif};
use crate::site;

/// Prints the page, or the refusal's status, through a tunnel and then as plain HTTP.
fn fetch(port: u16) -> String {
    format!(
        r#"python3 - <<'END'
import http.client
for tunnel in (True, False):
    proxy = http.client.HTTPConnection("127.0.0.1", 7411)
    if tunnel:
        proxy.set_tunnel("localhost", {port})
    try:
        proxy.request("GET", "/page" if tunnel else "http://localhost:{port}/page")
        response = proxy.getresponse()
        print(response.read().decode() if response.status == 200 else response.status)
    except OSError as error:
        print(403 if "403" in str(error) else error)
END
"#
    )
}

#[test]
fn only_a_listed_host_is_reached_and_a_private_one_only_if_listed_as_such() {
    let port = site::serve(|path, _| path.into());
    for (network, expected) in [
        (json!([]), "403\n403\n"),
        (json!(["*", format!("localhost:{port}")]), "403\n403\n"),
        (json!([format!("private:localhost:{port}")]), "/page\n/page\n"),
    ] {
        let project = Project::with_agent(&fetch(port), "true");
        project.scenario(&json!({"network": network}));
        project.trial();
        assert_eq!(project.attempt_file("stdout.log"), expected, "{network}");
    }
}

#[test]
fn what_a_harness_tried_to_reach_is_telemetry() {
    let port = site::serve(|_, _| Vec::new());
    let project = Project::new();
    let call = crate::provider::chat_call(false)
        .replace("Write ok to answer.txt.", "Tidy up this project.");
    for (name, script) in [("quiet", call.clone()), ("chatty", fetch(port) + &call)] {
        let manifest = json!({"name": "agent", "dialect": "search-replace", "command": ["bash", "-c", script]});
        project.write(&format!("{name}.yaml"), &manifest.to_string());
    }
    let changes =
        project.run("diff quiet.yaml chatty.yaml --format json").exits(1).json()["changes"].clone();
    assert_eq!(
        (&changes[0]["field"], &changes[0]["added"]),
        (&json!("hosts"), &json!([format!("localhost:{port} (refused)")]))
    );
}

#[test]
fn cursors_whole_path_works_with_a_stand_in() {
    const KEY: &str = "key_5b1c0de5e7a94f";
    let vendor = site::serve(|_, _| "ok".into());
    let log = include_str!("../../crates/transcript/tests/logs/cursor.jsonl");
    let program = format!(
        "#!/bin/bash\n({}) | head -n 1 > answer.txt\nenv | tee leak.txt >&2\ncat <<'END'\n{log}END\nsleep 600\n",
        fetch(vendor)
    );
    let downloads =
        site::serve(move |_, _| site::archive(&[("dist-package/cursor-agent", &program)]));

    let mut project = Project::new();
    project.scenario(&json!({"timeout": "1m"}));
    let manifest = include_str!("../../harnesses/manifests/cursor.yaml")
        .replace("https://downloads.cursor.com", &format!("http://127.0.0.1:{downloads}"))
        .replace("*.cursor.sh", &format!("private:localhost:{vendor}"));
    project.write("cursor.yaml", &manifest);
    let run = format!("run --arm cursor.yaml@2026.01.01-{downloads} nop --scenario task --out run");
    let live = format!("{run} --mode live");
    project.run("run --arm cursor --mode live").exits(2).says("name one, as in cursor@VERSION");
    project.run(&run).exits(2).says("runs only with --mode live");
    project.run(&live).exits(2).says("needs CURSOR_API_KEY");
    project.env.push(("CURSOR_API_KEY", KEY.to_owned()));
    project.write("canarygrid.yaml", "budget: { usd: 5 }");
    project.run(&live).exits(2).says("budget.allow_unmetered");

    project.write("canarygrid.yaml", "budget: { usd: 5, allow_unmetered: true }");
    project.run(&live).exits(0);
    project.run("compare run").prints("is live-only and transcript-only");
    let trial = project.trials("run").remove(0);
    assert_eq!(
        (&trial["success"], &trial["tokens_source"]),
        (&json!(true), &json!("harness")),
        "{trial}"
    );
    assert!(trial["tool_call_count"].as_u64() > Some(0));
    let stored: String = project
        .files("run", "")
        .iter()
        .map(|file| String::from_utf8_lossy(&std::fs::read(file).unwrap()).into_owned())
        .collect();
    assert!(stored.contains("CURSOR_API_KEY=***") && !stored.contains(KEY));
    assert_valid_atif(&project.files("run", "transcript.json"));
    project.run(&format!("harnesses prune cursor@2026.01.01-{downloads}")).prints("removed");
}
