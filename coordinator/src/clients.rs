//! The `Runs` service.

use std::sync::Arc;

use canarygrid_proto::runs_server::Runs;
use canarygrid_proto::{
    CancelRequest, CancelResponse, Chunk, ConcludeRequest, ConcludeResponse, FileName,
    GetFileRequest, ListFilesRequest, ListRunsRequest, ListWorkersRequest, ListWorkersResponse,
    Progress, PutInputRequest, PutInputResponse, RunSummary, SubmitRequest, SubmitResponse,
    WatchRequest, WorkerSummary,
};
use canarygrid_store::Halt;
use futures::{StreamExt, TryStreamExt, stream};
use tonic::{Code, Request, Response, Status, Streaming};

use crate::grid::{Grid, in_store};
use crate::progress;
use crate::queue::Presence;
use crate::transfer::{Replies, parse, receive, reply_with, send};

const READS_AT_ONCE: usize = 16;

type Reply<T> = Result<Response<T>, Status>;

pub(crate) struct Clients(pub(crate) Arc<Grid>);

#[tonic::async_trait]
impl Runs for Clients {
    type WatchStream = Replies<Progress>;
    type ListRunsStream = Replies<RunSummary>;
    type ListFilesStream = Replies<FileName>;
    type GetFileStream = Replies<Chunk>;

    async fn put_input(
        &self,
        request: Request<Streaming<PutInputRequest>>,
    ) -> Reply<PutInputResponse> {
        let mut pieces = request.into_inner();
        let PutInputRequest { run, data } = pieces.message().await?.unwrap_or_default();
        let folder = self.0.folder(&run)?;
        let packed = receive(data, pieces.map_ok(|piece| piece.data)).await?;
        let digest = in_store(move || folder.put_input(&packed)).await?;
        Ok(Response::new(PutInputResponse { digest: digest.to_string() }))
    }

    async fn submit(&self, request: Request<SubmitRequest>) -> Reply<SubmitResponse> {
        let SubmitRequest { run, plan_json, terms_json } = request.into_inner();
        let (plan, terms) = (parse("the plan", &plan_json)?, parse("the terms", &terms_json)?);
        self.0.submit(run, plan, terms).await.map(Response::new)
    }

    async fn cancel(&self, request: Request<CancelRequest>) -> Reply<CancelResponse> {
        let sitting = self.0.last_sitting(&request.get_ref().run).await?;
        self.0.halt(&sitting, Halt::Cancelled).await?;
        Ok(Response::new(CancelResponse {}))
    }

    async fn conclude(&self, request: Request<ConcludeRequest>) -> Reply<ConcludeResponse> {
        let ConcludeRequest { run, rounds } = request.into_inner();
        let sitting = self.0.last_sitting(&run).await?;
        if !(1..=sitting.plan.trials).contains(&rounds) {
            return Err(Status::invalid_argument(format!("{run} has no round {rounds}")));
        }
        in_store(move || sitting.run.stop_after(rounds)).await?;
        Ok(Response::new(ConcludeResponse {}))
    }

    async fn watch(&self, request: Request<WatchRequest>) -> Reply<Self::WatchStream> {
        let WatchRequest { run, cursor } = request.into_inner();
        let sitting = self.0.last_sitting(&run).await?;
        Ok(Response::new(progress::watch(Arc::clone(&self.0), sitting, cursor).boxed()))
    }

    async fn list_runs(&self, request: Request<ListRunsRequest>) -> Reply<Self::ListRunsStream> {
        let summarize = async |name: String| match self.0.summary(&name).await {
            Err(damage) if damage.code() == Code::Internal => {
                tracing::warn!(run = name, cause = damage.message(), "a run cannot be listed");
                Ok(None)
            }
            summary => summary,
        };
        let ListRunsRequest { limit, runs } = request.into_inner();
        let names = if runs.is_empty() { self.0.run_names().await? } else { runs };
        let summaries = stream::iter(names).map(summarize);
        let summaries: Vec<_> = summaries.buffer_unordered(READS_AT_ONCE).try_collect().await?;
        let mut runs: Vec<RunSummary> = summaries.into_iter().flatten().collect();
        runs.sort_by_cached_key(|run| run.created_at.parse::<jiff::Timestamp>().ok());
        let limit = Some(limit as usize).filter(|limit| *limit > 0);
        Ok(reply_with(runs.into_iter().rev().take(limit.unwrap_or(usize::MAX))))
    }

    async fn list_files(&self, request: Request<ListFilesRequest>) -> Reply<Self::ListFilesStream> {
        let sitting = self.0.last_sitting(&request.get_ref().run).await?;
        let paths = in_store(move || sitting.run.settled_files()).await?;
        Ok(reply_with(paths.into_iter().map(|path| FileName { path })))
    }

    async fn get_file(&self, request: Request<GetFileRequest>) -> Reply<Self::GetFileStream> {
        let GetFileRequest { run, path } = request.into_inner();
        let folder = self.0.folder(&run)?;
        send(in_store(move || folder.file(&path)).await?)
    }

    async fn list_workers(&self, _: Request<ListWorkersRequest>) -> Reply<ListWorkersResponse> {
        let summarize = |worker: &Presence| WorkerSummary {
            name: worker.name.clone(),
            slots: worker.slots,
            busy: worker.busy,
            draining: worker.draining,
            offers: worker.offers.iter().map(canarygrid_store::Requirement::word).collect(),
            installed: worker.installed.iter().cloned().collect(),
        };
        let workers = self.0.read_roster().await?.iter().map(summarize).collect();
        Ok(Response::new(ListWorkersResponse { workers }))
    }
}
