//! This module defines an arm, which is one thing under test, as a plan records it.

use canarygrid_harnesses::{Install, Manifest};
use canarygrid_scenarios::Digest;
use canarygrid_wire::{ModelProtocol, Protocol};
use serde::{Deserialize, Serialize};

/// One thing under test: a harness version, a model and an overlay, with every choice resolved.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Arm {
    /// The name that reports show. It is unique within the plan.
    pub name: String,
    /// The harness's manifest, copied so that later edits to it do not change the run.
    pub manifest: Manifest,
    /// The version as it was asked for, so that resuming does not look `latest` up again.
    pub requested_version: Option<String>,
    /// The version that the request resolved to.
    pub version: Option<String>,
    /// What to install. If the plan was made with no Docker this is `None`, and the first worker to
    /// install the version pins a bundle for all the others.
    pub bundle: Option<Bundle>,
    /// The model that the harness is told to use.
    pub model: Option<String>,
    /// The protocol that the harness speaks, if the first release had it. See [`Self::model_protocol`].
    pub protocol: Option<Protocol>,
    /// The name by which workers know the provider. Its URL and key are never part of a plan.
    pub provider: Option<String>,
    /// The user's own files. Those under `home/` go to the agent's home, and the rest go to the
    /// workspace.
    pub overlay: Option<Digest>,
}

/// Exactly what to install, so that an arm is the same program on every worker.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Bundle {
    /// The program is a set of Python packages.
    Pypi {
        /// Every package, as `name==version`.
        requirements: Vec<String>,
        /// Whether a Python is installed with the packages.
        python: bool,
    },
    /// The program is a set of npm packages, which `lock` lists as the text of a lock file.
    Npm { lock: String },
    /// The program is a download with a known checksum.
    Url { url: String, sha256: String },
    /// The program is a folder of a container image.
    Image { id: String, folder: String },
    /// The program is a file tree among the run's inputs.
    Files(Digest),
}

impl Arm {
    /// Returns the protocol that the harness speaks, or `None` if it calls no model.
    pub fn model_protocol(&self) -> Option<ModelProtocol> {
        let mut protocols = self.manifest.list_protocols().into_iter();
        self.protocol.map(Into::into).or(protocols.find(|later| Protocol::of(*later).is_none()))
    }

    /// Returns `harness@version` if a worker has to install that release, and `None` for a local
    /// program or one that needs no install.
    pub fn release(&self) -> Option<String> {
        if matches!(self.manifest.install, None | Some(Install::Local(_))) {
            return None;
        }
        let version = self.version.as_ref()?;
        Some(format!("{}@{version}", self.manifest.name))
    }
}
