//! The image that a scenario runs in, built once.

use std::collections::BTreeMap;
use std::time::Duration;

use canarygrid_harnesses::Manifest;
use canarygrid_scenarios::{Digest, Scenario, WORKSPACE};

use super::{InstallError, Installer, base_image, builder};
use crate::sandbox::{Command, Confinement, End, Image, SandboxError, User};

/// A trial's workspace is a fresh folder in memory, so the image keeps the prepared one here.
pub(crate) const PREPARED_WORKSPACE: &str = "/opt/canarygrid-workspace";
/// The name by which a Dockerfile can start from the base image.
const BASE_ALIAS: &str = "canarygrid-base";

const SET_UP: &str = r#"workspace=$1 prepared=$2; shift 2
for step; do (cd "$workspace" && sh -ec "$step") >&2 || { echo "This failed: $step" >&2; exit 1; }; done
rm -rf "$workspace/.git" && mv "$workspace" "$prepared""#;

const LACKING: &str = r#"for need; do case $need in
glibc) ls /lib64/ld-linux-* || ls /lib/ld-linux-* ;;
*) command -v "$need" ;;
esac >/dev/null 2>&1 || echo "$need"; done"#;

/// Where a scenario's trials run.
#[derive(Clone)]
pub(crate) struct Stage {
    pub(crate) image: Image,
    /// Whether the image holds the workspace, at [`PREPARED_WORKSPACE`].
    pub(crate) is_prepared: bool,
}

impl Installer {
    /// Builds the scenario's image, and checks that it has what the scenario and the named `arms` need.
    pub async fn check_image(
        &self,
        scenario: &Scenario,
        arms: &[(&str, &Manifest)],
    ) -> Result<(), InstallError> {
        let mut needs: BTreeMap<&str, &str> = BTreeMap::new();
        for (name, manifest) in arms {
            needs.extend(manifest.needs.iter().map(|need| (need.as_str(), *name)));
        }
        needs.extend(scenario.definition.gates.need_the_patch().then_some(("git", "its gates")));
        needs.extend(scenario.harbor.as_ref().map(|_| ("bash", "a Harbor task")));
        let names = Vec::from_iter(needs.keys().copied());
        self.lacking(scenario, &names).await?.into_iter().next().map_or(Ok(()), |lack| {
            let user = needs.get(lack.as_str()).unwrap_or(&"every trial").to_string();
            Err(InstallError::Lacks { scenario: scenario.name.clone(), lack, user })
        })
    }

    async fn lacking(
        &self,
        scenario: &Scenario,
        needs: &[&str],
    ) -> Result<Vec<String>, InstallError> {
        let stage = self.stage(scenario).await?;
        if !stage.is_prepared
            && scenario.harbor.is_none()
            && needs.iter().all(|need| base_image::HAS.contains(need))
        {
            return Ok(Vec::new());
        }
        let confinement = Confinement::Trial { resources: Default::default(), scratch: &[] };
        let mut sandbox = self.sandbox(&stage.image.id, None, &confinement).await?;
        let asking = Command::script(User::ROOT, "/", LACKING, Duration::from_mins(1))
            .with_arguments(needs.iter().copied());
        let answer = sandbox.run(asking.with_env(stage.image.env)).await?;
        Ok(match answer.end {
            End::Unstartable(_) => vec!["sh".to_owned()],
            _ => String::from_utf8_lossy(&answer.stdout).lines().map(String::from).collect(),
        })
    }

    pub(crate) async fn stage(&self, scenario: &Scenario) -> Result<Stage, InstallError> {
        let environment = &scenario.definition.environment;
        let own = match (&environment.image, scenario.files.file("environment/Dockerfile")) {
            (Some(name), _) => Some(self.obtain(name).await?),
            (None, Some(_)) => Some(self.build(scenario).await?),
            (None, None) => None,
        };
        let is_prepared =
            scenario.harbor.is_none() && (own.is_some() || !environment.setup.is_empty());
        let image = match own {
            Some(image) => image,
            None => self.obtain(self.base_image().await?).await?,
        };
        Ok(Stage {
            image: if is_prepared { self.set_up(scenario, image).await? } else { image },
            is_prepared,
        })
    }

    /// The image, pulled if it is not here.
    pub(super) async fn obtain(&self, name: &str) -> Result<Image, InstallError> {
        if let Some(image) = self.engine.image(name).await? {
            return Ok(image);
        }
        (self.announce)(&format!("pulling {name}"));
        let failed = |error: SandboxError| InstallError::Download {
            what: format!("the image {name}"),
            cause: format!("{error}; try `docker pull`, which has your logins"),
        };
        self.engine.pull(name).await.map_err(failed)?;
        Ok(self.engine.image(name).await?.ok_or(SandboxError::Died)?)
    }

    async fn build(&self, scenario: &Scenario) -> Result<Image, InstallError> {
        let context = scenario.files.part("environment").pack().map_err(SandboxError::from)?;
        let base = self.base_image().await?;
        let name = image_name(&[base.as_bytes(), &context]);
        if self.engine.image(&name).await?.is_none() {
            let what = format!("building the Dockerfile of {}", scenario.name);
            (self.announce)(&format!("{what}, once"));
            self.engine.alias(base, BASE_ALIAS).await?;
            let built =
                self.engine.build(&name, context, builder::proxy_settings().collect()).await;
            built.map_err(|log| InstallError::Failed { what, log })?;
        }
        self.obtain(&name).await
    }

    async fn set_up(&self, scenario: &Scenario, from: Image) -> Result<Image, InstallError> {
        let steps = &scenario.definition.environment.setup;
        let workspace = scenario.files.part("workspace").pack().map_err(SandboxError::from)?;
        let name = image_name(&[
            serde_json::json!([SET_UP, from.id, steps]).to_string().as_bytes(),
            &workspace,
        ]);
        if self.engine.image(&name).await?.is_none() {
            let what = format!("setting up {}", scenario.name);
            (self.announce)(&format!("{what}, once"));
            let mut sandbox = self.sandbox(&from.id, None, &Confinement::Builder).await?;
            sandbox.make_folder(WORKSPACE, User::ROOT, 0o755);
            sandbox.put_all(WORKSPACE, User::ROOT, scenario.workspace());
            let arguments =
                [WORKSPACE, PREPARED_WORKSPACE].into_iter().chain(steps.iter().map(String::as_str));
            builder::run(
                &mut sandbox,
                &what,
                builder::script(User::ROOT, SET_UP, arguments).with_env(from.env),
            )
            .await?;
            sandbox.hand_over(PREPARED_WORKSPACE, User::GRADER);
            sandbox.commit(&name).await?;
        }
        self.obtain(&name).await
    }
}

fn image_name(recipe: &[&[u8]]) -> String {
    format!("canarygrid-task:{:.24}", Digest::of(&recipe.concat()))
}
