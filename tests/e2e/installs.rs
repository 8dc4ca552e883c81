//! These tests install harnesses from each kind of source: an index, a download, a local file and
//! an image.

use serde_json::{Value, json};

use crate::support::archive::build_tar_gz;
use crate::support::docker::docker;
use crate::support::http::{self, HttpRequest, HttpResponse};
use crate::support::index::PackageIndex;
use crate::support::project::Project;

const PROGRAM: &str = "#!/bin/sh\necho ok > answer.txt\n";
const PROGRAM_SHA256: &str = "b097fe8ad384811ccd0b704c851fd521ef297eb7998316bc9ea31c151f0d4448";

/// Writes the scenario `task`, and an `agent.yaml` that installs `my-agent` from `source`.
fn write_agent_installed_from(project: &Project, source: Value) {
    project.write_scenario(json!({}));
    let manifest =
        json!({"name": "agent", "version": "1.0.0", "install": source, "command": ["my-agent"]});
    project.write_json("agent.yaml", &manifest);
}

#[test]
fn latest_is_resolved_once_and_recorded() {
    const RUN: &str = "run --arm tiny.yaml@latest tiny.yaml --scenario task --out run";

    let mut project = Project::with_docker();
    let index = PackageIndex::start(&mut project);
    project.write_scenario(json!({"solution": [{"shell": "echo ok > answer.txt"}]}));

    // An arm with no version means `latest` too.
    project.run(RUN).expect_code(0).expect_stdout("2 passed");
    let plan = project.read_json("run/plan.json");
    assert_eq!(plan["arms"][0]["version"], "1.8");
    assert_eq!(plan["arms"][1]["version"], "1.8");

    // A resumed run does not ask the index again.
    let requests_before = index.request_count();
    let harness = &index.harness;
    std::fs::remove_dir_all(project.path(&format!("run/trials/{harness}@latest/task/1"))).unwrap();
    project.run(RUN).expect_code(0).expect_stderr("1 of 2 trials are left");
    assert_eq!(index.request_count(), requests_before);

    project.run(&format!("harnesses prune {harness}")).expect_code(0);
}

#[test]
fn a_download_must_match_its_checksum() {
    let project = Project::with_docker();
    let port = http::serve(|_| HttpResponse::bytes(PROGRAM));
    let url = format!("http://127.0.0.1:{port}/{{version}}/my-agent");

    write_agent_installed_from(&project, json!({"url": {"url": url, "sha256": {"1.0.0": "00"}}}));
    project
        .run("run --arm agent.yaml --scenario task")
        .expect_code(4)
        .expect_stderr("should be 00");

    let checksums = json!({"1.0.0": PROGRAM_SHA256});
    write_agent_installed_from(&project, json!({"url": {"url": url, "sha256": checksums}}));
    assert_eq!(project.run_one_trial()["success"], true);
}

#[test]
fn a_program_can_come_from_one_local_file() {
    let project = Project::with_docker();
    project.write("my-agent", PROGRAM);
    write_agent_installed_from(&project, json!({"local": "my-agent"}));

    assert_eq!(project.run_one_trial()["success"], true);
}

#[test]
fn a_program_can_come_from_an_image() {
    let project = Project::with_docker();
    let repository = format!("canarygrid-test-{}", std::process::id());
    let image = format!("{repository}:1.0.0");
    project.write("root.tgz", build_tar_gz(&[("opt/agent/my-agent", PROGRAM)]));
    docker(&["import", project.path("root.tgz").to_str().unwrap(), &image]);

    let source = json!({"name": format!("{repository}:{{version}}"), "folder": "/opt/agent"});
    write_agent_installed_from(&project, json!({"image": source}));
    assert_eq!(project.run_one_trial()["success"], true);

    docker(&["rmi", &image]);
}

#[test]
#[ignore = "installs Debian's npm"]
fn an_npm_package_runs_in_an_image_that_has_no_node() {
    let mut project = Project::with_docker();
    let port = http::serve(answer_as_npm_registry);
    project.set_env("NPM_CONFIG_REGISTRY", format!("http://127.0.0.1:{port}"));
    write_agent_installed_from(&project, json!({"npm": {"package": "my-agent"}}));
    project.write_scenario(json!({"success": "grep -qx ok answer.txt && ! command -v node"}));

    project.run("harnesses versions agent.yaml").expect_code(0).expect_stdout("1.0.0");
    assert_eq!(project.run_one_trial()["success"], true);
}

#[test]
fn an_npm_package_gets_the_node_that_its_manifest_chooses() {
    let mut project = Project::with_docker();
    let port = http::serve(answer_as_npm_registry);
    project.set_env("NPM_CONFIG_REGISTRY", format!("http://127.0.0.1:{port}"));
    write_agent_installed_from(
        &project,
        json!({"npm": {"package": "my-agent", "node": "22.22.0"}}),
    );

    assert_eq!(project.run_one_trial()["success"], true);
    assert_eq!(project.read_attempt_file("stdout.log"), "v22.22.0\n");
}

#[test]
fn a_program_can_come_from_conda_forge() {
    let project = Project::with_docker();
    project.write_scenario(json!({"success": "true"}));
    let install = json!({"conda": {"package": "uv"}});
    let manifest = json!({"name": "agent", "version": "0.9.5", "install": install, "command": ["uv", "--version"]});
    project.write_json("agent.yaml", &manifest);

    project.run("harnesses versions agent.yaml").expect_code(0).expect_stdout("\n0.9.5\n");
    project.run_one_trial();
    assert!(project.read_attempt_file("stdout.log").starts_with("uv 0.9.5"));
}

#[test]
fn latest_is_a_release_that_runs_on_the_manifests_python() {
    let mut project = Project::with_docker();
    let index = PackageIndex::start(&mut project);
    index.publish_up_to(4);
    project.write_scenario(json!({}));

    project
        .run("run --arm tiny.yaml@latest --scenario task")
        .expect_stderr(&format!("taking {} 1.3, because", index.harness));
    project
        .run("run --arm tiny.yaml@1.4 --scenario task")
        .expect_stderr("needs Python <3, and the manifest has 3.11.2; set `install.pypi.python`");
    project.update_settings(json!({"arms": {"pinned": {"harness": "tiny.yaml@1.3"}}}));
    project.run("watch pinned").expect_stderr("1.4 needs Python <3");
}

/// Serves the description of the npm package `my-agent`, and the archive of its only release.
fn answer_as_npm_registry(request: &HttpRequest) -> HttpResponse {
    const MAIN_JS: &str = "#!/usr/bin/env node
console.log(process.version);
import('node:fs').then(fs => new Headers() && fs.writeFileSync('answer.txt', 'ok\\n'))";

    let mut release =
        json!({"name": "my-agent", "version": "1.0.0", "bin": {"my-agent": "main.js"}});
    if request.target != "/my-agent" {
        let files = [("package/package.json", &*release.to_string()), ("package/main.js", MAIN_JS)];
        return HttpResponse::bytes(build_tar_gz(&files));
    }
    release["dist"] = json!({"tarball": format!("http://{}/a.tgz", request.headers["host"])});
    HttpResponse::json(&json!({
        "name": "my-agent",
        "dist-tags": {"latest": "1.0.0"},
        "versions": {"1.0.0": release},
    }))
}
