//! This module asks a coordinator for what the store does not hold: the connected workers, the
//! state of the queue, and the schedules.

use canarygrid_proto::runs_client::RunsClient;
use canarygrid_proto::{
    Link, ListRunsRequest, ListWorkersRequest, MAX_MESSAGE_BYTES, RunSummary, WorkerSummary,
};
use canarygrid_store::StoreError;
use futures::TryStreamExt;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use tokio::runtime::Handle;

use crate::error::ViewError;

/// A function that reads the schedules as they are at the time of the call.
type ScheduleReader = dyn Fn() -> Result<Vec<Schedule>, StoreError> + Send + Sync;

/// The dashboard's connection to a coordinator.
pub struct Grid {
    link: Link,
    runtime: Handle,
    read_schedules: Box<ScheduleReader>,
}

/// A comparison that a coordinator runs at set times, as the dashboard shows it.
#[derive(Debug, Clone, Serialize)]
pub struct Schedule {
    /// The schedule has this name in the settings.
    pub name: String,
    /// This cron expression says when the schedule runs.
    pub cron: String,
    /// The cron expression is read in this time zone.
    pub timezone: String,
    /// The candidate is compared against this.
    pub baseline: String,
    /// This is the arm under test.
    pub candidate: String,
    /// The schedule runs next at this time, if there is a next time.
    pub next_at: Option<Timestamp>,
    /// These are the results of its latest runs, newest first.
    pub announcements: Vec<Announcement>,
}

/// The message that one scheduled run sent to its team.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Announcement {
    /// This is the name of the run.
    pub run: String,
    /// This is the name of a verdict, or `error`.
    pub verdict: String,
    /// This is true if someone should look at the run.
    pub alert: bool,
    /// This is the text of the message.
    pub text: String,
}

impl Grid {
    /// Returns a grid that calls the coordinator over `link`. The views are synchronous, so they
    /// run those calls on `runtime`. `schedules` is called each time the schedules are shown.
    pub fn new(
        link: Link,
        runtime: Handle,
        schedules: impl Fn() -> Result<Vec<Schedule>, StoreError> + Send + Sync + 'static,
    ) -> Self {
        Self { link, runtime, read_schedules: Box::new(schedules) }
    }

    pub(crate) fn list_schedules(&self) -> Result<Vec<Schedule>, ViewError> {
        Ok((self.read_schedules)()?)
    }

    pub(crate) fn list_workers(&self) -> Result<Vec<WorkerSummary>, ViewError> {
        let mut client = self.build_client();
        let response = self.runtime.block_on(client.list_workers(ListWorkersRequest {}))?;
        Ok(response.into_inner().workers)
    }

    /// Returns the coordinator's summary of a run, or `None` if it does not know the run.
    pub(crate) fn find_run(&self, name: &str) -> Result<Option<RunSummary>, ViewError> {
        let request = ListRunsRequest { limit: 1, runs: vec![name.to_owned()] };
        self.runtime.block_on(async {
            let mut summaries = self.build_client().list_runs(request).await?.into_inner();
            Ok(summaries.try_next().await?)
        })
    }

    fn build_client(&self) -> RunsClient<Link> {
        RunsClient::new(self.link.clone()).max_decoding_message_size(MAX_MESSAGE_BYTES)
    }
}
