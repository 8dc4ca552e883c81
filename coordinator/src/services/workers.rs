//! This module is the `Workers` service, which workers call. `grid.proto` describes each method.

use std::sync::Arc;

use canarygrid_proto::get_input_request::What;
use canarygrid_proto::workers_server::Workers;
use canarygrid_proto::{
    ChargeRequest, Chunk, CoordinatorMessage, GetInputRequest, PinRequest, PinResponse,
    ReportResponse, SaveResponse, Spent, Upload, WorkerMessage, read_features,
};
use canarygrid_scenarios::{Blob, Digest, Tree};
use canarygrid_store::{ATTEMPT, Attempt, is_storable};
use canarygrid_wire::Charge;
use futures::TryStreamExt;
use tokio::sync::mpsc;
use tokio_stream::wrappers::UnboundedReceiverStream;
use tonic::{Request, Response, Status, Streaming};

use super::parse::{parse_bundle, parse_limits};
use super::transfer::{GrpcResult, ResponseStream, receive_file, send_file};
use super::worker_stream::serve_worker;
use crate::attempts::{self, LeasedJob};
use crate::proto_conversions::trial_from_proto;
use crate::state::CoordinatorState;
use crate::store_calls::call_store;
use crate::submissions;

/// The server side of the `Workers` service.
pub(crate) struct WorkersService {
    state: Arc<CoordinatorState>,
}

/// The packed files that a worker has sent for an attempt that it was really given.
struct VerifiedUpload {
    leased: LeasedJob,
    /// This name comes from the store, and not from the upload.
    worker_name: String,
    packed: Blob,
}

impl WorkersService {
    pub(crate) fn new(state: Arc<CoordinatorState>) -> Self {
        Self { state }
    }

    async fn receive_upload(
        &self,
        mut messages: Streaming<Upload>,
    ) -> Result<VerifiedUpload, Status> {
        let first = messages.message().await?.unwrap_or_default();
        let (leased, start) = attempts::verify_lease(&self.state, first.lease).await?;
        let packed = receive_file(first.data, messages.map_ok(|message| message.data)).await?;
        Ok(VerifiedUpload { leased, worker_name: start.worker, packed })
    }
}

#[tonic::async_trait]
impl Workers for WorkersService {
    type WorkStream = UnboundedReceiverStream<Result<CoordinatorMessage, Status>>;
    type GetInputStream = ResponseStream<Chunk>;

    async fn work(
        &self,
        request: Request<Streaming<WorkerMessage>>,
    ) -> GrpcResult<Self::WorkStream> {
        let features = read_features(request.metadata()).collect();
        let limits = parse_limits(request.metadata());
        let (outbox, outgoing) = mpsc::unbounded_channel();
        tokio::spawn(serve_worker(
            Arc::clone(&self.state),
            features,
            limits,
            request.into_inner(),
            outbox,
        ));
        Ok(Response::new(outgoing.into()))
    }

    async fn get_input(
        &self,
        request: Request<GetInputRequest>,
    ) -> GrpcResult<Self::GetInputStream> {
        let GetInputRequest { run, what } = request.into_inner();
        let run_folder = self.state.run_folder(&run)?;

        match what {
            Some(What::Digest(digest)) => {
                let digest = Digest::try_from(digest).map_err(invalid_argument)?;
                send_file(call_store(move || run_folder.open_input(&digest)).await?)
            }
            Some(What::SavedWork(trial)) => {
                let trial_folder = run_folder.trial(&trial_from_proto(trial));
                send_file(call_store(move || trial_folder.open_saved_work()).await?)
            }
            None => Err(invalid_argument("name a digest or a trial")),
        }
    }

    async fn pin(&self, request: Request<PinRequest>) -> GrpcResult<PinResponse> {
        let PinRequest { run, arm, bundle_json } = request.into_inner();
        let submission = submissions::load_latest(&self.state, &run).await?;
        let offered = parse_bundle(&bundle_json)?;
        if submission.plan.arm(&arm).is_none() {
            return Err(invalid_argument(format!("{run} has no arm {arm:?}")));
        }

        let bundle_json = match call_store(move || submission.run_folder.pin(&arm, offered)).await?
        {
            Some(pinned) => serde_json::json!(pinned).to_string(),
            None => String::new(),
        };
        Ok(Response::new(PinResponse { bundle_json }))
    }

    async fn charge(&self, request: Request<ChargeRequest>) -> GrpcResult<Spent> {
        let ChargeRequest { lease, so_far } = request.into_inner();
        let Spent { tokens, usd } = so_far.unwrap_or_default();
        // The range also leaves out infinity and NaN, which would spoil the run's total.
        if !(0.0..f64::MAX).contains(&usd) {
            return Err(invalid_argument("a charge is 0 dollars or more"));
        }

        let (leased, _) = attempts::verify_lease(&self.state, lease).await?;
        let total = attempts::record_spending(&self.state, &leased, Charge { tokens, usd }).await?;
        Ok(Response::new(Spent { tokens: total.tokens, usd: total.usd }))
    }

    async fn save(&self, request: Request<Streaming<Upload>>) -> GrpcResult<SaveResponse> {
        let VerifiedUpload { leased, packed, .. } =
            self.receive_upload(request.into_inner()).await?;
        // Only the first work that is saved is kept, so it must be whole.
        unpack_files(packed.clone()).await?;
        call_store(move || leased.trial_folder().save_work_blob(leased.job.attempt, &packed))
            .await?;
        Ok(Response::new(SaveResponse {}))
    }

    async fn report(&self, request: Request<Streaming<Upload>>) -> GrpcResult<ReportResponse> {
        let upload = self.receive_upload(request.into_inner()).await?;
        let files = unpack_files(upload.packed).await?;

        let record = files.file(ATTEMPT).unwrap_or_default();
        let mut attempt: Attempt = serde_json::from_slice(record).map_err(invalid_argument)?;
        attempt.number = upload.leased.job.attempt;
        attempt.worker = upload.worker_name;

        let accepted =
            attempts::end_with_report(&self.state, &upload.leased, attempt, files).await?;
        Ok(Response::new(ReportResponse { accepted }))
    }
}

/// Unpacks the files of an attempt, and refuses them all if any has a path that cannot be stored.
async fn unpack_files(packed: Blob) -> Result<Tree, Status> {
    let unpacked = call_store(move || Ok(Tree::unpack_blob(&packed))).await?;
    let files = unpacked.map_err(invalid_argument)?;
    for (path, _) in files.stored_below("") {
        if !path.to_str().is_some_and(is_storable) {
            let problem = format!("{path:?} cannot be stored in an attempt's folder");
            return Err(invalid_argument(problem));
        }
    }
    Ok(files)
}

fn invalid_argument(problem: impl ToString) -> Status {
    Status::invalid_argument(problem.to_string())
}
