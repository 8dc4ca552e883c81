//! These tests put the first release's real binary into one grid with today's. `make compat` builds
//! that binary and runs them.

use std::path::PathBuf;

use canarygrid_coordinator::Coordinator;
use canarygrid_proto::SubmitRequest;
use canarygrid_proto::runs_client::RunsClient;
use canarygrid_store::Store;
use serde_json::{Value, json};
use tokio::runtime::Runtime;
use tonic::Status;

use crate::support::agent::stock_agent_script;
use crate::support::project::Project;
use crate::support::repository;
use crate::support::servers::{EventLog, Server, Worker, find_free_port};
use crate::support::wait::wait_until;

const RUN: &str = "run --arm agent.yaml --scenario task --trials 2";
const REPEATABLE_METRICS: [&str; 4] = ["success", "tool_call_count", "tokens_in", "tokens_out"];

/// No release has this feature, so it stands for one that a later release adds.
const FEATURE: &str = "time-travel";

#[derive(Debug, Clone, Copy)]
enum Release {
    First,
    Today,
}

impl Release {
    fn binary(self) -> PathBuf {
        match self {
            Self::First => repository::path("target/tools/canarygrid-f2eb51b"),
            Self::Today => env!("CARGO_BIN_EXE_canarygrid").into(),
        }
    }
}

fn create_project() -> Project {
    let project = Project::with_agent(&stock_agent_script(), "true");
    project.write_scenario(json!({"solution": [{"shell": "echo ok > answer.txt"}]}));
    project
}

/// Runs the project locally, and returns its plan as a later release might write it.
fn make_plan_with_feature(project: &Project) -> Value {
    project.run(&format!("{RUN} --out local")).expect_code(0);
    let mut plan = project.read_json("local/plan.json");
    plan["format"] = json!(2);
    plan["features"] = json!([FEATURE]);

    for input in project.find_files("local/inputs", ".tar") {
        let name = input.file_name().unwrap().display();
        project.write(&format!("store/newer/inputs/{name}"), std::fs::read(&input).unwrap());
    }
    plan
}

async fn submit(url: String, plan: &Value) -> Result<(), Status> {
    let request =
        SubmitRequest { run: "newer".into(), plan_json: plan.to_string(), terms_json: "{}".into() };
    RunsClient::connect(url).await.unwrap().submit(request).await.map(drop)
}

/// Serves a coordinator that has [`FEATURE`], and returns its URL.
async fn start_newer_coordinator(project: &Project, redis: &Server) -> String {
    let redis_url = format!("redis://127.0.0.1:{}", redis.port);
    let coordinator = Coordinator::builder(Store::at(project.path("store")))
        .features([FEATURE].into_iter().collect())
        .build_shared(Some(&redis_url))
        .await
        .unwrap();

    let address = format!("127.0.0.1:{}", find_free_port());
    let listener = tonic::transport::server::TcpIncoming::bind(address.parse().unwrap()).unwrap();
    let routes = tonic::service::Routes::from(coordinator.routes());
    tokio::spawn(tonic::transport::Server::builder().serve_with_incoming(routes, listener));
    tokio::spawn(coordinator.run_upkeep());
    format!("http://{address}")
}

#[test]
#[ignore = "needs the first release's binary"]
fn every_mix_of_releases_measures_what_a_local_run_does() {
    use Release::{First, Today};

    for (client, coordinator, worker) in [
        (First, Today, First),
        (First, Today, Today),
        (Today, Today, First),
        (Today, First, Today),
        (Today, First, First),
        (First, First, Today),
    ] {
        let mut project = create_project();
        project.run(&format!("{RUN} --out local")).expect_code(0);

        project.binary = coordinator.binary();
        let redis = Server::start_redis(&project, find_free_port());
        let _coordinator = Server::start_default_coordinator(&mut project, &redis.redis_flag());
        project.binary = worker.binary();
        let running_worker = Worker::start(&project, "w", "");
        project.binary = client.binary();
        project.run(&format!("{RUN} --out remote")).expect_code(0).expect_stdout("2 passed");

        assert_eq!(
            project.read_columns("remote", &REPEATABLE_METRICS),
            project.read_columns("local", &REPEATABLE_METRICS),
            "client {client:?}, coordinator {coordinator:?}, worker {worker:?}"
        );
        assert_eq!(project.find_newest_run()["state"], "finished");
        project.run("workers list").expect_code(0).expect_stdout(&running_worker.name);
    }
}

#[test]
#[ignore = "needs the first release's binary"]
fn the_first_releases_coordinator_refuses_a_plan_with_a_feature() {
    let mut project = create_project();
    let plan = make_plan_with_feature(&project);
    project.binary = Release::First.binary();
    let coordinator = Server::start_default_coordinator(&mut project, "");

    let refusal = Runtime::new().unwrap().block_on(submit(coordinator.url(), &plan)).unwrap_err();

    assert_eq!(refusal.code(), tonic::Code::InvalidArgument, "{refusal}");
    assert!(!project.path("store/newer/plan.json").exists());
}

#[test]
#[ignore = "needs the first release's binary"]
fn the_first_releases_worker_is_never_given_a_plan_with_a_feature_and_the_user_is_told_why() {
    let mut project = create_project();
    let plan = make_plan_with_feature(&project);
    let runtime = Runtime::new().unwrap();
    let redis = Server::start_redis(&project, find_free_port());
    let newer_url = runtime.block_on(start_newer_coordinator(&project, &redis));
    runtime.block_on(submit(newer_url.clone(), &plan)).unwrap();

    // One old worker joins the newer coordinator, and another joins an old one on the same queue.
    project.binary = Release::First.binary();
    let direct_worker = Worker::start(&project, "direct", &format!("--coordinator {newer_url}"));
    let _old_coordinator = Server::start_default_coordinator(&mut project, &redis.redis_flag());
    let indirect_worker = Worker::start(&project, "indirect", "");
    direct_worker.wait_for_event("connected");
    indirect_worker.wait_for_event("connected");

    // A run that was submitted later finishes, so the workers did have their chance.
    project.run(&format!("{RUN} --out ordinary")).expect_code(0).expect_stdout("2 passed");
    assert!(project.find_files("store/newer", "attempt.json").is_empty());

    project.binary = Release::Today.binary();
    project.set_env("CANARYGRID_COORDINATOR", newer_url);
    wait_until("the run says which feature is missing", || {
        project.run("runs list").stdout.contains("would need the feature time-travel")
    });
}
