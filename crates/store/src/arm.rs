//! One thing under test, with every choice resolved.

use canarygrid_harnesses::{Install, Manifest};
use canarygrid_scenarios::Digest;
use canarygrid_wire::Protocol;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Arm {
    pub name: String,
    pub manifest: Manifest,
    /// The version as it was asked for, so that resuming does not look `latest` up again.
    pub requested_version: Option<String>,
    pub version: Option<String>,
    /// If the plan was made with no Docker, the first worker to install the version pins it.
    pub bundle: Option<Bundle>,
    pub model: Option<String>,
    /// `None` for a harness that calls no model.
    pub protocol: Option<Protocol>,
    /// A name that the worker knows. Its URL and key are never part of a plan.
    pub provider: Option<String>,
    /// The user's own files: those under `home/` go to the agent's home, the rest to the workspace.
    pub overlay: Option<Digest>,
}

/// Exactly what to install, so that an arm is one program on every worker.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Bundle {
    /// Every package, as `name==version`, and whether a Python comes with them.
    Pypi {
        requirements: Vec<String>,
        python: bool,
    },
    Npm {
        lock: String,
    },
    Url {
        url: String,
        sha256: String,
    },
    Image {
        id: String,
        folder: String,
    },
    Files(Digest),
}

impl Arm {
    /// `harness@version`, if a worker has to install that.
    pub fn release(&self) -> Option<String> {
        let is_installed = !matches!(self.manifest.install, None | Some(Install::Local(_)));
        Some(format!("{}@{}", self.manifest.name, self.version.as_ref().filter(|_| is_installed)?))
    }
}
