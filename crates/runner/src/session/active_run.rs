//! This module starts one run in its folder, submits its rounds to the grid and follows them.

use std::fs::File;
use std::num::NonZero;
use std::path::Path;
use std::sync::Arc;

use canarygrid_clock::Clock;
use canarygrid_proto::SubmitResponse;
use canarygrid_store::{Plan, RunFolder, RunOptions, Store};
use canarygrid_worker::Worker;
use tokio_util::sync::CancellationToken;

use super::docker::LocalDocker;
use super::error::SessionError;
use crate::capabilities;
use crate::events::{EventSink, ProgressEvent, TrialReporting};
use crate::grid::{BackgroundTasks, GridClient, GridError, start_embedded_grid};
use crate::planning::RunRequest;

/// Says where a session's trials run.
pub(super) enum TrialHost {
    /// A grid in this process runs up to `slots` trials at once, and writes to the run folder.
    Local { docker: LocalDocker, slots: NonZero<u32> },
    /// A remote grid stores the run, and the run folder holds a copy.
    Remote(GridClient),
}

/// What all the runs of one session share.
pub(super) struct SessionContext {
    pub(super) host: TrialHost,
    pub(super) options: RunOptions,
    pub(super) events: EventSink,
    pub(super) clock: Clock,
    pub(super) interruption: CancellationToken,
}

/// A run whose folder is locked, whose plan is made, and whose inputs are uploaded.
pub(super) struct ActiveRun<'a> {
    context: &'a SessionContext,
    /// The coordinator knows the run by this name.
    pub(super) name: String,
    pub(super) folder: RunFolder,
    plan: Plan,
    options: RunOptions,
    client: GridClient,
    /// These run the grid if it is in this process.
    tasks: BackgroundTasks,
    is_resumed: bool,
    /// This counts the trials that this process has queued.
    pub(super) queued_trials: u32,
    _lock: File,
}

impl<'a> ActiveRun<'a> {
    /// Starts a run in the folder `out`, or takes up the one that is there.
    pub(super) async fn start(
        context: &'a SessionContext,
        request: RunRequest<'_>,
        out: &Path,
    ) -> Result<Self, SessionError> {
        let is_new_folder = !out.exists();
        let (folder, lock) = RunFolder::claim(out)?;

        let starting = Self::start_in_claimed_folder(context, request, out, folder, lock);
        let started = context.interruption.run_until_cancelled(starting).await;
        let started = started.unwrap_or(Err(SessionError::Interrupted));
        if started.is_err() && is_new_folder {
            // This removes the folder only if it is still empty.
            std::fs::remove_dir(out).ok();
        }
        started
    }

    async fn start_in_claimed_folder(
        context: &'a SessionContext,
        request: RunRequest<'_>,
        out: &Path,
        folder: RunFolder,
        lock: File,
    ) -> Result<Self, SessionError> {
        let absolute = out.canonicalize().map_err(SessionError::Folder)?;
        let folder_name = absolute.file_name().and_then(|name| name.to_str());
        let (Some(parent), Some(folder_name)) = (absolute.parent(), folder_name) else {
            return Err(SessionError::UnnamedFolder);
        };
        let stored_plan = folder.plan()?;
        let request = request.keeping_scenarios_of(&folder);
        let options = request.add_budget_and_prices(context.options.clone());

        let mut tasks = BackgroundTasks::default();
        let (client, installer) = match &context.host {
            TrialHost::Remote(client) => (client.clone(), None),
            TrialHost::Local { docker, slots } => {
                let worker = Worker {
                    name: "local".to_owned(),
                    slots: *slots,
                    installer: Arc::clone(&docker.installer),
                    grant: capabilities::build_for_local_worker(&request)?,
                };
                let link = start_embedded_grid(Store::at(parent), worker, &mut tasks);
                (GridClient::new(link, context.events.clone()), Some(docker.installer.as_ref()))
            }
        };

        let (mut plan, inputs) =
            request.into_plan(installer, stored_plan.as_ref(), &context.clock).await?;
        if let Some(difference) = stored_plan.as_ref().and_then(|stored| stored.difference(&plan)) {
            return Err(SessionError::DifferentRun { folder: out.to_owned(), difference });
        }
        client.check_can_run(&plan).await?;

        let name = if context.is_remote() {
            plan.name = Some(build_remote_name(folder_name, &plan));
            // The plan is stored before it is submitted, so the folder always leads to its run.
            plan = folder.adopt(plan)?;
            plan.name.clone().ok_or_else(|| SessionError::StartedLocally(out.to_owned()))?
        } else {
            folder_name.to_owned()
        };
        client.upload(&name, inputs).await?;

        Ok(Self {
            context,
            name,
            folder,
            plan,
            options,
            client,
            tasks,
            is_resumed: stored_plan.is_some(),
            queued_trials: 0,
            _lock: lock,
        })
    }

    /// Queues the trials of the first `rounds` rounds that have no result.
    pub(super) async fn submit(&self, rounds: u32) -> Result<SubmitResponse, GridError> {
        let options = RunOptions { rounds, ..self.options.clone() };
        self.client.submit(&self.name, Some(&self.plan), Some(&options)).await
    }

    /// Runs the first `rounds` rounds, and returns when their results are in the folder.
    ///
    /// An interruption cancels the rounds, but this still waits until the spending is stored.
    pub(super) async fn run_rounds(
        &mut self,
        rounds: u32,
        reporting: TrialReporting,
    ) -> Result<(), GridError> {
        let events = &self.context.events;
        let is_remote = self.context.is_remote();
        let SubmitResponse { queued, planned } = self.submit(rounds).await?;

        if queued > 0 {
            if self.is_resumed && self.queued_trials == 0 {
                events.send(ProgressEvent::Resuming { left: queued, planned });
            }
            self.queued_trials += queued;

            events.send(ProgressEvent::WatchStarted { reporting, is_remote });
            let waited = self.wait_for_trials().await;
            events.send(ProgressEvent::WatchEnded);
            if is_remote && matches!(waited, Err(GridError::RunStopped(_))) {
                // The store may be what has failed, and the user has to hear the first error.
                self.client.copy_missing_files(&self.name, &self.folder).await.ok();
            }
            waited?;
        }
        if is_remote {
            self.client.copy_missing_files(&self.name, &self.folder).await?;
        }
        Ok(())
    }

    async fn wait_for_trials(&mut self) -> Result<(), GridError> {
        let cancel_on_interruption = async {
            self.context.interruption.cancelled().await;
            self.client.cancel(&self.name).await
        };
        // After a cancellation that succeeds, the watch goes on until the trials have stopped.
        tokio::select! {
            watched = self.client.report_progress(&self.name) => watched,
            Err(error) = cancel_on_interruption => Err(error),
            error = self.tasks.wait_for_failure() => Err(error),
        }
    }

    /// Tells a remote grid if the gate stopped the run early, so that it does not count the later
    /// trials as missing.
    pub(super) async fn report_early_stop(&self) -> Result<(), GridError> {
        if let Some(rounds) = self.folder.stopped_after()?
            && self.context.is_remote()
        {
            self.client.conclude(&self.name, rounds).await?;
        }
        Ok(())
    }

    /// Stops the grid if it is in this process, and unlocks the folder.
    pub(super) async fn shut_down(mut self) -> RunFolder {
        self.tasks.shut_down().await;
        self.folder
    }
}

impl SessionContext {
    pub(super) fn is_remote(&self) -> bool {
        matches!(self.host, TrialHost::Remote(_))
    }
}

/// Builds a run's name on a remote grid. Many users call their folder `run`, so the name ends with
/// the start of the plan's id.
fn build_remote_name(folder_name: &str, plan: &Plan) -> String {
    let plain = folder_name.replace(|letter: char| !letter.is_ascii_alphanumeric(), "-");
    let name = format!("{:.40}-{:.8}", plain.trim_matches('-'), plan.id.to_string());
    name.trim_matches('-').to_owned()
}
