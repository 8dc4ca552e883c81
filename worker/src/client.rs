//! This module makes the worker's gRPC calls to its coordinator. Every call except the one that
//! opens the stream is repeated until a coordinator answers.

use canarygrid_gateway::Ledger;
use canarygrid_proto::get_input_request::What as InputName;
use canarygrid_proto::workers_client::WorkersClient;
use canarygrid_proto::{
    Backoff, CHUNK_BYTES, ChargeRequest, CoordinatorMessage, GetInputRequest, LIMITS_KEY, Lease,
    Link, MAX_MESSAGE_BYTES, PinRequest, Spent, Upload, WorkerMessage, worker_message,
    write_features,
};
use canarygrid_scenarios::{Blob, BlobWriter};
use canarygrid_store::{Bundle, Features, WorkerLimits};
use canarygrid_wire::Charge;
use futures::future::BoxFuture;
use futures::{Stream, StreamExt, stream};
use serde_json::json;
use tokio::sync::mpsc::UnboundedReceiver;
use tokio_stream::wrappers::UnboundedReceiverStream;
use tonic::metadata::MetadataValue;
use tonic::{Request, Status, Streaming};

/// A client of the coordinator's service for workers. Clones share one connection.
#[derive(Clone)]
pub(crate) struct CoordinatorClient {
    grpc: WorkersClient<Link>,
}

/// The ledger through which one attempt tells the coordinator what it has spent.
pub(crate) struct CoordinatorLedger {
    pub(crate) client: CoordinatorClient,
    pub(crate) lease: Lease,
}

impl CoordinatorClient {
    /// Returns a client that calls the coordinator over `link`.
    pub(crate) fn new(link: Link) -> Self {
        Self { grpc: WorkersClient::new(link).max_decoding_message_size(MAX_MESSAGE_BYTES) }
    }

    /// Opens the worker's stream, and tells the coordinator the worker's features and limits. The
    /// stream sends what arrives on `outgoing`, and returns the coordinator's messages.
    pub(crate) async fn open_stream(
        &self,
        limits: Option<&WorkerLimits>,
        outgoing: UnboundedReceiver<worker_message::Kind>,
    ) -> Result<Streaming<CoordinatorMessage>, Status> {
        let messages =
            UnboundedReceiverStream::new(outgoing).map(|kind| WorkerMessage { kind: Some(kind) });
        let mut request = Request::new(messages);
        write_features(request.metadata_mut(), Features::supported().iter());
        if let Some(limits) = limits {
            let value = MetadataValue::from_bytes(json!(limits).to_string().as_bytes());
            request.metadata_mut().insert_bin(LIMITS_KEY, value);
        }

        let response = self.grpc.clone().work(request).await?;
        Ok(response.into_inner())
    }

    /// Downloads one of a run's inputs.
    pub(crate) async fn fetch_input(&self, run: &str, name: InputName) -> Result<Blob, Status> {
        let request = GetInputRequest { run: run.to_owned(), what: Some(name) };
        Backoff::retry(|| async {
            let mut chunks = self.grpc.clone().get_input(request.clone()).await?.into_inner();
            let mut file = BlobWriter::default();
            while let Some(chunk) = chunks.message().await? {
                file.push(&chunk.data);
            }
            file.finish().map_err(Status::from)
        })
        .await
    }

    /// Returns the bundle that every trial of an arm must use, if one is pinned. If none is pinned
    /// yet, the coordinator pins `proposal`.
    pub(crate) async fn pin_bundle(
        &self,
        run: &str,
        arm: &str,
        proposal: Option<&Bundle>,
    ) -> Result<Option<Bundle>, Status> {
        // In both the request and the response, an empty string stands for no bundle.
        let bundle_json = proposal.map(|bundle| json!(bundle).to_string()).unwrap_or_default();
        let request = PinRequest { run: run.to_owned(), arm: arm.to_owned(), bundle_json };
        let response =
            Backoff::retry(|| async { self.grpc.clone().pin(request.clone()).await }).await?;

        let pinned_json = response.into_inner().bundle_json;
        if pinned_json.is_empty() {
            return Ok(None);
        }
        match serde_json::from_str(&pinned_json) {
            Ok(bundle) => Ok(Some(bundle)),
            Err(error) => Err(Status::internal(format!("the pinned bundle: {error}"))),
        }
    }

    /// Uploads an agent's work before it is graded.
    pub(crate) async fn save_work(&self, lease: &Lease, packed: &Blob) -> Result<(), Status> {
        Backoff::retry(|| async { self.grpc.clone().save(build_upload(lease, packed)).await })
            .await?;
        Ok(())
    }

    /// Uploads a finished attempt. Returns `false` if the coordinator had already counted the
    /// attempt as lost.
    pub(crate) async fn report(&self, lease: &Lease, packed: &Blob) -> Result<bool, Status> {
        let response = Backoff::retry(|| async {
            self.grpc.clone().report(build_upload(lease, packed)).await
        })
        .await?;
        Ok(response.into_inner().accepted)
    }

    /// Reports what an attempt has spent so far, and returns what its whole run has spent.
    async fn report_spending(&self, lease: &Lease, so_far: Charge) -> Result<Charge, Status> {
        let so_far = Spent { tokens: so_far.tokens, usd: so_far.usd };
        let request = ChargeRequest { lease: Some(lease.clone()), so_far: Some(so_far) };
        let response =
            Backoff::retry(|| async { self.grpc.clone().charge(request.clone()).await }).await?;

        let total = response.into_inner();
        Ok(Charge { tokens: total.tokens, usd: total.usd })
    }
}

/// Splits packed files into messages. Only the first message holds the lease.
fn build_upload(lease: &Lease, packed: &Blob) -> impl Stream<Item = Upload> + use<> {
    let mut lease = Some(lease.clone());
    // A request's stream cannot fail. The coordinator refuses an archive that ends early.
    let chunks = packed.chunks(CHUNK_BYTES).map_while(Result::ok);
    stream::iter(chunks.map(move |data| Upload { lease: lease.take(), data }))
}

impl Ledger for CoordinatorLedger {
    fn enter(&self, so_far: Charge) -> BoxFuture<'_, Option<Charge>> {
        Box::pin(async move { self.client.report_spending(&self.lease, so_far).await.ok() })
    }
}
