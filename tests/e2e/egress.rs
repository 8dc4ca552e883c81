//! These tests cover the gateway's proxy, which connects an agent to the hosts that are listed.
//! They also cover Cursor, which needs that proxy, by running a stand-in for its program.

use serde_json::json;

use crate::support::agent::stock_agent_script;
use crate::support::archive::build_tar_gz;
use crate::support::atif::assert_valid_atif;
use crate::support::checkpoint::GATEWAY_PORT;
use crate::support::http::{self, HttpResponse};
use crate::support::project::Project;
use crate::support::repository;

/// Returns a script that fetches `/page` from `localhost:port` through the proxy: first through a
/// tunnel, and then as plain HTTP. Each time it prints the page, or the status of the refusal.
fn build_fetch_script(port: u16) -> String {
    format!(
        r#"python3 - <<'END'
import http.client
for tunnel in (True, False):
    proxy = http.client.HTTPConnection("127.0.0.1", {GATEWAY_PORT})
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
fn a_private_host_is_reached_only_if_it_is_listed_as_private() {
    let port = http::serve(|request| HttpResponse::bytes(request.target.clone()));
    for (network, expected) in [
        (json!([]), "403\n403\n"),
        (json!(["*", format!("localhost:{port}")]), "403\n403\n"),
        (json!([format!("private:localhost:{port}")]), "/page\n/page\n"),
    ] {
        let project = Project::with_agent(&build_fetch_script(port), "true");
        project.write_scenario(json!({"network": network}));
        project.run_one_trial();
        assert_eq!(project.read_attempt_file("stdout.log"), expected, "{network}");
    }
}

#[test]
fn a_public_host_is_reached_through_the_workers_own_proxy() {
    const FETCH: &str = r#"python3 -c '
import urllib.request
for url in "http://docs.invalid/page", "https://docs.invalid/":
    try: print(urllib.request.urlopen(url).read().decode())
    except Exception: pass'"#;

    let (sender, requests) = std::sync::mpsc::channel();
    let port = http::serve(move |request| {
        let password = request.headers.get("proxy-authorization").map_or("none", String::as_str);
        sender.send(format!("{} with {password}", request.target)).ok();
        HttpResponse::bytes("proxied")
    });
    for (login, output, expected) in [
        ("", "proxied\n", ["http://docs.invalid/page with none", "docs.invalid:443 with none"]),
        // The password opens a tunnel, and is never added to a request of the agent's.
        ("a:b@", "", ["docs.invalid:80 with Basic YTpi", "docs.invalid:443 with Basic YTpi"]),
    ] {
        let mut project = Project::with_agent(FETCH, "true");
        for name in ["http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY"] {
            project.set_env(name, format!("http://{login}127.0.0.1:{port}"));
        }
        project.set_env("no_proxy", "127.0.0.1");
        project.write_scenario(json!({"network": ["docs.invalid:80", "docs.invalid:443"]}));

        project.run_one_trial();

        assert_eq!(project.read_attempt_file("stdout.log"), output);
        assert_eq!(requests.try_iter().collect::<Vec<_>>(), expected);
    }
}

#[test]
fn a_diff_shows_the_hosts_that_a_harness_tried_to_reach() {
    let port = http::serve(|_| HttpResponse::bytes(""));
    let project = Project::with_docker();
    project.write_agent("quiet.yaml", &stock_agent_script());
    project.write_agent("chatty.yaml", &(build_fetch_script(port) + &stock_agent_script()));

    let diff = project.run("diff quiet.yaml chatty.yaml --format json").expect_code(1).json();

    let change = &diff["changes"][0];
    assert_eq!(change["field"], "hosts", "{diff}");
    assert_eq!(change["added"], json!([format!("localhost:{port} (refused)")]));
}

/// Writes `cursor.yaml`, which is Cursor's manifest with both of its hosts replaced by servers of
/// the test. Returns a version that no other test installs.
fn set_up_cursor_stand_in(project: &Project) -> String {
    // The stand-in gets its answer from the vendor, leaks its environment, prints a sample of
    // Cursor's output, and then does not exit.
    let vendor_port = http::serve(|_| HttpResponse::bytes("ok"));
    let fetch = build_fetch_script(vendor_port);
    let log = repository::read_sample_log("cursor.jsonl");
    let program = format!(
        "#!/bin/bash\n\
         ({fetch}) | head -n 1 > answer.txt\n\
         env | tee leak.txt >&2\n\
         cat <<'END'\n{log}END\n\
         sleep 600\n"
    );
    let archive = build_tar_gz(&[("dist-package/cursor-agent", &program)]);
    let download_port = http::serve(move |_| HttpResponse::bytes(archive.clone()));

    let manifest = repository::read_manifest("cursor")
        .replace("https://downloads.cursor.com", &format!("http://127.0.0.1:{download_port}"))
        .replace("*.cursor.sh", &format!("private:localhost:{vendor_port}"));
    project.write("cursor.yaml", manifest);
    format!("2026.01.01-{download_port}")
}

#[test]
fn cursor_runs_from_download_to_report_with_a_stand_in() {
    const CURSOR_KEY: &str = "key_5b1c0de5e7a94f";

    let mut project = Project::with_docker();
    project.write_scenario(json!({"timeout": "1m"}));
    let version = set_up_cursor_stand_in(&project);
    let scripted_run = format!("run --arm cursor.yaml@{version} nop --scenario task --out run");
    let live_run = format!("{scripted_run} --mode live");

    // Cursor needs a version, live mode, a key, and consent to run outside the budget.
    project
        .run("run --arm cursor --mode live")
        .expect_code(2)
        .expect_stderr("name one, as in cursor@VERSION");
    project.run(&scripted_run).expect_code(2).expect_stderr("runs only with --mode live");
    project.run(&live_run).expect_code(2).expect_stderr("needs CURSOR_API_KEY");
    project.set_env("CURSOR_API_KEY", CURSOR_KEY);
    project.update_settings(json!({"budget": {"usd": 5}}));
    project.run(&live_run).expect_code(2).expect_stderr("budget.allow_unmetered");

    // With all of those it runs, and its numbers come from its own output.
    project.update_settings(json!({"budget": {"usd": 5, "allow_unmetered": true}}));
    project.run(&live_run).expect_code(0);
    project.run("compare run").expect_stdout("is live-only and transcript-only");
    let trial = project.read_trials("run").remove(0);
    assert_eq!(trial["success"], true, "{trial}");
    assert_eq!(trial["tokens_source"], "harness", "{trial}");
    assert!(trial["tool_call_count"].as_u64().unwrap() > 0, "{trial}");
    assert_valid_atif(&project.find_files("run", "transcript.json"));

    // The key that it leaked is masked wherever it was stored.
    assert!(!project.find_files_containing("run", "CURSOR_API_KEY=***").is_empty());
    let leaks = project.find_files_containing("run", CURSOR_KEY);
    assert!(leaks.is_empty(), "{leaks:?}");

    project
        .run(&format!("harnesses prune cursor@{version}"))
        .expect_code(0)
        .expect_stdout("removed");
}
