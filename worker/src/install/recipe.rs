//! This module fills a volume with a harness from PyPI, from npm, from a URL or from an image.

use canarygrid_scenarios::TreeEntry;
use canarygrid_store::Bundle;

use super::error::InstallError;
use super::installer::{BUNDLE_FOLDER, Installer};
use super::{download, script};
use crate::sandbox::{Confinement, Container, DraftVolume, Sandbox, UserId, VolumeMount};

/// This script copies Python or Node into a bundle.
pub(super) const RUNTIME_SCRIPT: &str = include_str!("runtime.sh");
/// This script installs Python packages into a bundle, and prints what it installed.
pub(super) const PYPI_SCRIPT: &str = include_str!("pypi.sh");
/// This script installs an npm package or a lock file into a bundle, and prints the lock file.
pub(super) const NPM_SCRIPT: &str = include_str!("npm.sh");

/// The instructions for installing one version of a harness.
pub(super) enum Recipe<'a> {
    /// pip installs some packages.
    Pypi(PypiRecipe),
    /// npm installs `name@version`, and chooses the versions of its dependencies.
    NpmPackage(String),
    /// npm installs exactly what this lock file lists.
    NpmLock(&'a str),
    /// A program or an archive is downloaded. It must have the checksum, if one is given.
    Url { url: String, sha256: Option<&'a str> },
    /// A folder is copied out of a Docker image.
    Image { id: &'a str, folder: &'a str },
}

/// The packages that pip installs, and what goes into the bundle with them.
pub(super) struct PypiRecipe {
    pub(super) requirements: Vec<String>,
    /// If this is not set, pip installs only the listed packages.
    pub(super) resolves_dependencies: bool,
    /// If this is set, the bundle gets its own copy of Python.
    pub(super) includes_python: bool,
}

impl<'a> Recipe<'a> {
    /// Returns the recipe that installs exactly this bundle again.
    pub(super) fn from_bundle(bundle: &'a Bundle) -> Result<Self, InstallError> {
        match bundle {
            Bundle::Pypi { requirements, python } => Ok(Self::Pypi(PypiRecipe {
                requirements: requirements.clone(),
                resolves_dependencies: false,
                includes_python: *python,
            })),
            Bundle::Npm { lock } => Ok(Self::NpmLock(lock)),
            Bundle::Url { url, sha256 } => Ok(Self::Url { url: url.clone(), sha256: Some(sha256) }),
            Bundle::Image { id, folder } => Ok(Self::Image { id, folder }),
            Bundle::Files(digest) => Err(InstallError::NotInstallable(digest.to_string())),
        }
    }

    /// Installs the harness into `volume`, and returns exactly what was installed. `step` names the
    /// work in an error.
    pub(super) async fn install_into(
        self,
        volume: &DraftVolume,
        installer: &Installer,
        base_image: &str,
        step: &str,
    ) -> Result<Bundle, InstallError> {
        let builder = BundleBuilder { installer, base_image, volume, step };
        match self {
            Self::Pypi(recipe) => builder.install_with_pip(recipe).await,
            Self::NpmPackage(package) => builder.install_with_npm(&package, None).await,
            Self::NpmLock(lock) => builder.install_with_npm("", Some(lock)).await,
            Self::Url { url, sha256 } => builder.install_from_url(url, sha256).await,
            Self::Image { id, folder } => builder.copy_from_image(id, folder).await,
        }
    }
}

/// The things that every way of filling one volume needs.
struct BundleBuilder<'a> {
    installer: &'a Installer,
    base_image: &'a str,
    volume: &'a DraftVolume,
    step: &'a str,
}

impl BundleBuilder<'_> {
    async fn install_with_pip(&self, recipe: PypiRecipe) -> Result<Bundle, InstallError> {
        let runtime = if recipe.includes_python { Some("python") } else { None };
        let mut sandbox = self.start_sandbox(runtime).await?;

        let pip_option = if recipe.resolves_dependencies { "--upgrade" } else { "--no-deps" };
        let command = script::build_command(UserId::INSTALLER, PYPI_SCRIPT)
            .with_arguments([BUNDLE_FOLDER, pip_option, "--"])
            .with_arguments(recipe.requirements);
        let installed = script::run(&mut sandbox, self.step, command).await?;

        let requirements = installed.lines().map(String::from).collect();
        Ok(Bundle::Pypi { requirements, python: recipe.includes_python })
    }

    /// Installs the lock file if one is given, and otherwise the package.
    async fn install_with_npm(
        &self,
        package: &str,
        lock: Option<&str>,
    ) -> Result<Bundle, InstallError> {
        let mut sandbox = self.start_sandbox(Some("node")).await?;
        if let Some(lock) = lock {
            let path = format!("{BUNDLE_FOLDER}/package-lock.json");
            sandbox.write(path, UserId::INSTALLER, TreeEntry::text(lock));
        }

        let command = script::build_command(UserId::INSTALLER, NPM_SCRIPT)
            .with_arguments([BUNDLE_FOLDER, package]);
        let lock = script::run(&mut sandbox, self.step, command).await?;
        Ok(Bundle::Npm { lock })
    }

    async fn install_from_url(
        &self,
        url: String,
        expected_sha256: Option<&str>,
    ) -> Result<Bundle, InstallError> {
        let program = download::download_program(&url, expected_sha256).await?;
        self.installer.upload_to_volume(self.volume, &program.files, self.base_image).await?;
        Ok(Bundle::Url { url, sha256: program.sha256 })
    }

    async fn copy_from_image(&self, image: &str, folder: &str) -> Result<Bundle, InstallError> {
        // Creating the container is enough. Docker fills an empty volume with whatever the image
        // has in the folder where the volume is mounted.
        let mounts = [VolumeMount::writable(&self.volume.name, folder)];
        Container::create(&self.installer.engine, image, &mounts, &Confinement::HostNetwork)
            .await?;
        Ok(Bundle::Image { id: image.to_owned(), folder: folder.to_owned() })
    }

    /// Starts a sandbox in which the installer's user can write to the volume. If `runtime` is
    /// `python` or `node`, that is copied into the volume first.
    async fn start_sandbox(&self, runtime: Option<&str>) -> Result<Sandbox, InstallError> {
        let mount = VolumeMount::writable(&self.volume.name, BUNDLE_FOLDER);
        let confinement = Confinement::HostNetwork;
        let mut sandbox =
            self.installer.start_sandbox(self.base_image, Some(mount), &confinement).await?;

        if let Some(runtime) = runtime {
            let command = script::build_command(UserId::ROOT, RUNTIME_SCRIPT)
                .with_arguments([BUNDLE_FOLDER, runtime]);
            script::run(&mut sandbox, self.step, command).await?;
        }
        sandbox.change_owner(BUNDLE_FOLDER, UserId::INSTALLER);
        Ok(sandbox)
    }
}
