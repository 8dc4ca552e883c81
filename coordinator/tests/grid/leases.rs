//! The clock is paused, so a lease runs out as soon as nothing else can happen.

use std::time::Duration;

use canarygrid_coordinator::Coordinator;
use canarygrid_proto::coordinator_message::Kind as ToWorker;
use canarygrid_proto::runs_client::RunsClient;
use canarygrid_proto::worker_message::Kind as FromWorker;
use canarygrid_proto::workers_client::WorkersClient;
use canarygrid_proto::*;
use canarygrid_scenarios::{Entry, Scenario, Tree};
use canarygrid_store::{Arm, Attempt, Outcome, Plan, PlannedScenario, Store, TrialFolder};
use futures::StreamExt;
use futures::channel::mpsc::{UnboundedSender, unbounded};
use tokio::task::JoinHandle;
use tonic::transport::Channel;
use tonic::{Code, Status, Streaming};

struct Grid {
    channel: Channel,
    upkeep: JoinHandle<std::convert::Infallible>,
    trial: TrialFolder,
    store: tempfile::TempDir,
}

struct Worker {
    outbox: UnboundedSender<WorkerMessage>,
    inbox: Streaming<CoordinatorMessage>,
}

async fn coordinator(store: Store) -> (Channel, JoinHandle<std::convert::Infallible>) {
    let coordinator = Coordinator::standing(store, None, Coordinator::LEASE).await.unwrap();
    (crate::serve(coordinator.routes()), tokio::spawn(coordinator.keep_up()))
}

impl Grid {
    /// A coordinator with one run of one trial.
    async fn start() -> Self {
        let store = tempfile::tempdir().unwrap();
        let (channel, upkeep) = coordinator(Store::at(store.path())).await;
        let folder = Store::at(store.path()).run("run").unwrap();
        let arm: Arm =
            serde_json::from_str(r#"{"name": "a", "manifest": {"name": "a", "command": ["a"]}}"#)
                .unwrap();
        let files = Scenario::of("s", "{prompt: Rest., success: 'true'}", &[]).unwrap().files;
        let files = folder.put_input(&files.pack().unwrap()).unwrap();
        let scenario =
            PlannedScenario { name: "s".into(), files, mistake: None, recordings: Vec::new() };
        let plan = Plan::new(Default::default(), 1, Default::default(), vec![arm], vec![scenario]);
        let plan_json = serde_json::to_string(&plan).unwrap();
        let submit = SubmitRequest { run: "run".into(), plan_json, ..Default::default() };
        // Twice, as a client that got no answer would.
        for _ in 0..2 {
            RunsClient::new(channel.clone()).submit(submit.clone()).await.unwrap();
        }
        Self { channel, upkeep, trial: folder.trial(&plan.trials().next().unwrap()), store }
    }

    /// A new coordinator, whose queue is empty.
    async fn restart(&mut self) {
        self.upkeep.abort();
        (self.channel, self.upkeep) = coordinator(Store::at(self.store.path())).await;
    }

    async fn connect(&self, name: &str) -> Worker {
        let (outbox, outgoing) = unbounded();
        let inbox =
            WorkersClient::new(self.channel.clone()).work(outgoing).await.unwrap().into_inner();
        let mut worker = Worker { outbox, inbox };
        let hello = Hello { name: name.into(), id: name.into(), slots: 1, ..Default::default() };
        worker.send(FromWorker::Hello(hello));
        assert!(matches!(worker.hear().await, ToWorker::Welcome(_)));
        worker
    }

    /// A new worker, once it has been given the trial.
    async fn worker(&self, name: &str) -> (Worker, Lease) {
        let mut worker = self.connect(name).await;
        loop {
            worker.send(FromWorker::Heartbeat(Heartbeat { wanted: 1, ..Default::default() }));
            if let Ok(ToWorker::Assignment(it)) = tokio::time::timeout(BEAT, worker.hear()).await {
                return (worker, it.lease.unwrap());
            }
        }
    }

    async fn report(&self, lease: &Lease, path: &str, attempt: &Attempt) -> Result<bool, Status> {
        let mut files = Tree::default();
        files.insert("attempt.json", Entry::text(serde_json::to_vec(attempt).unwrap()));
        files.insert(path, Entry::text(""));
        let upload = Upload { lease: Some(lease.clone()), data: files.pack().unwrap() };
        let response =
            WorkersClient::new(self.channel.clone()).report(futures::stream::iter([upload])).await;
        Ok(response?.into_inner().accepted)
    }

    async fn pass(&self, lease: &Lease) -> bool {
        self.report(lease, "stdout.log", &Attempt::new(Outcome::Passed)).await.unwrap()
    }

    /// Leaves what a coordinator does that dies while it stores a pass. Gives that pass.
    fn half_store(&self, worker: &str) -> Attempt {
        let mut attempt = Attempt::new(Outcome::Passed);
        (attempt.number, attempt.worker) = (1, worker.into());
        let path = self.trial.attempt(1).on_disk().unwrap().join("attempt.json");
        std::fs::write(path, serde_json::to_vec(&attempt).unwrap()).unwrap();
        attempt
    }

    async fn charge(&self, lease: &Lease, tokens: u64) -> u64 {
        let request =
            ChargeRequest { lease: Some(lease.clone()), so_far: Some(Spent { tokens, usd: 0.0 }) };
        let charge =
            || async { WorkersClient::new(self.channel.clone()).charge(request.clone()).await };
        Backoff::persist(charge).await.unwrap().into_inner().tokens
    }

    /// Once the run is over: each attempt's worker and reason, and the worker whose result stands.
    async fn history(&self) -> (Vec<String>, Option<String>) {
        let watch = WatchRequest { run: "run".into(), cursor: 0 };
        RunsClient::new(self.channel.clone())
            .watch(watch)
            .await
            .unwrap()
            .into_inner()
            .count()
            .await;
        let told = |it: &Attempt| format!("{}: {}", it.worker, it.outcome.reason().unwrap_or("ok"));
        let attempts = self.trial.ended().unwrap().iter().map(told).collect();
        (attempts, self.trial.result().unwrap().map(|result| result.worker))
    }
}

const BEAT: Duration = Duration::from_secs(5);

impl Worker {
    fn send(&self, kind: FromWorker) {
        self.outbox.unbounded_send(WorkerMessage { kind: Some(kind) }).unwrap();
    }

    async fn hear(&mut self) -> ToWorker {
        self.inbox.message().await.unwrap().unwrap().kind.unwrap()
    }

    async fn hold(&self, lease: &Lease, beats: u32) {
        for _ in 0..beats {
            self.send(FromWorker::Heartbeat(Heartbeat {
                leases: vec![lease.clone()],
                ..Default::default()
            }));
            tokio::time::sleep(BEAT).await;
        }
    }
}

#[tokio::test(start_paused = true)]
async fn an_expired_lease_moves_to_another_worker_and_fences_out_the_first() {
    let grid = Grid::start().await;
    let (_, old_lease) = grid.worker("frozen").await;
    grid.charge(&old_lease, 100).await;
    let (_healthy, lease) = grid.worker("healthy").await;

    let mut thawed = grid.connect("frozen").await;
    thawed.hold(&old_lease, 1).await;
    assert_eq!(thawed.hear().await, ToWorker::Stop(old_lease.clone()));
    assert_eq!(grid.charge(&lease, 5).await, 105);
    assert_eq!([grid.pass(&old_lease).await, grid.pass(&lease).await], [false, true]);
    let attempts = vec!["frozen: worker_lost".into(), "healthy: ok".into()];
    assert_eq!(grid.history().await, (attempts, Some("healthy".into())));
    assert_eq!(grid.trial.ended().unwrap()[0].charged.tokens, 100);
}

#[tokio::test(start_paused = true)]
async fn a_lease_and_its_spending_outlast_the_stream_the_coordinator_and_the_queue() {
    let mut grid = Grid::start().await;
    let (worker, lease) = grid.worker("slow").await;
    grid.charge(&lease, 100).await;
    drop(worker);
    grid.restart().await;
    grid.connect("slow").await.hold(&lease, 40).await;
    assert_eq!(grid.charge(&lease, 0).await, 100);

    let attempt = Attempt::new(Outcome::Passed);
    for _ in 0..2 {
        assert!(grid.report(&lease, "stdout.log", &attempt).await.unwrap());
    }
    assert_eq!(grid.history().await.0, ["slow: ok"]);
}

#[tokio::test(start_paused = true)]
async fn a_half_stored_report_stays_with_its_worker_when_the_queue_is_lost() {
    let mut grid = Grid::start().await;
    let (_, lease) = grid.worker("first").await;
    let attempt = grid.half_store("first");
    grid.restart().await;
    let first = grid.connect("first").await;
    tokio::select! {
        () = first.hold(&lease, 40) => {}
        _ = grid.worker("second") => panic!("the trial was given out again"),
    }
    assert!(grid.report(&lease, "stdout.log", &attempt).await.unwrap());
    assert_eq!(grid.history().await, (vec!["first: ok".into()], Some("first".into())));
}

#[tokio::test(start_paused = true)]
async fn a_half_stored_report_whose_lease_ran_out_races_its_retry_and_one_is_accepted() {
    for (winner, loser) in [(0, 1), (1, 0)] {
        let mut grid = Grid::start().await;
        let (_, lease) = grid.worker("first").await;
        let first = ("first", lease, grid.half_store("first"));
        grid.restart().await;
        let (_second, lease) = grid.worker("second").await;
        let rivals = [first, ("second", lease, Attempt::new(Outcome::Passed))];
        for ((_, lease, attempt), is_accepted) in [(&rivals[winner], true), (&rivals[loser], false)]
        {
            assert_eq!(grid.report(lease, "stdout.log", attempt).await.unwrap(), is_accepted);
        }
        assert_eq!(grid.history().await.1.unwrap(), rivals[winner].0);
    }
}

#[tokio::test(start_paused = true)]
async fn a_trial_that_kills_its_workers_gets_five_attempts_however_often_the_queue_is_lost() {
    let mut grid = Grid::start().await;
    for _ in 0..5 {
        grid.worker("doomed").await;
        grid.restart().await;
    }
    assert_eq!(grid.history().await, (vec!["doomed: worker_lost".to_owned(); 5], None));
}

#[tokio::test(start_paused = true)]
async fn a_cancellation_outlasts_the_queue() {
    let mut grid = Grid::start().await;
    RunsClient::new(grid.channel.clone())
        .cancel(CancelRequest { run: "run".into() })
        .await
        .unwrap();
    grid.restart().await;
    assert!(tokio::time::timeout(Coordinator::LEASE, grid.worker("idle")).await.is_err());
    assert_eq!(grid.history().await, (Vec::new(), None));
}

#[tokio::test(start_paused = true)]
async fn a_report_cannot_leave_its_attempts_folder() {
    let grid = Grid::start().await;
    let ((_worker, lease), attempt) =
        (grid.worker("careless").await, Attempt::new(Outcome::Passed));
    let refusal =
        async |lease: Lease, path| grid.report(&lease, path, &attempt).await.unwrap_err().code();
    assert_eq!(refusal(lease.clone(), "a\nb").await, Code::InvalidArgument);
    assert_eq!(
        refusal(Lease { run: "../run".into(), ..lease.clone() }, "a").await,
        Code::InvalidArgument
    );
    assert_eq!(refusal(Lease { attempt: 2, ..lease }, "a").await, Code::NotFound);
    assert_eq!(grid.trial.ended().unwrap(), []);
}
