//! This module opens and closes a session, and offers the ways in which a command can run trials.

use std::num::NonZero;
use std::ops::ControlFlow;
use std::path::Path;

use canarygrid_analysis::ProbesByArm;
use canarygrid_clock::Clock;
use canarygrid_evidence::Run;
use canarygrid_scenarios::Scenario;
use canarygrid_store::{Arm, Requirement, RunFolder, RunOptions};
use canarygrid_worker::InstallError;
use tokio_util::sync::CancellationToken;

use super::active_run::{ActiveRun, SessionContext, TrialHost};
use super::docker::LocalDocker;
use super::error::SessionError;
use super::install_cleanup::InstallCleanup;
use crate::arms::ChosenArm;
use crate::events::{EventSink, ProgressEvent, TrialReporting};
use crate::grid::{GridClient, GridError};
use crate::inputs::Inputs;
use crate::planning::{ALL_ROUNDS, PlanError, RunRequest};

/// The user's choice of where trials run.
#[derive(Debug, Clone, Default)]
pub struct GridOptions {
    /// This is the URL of a remote grid. If it is `None` or empty, trials run on this machine.
    pub coordinator: Option<String>,
    /// This many trials run at once on this machine. The default is the number of cores.
    pub jobs: Option<NonZero<u32>>,
    /// Only workers with all these labels may run the trials.
    pub labels: Vec<String>,
    /// The default depends on the command's [`Urgency`].
    pub priority: Option<i32>,
}

/// Says how soon a command's trials should run on a busy grid.
#[derive(Debug, Clone, Copy)]
pub enum Urgency {
    Routine,
    /// Someone is waiting for the command's answer.
    Urgent,
}

impl Urgency {
    fn default_priority(self) -> i32 {
        match self {
            Self::Routine => 0,
            Self::Urgent => 10,
        }
    }
}

/// The place where one command runs its trials.
pub struct Session(SessionContext);

impl Session {
    /// Connects to the remote grid, or else to Docker. The caller must call [`Self::close`], even
    /// if its work fails.
    pub async fn open(
        grid: &GridOptions,
        urgency: Urgency,
        events: EventSink,
        clock: Clock,
    ) -> Result<Self, SessionError> {
        let host = match grid.coordinator.as_deref() {
            None | Some("") => {
                TrialHost::Local { docker: LocalDocker::connect(&events).await?, jobs: grid.jobs }
            }
            Some(urls) => TrialHost::Remote(GridClient::connect(urls, events.clone()).await?),
        };
        let options = RunOptions {
            priority: grid.priority.unwrap_or(urgency.default_priority()),
            needs: grid.labels.iter().cloned().map(Requirement::Label).collect(),
            ..RunOptions::default()
        };
        Ok(Self(SessionContext {
            host,
            options,
            events,
            clock,
            interruption: CancellationToken::new(),
            has_temporary_installs: false.into(),
        }))
    }

    /// Returns a session on the grid behind `client`. Nobody watches it, and nothing interrupts it.
    pub(crate) fn on_grid(client: GridClient, options: RunOptions, clock: Clock) -> Self {
        Self(SessionContext {
            host: TrialHost::Remote(client),
            options,
            events: EventSink::new(|_event| {}),
            clock,
            interruption: CancellationToken::new(),
            has_temporary_installs: false.into(),
        })
    }

    /// Waits until Docker has removed everything that the session started.
    pub async fn close(self) {
        if let TrialHost::Local { docker, .. } = self.0.host {
            docker.close().await;
        }
    }

    /// Returns the token that interrupts the session's work when it is cancelled.
    pub fn interruption(&self) -> CancellationToken {
        self.0.interruption.clone()
    }

    pub(crate) fn events(&self) -> &EventSink {
        &self.0.events
    }

    /// Returns the arm as a plan would record it. On this machine, that installs its harness.
    pub(crate) async fn resolve_arm(&self, arm: &ChosenArm) -> Result<Arm, SessionError> {
        let installer = match &self.0.host {
            TrialHost::Local { docker, .. } => Some(docker.installer.as_ref()),
            TrialHost::Remote(_) => None,
        };
        let resolved =
            self.unless_interrupted(arm.resolve(installer, None, &mut Inputs::default())).await?;
        Ok(resolved.map_err(PlanError::Arm)?)
    }

    /// Builds the scenario's image on this machine, and returns the log if the build fails. A grid's
    /// workers find that out in the trials.
    pub(crate) async fn try_to_build(
        &self,
        scenario: &Scenario,
    ) -> Result<Option<String>, SessionError> {
        let TrialHost::Local { docker, .. } = &self.0.host else { return Ok(None) };
        self.unless_interrupted(docker.installer.prepare()).await?.map_err(PlanError::from)?;
        match self.unless_interrupted(docker.installer.check_image(scenario, &[])).await? {
            Ok(()) => Ok(None),
            Err(InstallError::Failed { log, .. }) => Ok(Some(log)),
            Err(error) => Err(PlanError::from(error).into()),
        }
    }

    /// Returns the means to remove the versions of `harness` that are installed from now on.
    pub(crate) async fn make_installs_temporary<'a>(
        &'a self,
        harness: &'a str,
    ) -> Result<InstallCleanup<'a>, SessionError> {
        InstallCleanup::begin(&self.0, harness).await
    }

    /// Waits for `work`, but gives up as soon as the session is interrupted.
    pub(crate) async fn unless_interrupted<T>(
        &self,
        work: impl Future<Output = T>,
    ) -> Result<T, SessionError> {
        self.0.interruption.run_until_cancelled(work).await.ok_or(SessionError::Interrupted)
    }

    /// Carries out a run in the folder `out`, or resumes the one that is there.
    pub async fn run(
        &self,
        request: RunRequest<'_>,
        out: &Path,
    ) -> Result<RunFolder, SessionError> {
        self.run_in_steps(request, out, ALL_ROUNDS, |folder, _rounds| {
            Ok(ControlFlow::Break(folder.clone()))
        })
        .await
    }

    /// Submits a run to the remote grid without waiting for it, and returns its name there.
    pub async fn detach(
        &self,
        request: RunRequest<'_>,
        out: &Path,
    ) -> Result<String, SessionError> {
        let run = ActiveRun::start(&self.0, request, out).await?;
        self.unless_interrupted(run.submit(ALL_ROUNDS)).await??;
        Ok(run.name)
    }

    /// Runs the first `first_rounds` rounds and calls `decide`, which either names a greater number
    /// of rounds to go on to, or ends the run with a result.
    pub(crate) async fn run_in_steps<T>(
        &self,
        request: RunRequest<'_>,
        out: &Path,
        first_rounds: u32,
        decide: impl Fn(&RunFolder, u32) -> Result<ControlFlow<T, u32>, SessionError>,
    ) -> Result<T, SessionError> {
        let mut run = ActiveRun::start(&self.0, request, out).await?;
        if self.0.is_remote() {
            self.events().send(ProgressEvent::RunNamed { name: run.name.clone() });
        }

        let result = self.run_until_decided(&mut run, out, first_rounds, decide).await;
        if result.is_ok() && run.queued_trials == 0 {
            self.events().send(ProgressEvent::AlreadyFinished { folder: out.to_owned() });
        }
        let reported = run.report_total_spending();
        run.shut_down().await;

        let result = result?;
        reported?;
        Ok(result)
    }

    async fn run_until_decided<T>(
        &self,
        run: &mut ActiveRun<'_>,
        out: &Path,
        mut rounds: u32,
        decide: impl Fn(&RunFolder, u32) -> Result<ControlFlow<T, u32>, SessionError>,
    ) -> Result<T, SessionError> {
        loop {
            match run.run_rounds(rounds, TrialReporting::Outcomes).await {
                Err(GridError::RunStopped(reason)) => {
                    return Err(SessionError::RunStopped { reason, folder: out.to_owned() });
                }
                result => result?,
            }
            if self.0.interruption.is_cancelled() {
                return Err(SessionError::RunInterrupted(out.to_owned()));
            }
            match decide(&run.folder, rounds)? {
                ControlFlow::Continue(next_rounds) => rounds = next_rounds,
                ControlFlow::Break(result) => {
                    run.report_early_stop().await?;
                    return Ok(result);
                }
            }
        }
    }

    /// Keeps what the probes found with `run`: in its folder, and on the grid that ran it.
    pub(crate) async fn store_probes(
        &self,
        run: &Run,
        found: &ProbesByArm,
    ) -> Result<(), SessionError> {
        if let (TrialHost::Remote(client), Some(name)) = (&self.0.host, &run.plan.name)
            && client.put_findings(name, found).await?
        {
            // The files of findings are numbered, and the copy must have the grid's numbers.
            return Ok(client.copy_missing_files(name, &run.folder).await?);
        }
        Ok(run.folder.probes().put(found)?)
    }

    /// Runs trials that only serve to answer a question, so their outcomes are not reported.
    pub(crate) async fn run_experiment(
        &self,
        request: RunRequest<'_>,
        out: &Path,
    ) -> Result<RunFolder, SessionError> {
        let mut run = ActiveRun::start(&self.0, request, out).await?;
        let result = run.run_rounds(ALL_ROUNDS, TrialReporting::CountOnly).await;
        let folder = run.shut_down().await;

        if self.0.interruption.is_cancelled() {
            return Err(SessionError::Interrupted);
        }
        result?;
        Ok(folder)
    }
}
