//! What only a coordinator knows.

use canarygrid_proto::runs_client::RunsClient;
use canarygrid_proto::{
    Link, ListRunsRequest, ListWorkersRequest, MAX_MESSAGE_BYTES, RunSummary, WorkerSummary,
};
use canarygrid_store::StoreError;
use futures::TryStreamExt;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use tokio::runtime::Handle;

use crate::problem::Result;

type Schedules = dyn Fn() -> std::result::Result<Vec<Schedule>, StoreError> + Send + Sync;

pub struct Grid {
    link: Link,
    runtime: Handle,
    schedules: Box<Schedules>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Schedule {
    pub name: String,
    pub cron: String,
    pub timezone: String,
    pub baseline: String,
    pub candidate: String,
    pub next_at: Option<Timestamp>,
    /// Newest first.
    pub announcements: Vec<Announcement>,
}

/// What one firing of a schedule told its team.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Announcement {
    pub run: String,
    /// A verdict, or `error`.
    pub verdict: String,
    /// Whether someone should look.
    pub alert: bool,
    pub text: String,
}

impl Grid {
    /// `runtime` drives the calls over `link`.
    pub fn new(
        link: Link,
        runtime: Handle,
        schedules: impl Fn() -> std::result::Result<Vec<Schedule>, StoreError> + Send + Sync + 'static,
    ) -> Self {
        Self { link, runtime, schedules: Box::new(schedules) }
    }

    pub(crate) fn schedules(&self) -> Result<Vec<Schedule>> {
        Ok((self.schedules)()?)
    }

    pub(crate) fn workers(&self) -> Result<Vec<WorkerSummary>> {
        let listed = self.runtime.block_on(self.client().list_workers(ListWorkersRequest {}));
        Ok(listed?.into_inner().workers)
    }

    pub(crate) fn run(&self, name: &str) -> Result<Option<RunSummary>> {
        let request = ListRunsRequest { limit: 1, runs: vec![name.to_owned()] };
        let first = async { self.client().list_runs(request).await?.into_inner().try_next().await };
        Ok(self.runtime.block_on(first)?)
    }

    fn client(&self) -> RunsClient<Link> {
        RunsClient::new(self.link.clone()).max_decoding_message_size(MAX_MESSAGE_BYTES)
    }
}
