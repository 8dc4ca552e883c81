//! This module gets what a run's trials need: files from the coordinator, and images and bundles
//! from the installer. What trials share is fetched or installed once, however many ask for it.

use std::sync::Arc;

use canarygrid_proto::get_input_request::What as InputName;
use canarygrid_scenarios::{Blob, Digest, Scenario, Tree};
use canarygrid_store::{Arm, Bundle, InfraError, PlannedScenario, WIRE_LOG};
use canarygrid_wire::WireLog;
use tonic::Status;

use crate::attempt_error::AttemptError;
use crate::client::CoordinatorClient;
use crate::install::{Installer, ScenarioImage};
use crate::sandbox::{SpareSandboxes, Volume};
use crate::sync::{OnceMap, run_blocking};

/// A cache of one run's inputs.
pub(crate) struct RunInputs {
    run: String,
    client: CoordinatorClient,
    installer: Arc<Installer>,
    /// The key is the scenario's name.
    scenarios: OnceMap<String, Arc<Scenario>>,
    /// The key is the scenario's name.
    images: OnceMap<String, ScenarioImage>,
    /// The key is the names of a scenario and of an arm whose needs that scenario's image meets.
    checked_images: OnceMap<(String, String), ()>,
    /// The key is the arm's name.
    bundles: OnceMap<String, Option<Volume>>,
    overlays: OnceMap<Digest, Arc<Tree>>,
    pub(crate) spare_sandboxes: SpareSandboxes,
}

impl RunInputs {
    /// Returns an empty cache for the run with this id.
    pub(crate) fn new(run: &str, client: CoordinatorClient, installer: Arc<Installer>) -> Self {
        Self {
            run: run.to_owned(),
            client,
            installer,
            scenarios: OnceMap::new(),
            images: OnceMap::new(),
            checked_images: OnceMap::new(),
            bundles: OnceMap::new(),
            overlays: OnceMap::new(),
            spare_sandboxes: SpareSandboxes::default(),
        }
    }

    /// Returns the scenario that the plan refers to.
    pub(crate) async fn fetch_scenario(
        &self,
        planned: &PlannedScenario,
    ) -> Result<Arc<Scenario>, AttemptError> {
        let load = async {
            let files = self.fetch_files(&planned.files).await?;
            let scenario =
                Scenario::from_files(&planned.name, files).map_err(AttemptError::misconfigured)?;
            Ok(Arc::new(scenario))
        };
        self.scenarios.get_or_compute(&planned.name, load).await
    }

    /// Returns the scenario's image, after checking that it has the programs that the arm needs.
    pub(crate) async fn prepare_image(
        &self,
        scenario: &Scenario,
        arm: &Arm,
    ) -> Result<ScenarioImage, AttemptError> {
        let build = self.installer.ensure_scenario_image(scenario);
        let image = self.images.get_or_compute(&scenario.name, build).await?;

        let key = (scenario.name.clone(), arm.name.clone());
        let arms = [(arm.name.as_str(), &arm.manifest)];
        let check = self.installer.check_image(scenario, &arms);
        self.checked_images.get_or_compute(&key, check).await?;
        Ok(image)
    }

    /// Returns the volume that holds the arm's harness, or `None` if the arm installs nothing.
    pub(crate) async fn prepare_bundle(&self, arm: &Arm) -> Result<Option<Volume>, AttemptError> {
        self.bundles.get_or_compute(&arm.name, self.install_bundle(arm)).await
    }

    /// Returns the files of the arm's overlay. There are none if the arm has no overlay.
    pub(crate) async fn fetch_overlay(&self, arm: &Arm) -> Result<Arc<Tree>, AttemptError> {
        let Some(digest) = &arm.overlay else {
            return Ok(Arc::default());
        };
        let load = async { Ok(Arc::new(self.fetch_files(digest).await?)) };
        self.overlays.get_or_compute(digest, load).await
    }

    /// Returns a recording to replay. It is not cached, because few trials share a recording.
    pub(crate) async fn fetch_recording(&self, digest: &Digest) -> Result<WireLog, AttemptError> {
        let files = self.fetch_files(digest).await?;
        let stored = files.blob(WIRE_LOG).unwrap_or_else(|| Vec::new().into());
        run_blocking(move || WireLog::read(stored.reader()))
            .await
            .map_err(|error| AttemptError::misconfigured(format!("the recording: {error}")))
    }

    /// Returns the work that an earlier attempt at the trial saved before it was graded.
    pub(crate) async fn fetch_saved_work(
        &self,
        trial: canarygrid_proto::Trial,
    ) -> Result<Tree, AttemptError> {
        let packed = self.download(InputName::SavedWork(trial)).await?;
        run_blocking(move || Tree::unpack_blob(&packed)).await.map_err(AttemptError::misconfigured)
    }

    /// Returns the files that have this digest. They are not cached.
    pub(crate) async fn fetch_files(&self, digest: &Digest) -> Result<Tree, AttemptError> {
        let packed = self.download(InputName::Digest(digest.to_string())).await?;
        let expected = digest.clone();
        run_blocking(move || {
            if Digest::of_blob(&packed).map_err(AttemptError::misconfigured)? != expected {
                return Err(AttemptError::misconfigured(format!(
                    "inputs/{expected}.tar in the run folder is damaged; delete it and run again"
                )));
            }
            Tree::unpack_blob(&packed).map_err(AttemptError::misconfigured)
        })
        .await
    }

    async fn install_bundle(&self, arm: &Arm) -> Result<Option<Volume>, AttemptError> {
        let volume = match self.choose_bundle(arm).await? {
            None => return Ok(None),
            Some(Bundle::Files(digest)) => {
                let files = self.fetch_files(&digest).await?;
                self.installer.ensure_files_bundle(&digest, &files).await?
            }
            Some(bundle) => {
                let version = arm.version.as_deref().unwrap_or_default();
                self.installer.ensure_bundle(&arm.manifest.name, version, &bundle).await?
            }
        };
        Ok(Some(volume))
    }

    /// Returns the bundle that the plan names. If it names none, this returns the bundle of the
    /// first worker that installed the arm's version, so that every worker runs the same program.
    async fn choose_bundle(&self, arm: &Arm) -> Result<Option<Bundle>, AttemptError> {
        if arm.bundle.is_some() {
            return Ok(arm.bundle.clone());
        }
        let (Some(source), Some(version)) = (&arm.manifest.install, &arm.version) else {
            return Ok(None);
        };

        match self.pin_bundle(arm, None).await? {
            // A pinned image is only an id, and Docker pulls by name. Installing pulls the image.
            None | Some(Bundle::Image { .. }) => {
                let installed = self.installer.install(&arm.manifest.name, source, version).await?;
                self.pin_bundle(arm, Some(&installed.bundle)).await
            }
            Some(pinned) => Ok(Some(pinned)),
        }
    }

    async fn pin_bundle(
        &self,
        arm: &Arm,
        proposal: Option<&Bundle>,
    ) -> Result<Option<Bundle>, AttemptError> {
        self.client.pin_bundle(&self.run, &arm.name, proposal).await.map_err(to_install_error)
    }

    async fn download(&self, name: InputName) -> Result<Blob, AttemptError> {
        self.client.fetch_input(&self.run, name).await.map_err(to_install_error)
    }
}

/// If the coordinator refuses to supply an input, that counts as a failed install.
fn to_install_error(status: Status) -> AttemptError {
    AttemptError::new(InfraError::Install, status.message())
}
