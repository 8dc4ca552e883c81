//! The `Workers` service.

use std::sync::Arc;

use canarygrid_proto::get_input_request::What;
use canarygrid_proto::{
    ChargeRequest, Chunk, CoordinatorMessage, GetInputRequest, PinRequest, PinResponse,
    ReportResponse, SaveResponse, Spent, Upload, WorkerMessage, workers_server,
};
use canarygrid_scenarios::{Digest, Tree};
use canarygrid_store::{ATTEMPT, Attempt, Start, is_storable};
use canarygrid_wire::Charge;
use futures::TryStreamExt;
use tokio::sync::mpsc;
use tokio_stream::wrappers::UnboundedReceiverStream;
use tonic::{Request, Response, Status, Streaming};

use crate::attempts::{Lease, trial_from_proto};
use crate::grid::{Grid, in_store};
use crate::session;
use crate::transfer::{Replies, parse, receive, send};

type Reply<T> = Result<Response<T>, Status>;

pub(crate) struct Workers(pub(crate) Arc<Grid>);

impl Workers {
    async fn upload(
        &self,
        mut pieces: Streaming<Upload>,
    ) -> Result<(Lease, Start, Vec<u8>), Status> {
        let Upload { lease, data } = pieces.message().await?.unwrap_or_default();
        let (lease, start) = self.0.verify(lease).await?;
        Ok((lease, start, receive(data, pieces.map_ok(|piece| piece.data)).await?))
    }
}

fn invalid(error: impl ToString) -> Status {
    Status::invalid_argument(error.to_string())
}

#[tonic::async_trait]
impl workers_server::Workers for Workers {
    type WorkStream = UnboundedReceiverStream<Result<CoordinatorMessage, Status>>;
    type GetInputStream = Replies<Chunk>;

    async fn work(&self, request: Request<Streaming<WorkerMessage>>) -> Reply<Self::WorkStream> {
        let (outbox, messages) = mpsc::unbounded_channel();
        tokio::spawn(session::serve(Arc::clone(&self.0), request.into_inner(), outbox));
        Ok(Response::new(messages.into()))
    }

    async fn get_input(&self, request: Request<GetInputRequest>) -> Reply<Self::GetInputStream> {
        let GetInputRequest { run, what } = request.into_inner();
        let folder = self.0.folder(&run)?;
        send(match what.ok_or_else(|| invalid("name a digest or a trial"))? {
            What::Digest(digest) => {
                let digest = Digest::try_from(digest).map_err(invalid)?;
                in_store(move || folder.input(&digest)).await?
            }
            What::SavedWork(trial) => {
                in_store(move || folder.trial(&trial_from_proto(trial)).saved_work()).await?
            }
        })
    }

    async fn pin(&self, request: Request<PinRequest>) -> Reply<PinResponse> {
        let PinRequest { run, arm, bundle_json } = request.into_inner();
        let (sitting, offered) =
            (self.0.last_sitting(&run).await?, parse("the bundle", &bundle_json)?);
        sitting.plan.arm(&arm).ok_or_else(|| invalid(format!("{run} has no arm {arm:?}")))?;
        let pinned = in_store(move || sitting.run.pin(&arm, offered)).await?;
        let bundle_json = pinned.map(|it| serde_json::json!(it).to_string()).unwrap_or_default();
        Ok(Response::new(PinResponse { bundle_json }))
    }

    async fn charge(&self, request: Request<ChargeRequest>) -> Reply<Spent> {
        let ChargeRequest { lease, so_far } = request.into_inner();
        let Spent { tokens, usd } = so_far.unwrap_or_default();
        if !(0.0..f64::MAX).contains(&usd) {
            return Err(invalid("a charge is 0 dollars or more"));
        }
        let (lease, _) = self.0.verify(lease).await?;
        let Charge { tokens, usd } = self.0.charge(&lease, Charge { tokens, usd }).await?;
        Ok(Response::new(Spent { tokens, usd }))
    }

    async fn save(&self, request: Request<Streaming<Upload>>) -> Reply<SaveResponse> {
        let (lease, _, packed) = self.upload(request.into_inner()).await?;
        in_store(move || lease.trial().save_work(lease.job.attempt, &packed)).await?;
        Ok(Response::new(SaveResponse {}))
    }

    async fn report(&self, request: Request<Streaming<Upload>>) -> Reply<ReportResponse> {
        let (lease, start, packed) = self.upload(request.into_inner()).await?;
        let files = Tree::unpack(&packed).map_err(invalid)?;
        if let Some((path, _)) =
            files.below("").find(|(path, _)| !path.to_str().is_some_and(is_storable))
        {
            return Err(invalid(format!("{path:?} cannot be stored in an attempt's folder")));
        }
        let mut attempt: Attempt =
            serde_json::from_slice(files.file(ATTEMPT).unwrap_or_default()).map_err(invalid)?;
        (attempt.number, attempt.worker) = (lease.job.attempt, start.worker);
        let accepted = self.0.report(&lease, attempt, files).await?;
        Ok(Response::new(ReportResponse { accepted }))
    }
}
