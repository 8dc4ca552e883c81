//! This module makes a client's gRPC calls to a coordinator. Each call is repeated while the
//! coordinator is out of reach, so a client outlasts the coordinator's restart.

use std::io;
use std::path::Path;

use canarygrid_analysis::ProbesByArm;
use canarygrid_proto::probes_client::ProbesClient;
use canarygrid_proto::runs_client::RunsClient;
use canarygrid_proto::{
    CHUNK_BYTES, CancelRequest, ConcludeRequest, GetFileRequest, Link, ListFilesRequest,
    ListRunsRequest, ListWorkersRequest, MAX_MESSAGE_BYTES, Progress, PutFindingsRequest,
    PutInputRequest, RunSummary, SubmitRequest, SubmitResponse, WatchRequest, WorkerSummary, cause,
    is_transient, read_features,
};
use canarygrid_scenarios::{Blob, BlobWriter};
use canarygrid_store::{Features, Plan, RunFolder, RunOptions};
use futures::{StreamExt, TryStreamExt, stream};
use serde::de::DeserializeOwned;
use serde_json::json;
use tonic::{Code, Status};

use super::connection::build_link;
use super::error::GridError;
use super::features::check_features;
use super::outage::Outage;
use crate::events::{EventSink, ProgressEvent, TrialReporting};
use crate::inputs::Inputs;

const PARALLEL_DOWNLOADS: usize = 8;

/// A client of one grid. Clones share the connection.
#[derive(Clone)]
pub struct GridClient {
    service: RunsClient<Link>,
    /// This is seldom used, and a client is moved about by value.
    probes: Box<ProbesClient<Link>>,
    events: EventSink,
}

/// The state of a watch that must survive a lost connection.
struct WatchState {
    /// The coordinator sends only the updates that come after this position.
    cursor: u64,
    outage: Outage,
}

impl GridClient {
    pub(crate) fn new(link: Link, events: EventSink) -> Self {
        let service = RunsClient::new(link.clone()).max_decoding_message_size(MAX_MESSAGE_BYTES);
        Self { service, probes: Box::new(ProbesClient::new(link)), events }
    }

    /// Connects to a remote grid. One call checks the address and the token before any slow work.
    pub async fn connect(urls: &str, events: EventSink) -> Result<Self, GridError> {
        let client = Self::new(build_link(urls)?, events);
        let answer = client.call_during(Outage::at_first_contact(), |mut service| async move {
            service.list_workers(ListWorkersRequest {}).await
        });

        match answer.await {
            Ok(_workers) => Ok(client),
            Err(status) if is_transient(&status) => {
                Err(GridError::Unreachable { urls: urls.to_owned(), cause: cause(&status) })
            }
            Err(status) => Err(status.into()),
        }
    }

    /// Makes a call, and repeats it while the coordinator may be restarting.
    async fn call<T, F>(&self, call: impl Fn(RunsClient<Link>) -> F) -> Result<T, Status>
    where
        F: Future<Output = Result<T, Status>>,
    {
        self.call_during(Outage::after_first_contact(&self.events), call).await
    }

    async fn call_during<T, F>(
        &self,
        mut outage: Outage,
        call: impl Fn(RunsClient<Link>) -> F,
    ) -> Result<T, Status>
    where
        F: Future<Output = Result<T, Status>>,
    {
        loop {
            match call(self.service.clone()).await {
                Ok(answer) => return Ok(answer),
                Err(status) => outage.wait_to_retry(status).await?,
            }
        }
    }

    /// Checks that the coordinator has every feature that `plan` requires.
    pub(crate) async fn check_can_run(&self, plan: &Plan) -> Result<(), GridError> {
        check_features(plan.features(), async || self.fetch_features().await).await
    }

    /// A coordinator names its features in the metadata of its list of workers. The first release
    /// names none.
    pub(crate) async fn fetch_features(&self) -> Result<Features, GridError> {
        let response = self
            .call(|mut service| async move { service.list_workers(ListWorkersRequest {}).await });
        Ok(read_features(response.await?.metadata()).collect())
    }

    /// Uploads the files that a plan refers to. They must arrive before the plan is submitted.
    pub(crate) async fn upload(&self, run: &str, inputs: Inputs) -> Result<(), GridError> {
        for (digest, files) in inputs.into_trees() {
            let packing = tokio::task::spawn_blocking(move || files.pack_as_blob());
            let archive =
                packing.await.map_err(io::Error::from).flatten().map_err(GridError::Upload)?;
            let response = self.call(|mut service| {
                let run = run.to_owned();
                // A request's stream cannot fail. One that ends early is found out by its digest.
                let chunks = archive.chunks(CHUNK_BYTES).map_while(Result::ok);
                let requests = chunks.map(move |data| PutInputRequest { run: run.clone(), data });
                async move { service.put_input(stream::iter(requests)).await }
            });
            if response.await?.into_inner().digest != digest.to_string() {
                return Err(GridError::Upload(io::Error::other("they arrived damaged; try again")));
            }
        }
        Ok(())
    }

    /// Queues the run's trials that have no result. If `plan` or `options` is `None`, the
    /// coordinator uses the one that the run had last.
    pub(crate) async fn submit(
        &self,
        run: &str,
        plan: Option<&Plan>,
        options: Option<&RunOptions>,
    ) -> Result<SubmitResponse, GridError> {
        let request = &SubmitRequest {
            run: run.to_owned(),
            plan_json: plan.map(|plan| json!(plan).to_string()).unwrap_or_default(),
            terms_json: options.map(|options| json!(options).to_string()).unwrap_or_default(),
        };
        loop {
            match self
                .call(|mut service| async move { service.submit(request.clone()).await })
                .await
            {
                Ok(response) => return Ok(response.into_inner()),
                Err(status) if status.code() == Code::AlreadyExists => {
                    self.events.send(ProgressEvent::WaitingForEarlierTrials);
                    self.watch(run, |_update| {}).await?;
                }
                Err(status) => return Err(status.into()),
            }
        }
    }

    /// Queues the run's trials that have no result, with the run options that it had last.
    pub async fn resume(&self, run: &str) -> Result<SubmitResponse, GridError> {
        self.submit(run, None, None).await
    }

    /// Reports the progress of a run on a remote grid until none of its trials is left.
    pub async fn follow(&self, run: &str) -> Result<(), GridError> {
        let reporting = TrialReporting::Outcomes;
        self.events.send(ProgressEvent::WatchStarted { reporting, is_remote: true });
        let watched = self.report_progress(run).await;
        self.events.send(ProgressEvent::WatchEnded);
        watched
    }

    /// Sends an event for each update, until none of the run's trials is queued or running.
    async fn report_progress(&self, run: &str) -> Result<(), GridError> {
        self.watch(run, |update| self.events.send(ProgressEvent::TrialsProgressed(update))).await
    }

    /// Calls `on_update` with each update, until none of the run's trials is queued or running.
    pub(crate) async fn watch(
        &self,
        run: &str,
        on_update: impl Fn(Progress),
    ) -> Result<(), GridError> {
        let mut state = WatchState { cursor: 0, outage: Outage::after_first_contact(&self.events) };
        loop {
            match self.watch_on_one_connection(run, &mut state, &on_update).await {
                Ok(last) if last.error.is_empty() => return Ok(()),
                Ok(last) => return Err(GridError::RunStopped(last.error)),
                Err(status) => state.outage.wait_to_retry(status).await?,
            }
        }
    }

    /// Returns the run's last update, or an error if the connection ends before the run does.
    async fn watch_on_one_connection(
        &self,
        run: &str,
        state: &mut WatchState,
        on_update: &impl Fn(Progress),
    ) -> Result<Progress, Status> {
        let request = WatchRequest { run: run.to_owned(), cursor: state.cursor };
        let mut updates = self.service.clone().watch(request).await?.into_inner();
        while let Some(update) = updates.message().await? {
            state.cursor = update.cursor;
            state.outage = Outage::after_first_contact(&self.events);
            on_update(update.clone());
            if update.queued + update.running == 0 {
                return Ok(update);
            }
        }
        Err(Status::unavailable("it hung up"))
    }

    /// Stops a run. Its finished trials stay in the store.
    pub async fn cancel(&self, run: &str) -> Result<(), GridError> {
        self.call(|mut service| async move {
            service.cancel(CancelRequest { run: run.to_owned() }).await
        })
        .await?;
        Ok(())
    }

    /// Tells the grid that the gate reached its verdict after `rounds` rounds.
    pub(crate) async fn conclude(&self, run: &str, rounds: u32) -> Result<(), GridError> {
        self.call(|mut service| async move {
            service.conclude(ConcludeRequest { run: run.to_owned(), rounds }).await
        })
        .await?;
        Ok(())
    }

    /// Stores what the probes found with the run. Returns `false` if the coordinator is too old.
    pub(crate) async fn put_findings(
        &self,
        run: &str,
        found: &ProbesByArm,
    ) -> Result<bool, GridError> {
        if !self.fetch_features().await?.contains(Features::FINDINGS) {
            return Ok(false);
        }
        let request =
            &PutFindingsRequest { run: run.to_owned(), arms_json: json!(found).to_string() };
        self.call(|_runs| async move { self.probes.clone().put_findings(request.clone()).await })
            .await?;
        Ok(true)
    }

    /// Lists the newest `limit` runs, or all of them if `limit` is 0.
    pub async fn list_runs(&self, limit: u32) -> Result<Vec<RunSummary>, GridError> {
        self.fetch_summaries(&ListRunsRequest { limit, runs: Vec::new() }).await
    }

    /// Returns the coordinator's summary of a run, or `None` if it does not know the run.
    pub(crate) async fn find_run(&self, run: &str) -> Result<Option<RunSummary>, GridError> {
        Ok(self
            .fetch_summaries(&ListRunsRequest { limit: 1, runs: vec![run.to_owned()] })
            .await?
            .pop())
    }

    async fn fetch_summaries(
        &self,
        request: &ListRunsRequest,
    ) -> Result<Vec<RunSummary>, GridError> {
        let runs = self.call(|mut service| async move {
            service.list_runs(request.clone()).await?.into_inner().try_collect().await
        });
        Ok(runs.await?)
    }

    /// Lists the workers that are connected to the grid.
    pub async fn list_workers(&self) -> Result<Vec<WorkerSummary>, GridError> {
        let response = self
            .call(|mut service| async move { service.list_workers(ListWorkersRequest {}).await });
        Ok(response.await?.into_inner().workers)
    }

    /// Copies a run into the folder `out`, or brings the copy that is there up to date.
    pub async fn pull(&self, run: &str, out: &Path) -> Result<(), GridError> {
        let remote_plan: Plan =
            serde_json::from_reader(self.download(run, "plan.json").await?.reader())
                .map_err(|source| GridError::UnreadablePlan { run: run.to_owned(), source })?;

        let (folder, _lock) = RunFolder::claim(out)?;
        if folder.plan()?.is_some_and(|local_plan| local_plan.id != remote_plan.id) {
            return Err(GridError::DifferentRun(folder.to_string()));
        }
        folder.extend_to(remote_plan.trials)?;
        self.copy_missing_files(run, &folder).await
    }

    /// Copies the run's files that `folder` lacks. They are written in the order that the
    /// coordinator lists them, which keeps the copy consistent at every step.
    pub(crate) async fn copy_missing_files(
        &self,
        run: &str,
        folder: &RunFolder,
    ) -> Result<(), GridError> {
        let mut missing = Vec::new();
        for path in self.list_files(run).await? {
            if !folder.has_file(&path)? {
                missing.push(path);
            }
        }

        let mut downloads = stream::iter(missing)
            .map(async |path| self.download(run, &path).await.map(|file| (path, file)))
            .buffered(PARALLEL_DOWNLOADS);
        while let Some((path, file)) = downloads.try_next().await? {
            folder.put_blob(&path, &file)?;
        }
        Ok(())
    }

    /// Reads one of the run's JSON files. Returns `None` if it is missing or is not a `Record`.
    pub(crate) async fn fetch_record<Record: DeserializeOwned>(
        &self,
        run: &str,
        path: &str,
    ) -> Result<Option<Record>, GridError> {
        match self.download(run, path).await {
            Ok(json) => Ok(serde_json::from_reader(json.reader()).ok()),
            Err(status) if status.code() == Code::NotFound => Ok(None),
            Err(status) => Err(status.into()),
        }
    }

    async fn list_files(&self, run: &str) -> Result<Vec<String>, Status> {
        self.call(|mut service| async move {
            let request = ListFilesRequest { run: run.to_owned() };
            let files = service.list_files(request).await?.into_inner();
            files.map_ok(|file| file.path).try_collect().await
        })
        .await
    }

    async fn download(&self, run: &str, path: &str) -> Result<Blob, Status> {
        self.call(|mut service| async move {
            let request = GetFileRequest { run: run.to_owned(), path: path.to_owned() };
            let mut chunks = service.get_file(request).await?.into_inner();
            let mut file = BlobWriter::default();
            while let Some(chunk) = chunks.message().await? {
                file.push(&chunk.data);
            }
            file.finish().map_err(Status::from)
        })
        .await
    }
}
