//! A coordinator, workers and clients in processes of their own.

use canarygrid_wire::{Protocol, Reply};
use rustix::process::Signal;
use serde_json::{Value, json};

use crate::project::{Project, Ran, docker, eventually};
use crate::provider::{KEY, Provider, chat_call, metered};
use crate::servers::{Server, free_port};

const RUN: &str = "run --arm agent.yaml --scenario task --out run";

/// The figures that do not depend on the clock or the host.
pub(crate) fn steady_metrics(project: &Project, run: &str) -> Vec<[Value; 6]> {
    let columns = [
        "scenario",
        "success",
        "tool_call_count",
        "tokens_out",
        "retry_count",
        "tool_distribution",
    ];
    project.trials(run).iter().map(|trial| columns.map(|column| trial[column].clone())).collect()
}

#[test]
fn a_client_with_no_docker_gets_what_a_local_run_gets() {
    let mut project = Project::new();
    project.write("mine/agent", "#!/bin/sh\ncat CLAUDE.md\n");
    project.write("agent.yaml", "name: agent\ninstall: { local: mine/agent }\ncommand: [agent]");
    project.write("overlay/CLAUDE.md", "Be brief.\n");
    project.write("canarygrid.yaml", "arms: { own: { harness: agent.yaml, overlay: overlay } }");
    let run = "run --arm claude-code@2.1.92 own --scenario bug_fix --out";
    project.run(&format!("{run} local")).exits(0);

    let redis = Server::redis(&project, free_port());
    let coordinator = project.join_a_grid(&format!("--redis redis://127.0.0.1:{}", redis.name));
    let worker = Server::worker(&project, "w", "");
    project.env.push(("DOCKER_HOST", "unix:///nonexistent".to_owned()));
    project.run(&format!("{run} remote")).exits(0);
    assert_eq!(steady_metrics(&project, "remote"), steady_metrics(&project, "local"));
    assert_eq!(project.read("remote/trials/own/bug_fix/1/attempt-1/stdout.log"), "Be brief.\n");
    assert!(project.read("remote/pins/claude-code@2.1.92.json").contains("claude-agent-sdk=="));
    project.run(&format!("{run} remote")).exits(0).says("nothing ran");
    project.run(&format!("{run} local")).exits(2);
    project.run("workers list").exits(0).prints(&worker.name).prints("claude-code@2.1.92");

    let name = project.newest_run()["run"].clone();
    for event in [coordinator.wait_for("ended"), worker.wait_for("acknowledged")] {
        assert_eq!(event["span"]["run"], name);
        assert!(event["span"]["trial"].as_str().unwrap().ends_with("/bug_fix/1"), "{event}");
    }
    project.run("diff claude-code@2.1.71 claude-code@2.1.92").exits(1).prints("max_tokens");
}

#[test]
fn a_run_waits_saying_why_and_can_be_left_cancelled_resumed_and_pulled() {
    let mut project = Project::with_agent("sleep 1", "true");
    let _coordinator = project.join_a_grid("");
    let run = format!("{RUN} --trials 4 --label gpu");
    let name = project.run(&format!("{run} --detach")).exits(0).stdout;
    project.run("runs list").prints("no worker is connected");
    let plain = Server::worker(&project, "plain", "");
    eventually(|| project.run("runs list").stdout.contains("would need --label gpu"));

    let _gpu = Server::worker(&project, "gpu", "--label gpu --jobs 1");
    let mut client = project.start(&run);
    eventually(|| !project.files("store", "result.json").is_empty());
    client.kill().unwrap();
    client.wait().unwrap();
    project.run(&format!("runs cancel {name}")).exits(0);
    project.run(&format!("runs watch {name}")).exits(0);
    assert_eq!(project.newest_run()["state"], "cancelled");
    project.run(&format!("runs pull {name} --out copy")).exits(0);
    assert!(project.files("copy", "result.json").len() < 4);

    project.run(&format!("runs resume {name}")).exits(0).says("of 4 trials are left");
    project.run(&run).exits(0).prints("4 passed");
    project.run(&format!("runs pull {name} --out copy")).exits(0);
    assert_eq!(project.trials("copy"), project.trials("run"));
    assert!(plain.events("started").is_empty());
    project.run("runs watch nothing").exits(2).says("there is no run");
}

#[test]
fn a_plan_gets_nothing_of_a_worker_that_its_operator_has_not_granted() {
    let mut project = Project::new();
    let _coordinator = project.join_a_grid("");
    project.env.push(("WORKERS_OWN", "not for plans".to_owned()));
    let worker = Server::worker(&project, "w", "--allow egress");
    worker.wait_for("connected");
    let manifest = json!({"name": "agent", "command": ["env"], "secrets": ["WORKERS_OWN"]});
    project.write("agent.yaml", &manifest.to_string());
    project.scenario(&json!({"environment": {"setup": ["true"]}, "network": ["example.com", "private:localhost:1"]}));
    project.run(&format!("{RUN} --detach")).exits(0);
    let lacks = "would need WORKERS_OWN under pass_env, --allow private-egress, --allow builds";
    eventually(|| project.run("runs list").stdout.contains(lacks));
    assert!(worker.events("started").is_empty());
}

/// A live project whose key and provider only the workers have.
fn live_grid(project: &mut Project, workers: usize) -> (Provider, Vec<Server>) {
    let provider =
        Provider::serve(project, Protocol::OpenaiChat, |_| metered(Reply::saying("Done.")));
    let key = project.env.pop().unwrap();
    let mut servers = vec![project.join_a_grid("--lease 4s")];
    std::fs::rename(project.path("canarygrid.yaml"), project.path("worker.yaml")).unwrap();
    project.env.push(key);
    for number in 0..workers {
        servers.push(Server::worker(
            project,
            &format!("w{number}"),
            "--jobs 1 --config worker.yaml",
        ));
        servers[number + 1].wait_for("connected");
    }
    project.env.pop();
    (provider, servers)
}

const LIVE: &str =
    "mode: live\nproviders: { test: { protocol: openai-chat, base_url: 'http://127.0.0.1:1' } }\n";

#[test]
fn a_budget_holds_across_workers_and_their_key_goes_only_to_their_provider() {
    let mut project = Project::with_agent(&chat_call(false).repeat(4), "true");
    let (provider, servers) = live_grid(&mut project, 2);
    let run = format!("{RUN} --trials 6");
    project.write("canarygrid.yaml", &format!("{LIVE}budget: {{ tokens: {} }}", 41_507 * 10));
    project.run(&run).exits(4).prints("tokens is spent");
    assert!((10..=11).contains(&provider.calls()), "{}", provider.calls());
    assert!(servers[1..].iter().all(|worker| !worker.events("started").is_empty()));
    assert_eq!(project.newest_run()["state"], "budget_spent");

    project.write("canarygrid.yaml", LIVE);
    project.run(&run).exits(0).prints("6 passed");
    for file in project.files("", "") {
        assert!(!String::from_utf8_lossy(&std::fs::read(&file).unwrap()).contains(KEY), "{file:?}");
    }
}

#[test]
fn work_that_was_paid_for_is_graded_by_another_worker_after_a_crash() {
    let script = format!("{}echo ok > answer.txt", chat_call(false));
    let mut project = Project::with_agent(&script, "sleep 3; grep -qx ok answer.txt");
    let (provider, mut servers) = live_grid(&mut project, 2);
    project.write("canarygrid.yaml", LIVE);
    let client = project.start(RUN);
    eventually(|| !project.files("store", "saved.tar").is_empty());
    servers[1..].iter_mut().find(|worker| !worker.events("started").is_empty()).unwrap().kill();
    Ran::of(client).exits(0).says("will be retried: its lease").prints("1 passed");

    let trial = project.trials("run").remove(0);
    assert_eq!(
        (provider.calls(), &trial["tokens_out"], &trial["discarded_attempts"]),
        (1, &json!(301), &json!(0))
    );
    assert!(project.files("store", "saved.tar").is_empty());
}

#[test]
fn a_worker_drains_on_sigterm_and_keeps_its_result_until_a_coordinator_has_it() {
    let mut project = Project::with_agent("sleep 2", "true");
    let mut coordinator = project.join_a_grid("");
    let mut worker = Server::worker(&project, "w", "--jobs 1");
    project.run(&format!("{RUN} --trials 2 --detach")).exits(0);
    eventually(|| !worker.containers().is_empty());
    coordinator.kill();
    worker.signal(Signal::TERM);
    eventually(|| worker.containers().is_empty());
    assert!(worker.process.try_wait().unwrap().is_none());

    let _again = Server::coordinator(&project, coordinator.name.parse().unwrap(), "--store store");
    assert!(worker.process.wait().unwrap().success());
    assert_eq!(
        (project.files("store", "result.json").len(), worker.events("started").len()),
        (1, 1)
    );
    assert_eq!(project.newest_run()["queued"], 1);
}

#[test]
fn a_restarted_worker_removes_its_orphans_and_no_others() {
    let mut project = Project::new();
    let _coordinator = project.join_a_grid("");
    let [mut ours, mut theirs] = ["ours", "theirs"].map(|name| Server::worker(&project, name, ""));
    let image = docker(&["images", "--quiet", "canarygrid-base"]);
    let orphan = |worker: &Server| {
        let label = format!("--label=canarygrid=worker:{}", worker.name);
        docker(&["create", &label, image.lines().next().unwrap(), "true"]);
    };
    theirs.wait_for("connected");
    project.run(&format!("worker --name {}", theirs.name)).exits(2).says("runs here already");
    for worker in [&mut ours, &mut theirs] {
        worker.wait_for("connected");
        worker.kill();
        orphan(worker);
    }
    let again = Server::worker(&project, "ours", "");
    eventually(|| again.events("starting").len() == 2);
    assert_eq!(again.events("starting")[1]["orphans"], 1);
    // Docker may still be making a killed worker's container when the next one first looks.
    orphan(&again);
    eventually(|| again.containers().is_empty());
    docker(&["rm", &theirs.containers()[0]]);
}

#[test]
fn beyond_loopback_it_needs_tokens_and_with_tls_each_role_does_its_part() {
    let mut project = Project::with_agent("true", "true");
    project.run("coordinator --listen 0.0.0.0:0").exits(2).says("set CANARYGRID_WORKER_TOKEN");
    let request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out cert.pem \
        -subj /CN=test -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:false";
    let made = Server::start(
        &project,
        "openssl",
        std::process::Command::new("openssl").args(request.split_whitespace()),
    )
    .process
    .wait();
    assert!(made.unwrap().success());
    let tokens = [
        ("CANARYGRID_WORKER_TOKEN", "old,w0rk"),
        ("CANARYGRID_SUBMITTER_TOKEN", "submit"),
        ("CANARYGRID_VIEWER_TOKEN", "view"),
    ];
    project.env.extend(tokens.map(|(name, token)| (name, token.to_owned())));
    let coordinator = project.join_a_grid("--tls-cert cert.pem --tls-key key.pem");
    project.run("runs list").exits(4).says("whether it wants https");
    let url = coordinator.url().replace("http", "https");
    project.env.push(("CANARYGRID_COORDINATOR", url.clone()));
    project.run("runs list").exits(4).says("certificate");
    project.env.push(("CANARYGRID_CA_FILE", "cert.pem".to_owned()));
    project.run("runs list").exits(2).says("set CANARYGRID_TOKEN");

    project.env.push(("CANARYGRID_TOKEN", "w0rk".to_owned()));
    let worker = Server::worker(&project, "w", "");
    project.env.push(("CANARYGRID_TOKEN", "view".to_owned()));
    project.run("worker").exits(2).says("needs a worker's token");
    project.run(RUN).exits(2).says("needs a submitter's token");
    project.env.push(("CANARYGRID_TOKEN", "submit".to_owned()));
    project.run(RUN).exits(0).prints("1 passed");
    assert!(!(coordinator.log() + &worker.log()).contains("w0rk"));

    let fetch = "import ssl, sys, urllib.request as web
request = web.Request(sys.argv[1] + '/metrics', headers={'Authorization': 'Bearer view'})
print(web.urlopen(request, context=ssl.create_default_context(cafile='cert.pem')).read().decode())";
    let mut scrape = Server::start(
        &project,
        "scrape",
        std::process::Command::new("python3").env_clear().args(["-c", fetch, &url]),
    );
    scrape.process.wait().unwrap();
    assert!(
        scrape.log().contains("canarygrid_attempts_total{status=\"passed\",reason=\"\"} 1"),
        "{}",
        scrape.log()
    );
}
