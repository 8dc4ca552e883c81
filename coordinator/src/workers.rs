//! The `Workers` service.

use std::sync::Arc;

use canarygrid_proto::{
    CHUNK_BYTES, Chunk, CoordinatorMessage, GetInputRequest, WorkerMessage, workers_server,
};
use canarygrid_scenarios::Digest;
use futures::StreamExt;
use futures::stream::{self, BoxStream};
use tokio::sync::mpsc;
use tokio_stream::wrappers::UnboundedReceiverStream;
use tonic::{Request, Response, Status, Streaming};

use crate::grid::{Grid, on_disk};
use crate::session;

pub(crate) struct Workers(pub(crate) Arc<Grid>);

#[tonic::async_trait]
impl workers_server::Workers for Workers {
    type WorkStream = UnboundedReceiverStream<Result<CoordinatorMessage, Status>>;
    type GetInputStream = BoxStream<'static, Result<Chunk, Status>>;

    async fn work(
        &self,
        request: Request<Streaming<WorkerMessage>>,
    ) -> Result<Response<Self::WorkStream>, Status> {
        // Unbounded, so a stalled worker cannot keep its leases from expiring. Its slots bound the backlog.
        let (outbox, messages) = mpsc::unbounded_channel();
        tokio::spawn(session::serve(Arc::clone(&self.0), request.into_inner(), outbox));
        Ok(Response::new(messages.into()))
    }

    async fn get_input(
        &self,
        request: Request<GetInputRequest>,
    ) -> Result<Response<Self::GetInputStream>, Status> {
        let GetInputRequest { run, digest } = request.into_inner();
        let folder = self.0.folder(&run)?;
        let digest = Digest::try_from(digest)
            .map_err(|error| Status::invalid_argument(error.to_string()))?;
        let packed = on_disk(move || folder.input(&digest))
            .await?
            .ok_or_else(|| Status::not_found("no such input"))?;
        let starts = (0..packed.len()).step_by(CHUNK_BYTES);
        let chunks = starts.map(move |start| Chunk {
            data: packed[start..packed.len().min(start + CHUNK_BYTES)].to_vec(),
        });
        Ok(Response::new(stream::iter(chunks).map(Ok).boxed()))
    }
}
