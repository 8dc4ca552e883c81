//! The worker's calls to its coordinator. All but the stream are repeated until one answers.

use bytes::Bytes;
use canarygrid_gateway::Ledger;
use canarygrid_proto::get_input_request::What;
use canarygrid_proto::workers_client::WorkersClient;
use canarygrid_proto::{
    Backoff, ChargeRequest, CoordinatorMessage, GetInputRequest, Lease, Link, MAX_MESSAGE_BYTES,
    PinRequest, Spent, Upload, WorkerMessage, chunks, worker_message,
};
use canarygrid_store::{Bundle, Trial};
use canarygrid_wire::Charge;
use futures::future::BoxFuture;
use futures::{Stream, StreamExt, TryStreamExt, stream};
use tokio::sync::mpsc::UnboundedReceiver;
use tokio_stream::wrappers::UnboundedReceiverStream;
use tonic::{Status, Streaming};

#[derive(Clone)]
pub(crate) struct Uplink(WorkersClient<Link>);

/// One attempt's line in its run's ledger.
pub(crate) struct Account(pub(crate) Uplink, pub(crate) Lease);

impl Uplink {
    pub(crate) fn new(link: Link) -> Self {
        Self(WorkersClient::new(link).max_decoding_message_size(MAX_MESSAGE_BYTES))
    }

    pub(crate) async fn work(
        &self,
        outgoing: UnboundedReceiver<worker_message::Kind>,
    ) -> Result<Streaming<CoordinatorMessage>, Status> {
        let messages =
            UnboundedReceiverStream::new(outgoing).map(|it| WorkerMessage { kind: Some(it) });
        Ok(self.0.clone().work(messages).await?.into_inner())
    }

    pub(crate) async fn input(&self, run: &str, what: What) -> Result<Vec<u8>, Status> {
        let request = GetInputRequest { run: run.to_owned(), what: Some(what) };
        Backoff::persist(|| async {
            let pieces = self.0.clone().get_input(request.clone()).await?.into_inner();
            pieces.map_ok(|piece| piece.data).try_concat().await
        })
        .await
    }

    /// Gives the arm's pinned bundle, which is `offered` if it is the first.
    pub(crate) async fn pin(
        &self,
        run: &str,
        arm: &str,
        offered: Option<&Bundle>,
    ) -> Result<Option<Bundle>, Status> {
        let bundle_json = offered.map(|it| serde_json::json!(it).to_string()).unwrap_or_default();
        let request = PinRequest { run: run.to_owned(), arm: arm.to_owned(), bundle_json };
        let pinned =
            Backoff::persist(|| async { self.0.clone().pin(request.clone()).await }).await?;
        let pinned = Some(pinned.into_inner().bundle_json).filter(|json| !json.is_empty());
        let pinned = pinned.as_deref().map(serde_json::from_str).transpose();
        pinned.map_err(|error| Status::internal(format!("the pinned bundle: {error}")))
    }

    pub(crate) async fn save(&self, lease: &Lease, packed: Bytes) -> Result<(), Status> {
        Backoff::persist(|| async { self.0.clone().save(upload(lease, &packed)).await })
            .await
            .map(drop)
    }

    /// Gives `false` if the attempt had been given up for lost.
    pub(crate) async fn report(&self, lease: &Lease, packed: Bytes) -> Result<bool, Status> {
        let report = || async { self.0.clone().report(upload(lease, &packed)).await };
        Ok(Backoff::persist(report).await?.into_inner().accepted)
    }
}

fn upload(lease: &Lease, packed: &Bytes) -> impl Stream<Item = Upload> + use<> {
    let mut lease = Some(lease.clone());
    stream::iter(chunks(packed.clone()).map(move |data| Upload { lease: lease.take(), data }))
}

pub(crate) fn trial_of(lease: &Lease) -> Trial {
    let canarygrid_proto::Trial { arm, scenario, number } = lease.trial.clone().unwrap_or_default();
    Trial { arm, scenario, number }
}

impl Ledger for Account {
    fn enter(&self, Charge { tokens, usd }: Charge) -> BoxFuture<'_, Option<Charge>> {
        let Self(Uplink(client), lease) = self;
        let request =
            ChargeRequest { lease: Some(lease.clone()), so_far: Some(Spent { tokens, usd }) };
        Box::pin(async move {
            let total = Backoff::persist(|| async { client.clone().charge(request.clone()).await });
            let Spent { tokens, usd } = total.await.ok()?.into_inner();
            Some(Charge { tokens, usd })
        })
    }
}
