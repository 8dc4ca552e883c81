//! A client's calls to a coordinator, which outlast its restart.

use std::time::Duration;

use canarygrid_proto::runs_client::RunsClient;
use canarygrid_proto::{
    Backoff, CancelRequest, ConcludeRequest, GetFileRequest, Link, ListFilesRequest,
    ListRunsRequest, ListWorkersRequest, MAX_MESSAGE_BYTES, Progress, PutInputRequest, RunSummary,
    SubmitRequest, SubmitResponse, WatchRequest, WorkerSummary, cause, chunks, is_transient,
};
use canarygrid_store::{Plan, RunFolder, RunOptions};
use futures::{StreamExt, TryStreamExt, stream};
use serde_json::json;
use tokio::time::Instant;
use tonic::{Code, Status};

use crate::exit::{Failure, Result};
use crate::output::tell;
use crate::planning::Inputs;

/// How long to wait for a coordinator that has answered before, and for one that has not.
const PATIENCE: Duration = Duration::from_mins(10);
const FIRST_PATIENCE: Duration = Duration::from_secs(3);
const FILES_AT_ONCE: usize = 8;

#[derive(Clone)]
pub(crate) struct Client(RunsClient<Link>);

/// A spell in which no coordinator answers.
struct Outage {
    since: Option<Instant>,
    patience: Duration,
    backoff: Backoff,
}

impl Outage {
    fn allowed(patience: Duration) -> Self {
        Self { since: None, patience, backoff: Backoff::default() }
    }

    /// Waits before the next try, or gives the status back if there is to be none.
    async fn endure(&mut self, status: Status) -> std::result::Result<(), Status> {
        if !is_transient(&status)
            || self.since.get_or_insert_with(Instant::now).elapsed() > self.patience
        {
            return Err(status);
        }
        if self.backoff.is_fresh() && self.patience == PATIENCE {
            tell(&format!("waiting for the coordinator: {}", cause(&status)));
        }
        self.backoff.pause().await;
        Ok(())
    }
}

impl Client {
    pub(crate) fn new(link: Link) -> Self {
        Self(RunsClient::new(link).max_decoding_message_size(MAX_MESSAGE_BYTES))
    }

    /// Checks the address and the token, before any slow work.
    pub(crate) async fn reach(urls: &str) -> Result<Self> {
        let client = Self::new(super::link(urls)?);
        let greet = |mut runs: RunsClient<Link>| async move {
            runs.list_workers(ListWorkersRequest {}).await
        };
        match client.call_within(FIRST_PATIENCE, greet).await {
            Err(status) if is_transient(&status) => Err(Failure::infrastructure(format!(
                "no coordinator answers at {urls}: {}; check that it runs, and whether it wants https",
                cause(&status)
            ))),
            answer => Ok(answer.map(|_| client)?),
        }
    }

    async fn call_within<T, F: Future<Output = std::result::Result<T, Status>>>(
        &self,
        patience: Duration,
        call: impl Fn(RunsClient<Link>) -> F,
    ) -> std::result::Result<T, Status> {
        let mut outage = Outage::allowed(patience);
        loop {
            match call(self.0.clone()).await {
                Err(status) => outage.endure(status).await?,
                answer => return answer,
            }
        }
    }

    async fn call<T, F: Future<Output = std::result::Result<T, Status>>>(
        &self,
        call: impl Fn(RunsClient<Link>) -> F,
    ) -> Result<T> {
        Ok(self.call_within(PATIENCE, call).await?)
    }

    pub(crate) async fn upload(&self, run: &str, inputs: Inputs) -> Result<()> {
        for packed in inputs.0.into_values().map(std::sync::Arc::<[u8]>::from) {
            self.call(|mut runs| {
                let run = run.to_owned();
                let pieces = chunks(packed.clone())
                    .map(move |data| PutInputRequest { run: run.clone(), data });
                async move { runs.put_input(stream::iter(pieces)).await }
            })
            .await?;
        }
        Ok(())
    }

    /// With no plan or no terms, those that the run last had stand.
    pub(crate) async fn submit(
        &self,
        run: &str,
        plan: Option<&Plan>,
        terms: Option<&RunOptions>,
    ) -> Result<SubmitResponse> {
        let request = &SubmitRequest {
            run: run.to_owned(),
            plan_json: plan.map(|plan| json!(plan).to_string()).unwrap_or_default(),
            terms_json: terms.map(|terms| json!(terms).to_string()).unwrap_or_default(),
        };
        loop {
            let submit =
                |mut runs: RunsClient<Link>| async move { runs.submit(request.clone()).await };
            match self.call_within(PATIENCE, submit).await {
                Err(status) if status.code() == Code::AlreadyExists => {
                    tell("waiting for the trials that are under way");
                    self.watch(run, |_| {}).await?;
                }
                submitted => return Ok(submitted?.into_inner()),
            }
        }
    }

    /// Follows a run until nothing of it is queued or running.
    pub(crate) async fn watch(&self, run: &str, mut show: impl FnMut(&Progress)) -> Result<()> {
        let (mut outage, mut cursor) = (Outage::allowed(PATIENCE), 0);
        loop {
            let follow = async {
                let request = WatchRequest { run: run.to_owned(), cursor };
                let mut updates = self.0.clone().watch(request).await?.into_inner();
                while let Some(update) = updates.message().await? {
                    (outage, cursor) = (Outage::allowed(PATIENCE), update.cursor);
                    show(&update);
                    if update.queued + update.running == 0 {
                        return Ok(update.error);
                    }
                }
                Err(Status::unavailable("it hung up"))
            };
            match follow.await {
                Ok(error) if error.is_empty() => return Ok(()),
                Ok(error) => return Err(Failure::infrastructure(error)),
                Err(status) => outage.endure(status).await?,
            }
        }
    }

    pub(crate) async fn cancel(&self, run: &str) -> Result<()> {
        let cancel = |mut runs: RunsClient<Link>| async move {
            runs.cancel(CancelRequest { run: run.to_owned() }).await
        };
        self.call(cancel).await.map(drop)
    }

    pub(crate) async fn conclude(&self, run: &str, rounds: u32) -> Result<()> {
        let conclude = |mut runs: RunsClient<Link>| async move {
            runs.conclude(ConcludeRequest { run: run.to_owned(), rounds }).await
        };
        self.call(conclude).await.map(drop)
    }

    pub(crate) async fn runs(&self, limit: u32) -> Result<Vec<RunSummary>> {
        self.call(|mut runs| async move {
            runs.list_runs(ListRunsRequest { limit, runs: Vec::new() })
                .await?
                .into_inner()
                .try_collect()
                .await
        })
        .await
    }

    pub(crate) async fn workers(&self) -> Result<Vec<WorkerSummary>> {
        let list = |mut runs: RunsClient<Link>| async move {
            runs.list_workers(ListWorkersRequest {}).await
        };
        Ok(self.call(list).await?.into_inner().workers)
    }

    pub(crate) async fn file(&self, run: &str, path: &str) -> Result<Vec<u8>> {
        self.call(|mut runs| async move {
            let request = GetFileRequest { run: run.to_owned(), path: path.to_owned() };
            runs.get_file(request).await?.into_inner().map_ok(|piece| piece.data).try_concat().await
        })
        .await
    }

    /// Copies the files that `into` lacks.
    pub(crate) async fn pull(&self, run: &str, into: &RunFolder) -> Result<()> {
        let list = |mut runs: RunsClient<Link>| async move {
            let names =
                runs.list_files(ListFilesRequest { run: run.to_owned() }).await?.into_inner();
            names.map_ok(|name| name.path).try_collect::<Vec<_>>().await
        };
        let fetch = async |path: String| {
            let bytes =
                if into.has_file(&path)? { None } else { Some(self.file(run, &path).await?) };
            Ok::<_, Failure>((path, bytes))
        };
        let mut files = stream::iter(self.call(list).await?).map(fetch).buffered(FILES_AT_ONCE);
        while let Some((path, bytes)) = files.try_next().await? {
            bytes.map(|bytes| into.put_file(&path, &bytes)).transpose()?;
        }
        Ok(())
    }
}
