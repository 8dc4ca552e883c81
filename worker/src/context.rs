//! This module holds what all of a worker's attempts share.

use std::collections::{BTreeSet, VecDeque};
use std::num::NonZero;
use std::sync::{Arc, Mutex};

use canarygrid_clock::Clock;
use canarygrid_store::WorkerLimits;
use tokio::sync::Semaphore;
use tokio::time::Instant;

use crate::capabilities::Capabilities;
use crate::client::CoordinatorClient;
use crate::inputs::RunInputs;
use crate::install::{InstalledHarness, Installer};
use crate::sync::lock;
use crate::temporary_installs::TemporaryInstalls;

/// The worker caches the inputs of this many submissions.
const MAX_CACHED_SUBMISSIONS: usize = 8;
/// For each core, this many sandboxes may be starting at a time.
const SANDBOX_STARTS_PER_CORE: usize = 2;

/// The clients, permissions and caches that all of a worker's attempts share.
pub(crate) struct WorkerContext {
    pub(crate) client: CoordinatorClient,
    pub(crate) installer: Arc<Installer>,
    pub(crate) capabilities: Capabilities,
    /// A worker in the user's own process has no limits.
    pub(crate) limits: Option<WorkerLimits>,
    pub(crate) clock: Clock,
    /// An attempt holds a permit while its sandbox starts. Without this limit, a worker with more
    /// slots than cores would overload the Docker engine.
    pub(crate) sandbox_starts: Semaphore,
    /// The entry that was used most recently comes last.
    cached_inputs: Mutex<VecDeque<CachedInputs>>,
    /// Each release is written as `harness@version`.
    installed_releases: Mutex<BTreeSet<String>>,
    temporary_installs: Mutex<TemporaryInstalls>,
}

/// The inputs of one submission of a run.
struct CachedInputs {
    run: String,
    submission: u32,
    inputs: Arc<RunInputs>,
}

impl WorkerContext {
    /// Returns a new context, after asking Docker which harnesses are installed.
    pub(crate) async fn new(
        client: CoordinatorClient,
        installer: Arc<Installer>,
        capabilities: Capabilities,
        limits: Option<WorkerLimits>,
        clock: Clock,
    ) -> Self {
        let inventory = installer.inventory().await.unwrap_or_default();
        let installed_releases = inventory.iter().map(name_release).collect();
        let cores = std::thread::available_parallelism().map_or(1, NonZero::get);

        Self {
            client,
            installer,
            capabilities,
            limits,
            clock,
            sandbox_starts: Semaphore::new(SANDBOX_STARTS_PER_CORE * cores),
            cached_inputs: Mutex::default(),
            installed_releases: Mutex::new(installed_releases),
            temporary_installs: Mutex::default(),
        }
    }

    /// Returns the cache of inputs for one submission of a run.
    ///
    /// Each submission has its own, so that whatever was pruned from Docker since the previous
    /// submission is installed again.
    pub(crate) fn inputs_for(&self, run: &str, submission: u32) -> Arc<RunInputs> {
        let mut cache = lock(&self.cached_inputs);
        let position =
            cache.iter().position(|entry| entry.run == run && entry.submission == submission);
        let inputs = match position.and_then(|position| cache.remove(position)) {
            Some(entry) => entry.inputs,
            None => Arc::new(RunInputs::new(run, self.client.clone(), Arc::clone(&self.installer))),
        };

        let run = run.to_owned();
        cache.push_back(CachedInputs { run, submission, inputs: Arc::clone(&inputs) });
        if cache.len() > MAX_CACHED_SUBMISSIONS {
            cache.pop_front();
        }
        inputs
    }

    /// Returns the harness releases that this worker has installed, each as `harness@version`.
    pub(crate) fn installed_releases(&self) -> Vec<String> {
        lock(&self.installed_releases).iter().cloned().collect()
    }

    /// Remembers that a trial uses an installed release, so that the next heartbeat lists it. It then
    /// removes the temporary installs that are no longer wanted.
    pub(crate) async fn note_release_use(&self, release: &str, is_temporary: bool) {
        let is_new = lock(&self.installed_releases).insert(release.to_owned());
        let now = Instant::now();
        lock(&self.temporary_installs).note_use(release, is_temporary, is_new, now);
        let unwanted = lock(&self.temporary_installs).take_unwanted(now);
        if unwanted.is_empty() {
            return;
        }

        let is_unwanted = |found: &InstalledHarness| unwanted.contains(&name_release(found));
        if let Err(error) = self.installer.prune(is_unwanted, false).await {
            tracing::warn!(cause = %error, "a temporary install was not removed");
        }
        lock(&self.installed_releases).retain(|release| !unwanted.contains(release));
        // A run that needs one of them after all must install it again.
        lock(&self.cached_inputs).clear();
    }
}

fn name_release(installed: &InstalledHarness) -> String {
    format!("{}@{}", installed.harness, installed.version)
}
