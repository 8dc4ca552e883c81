//! Installs once: the base image, the guest program and each version of a harness.
//!
//! Nothing is installed during a trial. A harness lives in a volume, its bundle, which trials
//! mount read-only.

mod base_image;
mod builder;
mod bundles;
mod debian;
mod download;
mod environment;
mod inventory;
mod releases;
mod wheel;

use canarygrid_scenarios::{Digest, Entry, Tree};
use canarygrid_store::Bundle;
use tokio::sync::OnceCell;

pub(crate) use environment::{PREPARED_WORKSPACE, Stage};
pub use inventory::Pruned;
pub use releases::Releases;

use crate::sandbox::{
    Confinement, Container, Engine, GUEST_FOLDER, GUEST_PROGRAM, Mount, Sandbox, SandboxError,
    Volume,
};

/// Where a bundle is mounted, when it is installed and when it is used.
pub(crate) const BUNDLE_FOLDER: &str = "/opt/harness";

pub struct Installer {
    engine: Engine,
    announce: Box<dyn Fn(&str) + Send + Sync>,
    base_image: OnceCell<String>,
    guest: OnceCell<Volume>,
}

/// A harness version that is ready to run.
#[derive(Debug, Clone, serde::Serialize, serde::Deserialize)]
pub struct Installed {
    pub harness: String,
    pub version: String,
    pub bundle: Bundle,
}

#[derive(Debug, thiserror::Error)]
pub enum InstallError {
    #[error("the package index has no {harness} {version}; the nearest versions are {}", .nearest.join(", "))]
    UnknownVersion { harness: String, version: String, nearest: Vec<String> },
    #[error(
        "the package index has no release of {0} for this machine; check the manifest's `install`"
    )]
    UnknownPackage(String),
    #[error("{0} is a set of files, which travels with a run rather than being installed")]
    NotInstallable(String),
    #[error(
        "the image of scenario {scenario} lacks {lack}, which is needed by {user}; install it there"
    )]
    Lacks { scenario: String, lack: String, user: String },
    #[error("cannot download {what}: {cause}")]
    Download { what: String, cause: String },
    #[error("{what} failed:\n{log}")]
    Failed { what: String, log: String },
    #[error(transparent)]
    Sandbox(#[from] SandboxError),
}

impl InstallError {
    fn download<E: std::error::Error + 'static>(what: &str) -> impl Fn(E) -> Self {
        // The outer messages would repeat a URL, and with it any password.
        move |error| {
            let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |cause| {
                cause.source()
            });
            Self::Download {
                what: what.to_owned(),
                cause: causes.last().map(ToString::to_string).unwrap_or_default(),
            }
        }
    }
}

impl Installer {
    /// `announce` hears of each slow step as it begins.
    pub fn new(engine: Engine, announce: impl Fn(&str) + Send + Sync + 'static) -> Self {
        Self {
            engine,
            announce: Box::new(announce),
            base_image: OnceCell::new(),
            guest: OnceCell::new(),
        }
    }

    /// Makes sure that sandboxes can start, and gives the base image's name.
    pub async fn prepare(&self) -> Result<&str, InstallError> {
        let image = self.base_image().await?;
        self.guest_volume(image).await.map(|_| image)
    }

    pub(crate) async fn base_image(&self) -> Result<&str, InstallError> {
        self.base_image.get_or_try_init(|| base_image::ensure(self)).await.map(String::as_str)
    }

    pub(crate) async fn sandbox(
        &self,
        image: &str,
        bundle: Option<Mount<'_>>,
        confinement: &Confinement<'_>,
    ) -> Result<Sandbox, InstallError> {
        let guest = Mount {
            volume: &self.guest_volume(image).await?.name,
            at: GUEST_FOLDER,
            writable: false,
        };
        let mounts: Vec<Mount> = [guest].into_iter().chain(bundle).collect();
        Ok(Sandbox::start(Container::create(&self.engine, image, &mounts, confinement).await?)
            .await?)
    }

    pub(crate) async fn files_bundle(
        &self,
        digest: &Digest,
        files: &Tree,
    ) -> Result<Volume, InstallError> {
        self.volume_of("files", &digest.to_string(), files, self.base_image().await?).await
    }

    async fn guest_volume(&self, image: &str) -> Result<&Volume, InstallError> {
        let fill = async || {
            let mut files = Tree::default();
            files.insert("guest", Entry::File { bytes: GUEST_PROGRAM.to_vec(), executable: true });
            self.volume_of("guest", &guest_key(), &files, image).await
        };
        self.guest.get_or_try_init(fill).await
    }

    /// A volume can be written only through a container, so any `image` will do.
    async fn volume_of(
        &self,
        title: &str,
        key: &str,
        files: &Tree,
        image: &str,
    ) -> Result<Volume, InstallError> {
        if let Some(volume) = Volume::find(&self.engine, key).await? {
            return Ok(volume);
        }
        let mut draft = Volume::draft(&self.engine, title).await?;
        let mount = Mount { volume: &draft.name, at: BUNDLE_FOLDER, writable: true };
        let container =
            Container::create(&self.engine, image, &[mount], &Confinement::Builder).await?;
        container.upload(BUNDLE_FOLDER, files).await?;
        Ok(draft.publish(key, "").await?)
    }
}

fn guest_key() -> String {
    Digest::of(GUEST_PROGRAM).to_string()
}

fn http_client() -> Result<reqwest::Client, InstallError> {
    let patience = std::time::Duration::from_mins(3);
    reqwest::Client::builder()
        .read_timeout(patience)
        .build()
        .map_err(InstallError::download("anything"))
}

/// Sends a request, and takes any status but success for an error.
async fn fetch(request: reqwest::RequestBuilder) -> reqwest::Result<reqwest::Response> {
    request
        .send()
        .await
        .and_then(reqwest::Response::error_for_status)
        .map_err(reqwest::Error::without_url)
}
