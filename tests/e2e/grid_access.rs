//! These tests cover who may do what on a grid: tokens, TLS, and the capabilities of a worker.

use std::process::Command;

use serde_json::json;

use crate::support::process;
use crate::support::project::Project;
use crate::support::servers::{EventLog, Server, Worker, find_free_port};
use crate::support::wait::wait_until;

const RUN: &str = "run --arm agent.yaml --scenario task --out run";

/// This Python program prints the metrics of the coordinator whose URL is its argument.
const FETCH_METRICS: &str = "import ssl, sys, urllib.request as web
request = web.Request(sys.argv[1] + '/metrics', headers={'Authorization': 'Bearer view'})
print(web.urlopen(request, context=ssl.create_default_context(cafile='cert.pem')).read().decode())";

#[test]
fn a_worker_does_not_run_a_plan_that_requires_more_than_its_operator_allows() {
    let mut project = Project::with_docker();
    let _coordinator = Server::start_default_coordinator(&mut project, "");
    project.set_env("WORKERS_OWN", "not for plans");
    let worker = Worker::start(&project, "w", "--allow egress");
    worker.wait_for_event("connected");

    let manifest = json!({"name": "agent", "command": ["env"], "secrets": ["WORKERS_OWN"]});
    project.write_json("agent.yaml", &manifest);
    let network = json!(["example.com", format!("private:localhost:{}", find_free_port())]);
    project.write_scenario(json!({"environment": {"setup": ["true"]}, "network": network}));
    project.run(&format!("{RUN} --detach")).expect_code(0);

    let reason = "would need WORKERS_OWN under pass_env, --allow private-egress, --allow builds";
    wait_until("the run says why it waits", || project.run("runs list").stdout.contains(reason));
    assert!(!worker.has_started_a_trial());
}

#[test]
fn a_worker_caps_resources_and_passes_its_variables_only_to_the_submitters_that_it_names() {
    let mut project = Project::with_agent("true", "true");
    project.set_env("CANARYGRID_WORKER_TOKEN", "w0rk");
    project.set_env("CANARYGRID_SUBMITTER_TOKEN", "anybody");
    project.set_env("CANARYGRID_SUBMITTER_TOKEN_FOR_CI", "pipeline");
    let _coordinator = Server::start_default_coordinator(&mut project, "");
    project.set_env("CANARYGRID_TOKEN", "w0rk");
    project.set_env("WORKERS_OWN", "only for the pipeline");
    project.update_settings(json!({"pass_env": ["WORKERS_OWN"]}));
    let worker = Worker::start(&project, "w", "--pass-env-to ci --max-processes 2000");
    worker.wait_for_event("connected");

    let command = json!(["printenv", "WORKERS_OWN"]);
    let manifest = json!({"name": "agent", "command": command, "secrets": ["WORKERS_OWN"]});
    project.write_json("agent.yaml", &manifest);
    project.set_env("CANARYGRID_TOKEN", "anybody");
    project.run(&format!("{RUN}-unnamed --detach")).expect_code(0);

    project.set_env("CANARYGRID_TOKEN", "pipeline");
    project.update_settings(json!({"resources": {"cpus": 1000, "processes": 2001}}));
    project.run(&format!("{RUN}-large --detach")).expect_code(0);

    for reason in [
        "would need --pass-env-to anyone (the run reads WORKERS_OWN)",
        "would need --max-cpus 1000",
        "--max-processes 2001 (or ask for 2000 or less in `resources`)",
    ] {
        wait_until("the run says why it waits", || {
            project.run("runs list").stdout.contains(reason)
        });
    }
    assert!(!worker.has_started_a_trial());

    project.update_settings(json!({"resources": {"cpus": 1, "processes": 2000}}));
    project.run(RUN).expect_code(0).expect_stdout("1 passed");
}

#[test]
fn a_coordinator_needs_tokens_to_listen_beyond_loopback() {
    Project::without_docker()
        .run("coordinator --listen 0.0.0.0:0")
        .expect_code(2)
        .expect_stderr("set CANARYGRID_WORKER_TOKEN");
}

/// Writes a self-signed certificate for loopback to `cert.pem`, and its key to `key.pem`.
fn create_certificate(project: &Project) {
    let arguments = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes \
        -keyout key.pem -out cert.pem -subj /CN=test \
        -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:false";
    let mut openssl = Command::new("openssl");
    openssl.args(arguments.split_whitespace()).current_dir(project.folder());
    process::run(&mut openssl).expect_code(0);
}

#[test]
fn over_tls_each_token_allows_only_what_its_role_may_do() {
    let mut project = Project::with_agent("true", "true");
    create_certificate(&project);
    project.set_env("CANARYGRID_WORKER_TOKEN", "old,w0rk");
    project.set_env("CANARYGRID_SUBMITTER_TOKEN", "submit");
    project.set_env("CANARYGRID_VIEWER_TOKEN", "view");
    let coordinator =
        Server::start_default_coordinator(&mut project, "--tls-cert cert.pem --tls-key key.pem");

    // A client is told about each thing that it lacks, in turn.
    project.run("runs list").expect_code(4).expect_stderr("whether it wants https");
    let url = coordinator.url().replace("http", "https");
    project.set_env("CANARYGRID_COORDINATOR", &url);
    project.run("runs list").expect_code(4).expect_stderr("certificate");
    project.set_env("CANARYGRID_CA_FILE", "cert.pem");
    project.run("runs list").expect_code(2).expect_stderr("set CANARYGRID_TOKEN");

    // A viewer can neither work nor submit.
    project.set_env("CANARYGRID_TOKEN", "view");
    project.run("worker").expect_code(2).expect_stderr("needs a worker's token");
    project.run(RUN).expect_code(2).expect_stderr("needs a submitter's token");

    // With the right tokens the run succeeds, and the worker's token is in no log.
    project.set_env("CANARYGRID_TOKEN", "w0rk");
    let worker = Worker::start(&project, "w", "");
    project.set_env("CANARYGRID_TOKEN", "submit");
    project.run(RUN).expect_code(0).expect_stdout("1 passed");
    assert!(!coordinator.read_log().contains("w0rk"));
    assert!(!worker.read_log().contains("w0rk"));

    // A viewer can read the metrics.
    let mut python = Command::new("python3");
    python.env_clear().args(["-c", FETCH_METRICS, &url]).current_dir(project.folder());
    process::run(&mut python)
        .expect_code(0)
        .expect_stdout(r#"canarygrid_attempts_total{status="passed",reason=""} 1"#);
}
