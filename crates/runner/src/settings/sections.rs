//! This module defines the nested sections of the settings file. They are plain data: the modules
//! that use a section also check it.

use std::collections::BTreeMap;
use std::num::NonZero;
use std::path::PathBuf;

use canarygrid_analysis::{BlockingRules, Margins, MissingEvidence};
use canarygrid_harnesses::Permissions;
use canarygrid_wire::{Mode, ModelProtocol, Platform, Route};
use schemars::JsonSchema;
use serde::Deserialize;

/// One entry under `providers`.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "ProviderConfig", description = "")]
pub(super) struct ProviderSettings {
    /// A provider needs either this or `platform`.
    pub(super) protocol: Option<ModelProtocol>,
    /// The cloud through which the models are bought.
    pub(super) platform: Option<Platform>,
    /// For a company gateway or a local server, with any query that it needs. The default is the
    /// protocol's vendor, or the platform's own address.
    pub(super) base_url: Option<String>,
    /// For Bedrock and Vertex.
    pub(super) region: Option<String>,
    /// For Vertex.
    pub(super) project: Option<String>,
    /// The environment variable that holds the key. Leave it out for a server that needs none, and
    /// for a platform's usual credentials.
    pub(super) api_key_env: Option<String>,
    /// The environment variable that holds a token to send as `Authorization: Bearer`.
    pub(super) bearer_token_env: Option<String>,
    /// Set this to false if a gateway in front of the platform adds the cloud's credentials.
    pub(super) cloud_credentials: Option<bool>,
    /// Headers to add to every request.
    #[serde(default)]
    pub(super) headers: BTreeMap<String, String>,
    /// Headers whose values are secret, each with the environment variable that holds its value.
    #[serde(default)]
    pub(super) headers_env: BTreeMap<String, String>,
    /// The most calls to have in flight at once.
    pub(super) max_concurrent_calls: Option<NonZero<u32>>,
}

/// One entry under `arms`.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "ArmConfig", description = "")]
pub(crate) struct ArmSettings {
    /// `claude-code@2.1.92`, or the path of a manifest relative to this file.
    pub(crate) harness: String,
    pub(crate) model: Option<String>,
    pub(crate) provider: Option<String>,
    /// The cloud whose mode the harness runs in. The default is that of the arm's provider.
    pub(crate) platform: Option<Platform>,
    /// Whether the harness calls its vendor's own address, or a base URL as behind a company's gateway.
    pub(crate) route: Option<Route>,
    /// A folder of your own instructions, skills, hooks and settings. Its `home/` goes to the
    /// agent's home, and the rest to the workspace.
    pub(crate) overlay: Option<PathBuf>,
    /// Arguments to add to the harness's command. One that chooses a permission mode turns the
    /// harness's permission checks on.
    #[serde(default)]
    pub(crate) args: Vec<String>,
    /// Environment variables for the harness. They are stored with the run, so give no real key.
    #[serde(default)]
    pub(crate) env: BTreeMap<String, String>,
    /// With `own`, the harness runs in the permission mode that the overlay's settings choose.
    #[serde(default)]
    pub(crate) permissions: Permissions,
}

/// The `gate` section.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "GateConfig", description = "")]
pub(super) struct GateSettings {
    /// Components, or fields, whose change between two versions of a harness is a regression.
    pub(super) block_on: Vec<String>,
    /// Changes that no longer block, as a report spells them: `sampling.effort=medium` or `probe.hooks`.
    pub(super) accept: Vec<String>,
    /// The evidence that a pass may lack. By default it needs every scenario, trial, grade and probe.
    pub(super) allow_missing: Vec<MissingEvidence>,
    pub(super) margins: Margins,
}

impl Default for GateSettings {
    fn default() -> Self {
        let BlockingRules { block_on, accept } = BlockingRules::default();
        Self { block_on, accept, allow_missing: Vec::new(), margins: Margins::default() }
    }
}

/// A comparison that a coordinator runs by the clock.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Schedule")]
pub(crate) struct ScheduleSettings {
    /// Minute, hour, day, month and weekday, such as `0 2 * * *`.
    pub(crate) cron: String,
    /// Such as `Europe/Berlin`. The default is UTC.
    pub(crate) timezone: Option<String>,
    /// The pinned arm. It runs alongside, so that a change in the model is not laid to the harness.
    pub(crate) baseline: String,
    /// Usually a harness at `latest`. A schedule has either this or `watch`.
    pub(crate) candidate: Option<String>,
    /// At these times, look for releases that are newer than the baseline, and gate each of them once.
    #[serde(default)]
    pub(crate) watch: bool,
    /// These three default to the settings of the same name.
    pub(crate) mode: Option<Mode>,
    pub(crate) trials: Option<u32>,
    #[serde(default)]
    pub(crate) scenarios: Vec<String>,
    /// Judge the scenarios alone, as `gate --no-probes` does.
    #[serde(default)]
    pub(crate) no_probes: bool,
    /// Use only workers with these labels.
    #[serde(default)]
    pub(crate) labels: Vec<String>,
    /// The variable that holds a Slack-compatible webhook's URL.
    pub(crate) webhook_env: Option<String>,
    /// Post nothing for a pass with no drift.
    #[serde(default)]
    pub(crate) alerts_only: bool,
}

/// Which probes run.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "Probes")]
pub(crate) struct ProbeSettings {
    /// A folder of your own probes, relative to this file. They run beside the built-in ones.
    pub(crate) folder: Option<PathBuf>,
    /// Only the probes with these names run, or those in an area such as `mcp/`. By default all do.
    pub(crate) only: Vec<String>,
    /// The probes with these names or areas do not run.
    pub(crate) skip: Vec<String>,
}

/// For the `watch` command.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "Watch")]
pub(crate) struct WatchSettings {
    /// The variable that holds a Slack-compatible webhook's URL.
    pub(crate) webhook_env: Option<String>,
}
