//! A coordinator and a worker in this process, and the client that drives them over gRPC.

use std::io;
use std::path::PathBuf;

use canarygrid_proto::runs_client::RunsClient;
use canarygrid_proto::{
    CHUNK_BYTES, CancelRequest, PutInputRequest, SubmitRequest, SubmitResponse, WatchRequest,
};
use canarygrid_store::Plan;
use canarygrid_worker::Worker;
use futures::{StreamExt, stream};
use hyper_util::rt::TokioIo;
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tokio_stream::wrappers::UnboundedReceiverStream;
use tokio_util::sync::CancellationToken;
use tonic::transport::{Channel, Endpoint, Server};

use crate::exit::{Failure, Result};
use crate::planning::Inputs;
use crate::progress::Progress;

pub(crate) struct Grid {
    runs: RunsClient<Channel>,
    /// Each gives the reason that it ended, which it should not do.
    parts: JoinSet<String>,
}

impl Grid {
    /// Its connections are in-memory pipes, so no other user of the machine can reach it.
    pub(crate) fn local(store: PathBuf, worker: Worker) -> Self {
        let (dial, incoming) = mpsc::unbounded_channel();
        let channel = Endpoint::from_static("http://coordinator").connect_with_connector_lazy(
            tower::service_fn(move |_| {
                let (client, server) = tokio::io::duplex(CHUNK_BYTES);
                std::future::ready(
                    dial.send(server).map(|()| TokioIo::new(client)).map_err(io::Error::other),
                )
            }),
        );
        let incoming = UnboundedReceiverStream::new(incoming).map(io::Result::Ok);
        let serving = Server::builder()
            .add_routes(canarygrid_coordinator::services(store))
            .serve_with_incoming(incoming);
        let working = worker.work(channel.clone());

        let mut parts = JoinSet::new();
        parts.spawn(async { format!("the coordinator stopped: {:?}", serving.await) });
        parts.spawn(async { format!("the worker stopped: {:?}", working.await) });
        Self { runs: RunsClient::new(channel), parts }
    }

    pub(crate) async fn upload(&mut self, run: &str, inputs: Inputs) -> Result<()> {
        for packed in inputs.0.into_values() {
            let chunks = packed
                .chunks(CHUNK_BYTES)
                .map(|data| PutInputRequest { run: run.to_owned(), data: data.to_vec() });
            self.runs.put_input(stream::iter(chunks.collect::<Vec<_>>())).await?;
        }
        Ok(())
    }

    pub(crate) async fn submit(
        &mut self,
        run: &str,
        plan: &Plan,
        rounds: u32,
    ) -> Result<SubmitResponse> {
        let request = SubmitRequest {
            run: run.to_owned(),
            plan_json: serde_json::json!(plan).to_string(),
            rounds,
        };
        Ok(self.runs.submit(request).await?.into_inner())
    }

    /// Follows a run to its end. An interruption cancels it, and waits for what was spent to be stored.
    pub(crate) async fn follow(
        &mut self,
        run: &str,
        progress: &mut Progress,
        interruption: &CancellationToken,
    ) -> Result<()> {
        let mut updates = self.runs.watch(WatchRequest { run: run.to_owned() }).await?.into_inner();
        let (mut cancelled, mut error) = (false, String::new());
        loop {
            tokio::select! {
                update = updates.message() => match update? {
                    Some(update) => {
                        progress.show(&update);
                        error = update.error;
                    }
                    None if error.is_empty() => return Ok(()),
                    None => return Err(Failure::infrastructure(error)),
                },
                () = interruption.cancelled(), if !cancelled => {
                    cancelled = true;
                    self.runs.cancel(CancelRequest { run: run.to_owned() }).await?;
                }
                Some(ended) = self.parts.join_next() => {
                    return Err(Failure::infrastructure(ended.unwrap_or_else(|panic| panic.to_string())));
                }
            }
        }
    }

    pub(crate) async fn shut_down(mut self) {
        self.parts.shutdown().await;
    }
}
