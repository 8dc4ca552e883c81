//! This module plays a worker's side of the `Work` stream, one message at a time.

use std::time::Duration;

use canarygrid_proto::coordinator_message::Kind as ToWorker;
use canarygrid_proto::worker_message::Kind as FromWorker;
use canarygrid_proto::workers_client::WorkersClient;
use canarygrid_proto::{
    Assignment, CoordinatorMessage, Heartbeat, Hello, Lease, WorkerMessage, write_features,
};
use futures::channel::mpsc::{UnboundedSender, unbounded};
use tokio::time::{sleep, timeout};
use tonic::transport::Channel;
use tonic::{Request, Streaming};

const HEARTBEAT_INTERVAL: Duration = Duration::from_secs(5);
/// This is far longer than any lease or retry, so a job that has not come by then never will.
const MAX_HEARTBEATS_WHILE_WAITING: u32 = 120;

/// A worker with one slot. It does nothing by itself, and hangs up when it is dropped.
pub(crate) struct TestWorker {
    outbox: UnboundedSender<WorkerMessage>,
    inbox: Streaming<CoordinatorMessage>,
}

impl TestWorker {
    /// Connects a worker that has no capabilities and no features.
    pub(crate) async fn connect(channel: Channel, name: &str) -> Self {
        Self::connect_with(channel, name, "", &[]).await
    }

    pub(crate) async fn connect_with(
        channel: Channel,
        name: &str,
        capabilities_json: &str,
        features: &[&str],
    ) -> Self {
        let (outbox, outgoing) = unbounded();
        let mut request = Request::new(outgoing);
        write_features(request.metadata_mut(), features.iter().copied());
        let inbox = WorkersClient::new(channel).work(request).await.unwrap().into_inner();

        let mut worker = Self { outbox, inbox };
        worker.send(FromWorker::Hello(Hello {
            name: name.into(),
            id: name.into(),
            slots: 1,
            offers_json: capabilities_json.into(),
        }));
        assert!(matches!(worker.receive().await, ToWorker::Welcome(_)));
        worker
    }

    pub(crate) async fn receive(&mut self) -> ToWorker {
        self.inbox.message().await.unwrap().unwrap().kind.unwrap()
    }

    /// Asks for work in each heartbeat. Returns `None` if the coordinator has none for this worker.
    pub(crate) async fn wait_for_assignment(&mut self) -> Option<Assignment> {
        for _ in 0..MAX_HEARTBEATS_WHILE_WAITING {
            self.send(FromWorker::Heartbeat(Heartbeat { wanted: 1, ..Heartbeat::default() }));
            if let Ok(ToWorker::Assignment(assignment)) =
                timeout(HEARTBEAT_INTERVAL, self.receive()).await
            {
                return Some(assignment);
            }
        }
        None
    }

    /// Renews `lease` in each of the next `heartbeats` heartbeats.
    pub(crate) async fn renew(&self, lease: &Lease, heartbeats: u32) {
        for _ in 0..heartbeats {
            let heartbeat = Heartbeat { leases: vec![lease.clone()], ..Heartbeat::default() };
            self.send(FromWorker::Heartbeat(heartbeat));
            sleep(HEARTBEAT_INTERVAL).await;
        }
    }

    fn send(&self, kind: FromWorker) {
        self.outbox.unbounded_send(WorkerMessage { kind: Some(kind) }).unwrap();
    }
}
