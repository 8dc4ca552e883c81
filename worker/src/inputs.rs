//! What a run's trials need from outside, each fetched or installed once however many want it.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, Mutex};

use canarygrid_proto::get_input_request::What;
use canarygrid_scenarios::{Digest, Scenario, Tree};
use canarygrid_store::{Arm, Bundle, InfraError, Outcome, PlannedScenario, WIRE_LOG};
use canarygrid_wire::WireLog;
use tokio::sync::OnceCell;
use tonic::Status;

use crate::Installer;
use crate::install::Stage;
use crate::locked;
use crate::sandbox::Volume;
use crate::trial::misconfigured;
use crate::uplink::Uplink;

pub(crate) struct Inputs {
    run: String,
    uplink: Uplink,
    installer: Arc<Installer>,
    scenarios: Once<String, Arc<Scenario>>,
    stages: Once<String, Stage>,
    /// By scenario and arm.
    fitting: Once<(String, String), ()>,
    bundles: Once<String, Option<Volume>>,
    overlays: Once<Digest, Arc<Tree>>,
}

impl Inputs {
    pub(crate) fn new(run: &str, uplink: Uplink, installer: Arc<Installer>) -> Self {
        Self {
            run: run.to_owned(),
            uplink,
            installer,
            scenarios: Once::new(),
            stages: Once::new(),
            fitting: Once::new(),
            bundles: Once::new(),
            overlays: Once::new(),
        }
    }

    pub(crate) async fn scenario(
        &self,
        planned: &PlannedScenario,
    ) -> Result<Arc<Scenario>, Outcome> {
        let load = async {
            let files = self.tree(&planned.files).await?;
            Scenario::from_files(&planned.name, files).map(Arc::new).map_err(misconfigured)
        };
        self.scenarios.get(&planned.name, load).await
    }

    /// Builds the scenario's image, and checks that it has what the arm needs.
    pub(crate) async fn stage(&self, scenario: &Scenario, arm: &Arm) -> Result<Stage, Outcome> {
        let stage = self.stages.get(&scenario.name, self.installer.stage(scenario)).await?;
        let (pair, arms) =
            ((scenario.name.clone(), arm.name.clone()), [(arm.name.as_str(), &arm.manifest)]);
        self.fitting.get(&pair, self.installer.check_image(scenario, &arms)).await?;
        Ok(stage)
    }

    pub(crate) async fn bundle(&self, arm: &Arm) -> Result<Option<Volume>, Outcome> {
        let install = async {
            let version = arm.version.as_deref().unwrap_or_default();
            Ok(Some(match self.pinned(arm).await? {
                None => return Ok(None),
                Some(Bundle::Files(digest)) => {
                    self.installer.files_bundle(&digest, &self.tree(&digest).await?).await?
                }
                Some(pinned) => self.installer.bundle(&arm.manifest.name, version, &pinned).await?,
            }))
        };
        self.bundles.get(&arm.name, install).await
    }

    /// What the plan names, or else what the first worker to install the version got.
    async fn pinned(&self, arm: &Arm) -> Result<Option<Bundle>, Outcome> {
        let (None, Some(source), Some(version)) =
            (&arm.bundle, &arm.manifest.install, &arm.version)
        else {
            return Ok(arm.bundle.clone());
        };
        match self.uplink.pin(&self.run, &arm.name, None).await.map_err(unavailable)? {
            // An image can be pulled only by its name, which installing does.
            None | Some(Bundle::Image { .. }) => {
                let ours = self.installer.install(&arm.manifest.name, source, version).await?;
                self.uplink.pin(&self.run, &arm.name, Some(&ours.bundle)).await.map_err(unavailable)
            }
            pinned => Ok(pinned),
        }
    }

    pub(crate) async fn overlay(&self, arm: &Arm) -> Result<Arc<Tree>, Outcome> {
        let Some(digest) = &arm.overlay else { return Ok(Arc::default()) };
        self.overlays.get(digest, async { self.tree(digest).await.map(Arc::new) }).await
    }

    /// Not kept, since few trials share one.
    pub(crate) async fn recording(&self, digest: &Digest) -> Result<WireLog, Outcome> {
        let files = self.tree(digest).await?;
        WireLog::from_jsonl(&String::from_utf8_lossy(files.file(WIRE_LOG).unwrap_or_default()))
            .map_err(|error| misconfigured(format!("the recording: {error}")))
    }

    pub(crate) async fn saved_work(&self, trial: canarygrid_proto::Trial) -> Result<Tree, Outcome> {
        let packed =
            self.uplink.input(&self.run, What::SavedWork(trial)).await.map_err(unavailable)?;
        Tree::unpack(&packed).map_err(misconfigured)
    }

    pub(crate) async fn tree(&self, digest: &Digest) -> Result<Tree, Outcome> {
        let packed = self.uplink.input(&self.run, What::Digest(digest.to_string())).await;
        let packed = packed.map_err(unavailable)?;
        if Digest::of(&packed) != *digest {
            return Err(misconfigured(format!(
                "inputs/{digest}.tar in the run folder is damaged; delete it and run again"
            )));
        }
        Tree::unpack(&packed).map_err(misconfigured)
    }
}

fn unavailable(status: Status) -> Outcome {
    Outcome::broke(InfraError::Install, status.message())
}

/// Remembers each key's value once it has been made. A failure is not remembered.
struct Once<K, V>(Mutex<HashMap<K, Arc<OnceCell<V>>>>);

impl<K: Clone + Eq + Hash, V: Clone> Once<K, V> {
    fn new() -> Self {
        Self(Mutex::default())
    }

    async fn get<E>(&self, key: &K, make: impl Future<Output = Result<V, E>>) -> Result<V, E> {
        let cell = Arc::clone(locked(&self.0).entry(key.clone()).or_default());
        cell.get_or_try_init(|| make).await.cloned()
    }
}
