//! Makes a harness version into a bundle, once.
//!
//! A first install resolves what is loose, such as dependencies, into a [`Bundle`]. Any worker can
//! then make the same program from that.

use canarygrid_harnesses::{Install, fill};
use canarygrid_scenarios::{Entry, Tree};
use canarygrid_store::Bundle;

use super::{BUNDLE_FOLDER, InstallError, Installed, Installer, Releases, builder, download};
use crate::sandbox::{Confinement, Container, Draft, Mount, Sandbox, User, Volume};

const RUNTIME: &str = include_str!("runtime.sh");
const PYPI: &str = include_str!("pypi.sh");
const NPM: &str = include_str!("npm.sh");

enum Recipe<'a> {
    Pypi { requirements: Vec<String>, resolve: bool, python: bool },
    NpmPackage(String),
    NpmLock(&'a str),
    Url { url: String, sha256: Option<&'a str> },
    Image { name: String, folder: &'a str },
}

impl Installer {
    /// Installs one version of a harness, or `latest`, unless it is here already.
    pub async fn install(
        &self,
        harness: &str,
        source: &Install,
        version: &str,
    ) -> Result<Installed, InstallError> {
        let key = |version: &str| key_of(&(source, version));
        // An image's tag may have moved, and looking costs nothing.
        let may_reuse = !matches!(source, Install::Image(_));
        if may_reuse && let Some(installed) = self.installed(&key(version)).await? {
            return Ok(installed);
        }
        let (release, version) = if source.is_indexed() {
            let releases = Releases::of(harness, source).await?;
            let (position, version) = releases.find(version).await?;
            (releases.number(position).to_owned(), version)
        } else {
            (version.to_owned(), version.to_owned())
        };
        if may_reuse && let Some(installed) = self.installed(&key(&version)).await? {
            return Ok(installed);
        }

        let versioned =
            |template: &str| fill(template, &[("version", Some(&version))]).unwrap_or_default();
        let recipe = match source {
            Install::Pypi(pypi) => Recipe::Pypi {
                requirements: [format!("{}=={release}", pypi.package)]
                    .into_iter()
                    .chain(pypi.with.clone())
                    .collect(),
                resolve: pypi.dependencies,
                python: pypi.dependencies,
            },
            Install::Npm(npm) => Recipe::NpmPackage(format!("{}@{release}", npm.package)),
            Install::Url(file) => Recipe::Url {
                url: versioned(&file.url),
                sha256: file.sha256.get(&version).map(String::as_str),
            },
            Install::Image(image) => {
                let id = self.obtain(&versioned(&image.name)).await?.id;
                let bundle = Bundle::Image { id, folder: image.folder.clone() };
                self.bundle(harness, &version, &bundle).await?;
                return Ok(Installed { harness: harness.to_owned(), version, bundle });
            }
            Install::Local(path) => {
                return Err(InstallError::NotInstallable(path.display().to_string()));
            }
        };
        let (mut draft, installed) = self.make(harness, &version, recipe).await?;
        let note = serde_json::json!(installed).to_string();
        draft.publish(&key_of(&installed.bundle), &note).await?;
        Ok(Installed::noted_on(&draft.publish(&key(&version), &note).await?).unwrap_or(installed))
    }

    /// The volume with exactly this bundle, which another machine may have resolved.
    pub(crate) async fn bundle(
        &self,
        harness: &str,
        version: &str,
        bundle: &Bundle,
    ) -> Result<Volume, InstallError> {
        if let Some(volume) = Volume::find(&self.engine, &key_of(bundle)).await? {
            return Ok(volume);
        }
        let recipe = match bundle {
            Bundle::Pypi { requirements, python } => {
                Recipe::Pypi { requirements: requirements.clone(), resolve: false, python: *python }
            }
            Bundle::Npm { lock } => Recipe::NpmLock(lock),
            Bundle::Url { url, sha256 } => Recipe::Url { url: url.clone(), sha256: Some(sha256) },
            Bundle::Image { id, folder } => Recipe::Image { name: id.clone(), folder },
            Bundle::Files(digest) => return Err(InstallError::NotInstallable(digest.to_string())),
        };
        let (mut draft, installed) = self.make(harness, version, recipe).await?;
        Ok(draft.publish(&key_of(bundle), &serde_json::json!(installed).to_string()).await?)
    }

    async fn installed(&self, key: &str) -> Result<Option<Installed>, InstallError> {
        Ok(Volume::find(&self.engine, key).await?.as_ref().and_then(Installed::noted_on))
    }

    async fn make(
        &self,
        harness: &str,
        version: &str,
        recipe: Recipe<'_>,
    ) -> Result<(Draft, Installed), InstallError> {
        let base = self.base_image().await?;
        let what = format!("installing {harness} {version}");
        (self.announce)(&format!("{what}, once"));
        let title = format!("{harness}-{version}")
            .replace(|letter: char| !letter.is_ascii_alphanumeric() && letter != '.', "-");
        let draft = Volume::draft(&self.engine, &title).await?;
        let mount = |at| Mount { volume: &draft.name, at, writable: true };
        let builder = async |runtime: Option<&str>| {
            let mut sandbox =
                self.sandbox(base, Some(mount(BUNDLE_FOLDER)), &Confinement::Builder).await?;
            if let Some(runtime) = runtime {
                builder::run(
                    &mut sandbox,
                    &what,
                    builder::script(User::ROOT, RUNTIME, [BUNDLE_FOLDER, runtime]),
                )
                .await?;
            }
            sandbox.hand_over(BUNDLE_FOLDER, User::INSTALLER);
            Ok::<Sandbox, InstallError>(sandbox)
        };
        let npm = async |package: &str, lock: Option<&str>| {
            let mut sandbox = builder(Some("node")).await?;
            lock.inspect(|lock| {
                sandbox.put(
                    format!("{BUNDLE_FOLDER}/package-lock.json"),
                    User::INSTALLER,
                    Entry::text(*lock),
                )
            });
            let lock = builder::run(
                &mut sandbox,
                &what,
                builder::script(User::INSTALLER, NPM, [BUNDLE_FOLDER, package]),
            )
            .await?;
            Ok::<_, InstallError>(Bundle::Npm { lock })
        };

        let bundle = match recipe {
            Recipe::Pypi { requirements, resolve, python } => {
                let options =
                    [BUNDLE_FOLDER, if resolve { "--upgrade" } else { "--no-deps" }, "--"]
                        .map(String::from);
                let script =
                    builder::script(User::INSTALLER, PYPI, options.into_iter().chain(requirements));
                let frozen =
                    builder::run(&mut builder(python.then_some("python")).await?, &what, script)
                        .await?;
                Bundle::Pypi { requirements: frozen.lines().map(String::from).collect(), python }
            }
            Recipe::NpmPackage(package) => npm(&package, None).await?,
            Recipe::NpmLock(lock) => npm("", Some(lock)).await?,
            Recipe::Url { url, sha256 } => {
                let (files, sha256): (Tree, _) = download::program(&url, sha256).await?;
                let container = Container::create(
                    &self.engine,
                    base,
                    &[mount(BUNDLE_FOLDER)],
                    &Confinement::Builder,
                )
                .await?;
                container.upload(BUNDLE_FOLDER, &files).await?;
                Bundle::Url { url, sha256 }
            }
            // Docker fills an empty volume with what the image has where it is mounted.
            Recipe::Image { name, folder } => {
                Container::create(&self.engine, &name, &[mount(folder)], &Confinement::Builder)
                    .await?;
                Bundle::Image { id: name, folder: folder.to_owned() }
            }
        };
        Ok((draft, Installed { harness: harness.to_owned(), version: version.to_owned(), bundle }))
    }
}

/// A changed script makes a different bundle from the same source.
fn key_of(source: &impl serde::Serialize) -> String {
    serde_json::json!([RUNTIME, PYPI, NPM, source]).to_string()
}
