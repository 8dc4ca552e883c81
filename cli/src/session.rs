//! What every command that runs trials needs: Docker, a way to be interrupted, and a clean exit.

use std::fs::File;
use std::num::NonZero;
use std::path::Path;
use std::sync::Arc;

use canarygrid_store::{Plan, RunFolder};
use canarygrid_wire::Charge;
use canarygrid_worker::{Engine, Installer, Worker};
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

use crate::exit::{Exit, Failure, Result};
use crate::grid::Grid;
use crate::output::tell;
use crate::planning::{Prepared, Request};
use crate::progress::{Detail, Progress};

const EVERY_ROUND: u32 = 0;

pub(crate) struct Session {
    pub(crate) installer: Arc<Installer>,
    slots: NonZero<u32>,
    interruption: CancellationToken,
}

impl Session {
    /// Runs `work`, then waits until Docker has removed all that it started.
    pub(crate) async fn open<T>(
        jobs: Option<NonZero<u32>>,
        work: impl AsyncFnOnce(&Self) -> Result<T>,
    ) -> Result<T> {
        let engine = Engine::connect().await?;
        let cores =
            std::thread::available_parallelism().ok().and_then(|cores| cores.try_into().ok());
        let session = Self {
            installer: Arc::new(Installer::new(engine.clone(), tell)),
            slots: jobs.or(cores).unwrap_or(NonZero::<u32>::MIN),
            interruption: listen_for_signals().map_err(Failure::infrastructure)?,
        };
        let result = work(&session).await;
        engine.settle().await;
        result
    }

    pub(crate) async fn unless_interrupted<T>(
        &self,
        work: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        self.interruption
            .run_until_cancelled(work)
            .await
            .unwrap_or_else(|| Err(Failure::interrupted("interrupted")))
    }

    /// Carries out a run in `out`, or resumes the one that is there.
    pub(crate) async fn run(&self, request: Request<'_>, out: &Path) -> Result<RunFolder> {
        self.run_in_rounds(request, out, &[EVERY_ROUND], |_, _| Ok(true)).await
    }

    /// Pauses after each of `pauses` rounds to ask whether that is enough.
    pub(crate) async fn run_in_rounds(
        &self,
        request: Request<'_>,
        out: &Path,
        pauses: &[u32],
        mut is_enough: impl FnMut(&RunFolder, u32) -> Result<bool>,
    ) -> Result<RunFolder> {
        let mut run = self.begin(request, out).await?;
        let finished = async {
            for &rounds in pauses {
                run.advance(rounds, Detail::Outcomes, &self.interruption).await?;
                if self.interruption.is_cancelled() {
                    let cure = format!("the same command with --out {} resumes", out.display());
                    return Err(Failure::interrupted(format!(
                        "interrupted; finished trials are kept, and {cure}"
                    )));
                }
                if is_enough(&run.folder, rounds)? {
                    break;
                }
            }
            Ok(())
        };
        let finished = finished.await;
        if run.ran == 0 && finished.is_ok() {
            tell(&format!("nothing ran: {} is finished already", out.display()));
        }
        run.grid.shut_down().await;
        finished.map(|()| run.folder)
    }

    /// For trials that are a means to an answer, and whose passing or failing is no news.
    pub(crate) async fn experiment(
        &self,
        request: Request<'_>,
        scratch: &Path,
    ) -> Result<RunFolder> {
        let mut run = self.begin(request, scratch).await?;
        let finished = run.advance(EVERY_ROUND, Detail::Count, &self.interruption).await;
        run.grid.shut_down().await;
        self.unless_interrupted(async { finished.map(|()| run.folder) }).await
    }

    async fn begin(&self, request: Request<'_>, out: &Path) -> Result<Underway> {
        let folder = RunFolder::at(out);
        let is_new = !out.exists();
        let claim = folder.claim()?;
        let earlier = folder.plan()?;
        let mut spent = Charge::default();
        for trial in earlier.iter().flat_map(Plan::trials) {
            folder.attempts(&trial)?.iter().for_each(|attempt| spent += attempt.charged);
        }
        let prepared = self
            .unless_interrupted(request.prepare(&self.installer, earlier.as_ref(), spent))
            .await;
        if prepared.is_err() && is_new {
            std::fs::remove_dir(out).ok();
        }
        let Prepared { plan, inputs, credentials } = prepared?;
        if let Some(difference) = earlier.as_ref().and_then(|earlier| earlier.difference(&plan)) {
            return Err(Failure::input(format!(
                "{} holds a different run: {difference}; choose another --out",
                out.display()
            )));
        }

        let absolute = out.canonicalize().map_err(Failure::infrastructure)?;
        let parts = absolute.parent().zip(absolute.file_name().and_then(|name| name.to_str()));
        let (store, name) =
            parts.ok_or_else(|| Failure::input("--out needs a folder with a name in UTF-8"))?;
        let worker = Worker {
            name: "local".to_owned(),
            slots: self.slots,
            installer: Arc::clone(&self.installer),
            credentials,
        };
        let mut grid = Grid::local(store.to_owned(), worker);
        grid.upload(name, inputs).await?;
        Ok(Underway {
            grid,
            name: name.to_owned(),
            folder,
            plan,
            is_resumed: earlier.is_some(),
            ran: 0,
            _claim: claim,
        })
    }
}

/// A run that has its folder and its grid.
struct Underway {
    grid: Grid,
    name: String,
    folder: RunFolder,
    plan: Plan,
    is_resumed: bool,
    ran: u32,
    _claim: File,
}

impl Underway {
    async fn advance(
        &mut self,
        rounds: u32,
        detail: Detail,
        interruption: &CancellationToken,
    ) -> Result<()> {
        let submitted = self.grid.submit(&self.name, &self.plan, rounds).await?;
        if self.is_resumed && self.ran == 0 && submitted.queued > 0 {
            tell(&format!(
                "resuming: {} of {} trials are left",
                submitted.queued, submitted.planned
            ));
        }
        self.ran += submitted.queued;
        self.grid.follow(&self.name, &mut Progress::new(&submitted, detail), interruption).await
    }
}

/// The first signal winds the work down. A second exits at once, and the sandboxes end by themselves.
fn listen_for_signals() -> std::io::Result<CancellationToken> {
    let (mut interrupt, mut terminate) =
        (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    let interruption = CancellationToken::new();
    let token = interruption.clone();
    tokio::spawn(async move {
        loop {
            tokio::select! { _ = interrupt.recv() => {}, _ = terminate.recv() => {} }
            if token.is_cancelled() {
                std::process::exit(Exit::Interrupted as i32);
            }
            token.cancel();
        }
    });
    Ok(interruption)
}
