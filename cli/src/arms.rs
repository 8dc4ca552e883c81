//! From what a user calls an arm to the one that a plan records.

use std::path::{Path, PathBuf};

use canarygrid_harnesses::{Install, Manifest, Placeholder, builtin, builtin_names};
use canarygrid_scenarios::{Entry, Tree};
use canarygrid_store::{Arm, Bundle};
use canarygrid_wire::{Mode, Protocol};
use canarygrid_worker::{Installer, Releases};

use crate::config::{ArmConfig, Config};
use crate::exit::{Failure, Result};
use crate::planning::Inputs;

/// An arm as far as it can be settled without Docker or a package index.
#[derive(Clone)]
pub(crate) struct ChosenArm {
    pub(crate) name: String,
    pub(crate) manifest: Manifest,
    pub(crate) version: Option<String>,
    pub(crate) model: Option<String>,
    overlay: Option<Tree>,
    pub(crate) provider: Option<String>,
    protocol: Option<Protocol>,
    local_files: Option<Tree>,
}

/// Two arms that would share a name are told apart by a number.
pub(crate) fn choose_arms(
    specs: &[String],
    model: Option<&str>,
    mode: Mode,
    config: &Config,
) -> Result<Vec<ChosenArm>> {
    let mut arms: Vec<ChosenArm> = Vec::new();
    for spec in specs {
        let mut arm = ChosenArm::new(spec, model, mode, config)?;
        let namesakes =
            arms.iter().filter(|earlier| earlier.name.split('#').next() == Some(&arm.name)).count();
        if namesakes > 0 {
            arm.name = format!("{}#{}", arm.name, namesakes + 1);
        }
        arms.push(arm);
    }
    Ok(arms)
}

impl ChosenArm {
    pub(crate) fn new(
        spec: &str,
        model: Option<&str>,
        mode: Mode,
        config: &Config,
    ) -> Result<Self> {
        let configured = config.arms.get(spec);
        let settings = configured
            .cloned()
            .unwrap_or_else(|| ArmConfig { harness: spec.to_owned(), ..ArmConfig::default() });
        let base = if configured.is_some() { config.folder() } else { Path::new("") };
        let (harness, version) = match settings.harness.rsplit_once('@') {
            Some((harness, version)) if !base.join(&settings.harness).is_file() => {
                (harness, Some(version.to_owned()))
            }
            _ => (settings.harness.as_str(), None),
        };
        let (manifest, folder) = find_manifest(harness, base, config)?;
        let name = match (configured, &version) {
            (Some(_), _) => spec.to_owned(),
            (None, Some(version)) => format!("{}@{version}", manifest.name),
            (None, None) => manifest.name.clone(),
        };
        let has_versions = !matches!(manifest.install, None | Some(Install::Local(_)));
        if version.is_some() && version != manifest.version && !has_versions {
            return Err(Failure::input(format!(
                "{harness} installs nothing by version, so it has no versions; drop the @"
            )));
        }
        let version = version.or(manifest.version.clone());
        let is_unlisted =
            has_versions && !manifest.install.as_ref().is_some_and(Install::is_indexed);
        if is_unlisted && version.as_deref().is_none_or(|version| version == "latest") {
            return Err(Failure::input(format!(
                "no index lists the versions of {harness}; name one, as in {harness}@VERSION"
            )));
        }
        let local_files = match &manifest.install {
            Some(Install::Local(path)) => Some(read_program(harness, &folder.join(path))?),
            _ => None,
        };

        let overlay = settings
            .overlay
            .map(|path| read_folder(spec, "overlay", &base.join(path)))
            .transpose()?;

        let model = model
            .map(String::from)
            .or(settings.model)
            .or(manifest.model.clone())
            .filter(|_| manifest.calls_a_model() || manifest.bypasses_gateway);
        if model.is_none() && manifest.uses(Placeholder::Model) {
            return Err(Failure::input(format!(
                "{harness} uses {{model}} and has none; pass --model, or add `model` to it"
            )));
        }
        let provider = (mode == Mode::Live && manifest.calls_a_model())
            .then(|| provider_for(&name, &manifest, settings.provider, config));
        let (provider, spoken) = provider.transpose()?.unzip();
        Ok(Self {
            version,
            provider,
            protocol: spoken.flatten().or(manifest.protocols.first().copied()),
            name,
            manifest,
            model,
            overlay,
            local_files,
        })
    }

    pub(crate) fn at_version(&self, version: &str) -> Self {
        Self {
            name: format!("{}@{version}", self.manifest.name),
            version: Some(version.to_owned()),
            ..self.clone()
        }
    }

    pub(crate) async fn releases(&self) -> Result<Releases> {
        match &self.manifest.install {
            Some(source) if source.is_indexed() => {
                Ok(Releases::of(&self.manifest.name, source).await?)
            }
            _ => Err(Failure::input(format!(
                "{} is not installed from an index, so it has no versions",
                self.name
            ))),
        }
    }

    /// Installs the harness, or with no `installer` only settles its version.
    /// An `earlier` plan's choice of version stands, so a run can be resumed.
    pub(crate) async fn resolve(
        &self,
        installer: Option<&Installer>,
        earlier: Option<&Arm>,
        inputs: &mut Inputs,
    ) -> Result<Arm> {
        let earlier = earlier.filter(|arm| {
            arm.requested_version == self.version && arm.manifest.install == self.manifest.install
        });
        let (version, bundle) = match (&self.local_files, &self.manifest.install, earlier) {
            (Some(files), ..) => (self.version.clone(), Some(Bundle::Files(inputs.add(files)?))),
            (None, None, _) => (self.version.clone(), None),
            (None, Some(_), Some(earlier)) => (earlier.version.clone(), earlier.bundle.clone()),
            (None, Some(source), None) => {
                let asked = self.version.as_deref().unwrap_or("latest");
                match installer {
                    Some(installer) => {
                        let installed =
                            installer.install(&self.manifest.name, source, asked).await?;
                        (Some(installed.version), Some(installed.bundle))
                    }
                    None if source.is_indexed() => {
                        (Some(self.releases().await?.find(asked).await?.1), None)
                    }
                    None => (self.version.clone(), None),
                }
            }
        };
        Ok(Arm {
            name: self.name.clone(),
            manifest: self.manifest.clone(),
            requested_version: self.version.clone(),
            version,
            bundle,
            model: self.model.clone(),
            overlay: self.overlay.as_ref().map(|files| inputs.add(files)).transpose()?,
            protocol: self.protocol,
            provider: self.provider.clone(),
        })
    }
}

/// A folder, or one program.
fn read_program(harness: &str, path: &Path) -> Result<Tree> {
    let (Some(name), true) = (path.file_name(), path.is_file()) else {
        return read_folder(harness, "install.local", path);
    };
    let bytes = std::fs::read(path)
        .map_err(|error| Failure::input(format!("cannot read {}: {error}", path.display())))?;
    let mut files = Tree::default();
    files.insert(name, Entry::File { bytes, executable: true });
    Ok(files)
}

fn read_folder(owner: &str, field: &str, path: &Path) -> Result<Tree> {
    if !path.is_dir() {
        return Err(Failure::input(format!(
            "{owner}: `{field}` is {}, which is not a folder",
            path.display()
        )));
    }
    Ok(Tree::read(path)?)
}

/// The manifest, and the folder that its relative paths start from.
fn find_manifest(harness: &str, base: &Path, config: &Config) -> Result<(Manifest, PathBuf)> {
    if let Some(manifest) = builtin(harness) {
        return Ok((manifest?, PathBuf::new()));
    }
    let path = base.join(harness);
    if path.is_file()
        || harness.contains('/')
        || path.extension().is_some_and(|extension| extension == "yaml" || extension == "yml")
    {
        return Ok((Manifest::load(&path)?, path.parent().unwrap_or(base).to_owned()));
    }
    let mut known: Vec<&str> = builtin_names().collect();
    known.extend(config.arms.keys().map(String::as_str).filter(|name| *name != harness));
    Err(Failure::input(format!(
        "there is no harness or arm `{harness}`; choose from {}, or give a manifest's path",
        known.join(", ")
    )))
}

/// The provider's name, and what the harness speaks to it, where that is known here.
fn provider_for(
    arm: &str,
    manifest: &Manifest,
    named: Option<String>,
    config: &Config,
) -> Result<(String, Option<Protocol>)> {
    let name = named.map_or_else(|| config.default_provider(arm, &manifest.protocols), Ok)?;
    let Some(served) = config.protocol_of(&name) else { return Ok((name, None)) };
    // A server of one of a vendor's protocols is taken to serve the other as well.
    match manifest.protocols.iter().find(|spoken| spoken.vendor() == served.vendor()) {
        Some(spoken) => Ok((name, Some(*spoken))),
        None => Err(Failure::input(format!(
            "provider `{name}` speaks {served}, and {arm} does not; give the arm another provider"
        ))),
    }
}
