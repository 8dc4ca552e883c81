//! What a trial needs from outside, each fetched or installed once however many trials want it.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, Mutex, PoisonError};

use canarygrid_proto::GetInputRequest;
use canarygrid_proto::workers_client::WorkersClient;
use canarygrid_scenarios::{Digest, Scenario, Tree};
use canarygrid_store::{Arm, Breakdown, Bundle, Outcome, PlannedScenario, WIRE_LOG};
use canarygrid_wire::WireLog;
use futures::TryStreamExt;
use tokio::sync::OnceCell;
use tonic::transport::Channel;

use crate::Installer;
use crate::install::Stage;
use crate::sandbox::Volume;

pub(crate) struct Inputs {
    coordinator: WorkersClient<Channel>,
    installer: Arc<Installer>,
    scenarios: Once<Digest, (Arc<Scenario>, Stage)>,
    bundles: Once<Bundle, Volume>,
    overlays: Once<Digest, Arc<Tree>>,
}

impl Inputs {
    pub(crate) fn new(coordinator: WorkersClient<Channel>, installer: Arc<Installer>) -> Self {
        Self {
            coordinator,
            installer,
            scenarios: Once::new(),
            bundles: Once::new(),
            overlays: Once::new(),
        }
    }

    pub(crate) async fn scenario(
        &self,
        run: &str,
        planned: &PlannedScenario,
    ) -> Result<(Arc<Scenario>, Stage), Outcome> {
        let load = async {
            let scenario =
                Scenario::from_files(&planned.name, self.tree(run, &planned.files).await?);
            let scenario =
                scenario.map_err(|error| Outcome::broke(Breakdown::Misconfigured, error))?;
            let stage = self.installer.stage(&scenario).await?;
            Ok((Arc::new(scenario), stage))
        };
        self.scenarios.get(&planned.files, load).await
    }

    pub(crate) async fn bundle(&self, run: &str, arm: &Arm) -> Result<Option<Volume>, Outcome> {
        let Some(bundle) = &arm.bundle else { return Ok(None) };
        let install = async {
            let version = arm.version.as_deref().unwrap_or_default();
            let volume = match bundle {
                Bundle::Files(digest) => {
                    self.installer.files_bundle(digest, &self.tree(run, digest).await?).await
                }
                pinned => self.installer.bundle(&arm.manifest.name, version, pinned).await,
            };
            volume.map_err(|error| Outcome::broke(Breakdown::Install, error))
        };
        self.bundles.get(bundle, install).await.map(Some)
    }

    pub(crate) async fn overlay(&self, run: &str, arm: &Arm) -> Result<Arc<Tree>, Outcome> {
        let Some(digest) = &arm.overlay else { return Ok(Arc::default()) };
        self.overlays.get(digest, async { self.tree(run, digest).await.map(Arc::new) }).await
    }

    /// Not kept, since few trials share one.
    pub(crate) async fn recording(&self, run: &str, digest: &Digest) -> Result<WireLog, Outcome> {
        let files = self.tree(run, digest).await?;
        WireLog::from_jsonl(&String::from_utf8_lossy(files.file(WIRE_LOG).unwrap_or_default()))
            .map_err(|error| {
                Outcome::broke(Breakdown::Misconfigured, format!("the recording: {error}"))
            })
    }

    pub(crate) async fn tree(&self, run: &str, digest: &Digest) -> Result<Tree, Outcome> {
        let request = GetInputRequest { run: run.to_owned(), digest: digest.to_string() };
        let download = async {
            self.coordinator
                .clone()
                .get_input(request)
                .await?
                .into_inner()
                .map_ok(|chunk| chunk.data)
                .try_concat()
                .await
        };
        let packed = download
            .await
            .map_err(|status| Outcome::broke(Breakdown::Install, status.message()))?;
        if Digest::of(&packed) != *digest {
            let detail = format!(
                "inputs/{digest}.tar in the run folder is damaged; delete it and run again"
            );
            return Err(Outcome::broke(Breakdown::Misconfigured, detail));
        }
        Tree::unpack(&packed).map_err(|error| Outcome::broke(Breakdown::Misconfigured, error))
    }
}

/// Remembers each key's value once it has been made. A failure is not remembered.
struct Once<K, V>(Mutex<HashMap<K, Arc<OnceCell<V>>>>);

impl<K: Clone + Eq + Hash, V: Clone> Once<K, V> {
    fn new() -> Self {
        Self(Mutex::default())
    }

    async fn get<E>(&self, key: &K, make: impl Future<Output = Result<V, E>>) -> Result<V, E> {
        let cell = Arc::clone(
            self.0.lock().unwrap_or_else(PoisonError::into_inner).entry(key.clone()).or_default(),
        );
        cell.get_or_try_init(|| make).await.cloned()
    }
}
