//! The coordinator over real gRPC, with workers played by hand and the clock paused.
#![cfg(test)]

use canarygrid_proto::coordinator_message::Kind as ToWorker;
use canarygrid_proto::runs_client::RunsClient;
use canarygrid_proto::worker_message::Kind as FromWorker;
use canarygrid_proto::workers_client::WorkersClient;
use canarygrid_proto::*;
use canarygrid_store::{Arm, Attempt, Outcome, Plan, PlannedScenario, RunFolder};
use futures::StreamExt;
use futures::channel::mpsc::{UnboundedSender, unbounded};
use hyper_util::rt::TokioIo;
use tonic::Streaming;
use tonic::transport::{Channel, Endpoint, Server};

struct Grid {
    channel: Channel,
    folder: RunFolder,
    plan: Plan,
    _store: tempfile::TempDir,
}

struct Worker {
    outbox: UnboundedSender<WorkerMessage>,
    inbox: Streaming<CoordinatorMessage>,
}

impl Grid {
    /// A coordinator with one run of one trial.
    async fn start() -> Self {
        let store = tempfile::tempdir().unwrap();
        let (dial, incoming) = unbounded();
        let server =
            Server::builder().add_routes(canarygrid_coordinator::services(store.path().into()));
        tokio::spawn(server.serve_with_incoming(incoming.map(std::io::Result::Ok)));
        let channel = Endpoint::from_static("http://test").connect_with_connector_lazy(
            tower::service_fn(move |_| {
                let (client, server) = tokio::io::duplex(4096);
                dial.unbounded_send(server).unwrap();
                async { std::io::Result::Ok(TokioIo::new(client)) }
            }),
        );

        let folder = RunFolder::at(store.path().join("run"));
        let arm: Arm =
            serde_json::from_str(r#"{"name": "a", "manifest": {"name": "a", "command": ["a"]}}"#)
                .unwrap();
        let scenario = PlannedScenario {
            name: "s".into(),
            files: folder.put_input(b"").unwrap(),
            mistake: None,
            recordings: Vec::new(),
        };
        let plan = Plan::new(Default::default(), 1, Default::default(), vec![arm], vec![scenario]);
        let submit = SubmitRequest {
            run: "run".into(),
            plan_json: serde_json::to_string(&plan).unwrap(),
            rounds: 0,
        };
        RunsClient::new(channel.clone()).submit(submit).await.unwrap();
        Self { channel, folder, plan, _store: store }
    }

    /// A new worker, once it has been given the trial.
    async fn worker(&self, name: &str) -> (Worker, u64) {
        let (outbox, outgoing) = unbounded();
        let inbox =
            WorkersClient::new(self.channel.clone()).work(outgoing).await.unwrap().into_inner();
        let mut worker = Worker { outbox, inbox };
        worker.send(FromWorker::Hello(Hello { name: name.into(), slots: 1 }));
        let Some(ToWorker::Assignment(assignment)) =
            worker.inbox.message().await.unwrap().unwrap().kind
        else {
            panic!()
        };
        (worker, assignment.lease)
    }

    /// Once the run is over: each attempt's worker and reason, and the worker whose result stands.
    async fn history(&self) -> (Vec<String>, Option<String>) {
        let progress = RunsClient::new(self.channel.clone())
            .watch(WatchRequest { run: "run".into() })
            .await
            .unwrap();
        progress.into_inner().count().await;
        let trial = self.plan.trials().next().unwrap();
        let attempts = self.folder.attempts(&trial).unwrap();
        let attempts = attempts.iter().map(|attempt| {
            format!("{}: {}", attempt.worker, attempt.outcome.reason().unwrap_or("ok"))
        });
        (attempts.collect(), self.folder.result(&trial).unwrap().map(|result| result.worker))
    }
}

impl Worker {
    fn send(&self, kind: FromWorker) {
        self.outbox.unbounded_send(WorkerMessage { kind: Some(kind) }).unwrap();
    }

    fn pass(&self, lease: u64) {
        let attempt_json = serde_json::to_string(&Attempt::new(Outcome::Passed)).unwrap();
        self.send(FromWorker::Finished(Finished { lease, attempt_json }));
    }
}

#[tokio::test(start_paused = true)]
async fn an_expired_lease_moves_to_another_worker_and_fences_out_the_first() {
    let grid = Grid::start().await;
    let (mut frozen, old_lease) = grid.worker("frozen").await;
    assert!(matches!(frozen.inbox.message().await.unwrap().unwrap().kind, Some(ToWorker::Stop(_))));
    frozen.pass(old_lease);
    drop(frozen);
    let (healthy, lease) = grid.worker("healthy").await;
    healthy.pass(lease);
    assert_eq!(
        grid.history().await,
        (vec!["frozen: worker_lost".into(), "healthy: ok".into()], Some("healthy".into()))
    );
}

#[tokio::test(start_paused = true)]
async fn heartbeats_keep_a_long_trial() {
    let grid = Grid::start().await;
    let (worker, lease) = grid.worker("slow").await;
    for _ in 0..40 {
        tokio::time::sleep(HEARTBEAT).await;
        worker.send(FromWorker::Heartbeat(Heartbeat { leases: vec![lease] }));
    }
    worker.pass(lease);
    assert_eq!(grid.history().await.0, ["slow: ok"]);
}

#[tokio::test(start_paused = true)]
async fn a_trial_that_kills_its_workers_gets_three_attempts() {
    let grid = Grid::start().await;
    for _ in 0..3 {
        grid.worker("doomed").await;
    }
    assert_eq!(grid.history().await, (vec!["doomed: worker_lost".to_owned(); 3], None));
}

#[tokio::test(start_paused = true)]
async fn a_file_cannot_leave_its_attempts_folder() {
    let grid = Grid::start().await;
    let (mut worker, lease) = grid.worker("careless").await;
    worker.send(FromWorker::File(FileChunk {
        lease,
        path: "../result.json".into(),
        data: Vec::new(),
    }));
    assert_eq!(worker.inbox.message().await.unwrap_err().code(), tonic::Code::InvalidArgument);
}
