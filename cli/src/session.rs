//! What every command that runs trials needs: Docker, a way to be interrupted, and a clean exit.

use std::num::NonZero;
use std::path::Path;
use std::sync::Arc;

use canarygrid_store::RunFolder;
use canarygrid_worker::{Engine, Installer, Worker};
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

use crate::exit::{Exit, Failure, Result};
use crate::grid::Grid;
use crate::output::tell;
use crate::planning::{Prepared, Request};
use crate::progress::{Detail, Progress};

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
    pub(crate) async fn run(&self, request: Request, out: &Path) -> Result<RunFolder> {
        let folder = self.run_in(request, out, Detail::Outcomes).await?;
        if self.interruption.is_cancelled() {
            let out = out.display();
            return Err(Failure::interrupted(format!(
                "interrupted; finished trials are kept, and the same command with --out {out} resumes"
            )));
        }
        Ok(folder)
    }

    /// For trials that are a means to an answer, and whose passing or failing is no news.
    pub(crate) async fn experiment(&self, request: Request, scratch: &Path) -> Result<RunFolder> {
        let folder = self.run_in(request, scratch, Detail::Count).await?;
        self.unless_interrupted(async { Ok(folder) }).await
    }

    async fn run_in(&self, request: Request, out: &Path, detail: Detail) -> Result<RunFolder> {
        let folder = RunFolder::at(out);
        let is_new = !out.exists();
        let _claim = folder.claim()?;
        let earlier = folder.plan()?;
        let prepared =
            self.unless_interrupted(request.prepare(&self.installer, earlier.as_ref())).await;
        if prepared.is_err() && is_new {
            std::fs::remove_dir(out).ok();
        }
        let prepared = prepared?;
        if let Some(difference) = earlier.and_then(|earlier| earlier.difference(&prepared.plan)) {
            return Err(Failure::input(format!(
                "{} holds a different run: {difference}; choose another --out",
                out.display()
            )));
        }
        self.carry_out(prepared, out, detail).await?;
        Ok(folder)
    }

    async fn carry_out(
        &self,
        Prepared { plan, inputs, providers }: Prepared,
        out: &Path,
        detail: Detail,
    ) -> Result<()> {
        let absolute = out.canonicalize().map_err(Failure::infrastructure)?;
        let (store, name) =
            (absolute.parent(), absolute.file_name().and_then(|name| name.to_str()));
        let (store, name) = store
            .zip(name)
            .ok_or_else(|| Failure::input("--out needs a folder with a name in UTF-8"))?;
        let worker = Worker {
            name: "local".to_owned(),
            slots: self.slots,
            installer: Arc::clone(&self.installer),
            providers,
        };
        let mut grid = Grid::local(store.to_owned(), worker);
        let followed = async {
            grid.upload(name, inputs).await?;
            let submitted = grid.submit(name, &plan).await?;
            match submitted.queued {
                0 => tell(&format!("nothing ran: {} is finished already", out.display())),
                queued if queued < submitted.planned => {
                    tell(&format!("resuming: {queued} of {} trials are left", submitted.planned))
                }
                _ => {}
            }
            grid.follow(name, &mut Progress::new(&submitted, detail), &self.interruption).await
        };
        let result = followed.await;
        grid.shut_down().await;
        result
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
