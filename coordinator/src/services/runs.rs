//! This module is the `Runs` service, which clients call. `grid.proto` describes each method.

use std::sync::Arc;

use canarygrid_proto::runs_server::Runs;
use canarygrid_proto::{
    CancelRequest, CancelResponse, Chunk, ConcludeRequest, ConcludeResponse, FileName,
    GetFileRequest, ListFilesRequest, ListRunsRequest, ListWorkersRequest, ListWorkersResponse,
    Progress, PutInputRequest, PutInputResponse, RunSummary, SubmitRequest, SubmitResponse,
    WatchRequest, write_features,
};
use canarygrid_store::Halt;
use futures::{StreamExt, TryStreamExt};
use tonic::{Request, Response, Status, Streaming};

use super::parse::{parse_plan, parse_run_options};
use super::progress::stream_progress;
use super::summaries::{summarize_runs, summarize_worker};
use super::transfer::{GrpcResult, ResponseStream, receive_file, send_file, send_messages};
use crate::access::SubmitterName;
use crate::state::CoordinatorState;
use crate::store_calls::call_store;
use crate::submissions;

/// The server side of the `Runs` service.
pub(crate) struct RunsService {
    state: Arc<CoordinatorState>,
}

impl RunsService {
    pub(crate) fn new(state: Arc<CoordinatorState>) -> Self {
        Self { state }
    }
}

#[tonic::async_trait]
impl Runs for RunsService {
    type WatchStream = ResponseStream<Progress>;
    type ListRunsStream = ResponseStream<RunSummary>;
    type ListFilesStream = ResponseStream<FileName>;
    type GetFileStream = ResponseStream<Chunk>;

    async fn put_input(
        &self,
        request: Request<Streaming<PutInputRequest>>,
    ) -> GrpcResult<PutInputResponse> {
        let mut messages = request.into_inner();
        let first = messages.message().await?.unwrap_or_default();
        let run_folder = self.state.run_folder(&first.run)?;
        let packed = receive_file(first.data, messages.map_ok(|message| message.data)).await?;

        let digest = call_store(move || run_folder.put_input_blob(&packed)).await?;
        Ok(Response::new(PutInputResponse { digest: digest.to_string() }))
    }

    async fn submit(&self, request: Request<SubmitRequest>) -> GrpcResult<SubmitResponse> {
        let submitter = request.extensions().get().map(|SubmitterName(name)| name.clone());
        let SubmitRequest { run, plan_json, terms_json } = request.into_inner();
        let plan = parse_plan(&plan_json, &self.state.features)?;
        let options = parse_run_options(&terms_json)?;

        let response = submissions::submit(&self.state, run, plan, options, submitter).await?;
        Ok(Response::new(response))
    }

    async fn cancel(&self, request: Request<CancelRequest>) -> GrpcResult<CancelResponse> {
        let submission = submissions::load_latest(&self.state, &request.get_ref().run).await?;
        submissions::halt(&self.state, &submission, Halt::Cancelled).await?;
        Ok(Response::new(CancelResponse {}))
    }

    async fn conclude(&self, request: Request<ConcludeRequest>) -> GrpcResult<ConcludeResponse> {
        let ConcludeRequest { run, rounds } = request.into_inner();
        let submission = submissions::load_latest(&self.state, &run).await?;
        if !(1..=submission.plan.trials).contains(&rounds) {
            return Err(Status::invalid_argument(format!("{run} has no round {rounds}")));
        }

        call_store(move || submission.run_folder.stop_after(rounds)).await?;
        Ok(Response::new(ConcludeResponse {}))
    }

    async fn watch(&self, request: Request<WatchRequest>) -> GrpcResult<Self::WatchStream> {
        let WatchRequest { run, cursor } = request.into_inner();
        let submission = submissions::load_latest(&self.state, &run).await?;
        Ok(Response::new(stream_progress(Arc::clone(&self.state), submission, cursor).boxed()))
    }

    async fn list_runs(
        &self,
        request: Request<ListRunsRequest>,
    ) -> GrpcResult<Self::ListRunsStream> {
        let ListRunsRequest { limit, runs: mut names } = request.into_inner();
        if names.is_empty() {
            let store = self.state.store.clone();
            names = call_store(move || store.run_names()).await?;
        }

        let mut summaries = summarize_runs(&self.state, names).await?;
        if limit > 0 {
            summaries.truncate(limit as usize);
        }
        Ok(send_messages(summaries.into_iter()))
    }

    async fn list_files(
        &self,
        request: Request<ListFilesRequest>,
    ) -> GrpcResult<Self::ListFilesStream> {
        let submission = submissions::load_latest(&self.state, &request.get_ref().run).await?;
        let paths = call_store(move || submission.run_folder.settled_files()).await?;
        Ok(send_messages(paths.into_iter().map(|path| FileName { path })))
    }

    async fn get_file(&self, request: Request<GetFileRequest>) -> GrpcResult<Self::GetFileStream> {
        let GetFileRequest { run, path } = request.into_inner();
        let run_folder = self.state.run_folder(&run)?;
        send_file(call_store(move || run_folder.open_file(&path)).await?)
    }

    async fn list_workers(
        &self,
        _request: Request<ListWorkersRequest>,
    ) -> GrpcResult<ListWorkersResponse> {
        let workers = self.state.refresh_workers().await?.iter().map(summarize_worker).collect();

        let mut response = Response::new(ListWorkersResponse { workers });
        write_features(response.metadata_mut(), self.state.features.iter());
        Ok(response)
    }
}
