//! Bundles made from Python packages.

use canarygrid_harnesses::PypiPackage;

use super::{BUNDLE_FOLDER, InstallError, Installed, Installer, Releases, builder};
use crate::sandbox::{Confinement, Mount, User, Volume};

const SCRIPT: &str = include_str!("pypi.sh");

impl Installer {
    /// Installs one version of a harness, or `latest`, unless it is here already.
    pub async fn install(
        &self,
        harness: &str,
        package: &PypiPackage,
        version: &str,
    ) -> Result<Installed, InstallError> {
        let key = |version: &str| serde_json::json!([SCRIPT, package, version]).to_string();
        if let Some(installed) = self.installed(&key(version)).await? {
            return Ok(installed);
        }
        let releases = Releases::of(harness, package).await?;
        let (position, version) = releases.find(version).await?;
        if let Some(installed) = self.installed(&key(&version)).await? {
            return Ok(installed);
        }

        let mut arguments = vec![
            if package.dependencies { "--upgrade" } else { "--no-deps" }.to_owned(),
            "--".to_owned(),
        ];
        arguments.extend(
            [releases.requirement(position)].into_iter().chain(package.with.iter().cloned()),
        );
        let volume = self.pip_install(harness, &version, arguments, Some(&key(&version))).await?;
        Ok(Installed::noted_on(&volume).unwrap_or(Installed {
            harness: harness.to_owned(),
            version,
            requirements: Vec::new(),
        }))
    }

    /// The bundle with exactly these packages, which another machine may have resolved.
    pub(crate) async fn pinned_bundle(
        &self,
        harness: &str,
        version: &str,
        pins: &[String],
    ) -> Result<Volume, InstallError> {
        match Volume::find(&self.engine, &pinned_key(pins)).await? {
            Some(volume) => Ok(volume),
            None => {
                let arguments =
                    ["--no-deps", "--"].map(String::from).into_iter().chain(pins.iter().cloned());
                self.pip_install(harness, version, arguments.collect(), None).await
            }
        }
    }

    async fn installed(&self, key: &str) -> Result<Option<Installed>, InstallError> {
        Ok(Volume::find(&self.engine, key).await?.as_ref().and_then(Installed::noted_on))
    }

    async fn pip_install(
        &self,
        harness: &str,
        version: &str,
        mut arguments: Vec<String>,
        version_key: Option<&str>,
    ) -> Result<Volume, InstallError> {
        let image = self.base_image().await?;
        let what = format!("installing {harness} {version}");
        (self.announce)(&format!("{what}, once"));
        let title: String = format!("{harness}-{version}")
            .replace(|letter: char| !letter.is_ascii_alphanumeric() && letter != '.', "-");
        let mut draft = Volume::draft(&self.engine, &title).await?;
        let mount = Mount { volume: &draft.name, at: BUNDLE_FOLDER, writable: true };
        let mut sandbox = self.sandbox(image, Some(mount), &Confinement::Builder).await?;
        sandbox.hand_over(BUNDLE_FOLDER, User::Installer);
        arguments.insert(0, BUNDLE_FOLDER.to_owned());
        let frozen = builder::run(&mut sandbox, &what, User::Installer, SCRIPT, &arguments).await?;

        let requirements: Vec<String> = frozen.lines().map(String::from).collect();
        let pinned_key = pinned_key(&requirements);
        let note = serde_json::json!(Installed {
            harness: harness.to_owned(),
            version: version.to_owned(),
            requirements
        });
        let pinned = draft.publish(&pinned_key, &note.to_string()).await?;
        match version_key {
            Some(key) => Ok(draft.publish(key, &note.to_string()).await?),
            None => Ok(pinned),
        }
    }
}

fn pinned_key(pins: &[String]) -> String {
    serde_json::json!([SCRIPT, pins]).to_string()
}
