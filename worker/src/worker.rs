//! This module defines the worker, which is the entry point of this crate.

use std::num::NonZero;
use std::sync::Arc;

use canarygrid_clock::Clock;
use canarygrid_proto::{Hello, Link};
use canarygrid_store::WorkerLimits;
use serde_json::json;
use tokio_util::sync::CancellationToken;
use tonic::Status;
use uuid::Uuid;

use crate::capabilities::Capabilities;
use crate::client::CoordinatorClient;
use crate::connection::Connection;
use crate::context::WorkerContext;
use crate::install::Installer;

/// A worker runs the trials that a coordinator assigns to it.
pub struct Worker {
    /// The coordinator shows this name, and stores it with each attempt.
    pub name: String,
    /// The worker runs at most this many trials at a time.
    pub slots: NonZero<u32>,
    /// This installs images and harnesses, and starts the sandboxes.
    pub installer: Arc<Installer>,
    /// This is what the worker's operator allows runs to use.
    pub grant: Capabilities,
}

impl Worker {
    /// Runs trials for the coordinator at `link`, and reconnects whenever the connection breaks.
    ///
    /// Once `drain` is cancelled, the worker takes no new trials, and returns when it has reported
    /// those that it has. It returns an error if the coordinator refuses it. Dropping the future
    /// ends every running trial.
    pub async fn work(self, link: Link, drain: CancellationToken) -> Result<(), Status> {
        self.serve(None, link, drain).await
    }

    /// Does the same as [`Worker::work`], but takes only the runs that keep within `limits`.
    pub async fn work_within(
        self,
        limits: WorkerLimits,
        link: Link,
        drain: CancellationToken,
    ) -> Result<(), Status> {
        self.serve(Some(limits), link, drain).await
    }

    async fn serve(
        self,
        limits: Option<WorkerLimits>,
        link: Link,
        drain: CancellationToken,
    ) -> Result<(), Status> {
        let hello = Hello {
            name: self.name,
            id: Uuid::new_v4().to_string(),
            slots: self.slots.get(),
            offers_json: json!(self.grant.met_requirements()).to_string(),
        };
        let client = CoordinatorClient::new(link);
        let context =
            WorkerContext::new(client, self.installer, self.grant, limits, Clock::system()).await;
        Connection::new(hello, context, drain).run().await
    }
}
