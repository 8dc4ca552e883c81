//! What every command that runs trials needs: a grid, a way to be interrupted, and a clean exit.

use std::fs::File;
use std::num::NonZero;
use std::path::Path;
use std::sync::Arc;

use canarygrid_store::{Plan, Requirement, RunFolder, RunOptions, Store};
use canarygrid_worker::{Engine, Installer, Worker};
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use crate::exit::{Failure, Result};
use crate::grid::{Client, embed};
use crate::output::tell;
use crate::planning::Request;
use crate::progress::{Detail, Progress};
use crate::signals;

const EVERY_ROUND: u32 = 0;
/// For a command whose answer someone is waiting on.
pub(crate) const URGENT: i32 = 10;
pub(crate) const ROUTINE: i32 = 0;

/// Where trials run.
#[derive(clap::Args, Default)]
#[command(next_help_heading = "Where trials run")]
pub(crate) struct Venue {
    /// How many trials to run at once on this machine [default: the number of cores]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZero<u32>>,
    /// Run on this grid, with no Docker or key here. Its token goes in CANARYGRID_TOKEN
    #[arg(long, value_name = "URL", env = "CANARYGRID_COORDINATOR")]
    pub(crate) coordinator: Option<String>,
    /// On a grid, use only workers with this label
    #[arg(long = "label", value_name = "LABEL", requires = "coordinator")]
    labels: Vec<String>,
    /// On a grid, the highest goes first [default: 0 for a run, 10 for a gate or an experiment]
    #[arg(long, value_name = "N", requires = "coordinator", allow_negative_numbers = true)]
    priority: Option<i32>,
}

pub(crate) struct Session {
    ground: Ground,
    terms: RunOptions,
    interruption: CancellationToken,
}

enum Ground {
    Here { installer: Arc<Installer>, slots: NonZero<u32> },
    Grid(Client),
}

pub(crate) fn cores() -> NonZero<u32> {
    let cores = std::thread::available_parallelism().ok().and_then(|cores| cores.try_into().ok());
    cores.unwrap_or(NonZero::<u32>::MIN)
}

/// Runs `work`, then waits until Docker has removed all that it started.
pub(crate) async fn with_docker<T>(
    work: impl AsyncFnOnce(Arc<Installer>) -> Result<T>,
) -> Result<T> {
    let engine = Engine::connect().await?;
    let result = work(Arc::new(Installer::new(engine.clone(), tell))).await;
    engine.settle().await;
    result
}

impl Session {
    pub(crate) async fn open<T>(
        venue: &Venue,
        priority: i32,
        work: impl AsyncFnOnce(&Self) -> Result<T>,
    ) -> Result<T> {
        let needs = venue.labels.iter().cloned().map(Requirement::Label).collect();
        let terms = RunOptions {
            priority: venue.priority.unwrap_or(priority),
            needs,
            ..RunOptions::default()
        };
        let on =
            async |ground| work(&Self { ground, terms, interruption: signals::listen()? }).await;
        match venue.coordinator.as_deref().filter(|url| !url.is_empty()) {
            Some(url) => on(Ground::Grid(Client::reach(url).await?)).await,
            None => {
                let slots = venue.jobs.unwrap_or_else(cores);
                with_docker(async |installer| on(Ground::Here { installer, slots }).await).await
            }
        }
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

    /// Leaves a run to the grid, and gives its name there.
    pub(crate) async fn hand_over(&self, request: Request<'_>, out: &Path) -> Result<String> {
        let run = self.begin(request, out).await?;
        self.unless_interrupted(run.client.submit(&run.name, Some(&run.plan), Some(&run.terms)))
            .await?;
        Ok(run.name)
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
        if run.is_copy {
            tell(&format!("the grid knows this run as {}", run.name));
        }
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
            match run.folder.stopped_after()? {
                Some(rounds) if run.is_copy => run.client.conclude(&run.name, rounds).await,
                _ => Ok(()),
            }
        };
        let finished = finished.await;
        if run.ran == 0 && finished.is_ok() {
            tell(&format!("nothing ran: {} is finished already", out.display()));
        }
        run.tasks.shutdown().await;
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
        run.tasks.shutdown().await;
        self.unless_interrupted(async { finished.map(|()| run.folder) }).await
    }

    async fn begin(&self, request: Request<'_>, out: &Path) -> Result<Underway> {
        let is_new = !out.exists();
        let (folder, claim) = RunFolder::claim(out)?;
        let begun = self.unless_interrupted(self.begin_in(request, out, folder, claim)).await;
        if begun.is_err() && is_new {
            std::fs::remove_dir(out).ok();
        }
        begun
    }

    async fn begin_in(
        &self,
        request: Request<'_>,
        out: &Path,
        folder: RunFolder,
        claim: File,
    ) -> Result<Underway> {
        let absolute = out.canonicalize().map_err(Failure::infrastructure)?;
        let parts = absolute.parent().zip(absolute.file_name().and_then(|name| name.to_str()));
        let (parent, title) =
            parts.ok_or_else(|| Failure::input("--out needs a folder with a name in UTF-8"))?;
        let (earlier, terms) = (folder.plan()?, request.terms(self.terms.clone()));
        let mut tasks = JoinSet::new();
        let (client, installer) = match &self.ground {
            Ground::Grid(client) => (client.clone(), None),
            Ground::Here { installer, slots } => {
                let (name, grant) = ("local".to_owned(), request.grant()?);
                let worker =
                    Worker { name, slots: *slots, installer: Arc::clone(installer), grant };
                (Client::new(embed(Store::at(parent), worker, &mut tasks)), Some(&**installer))
            }
        };
        let (mut plan, inputs) = request.prepare(installer, earlier.as_ref()).await?;
        if let Some(difference) = earlier.as_ref().and_then(|earlier| earlier.difference(&plan)) {
            return Err(Failure::input(format!(
                "{} holds a different run: {difference}; choose another --out",
                out.display()
            )));
        }

        let (is_copy, mut name) = (installer.is_none(), title.to_owned());
        if is_copy {
            plan.name = Some(name_on_a_grid(title, &plan));
            // Stored before it is submitted, so that this folder always leads back to its run.
            plan = folder.adopt(plan)?;
            name = plan.name.clone().ok_or_else(|| {
                Failure::input(format!(
                    "{} was run with no --coordinator; resume it that way",
                    out.display()
                ))
            })?;
        }
        client.upload(&name, inputs).await?;
        let is_resumed = earlier.is_some();
        Ok(Underway {
            client,
            tasks,
            name,
            folder,
            is_copy,
            plan,
            terms,
            is_resumed,
            ran: 0,
            _claim: claim,
        })
    }
}

/// Many users call their folder `run`, so the plan's id tells them apart.
fn name_on_a_grid(title: &str, plan: &Plan) -> String {
    let plain = title.replace(|letter: char| !letter.is_ascii_alphanumeric(), "-");
    format!("{:.40}-{:.8}", plain.trim_matches('-'), plan.id.to_string())
        .trim_matches('-')
        .to_owned()
}

/// A run that has its folder and its grid.
struct Underway {
    client: Client,
    /// The grid's own, if it is in this process.
    tasks: JoinSet<String>,
    name: String,
    folder: RunFolder,
    /// Whether the run itself is in a grid's store.
    is_copy: bool,
    plan: Plan,
    terms: RunOptions,
    is_resumed: bool,
    ran: u32,
    _claim: File,
}

impl Underway {
    /// An interruption cancels the rounds, and waits for what was spent to be stored.
    async fn advance(
        &mut self,
        rounds: u32,
        detail: Detail,
        interruption: &CancellationToken,
    ) -> Result<()> {
        let Self { client, name, .. } = &*self;
        let terms = RunOptions { rounds, ..self.terms.clone() };
        let submitted = client.submit(name, Some(&self.plan), Some(&terms)).await?;
        if self.is_resumed && self.ran == 0 && submitted.queued > 0 {
            tell(&format!(
                "resuming: {} of {} trials are left",
                submitted.queued, submitted.planned
            ));
        }
        self.ran += submitted.queued;
        let (client, name) = (&self.client, &self.name);
        if submitted.queued > 0 {
            let mut progress = Progress::new(detail, self.is_copy);
            let cancel_if_asked = async {
                interruption.cancelled().await;
                client.cancel(name).await.err()
            };
            tokio::select! {
                watched = client.watch(name, |update| progress.show(update)) => watched?,
                Some(failure) = cancel_if_asked => return Err(failure),
                Some(ended) = self.tasks.join_next() => {
                    return Err(Failure::infrastructure(ended.unwrap_or_else(|panic| panic.to_string())));
                }
            }
        }
        if self.is_copy { client.pull(name, &self.folder).await } else { Ok(()) }
    }
}
