//! This module fills a volume with a harness from PyPI, npm, conda-forge, a URL or an image.

use canarygrid_scenarios::TreeEntry;
use canarygrid_store::Bundle;

use super::error::InstallError;
use super::installer::{BUNDLE_FOLDER, Installer};
use super::{download, script};
use crate::sandbox::{Confinement, Container, DraftVolume, Sandbox, UserId, VolumeMount};

/// This script copies Debian's Python or Node into a bundle.
const RUNTIME_SCRIPT: &str = include_str!("runtime.sh");
/// This script installs Python packages into a bundle, and prints what it installed.
const PYPI_SCRIPT: &str = include_str!("pypi.sh");
/// This script installs an npm package or a lock file into a bundle, and prints the lock file.
const NPM_SCRIPT: &str = include_str!("npm.sh");
/// This script runs the program below, which installs from conda-forge and prints what it installed.
const CONDA_SCRIPT: &str = include_str!("conda.sh");
const CONDA_PROGRAM: &str = include_str!("conda.py");
/// A change to any of these makes a different bundle from the same source.
pub(super) const SCRIPTS: [&str; 5] =
    [RUNTIME_SCRIPT, PYPI_SCRIPT, NPM_SCRIPT, CONDA_SCRIPT, CONDA_PROGRAM];

/// A [`Bundle`] cannot gain a field or a variant. So it lists each package from conda-forge on a line
/// that starts with this, ahead of pip's requirements or of npm's lock file.
const CONDA_PREFIX: &str = "conda-forge::";

/// The instructions for installing one version of a harness.
pub(super) enum Recipe<'a> {
    /// pip installs some packages.
    Pypi(PypiRecipe),
    /// npm installs a package, on Debian's Node unless `conda_packages` brings another.
    Npm { package: NpmRecipe<'a>, conda_packages: Vec<String> },
    /// These packages from conda-forge are the whole harness.
    Conda(Vec<String>),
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
    /// If this is set, the bundle gets its own copy of Debian's Python.
    pub(super) includes_python: bool,
    /// These bring another version of Python.
    pub(super) conda_packages: Vec<String>,
}

/// What npm installs.
pub(super) enum NpmRecipe<'a> {
    /// npm installs `name@version`, and chooses the versions of its dependencies.
    Package(String),
    /// npm installs exactly what this lock file lists.
    Lock(&'a str),
}

impl<'a> Recipe<'a> {
    /// Returns the recipe that installs exactly this bundle again.
    pub(super) fn from_bundle(bundle: &'a Bundle) -> Result<Self, InstallError> {
        match bundle {
            Bundle::Pypi { requirements, python } => {
                let conda_packages = list_conda_packages(requirements.iter().map(String::as_str));
                let requirements = requirements[conda_packages.len()..].to_vec();
                if requirements.is_empty() {
                    return Ok(Self::Conda(conda_packages));
                }
                Ok(Self::Pypi(PypiRecipe {
                    requirements,
                    resolves_dependencies: false,
                    includes_python: *python,
                    conda_packages,
                }))
            }
            Bundle::Npm { lock } => {
                let conda_packages = list_conda_packages(lock.lines());
                let lock = lock.splitn(conda_packages.len() + 1, '\n').last().unwrap_or_default();
                Ok(Self::Npm { package: NpmRecipe::Lock(lock), conda_packages })
            }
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
            Self::Npm { package, conda_packages } => {
                builder.install_with_npm(package, &conda_packages).await
            }
            Self::Conda(packages) => builder.install_from_conda(&packages).await,
            Self::Url { url, sha256 } => builder.install_from_url(url, sha256).await,
            Self::Image { id, folder } => builder.copy_from_image(id, folder).await,
        }
    }
}

fn list_conda_packages<'a>(lines: impl Iterator<Item = &'a str>) -> Vec<String> {
    lines.map_while(|line| line.strip_prefix(CONDA_PREFIX)).map(String::from).collect()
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

        let mut requirements =
            self.add_conda_packages(&mut sandbox, &recipe.conda_packages).await?;

        let pip_option = if recipe.resolves_dependencies { "--upgrade" } else { "--no-deps" };
        let command = script::build_command(UserId::INSTALLER, PYPI_SCRIPT)
            .with_arguments([BUNDLE_FOLDER, pip_option, "--"])
            .with_arguments(recipe.requirements);
        let installed = script::run(&mut sandbox, self.step, command).await?;

        requirements.extend(installed.lines().map(String::from));
        Ok(Bundle::Pypi { requirements, python: recipe.includes_python })
    }

    async fn install_with_npm(
        &self,
        package: NpmRecipe<'_>,
        conda_packages: &[String],
    ) -> Result<Bundle, InstallError> {
        let mut sandbox = self.start_sandbox(conda_packages.is_empty().then_some("node")).await?;
        let mut lines = self.add_conda_packages(&mut sandbox, conda_packages).await?;
        let package = match package {
            NpmRecipe::Package(package) => package,
            NpmRecipe::Lock(lock) => {
                let path = format!("{BUNDLE_FOLDER}/package-lock.json");
                sandbox.write(path, UserId::INSTALLER, TreeEntry::text(lock));
                String::new()
            }
        };

        let command = script::build_command(UserId::INSTALLER, NPM_SCRIPT)
            .with_arguments([BUNDLE_FOLDER, &package]);
        lines.push(script::run(&mut sandbox, self.step, command).await?);
        Ok(Bundle::Npm { lock: lines.join("\n") })
    }

    async fn install_from_conda(&self, packages: &[String]) -> Result<Bundle, InstallError> {
        let mut sandbox = self.start_sandbox(None).await?;
        let requirements = self.add_conda_packages(&mut sandbox, packages).await?;

        let link = script::build_command(UserId::INSTALLER, r#"ln -s runtime/bin "$1/bin""#);
        script::run(&mut sandbox, self.step, link.with_arguments([BUNDLE_FOLDER])).await?;
        Ok(Bundle::Pypi { requirements, python: false })
    }

    /// Installs any `packages` with their dependencies, and returns the bundle's line for each.
    async fn add_conda_packages(
        &self,
        sandbox: &mut Sandbox,
        packages: &[String],
    ) -> Result<Vec<String>, InstallError> {
        if packages.is_empty() {
            return Ok(Vec::new());
        }
        let command = script::build_command(UserId::INSTALLER, CONDA_SCRIPT)
            .with_arguments([BUNDLE_FOLDER, CONDA_PROGRAM])
            .with_arguments(packages.iter().cloned());
        let installed = script::run(sandbox, self.step, command).await?;
        Ok(installed.lines().map(|package| format!("{CONDA_PREFIX}{package}")).collect())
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
