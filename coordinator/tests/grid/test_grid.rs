//! This module sets up a coordinator with a temporary store, and makes calls to it for the tests.

use std::convert::Infallible;

use canarygrid_clock::Clock;
use canarygrid_coordinator::Coordinator;
use canarygrid_proto::runs_client::RunsClient;
use canarygrid_proto::workers_client::WorkersClient;
use canarygrid_proto::{
    Backoff, CancelRequest, ChargeRequest, Lease, Spent, SubmitRequest, Upload, WatchRequest,
};
use canarygrid_scenarios::{Scenario, Tree, TreeEntry};
use canarygrid_store::{
    ATTEMPT, Attempt, Features, Outcome, Plan, PlannedScenario, RunFolder, Store, Trial,
    TrialFolder,
};
use futures::StreamExt;
use jiff::Timestamp;
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::task::JoinHandle;
use tonic::Status;
use tonic::transport::Channel;

use crate::pipe::serve;
use crate::test_worker::TestWorker;

/// The name of the one run that the tests submit.
pub(crate) const RUN: &str = "run";
/// The coordinator's clock always shows this time.
pub(crate) const NOW: Timestamp = Timestamp::UNIX_EPOCH;

/// A store, and the coordinator that serves it at present.
pub(crate) struct TestGrid {
    store_folder: TempDir,
    channel: Channel,
    upkeep: JoinHandle<Infallible>,
}

impl TestGrid {
    /// Starts a coordinator that has the given features, with an empty store.
    pub(crate) async fn start(features: &[&str]) -> Self {
        let store_folder = tempfile::tempdir().unwrap();
        let (channel, upkeep) = start_coordinator(&store_folder, features).await;
        Self { store_folder, channel, upkeep }
    }

    /// Starts a coordinator, and submits a run of one trial.
    pub(crate) async fn start_with_one_trial() -> Self {
        let grid = Self::start(&[]).await;
        let plan = json!(grid.prepare_plan());
        // A client that gets no answer submits again, and that must change nothing.
        for _ in 0..2 {
            grid.submit(&plan, &json!({})).await.unwrap();
        }
        grid
    }

    /// Replaces the coordinator with one whose queue is empty.
    pub(crate) async fn restart(&mut self) {
        self.restart_with(&[]).await;
    }

    pub(crate) async fn restart_with(&mut self, features: &[&str]) {
        self.upkeep.abort();
        (self.channel, self.upkeep) = start_coordinator(&self.store_folder, features).await;
    }

    pub(crate) fn channel(&self) -> Channel {
        self.channel.clone()
    }

    pub(crate) fn runs(&self) -> RunsClient<Channel> {
        RunsClient::new(self.channel())
    }

    pub(crate) fn run_folder(&self) -> RunFolder {
        Store::at(self.store_folder.path()).run(RUN).unwrap()
    }

    pub(crate) fn trial_folder(&self) -> TrialFolder {
        let trial = Trial { arm: "arm".into(), scenario: "scenario".into(), number: 1 };
        self.run_folder().trial(&trial)
    }

    /// Stores a scenario among the run's inputs, and returns a plan with one trial of it.
    pub(crate) fn prepare_plan(&self) -> Plan {
        let scenario = Scenario::of("scenario", "{prompt: Rest., success: 'true'}", &[]).unwrap();
        let scenario = PlannedScenario {
            name: "scenario".into(),
            files: self.run_folder().put_input(&scenario.files.pack().unwrap()).unwrap(),
            mistake: None,
            recordings: Vec::new(),
        };
        let arm = json!({"name": "arm", "manifest": {"name": "agent", "command": ["agent"]}});
        let arm = serde_json::from_value(arm).unwrap();
        Plan::new(Default::default(), 1, Default::default(), vec![arm], vec![scenario])
    }

    pub(crate) async fn submit(&self, plan: &Value, options: &Value) -> Result<(), Status> {
        let request = SubmitRequest {
            run: RUN.into(),
            plan_json: plan.to_string(),
            terms_json: options.to_string(),
        };
        self.runs().submit(request).await?;
        Ok(())
    }

    pub(crate) async fn cancel(&self) {
        self.runs().cancel(CancelRequest { run: RUN.into() }).await.unwrap();
    }

    pub(crate) async fn connect_worker(&self, name: &str) -> TestWorker {
        TestWorker::connect(self.channel(), name).await
    }

    /// Connects a worker, and waits until it is given the trial.
    pub(crate) async fn assign_to_new_worker(&self, name: &str) -> (TestWorker, Lease) {
        let mut worker = self.connect_worker(name).await;
        let assignment = worker.wait_for_assignment().await.expect("the trial was not assigned");
        (worker, assignment.lease.unwrap())
    }

    /// Reports an attempt with one empty file at `path`. Returns whether the report is accepted.
    pub(crate) async fn report_with_file(
        &self,
        lease: &Lease,
        attempt: &Attempt,
        path: &str,
    ) -> Result<bool, Status> {
        let mut files = Tree::default();
        files.insert(ATTEMPT, TreeEntry::text(serde_json::to_vec(attempt).unwrap()));
        files.insert(path, TreeEntry::text(""));

        let upload = Upload { lease: Some(lease.clone()), data: files.pack().unwrap() };
        let mut client = WorkersClient::new(self.channel());
        Ok(client.report(futures::stream::iter([upload])).await?.into_inner().accepted)
    }

    /// Reports an attempt, and returns whether the report is accepted.
    pub(crate) async fn report(&self, lease: &Lease, attempt: &Attempt) -> bool {
        self.report_with_file(lease, attempt, "stdout.log").await.unwrap()
    }

    /// Reports what an attempt has spent so far, and returns the run's total.
    pub(crate) async fn charge_tokens(&self, lease: &Lease, tokens: u64) -> u64 {
        let request =
            ChargeRequest { lease: Some(lease.clone()), so_far: Some(Spent { tokens, usd: 0.0 }) };
        let response = Backoff::retry(|| async {
            WorkersClient::new(self.channel()).charge(request.clone()).await
        });
        response.await.unwrap().into_inner().tokens
    }

    pub(crate) async fn wait_until_run_is_over(&self) {
        let request = WatchRequest { run: RUN.into(), cursor: 0 };
        let mut updates = self.runs().watch(request).await.unwrap().into_inner();
        while let Some(update) = updates.next().await {
            update.unwrap();
        }
    }

    /// Describes each ended attempt of the trial by its worker and its reason.
    pub(crate) fn describe_attempts(&self) -> Vec<String> {
        let attempts = self.trial_folder().ended().unwrap();
        attempts
            .iter()
            .map(|attempt| {
                format!("{}: {}", attempt.worker, attempt.outcome.reason().unwrap_or("ok"))
            })
            .collect()
    }

    /// Returns the name of the worker whose attempt is the trial's result.
    pub(crate) fn worker_of_result(&self) -> Option<String> {
        self.trial_folder().result().unwrap().map(|result| result.worker)
    }
}

pub(crate) fn passed_attempt() -> Attempt {
    Attempt::new_at(Outcome::Passed, NOW)
}

async fn start_coordinator(
    store_folder: &TempDir,
    features: &[&str],
) -> (Channel, JoinHandle<Infallible>) {
    let features: Features = features.iter().copied().collect();
    let coordinator = Coordinator::builder(Store::at(store_folder.path()))
        .features(features)
        .clock(Clock::fixed(NOW))
        .build_shared(None)
        .await
        .unwrap();
    (serve(coordinator.routes()), tokio::spawn(coordinator.run_upkeep()))
}
