//! `canarygrid.yaml`. Field comments become the descriptions in its JSON Schema.

use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::time::Duration;

use canarygrid_analysis::{Blocking, Margins, Policy, Prices, Thresholds};
use canarygrid_gateway::Provider;
use canarygrid_scenarios::read_yaml;
use canarygrid_store::{Graders, Resources};
use canarygrid_wire::{Budget, Mode, Protocol};
use canarygrid_worker::from_env;
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::exit::{Failure, Result};
use crate::schedules::Schedule;

pub(crate) const FILE_NAME: &str = "canarygrid.yaml";
const FORMAT: u32 = 1;

/// Settings for a project. A flag overrides the setting of the same name.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(title = "canarygrid configuration")]
pub(crate) struct Config {
    /// The version of this file's format. There is only 1 so far.
    format: Option<u32>,
    pub(crate) mode: Mode,
    /// How many times each arm attempts each scenario.
    pub(crate) trials: Option<u32>,
    /// Canonical names, or folders relative to this file.
    pub(crate) scenarios: Vec<String>,
    /// Where live calls go. `anthropic` and `openai` need no entry.
    providers: IndexMap<String, ProviderConfig>,
    /// The things under test, by the names that `--arm` takes.
    pub(crate) arms: IndexMap<String, ArmConfig>,
    pub(crate) resources: Resources,
    /// Caps on live spending.
    pub(crate) budget: Budget,
    pub(crate) graders: Graders,
    /// Variables that a Harbor task may read as `${NAME}`, and on a worker any submitted plan. Their values are scrubbed from what is stored.
    pub(crate) pass_env: Vec<String>,
    tiers: Thresholds,
    gate: GateConfig,
    /// US dollars per million tokens, by model. An entry replaces the built-in one.
    pub(crate) prices: Prices,
    /// For a coordinator: comparisons to run by the clock.
    pub(crate) schedules: IndexMap<String, Schedule>,
    /// For a coordinator: how long to keep a run after it ends, such as `90d`. The default is for ever.
    #[serde(with = "humantime_serde")]
    #[schemars(with = "Option<String>")]
    pub(crate) retention: Option<Duration>,
    #[serde(skip)]
    path: PathBuf,
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ProviderConfig {
    protocol: Protocol,
    /// For a company gateway or a local server. The default is the protocol's vendor.
    base_url: Option<String>,
    /// The environment variable that holds the key. Leave it out for a server that needs none.
    api_key_env: Option<String>,
    /// The most calls to have in flight at once.
    max_concurrent_calls: Option<NonZero<u32>>,
}

#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct ArmConfig {
    /// `claude-code@2.1.92`, or the path of a manifest relative to this file.
    pub(crate) harness: String,
    pub(crate) model: Option<String>,
    pub(crate) provider: Option<String>,
    /// A folder of your own instructions, skills, hooks and settings. Its `home/` goes to the
    /// agent's home, and the rest to the workspace.
    pub(crate) overlay: Option<PathBuf>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct GateConfig {
    /// Components, or fields, whose change between two versions of a harness is a regression.
    block_on: Vec<String>,
    /// Changes that no longer block, as a report spells them: `sampling.effort=medium`.
    accept: Vec<String>,
    margins: Margins,
}

impl Default for GateConfig {
    fn default() -> Self {
        let Blocking { block_on, accept } = Blocking::default();
        Self { block_on, accept, margins: Margins::default() }
    }
}

impl Config {
    /// Reads `path`, or else `canarygrid.yaml` in the working directory if there is one.
    pub(crate) fn load(path: Option<&Path>) -> Result<Self> {
        let Some(path) = path.or_else(|| Some(Path::new(FILE_NAME)).filter(|path| path.exists()))
        else {
            return Ok(Self { path: FILE_NAME.into(), ..Self::default() });
        };
        let config =
            Self { path: path.to_owned(), ..read_yaml::<Option<Self>>(path)?.unwrap_or_default() };
        if let Some(format) = config.format.filter(|format| *format != FORMAT) {
            return Err(config.invalid(format!(
                "`format` is {format}, and this canarygrid reads {FORMAT}; upgrade canarygrid"
            )));
        }
        config.tiers.validate().map_err(|problem| config.invalid(problem))?;
        config
            .policy()
            .blocking
            .validate()
            .map_err(|problem| config.invalid(format!("under `gate`, {problem}")))?;
        config.gate.margins.validate().map_err(|problem| config.invalid(problem))?;
        config.budget.validate().map_err(|problem| config.invalid(problem))?;
        config.prices.validate().map_err(|problem| config.invalid(problem))?;
        Ok(config)
    }

    pub(crate) fn policy(&self) -> Policy {
        let blocking =
            Blocking { block_on: self.gate.block_on.clone(), accept: self.gate.accept.clone() };
        Policy {
            thresholds: self.tiers.clone(),
            blocking,
            margins: self.gate.margins.clone(),
            ..Policy::default()
        }
    }

    /// What the file's relative paths start from.
    pub(crate) fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(Path::new(""))
    }

    pub(crate) fn invalid(&self, problem: impl std::fmt::Display) -> Failure {
        Failure::input(format!("{}: {problem}", self.path.display()))
    }

    pub(crate) fn provider_names(&self) -> impl Iterator<Item = &str> {
        self.providers.keys().map(String::as_str)
    }

    /// The provider for an arm that names none: the one that fits, or else the vendor's own.
    pub(crate) fn default_provider(&self, arm: &str, protocols: &[Protocol]) -> Result<String> {
        let fitting = self.providers.iter().filter(|(_, provider)| {
            protocols.iter().any(|spoken| spoken.vendor() == provider.protocol.vendor())
        });
        match (&fitting.map(|(name, _)| name.as_str()).collect::<Vec<_>>()[..], protocols.first()) {
            ([only], _) => Ok((*only).to_owned()),
            ([], Some(preferred)) if self.providers.is_empty() => Ok(preferred.vendor().to_owned()),
            ([], _) => Err(self.invalid(format!(
                "no provider speaks a protocol of {arm}; add one under `providers`"
            ))),
            (several, _) => Err(self.invalid(format!(
                "{arm} could use {}; list it under `arms` with a `provider`",
                several.join(" or ")
            ))),
        }
    }

    fn provider_settings(&self, name: &str) -> Option<ProviderConfig> {
        let vendor = Protocol::ALL.into_iter().find(|protocol| protocol.vendor() == name);
        let vendor = vendor.map(|protocol| ProviderConfig {
            protocol,
            base_url: None,
            max_concurrent_calls: None,
            api_key_env: Some(format!("{}_API_KEY", name.to_uppercase())),
        });
        self.providers.get(name).cloned().or(vendor)
    }

    /// `None` for a provider that only a grid's workers may know.
    pub(crate) fn protocol_of(&self, provider: &str) -> Option<Protocol> {
        self.provider_settings(provider).map(|settings| settings.protocol)
    }

    /// Reads the provider's key from the environment.
    pub(crate) fn provider(&self, name: &str) -> Result<Provider> {
        let settings = self.provider_settings(name).ok_or_else(|| {
            self.invalid(format!("there is no provider `{name}`; add it under `providers`"))
        })?;
        let read_key = |variable: &String| {
            // A key pasted here by mistake must not be echoed.
            if !variable.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_') {
                return Err(self.invalid(format!(
                    "`providers.{name}.api_key_env` takes a variable's name, not the key"
                )));
            }
            from_env(variable).ok_or_else(|| {
                Failure::input(format!(
                    "live mode needs the key of provider `{name}`; set {variable}"
                ))
            })
        };
        let key = settings.api_key_env.as_ref().map(read_key).transpose()?;
        Provider::new(settings.protocol, settings.base_url.as_deref(), key)
            .map(|provider| provider.limited_to(settings.max_concurrent_calls))
            .map_err(|error| self.invalid(format!("provider `{name}`: {error}")))
    }
}
