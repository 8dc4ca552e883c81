//! This module reads an arm's description, which is `harness@version`, a manifest's path or a name
//! in the settings. It finds the manifest and decides the arm's version, model and provider.

use std::path::{Path, PathBuf};

use canarygrid_harnesses::{Install, Manifest, Placeholder, builtin, builtin_names};
use canarygrid_scenarios::{Tree, TreeEntry};
use canarygrid_store::Plan;
use canarygrid_wire::{Mode, ModelProtocol, Route};

use super::chosen::{ChosenArm, LATEST};
use super::description::{find_listed, split_version};
use super::error::ArmError;
use super::launch::read_arm_launch;
use super::overlay::fit_overlay;
use super::platform::{apply_platform, choose_platform, restore_platforms};
use super::revision::{Checkout, split_revision};
use super::route::{apply_route, restore_routes};
use crate::settings::{ArmSettings, Settings};

/// The name of an arm that is read from a git revision starts with this.
const REVISION_NAME_PREFIX: &str = "base-";

/// The choices that all the arms of one run share.
#[derive(Clone, Copy)]
pub(crate) struct ArmChooser<'a> {
    settings: &'a Settings,
    mode: Mode,
    model: Option<&'a str>,
    route: Option<Route>,
    stored_plan: Option<&'a Plan>,
}

/// A manifest, and the place that it came from.
enum FoundManifest {
    BuiltIn(Manifest),
    /// The manifest's relative paths start from `folder`.
    File {
        manifest: Manifest,
        folder: PathBuf,
    },
}

impl<'a> ArmChooser<'a> {
    pub(crate) fn new(settings: &'a Settings, mode: Mode) -> Self {
        Self { settings, mode, model: None, route: None, stored_plan: None }
    }

    /// Gives every arm this model, in place of the one in its settings or its manifest.
    pub(crate) fn with_model(self, model: Option<&'a str>) -> Self {
        Self { model, ..self }
    }

    /// Puts every arm on this route, in place of the one in its settings.
    pub(crate) fn with_route(self, route: Option<Route>) -> Self {
        Self { route, ..self }
    }

    /// Chooses arms for a run that already has this plan.
    ///
    /// A built-in manifest can change between releases of canarygrid, and that must not stop a run
    /// from being resumed. So an arm that names a built-in harness uses the manifest in the plan.
    pub(crate) fn resuming(self, stored_plan: Option<&'a Plan>) -> Self {
        Self { stored_plan, ..self }
    }

    /// Chooses one arm for each description. Arms that would share a name are numbered from `#2`.
    pub(crate) fn choose_all(&self, descriptions: &[String]) -> Result<Vec<ChosenArm>, ArmError> {
        let mut arms = Vec::new();
        for description in descriptions {
            arms.push(self.choose_after(description, &arms)?);
        }
        Ok(arms)
    }

    pub(crate) fn choose(&self, description: &str) -> Result<ChosenArm, ArmError> {
        self.choose_after(description, &[])
    }

    fn choose_after(&self, description: &str, others: &[ChosenArm]) -> Result<ChosenArm, ArmError> {
        let is_listed = self.settings.arms.contains_key(description);
        let Some((revision, arm)) = split_revision(description).filter(|_| !is_listed) else {
            return self.choose_in(None, description, others);
        };

        let at_revision = |problem| ArmError::AtRevision { revision: revision.to_owned(), problem };
        let checkout = Checkout::of(revision, self.settings).map_err(at_revision)?;
        ArmChooser { settings: &checkout.settings, ..*self }
            .choose_in(Some(&checkout), arm, others)
            .map_err(|error| at_revision(checkout.shorten_paths(&error.to_string())))
    }

    /// Chooses an arm from the files of `checkout`, or else from the working copy.
    fn choose_in(
        &self,
        checkout: Option<&Checkout>,
        description: &str,
        others: &[ChosenArm],
    ) -> Result<ChosenArm, ArmError> {
        let (working_folder, name_prefix) = match checkout {
            Some(checkout) => (checkout.working_folder.as_path(), REVISION_NAME_PREFIX),
            None => (Path::new(""), ""),
        };
        let check_path =
            |path: &Path| checkout.map_or(Ok(()), |checkout| checkout.check_path(path));
        let listed = find_listed(self.settings, description);
        let unlisted = ArmSettings { harness: description.to_owned(), ..ArmSettings::default() };
        let entry = listed.as_ref().map_or(&unlisted, |(_, entry)| entry);
        let base = if listed.is_some() { self.settings.folder() } else { working_folder };

        let (harness, version) = split_version(&entry.harness, base);
        let found = self.find_manifest(harness, base)?;
        let plain_name = match (&listed, version) {
            (Some((name, _)), _) => format!("{name_prefix}{name}"),
            (None, Some(version)) => format!("{name_prefix}{}@{version}", found.harness_name()),
            (None, None) => format!("{name_prefix}{}", found.harness_name()),
        };
        let name = make_name_unique(&plain_name, others);
        let (mut manifest, folder) = match found {
            FoundManifest::File { manifest, folder } => {
                check_path(&base.join(harness))?;
                (manifest, folder)
            }
            FoundManifest::BuiltIn(current) => (self.prefer_stored(current, &name), PathBuf::new()),
        };
        manifest.arm_launch = read_arm_launch(&name, entry, &manifest)?;

        if let Some(platform) = choose_platform(self.settings, entry, &manifest) {
            apply_platform(&mut manifest, platform, self.route.or(entry.route))?;
        }
        apply_route(&mut manifest, self.route.or(entry.route), self.settings.route)?;
        let version = choose_version(harness, version, &manifest)?;
        let local_files = match &manifest.install {
            Some(Install::Local(path)) => {
                check_path(&folder.join(path))?;
                Some(read_program(harness, &folder.join(path))?)
            }
            _ => None,
        };
        let overlay = match &entry.overlay {
            Some(path) => {
                let path = base.join(path);
                check_path(&path)?;
                require_folder(description, "overlay", &path)?;
                let overlay = Tree::read_overlay(&path)?;
                fit_overlay(&name, &overlay, &mut manifest)?;
                Some(overlay)
            }
            None => None,
        };
        let model = self.choose_model(harness, entry, &manifest)?;
        let mut protocols = manifest.list_protocols_for(model.as_deref());
        if let Some(platform) = manifest.platform {
            protocols.retain(|protocol| protocol.vendor() == platform.protocol().vendor());
        }
        let provider = self.choose_provider(&plain_name, entry, &manifest, &protocols)?;
        let protocol = self.choose_protocol(&plain_name, provider.as_deref(), &protocols)?;

        Ok(ChosenArm { name, manifest, version, model, provider, protocol, overlay, local_files })
    }

    fn find_manifest(&self, harness: &str, base: &Path) -> Result<FoundManifest, ArmError> {
        if let Some(manifest) = builtin(harness) {
            return Ok(FoundManifest::BuiltIn(manifest?));
        }

        let path = base.join(harness);
        let is_yaml = path.extension().is_some_and(|ending| ending == "yaml" || ending == "yml");
        if path.is_file() || is_yaml || harness.contains('/') {
            let folder = path.parent().unwrap_or(base).to_owned();
            return Ok(FoundManifest::File { manifest: Manifest::load(&path)?, folder });
        }

        let mut known: Vec<String> = builtin_names().map(String::from).collect();
        known.extend(self.settings.arms.keys().filter(|name| *name != harness).cloned());
        Err(ArmError::Unknown { name: harness.to_owned(), known })
    }

    /// Returns the stored plan's version of a built-in manifest, or `current` if it has none.
    fn prefer_stored(&self, current: Manifest, arm: &str) -> Manifest {
        let Some(stored) = self.stored_plan.and_then(|plan| plan.arm(arm)) else {
            return current;
        };
        // No built-in harness is a local program, so such a manifest was the user's own.
        let is_local = matches!(stored.manifest.install, Some(Install::Local(_)));
        if stored.manifest.name == current.name && !is_local {
            restore_platforms(restore_routes(stored.manifest.clone(), &current), &current)
        } else {
            current
        }
    }

    fn choose_model(
        &self,
        harness: &str,
        entry: &ArmSettings,
        manifest: &Manifest,
    ) -> Result<Option<String>, ArmError> {
        let model = if manifest.calls_a_model() || manifest.bypasses_gateway {
            self.model.or(entry.model.as_deref()).or(manifest.model.as_deref())
        } else {
            None
        };
        if model.is_none() && manifest.uses(Placeholder::Model) {
            return Err(ArmError::ModelRequired(harness.to_owned()));
        }
        Ok(model.map(String::from))
    }

    fn choose_provider(
        &self,
        arm: &str,
        entry: &ArmSettings,
        manifest: &Manifest,
        protocols: &[ModelProtocol],
    ) -> Result<Option<String>, ArmError> {
        if self.mode != Mode::Live || !manifest.calls_a_model() {
            return Ok(None);
        }
        let provider = match &entry.provider {
            Some(named) => named.clone(),
            None => self.settings.choose_default_provider(arm, protocols)?,
        };
        // A provider that only a grid's workers know may be on any platform.
        if let Some(platform) = manifest.platform
            && self.settings.provider_protocol(&provider).is_some()
            && self.settings.provider_platform(&provider) != Some(platform)
        {
            return Err(ArmError::OtherPlatform { arm: arm.to_owned(), platform, provider });
        }
        Ok(Some(provider))
    }

    /// Chooses the protocol that suits the provider. If the provider is not known on this machine,
    /// the harness speaks the protocol that it prefers.
    fn choose_protocol(
        &self,
        arm: &str,
        provider: Option<&str>,
        protocols: &[ModelProtocol],
    ) -> Result<Option<ModelProtocol>, ArmError> {
        let served = provider.and_then(|name| self.settings.provider_protocol(name));
        let (Some(provider), Some(served)) = (provider, served) else {
            return Ok(protocols.first().copied());
        };

        // A server of one of a vendor's protocols is assumed to serve the vendor's others too.
        match protocols.iter().find(|spoken| spoken.vendor() == served.vendor()) {
            Some(spoken) => Ok(Some(*spoken)),
            None => Err(ArmError::WrongProtocol {
                provider: provider.to_owned(),
                protocol: served,
                arm: arm.to_owned(),
            }),
        }
    }
}

impl FoundManifest {
    fn harness_name(&self) -> &str {
        let (Self::BuiltIn(manifest) | Self::File { manifest, .. }) = self;
        &manifest.name
    }
}

fn make_name_unique(name: &str, others: &[ChosenArm]) -> String {
    let taken = others.iter().filter(|other| other.name.split('#').next() == Some(name)).count();
    if taken == 0 { name.to_owned() } else { format!("{name}#{}", taken + 1) }
}

fn choose_version(
    harness: &str,
    requested: Option<&str>,
    manifest: &Manifest,
) -> Result<Option<String>, ArmError> {
    let default = manifest.version.as_deref();
    let version = requested.or(default);
    match &manifest.install {
        None | Some(Install::Local(_)) => {
            if version != default {
                return Err(ArmError::HasNoVersions(harness.to_owned()));
            }
        }
        Some(source) => {
            if !source.is_indexed() && version.is_none_or(|version| version == LATEST) {
                return Err(ArmError::VersionRequired(harness.to_owned()));
            }
        }
    }
    Ok(version.map(String::from))
}

/// Reads a local harness, which is either one executable file or a folder.
fn read_program(harness: &str, path: &Path) -> Result<Tree, ArmError> {
    let Some(name) = path.file_name().filter(|_| path.is_file()) else {
        require_folder(harness, "install.local", path)?;
        return Ok(Tree::read(path)?);
    };
    let bytes =
        std::fs::read(path).map_err(|source| ArmError::Read { path: path.to_owned(), source })?;

    let mut files = Tree::default();
    files.insert(name, TreeEntry::File { bytes, executable: true });
    Ok(files)
}

fn require_folder(owner: &str, field: &'static str, path: &Path) -> Result<(), ArmError> {
    if !path.is_dir() {
        return Err(ArmError::NotAFolder { owner: owner.to_owned(), field, path: path.to_owned() });
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::test_support::{Project, assert_bad_input, strings};

    fn choose(yaml: &str, mode: Mode, description: &str) -> Result<ChosenArm, ArmError> {
        ArmChooser::new(&Project::new().settings(yaml), mode).choose(description)
    }

    #[test]
    fn arms_that_would_share_a_name_are_numbered() {
        let settings = Settings::default();
        let descriptions = strings(&["nop", "aider@1", "nop", "nop"]);
        let arms = ArmChooser::new(&settings, Mode::Scripted).choose_all(&descriptions).unwrap();

        let names: Vec<&str> = arms.iter().map(|arm| arm.name.as_str()).collect();
        assert_eq!(names, ["nop", "aider@1", "nop#2", "nop#3"]);
    }

    #[test]
    fn the_model_comes_from_the_flag_then_the_settings_then_the_manifest() {
        let settings = Project::new().settings("arms: {mine: {harness: aider@1, model: listed}}");
        let chooser = ArmChooser::new(&settings, Mode::Scripted);
        let flagged = chooser.with_model(Some("flagged"));

        assert_eq!(flagged.choose("mine").unwrap().model.unwrap(), "flagged");
        assert_eq!(chooser.choose("mine").unwrap().model.unwrap(), "listed");
        let plain = chooser.choose("aider@1").unwrap();
        assert_eq!(plain.model.unwrap(), plain.manifest.model.unwrap());
        assert_eq!(flagged.choose("nop").unwrap().model, None);
    }

    #[test]
    fn only_a_live_arm_that_calls_a_model_has_a_provider() {
        assert_eq!(choose("", Mode::Live, "claude-code").unwrap().provider.unwrap(), "anthropic");
        assert_eq!(choose("", Mode::Scripted, "claude-code").unwrap().provider, None);
        assert_eq!(choose("", Mode::Live, "oracle").unwrap().provider, None);
    }

    #[test]
    fn a_provider_that_only_the_workers_know_is_accepted() {
        let yaml = "arms: {mine: {harness: claude-code, provider: company}}";
        let arm = choose(yaml, Mode::Live, "mine").unwrap();

        assert_eq!(arm.provider.unwrap(), "company");
        assert_eq!(arm.protocol, Some(ModelProtocol::AnthropicMessages));
    }

    #[test]
    fn paths_in_the_settings_start_from_their_folder() {
        let project = Project::new();
        project.write("a@b/agent.yaml", "{name: agent, command: [run], install: {local: run}}");
        project.write("a@b/run", "#!/bin/sh\n");
        project.write("own/AGENTS.md", "Be brief.\n");
        let settings = project.settings("arms: {mine: {harness: a@b/agent.yaml, overlay: own}}");

        let arm = ArmChooser::new(&settings, Mode::Scripted).choose("mine").unwrap();
        assert_eq!(arm.version, None);
        assert_eq!(arm.local_files.unwrap().file("run").unwrap(), b"#!/bin/sh\n");
        assert_eq!(arm.overlay.unwrap().file("AGENTS.md").unwrap(), b"Be brief.\n");
    }

    #[test]
    fn an_arm_keeps_its_args_and_env_at_another_version() {
        let yaml = "arms: {mine: {harness: codex@1, args: [-n, 3], env: {A: 1.10, B: true}}}";
        let launch =
            choose(yaml, Mode::Scripted, "mine").unwrap().at_version("2").manifest.arm_launch;

        assert_eq!(launch.args, ["-n", "3"]);
        assert_eq!([&launch.env["A"], &launch.env["B"]], ["1.10", "true"]);
    }

    #[test]
    fn an_arm_that_cannot_work_is_refused() {
        let project = Project::new();
        project.write("modelled.yaml", "{name: agent, command: [run, '{model}']}");
        project.write(
            "download.yaml",
            "{name: agent, command: [run], install: {url: {url: 'https://example.com/{version}'}}}",
        );
        for (entry, expected) in [
            ("harness: nope", "there is no harness or arm `nope`"),
            ("harness: nop@1", "nop installs nothing by version"),
            ("harness: download.yaml@latest", "no index lists the versions"),
            ("harness: modelled.yaml", "uses {model} and has none"),
            ("harness: nop, env: {MY_TOKEN: a1b2c3d4e5}", "`env.MY_TOKEN` looks like a credential"),
            ("harness: nop, permissions: own", "lists no `permissions.skip_args`"),
            ("harness: nop, overlay: missing", "mine: `overlay` is "),
            ("harness: claude-code, provider: openai", "and mine does not"),
        ] {
            let settings = project.settings(&format!("arms: {{mine: {{{entry}}}}}"));
            assert_bad_input(ArmChooser::new(&settings, Mode::Live).choose("mine"), expected);
        }
    }
}
