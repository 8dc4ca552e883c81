//! This module defines the errors that choosing or installing an arm can raise.

use std::io;
use std::path::PathBuf;

use canarygrid_harnesses::ManifestError;
use canarygrid_scenarios::TreeError;
use canarygrid_wire::{ModelProtocol, Platform};
use canarygrid_worker::InstallError;

use crate::error::{Classify, ErrorKind};
use crate::inputs::PackError;
use crate::settings::SettingsError;

/// An arm cannot be used as the user described it.
#[derive(Debug, thiserror::Error)]
pub enum ArmError {
    #[error(
        "there is no harness or arm `{name}`; choose from {}, or give a manifest's path",
        .known.join(", ")
    )]
    Unknown { name: String, known: Vec<String> },
    #[error("no harness `{0}` is built in; `canarygrid harnesses list` names them")]
    NotBuiltIn(String),
    #[error("{0} installs nothing by version, so it has no versions; drop the @")]
    HasNoVersions(String),
    #[error("no index lists the versions of {0}; name one, as in {0}@VERSION")]
    VersionRequired(String),
    #[error("{0} is not installed from an index, so it has no versions")]
    NotIndexed(String),
    #[error("{0} uses {{model}} and has none; pass --model, or add `model` to it")]
    ModelRequired(String),
    #[error(
        "provider `{provider}` speaks {protocol}, and {arm} does not; give the arm another provider"
    )]
    WrongProtocol { provider: String, protocol: ModelProtocol, arm: String },
    #[error(
        "{0} has no direct route; use the route proxy, or add a `direct` section to its manifest"
    )]
    NoDirectRoute(String),
    #[error("{harness} speaks no protocol that {platform} serves; give the arm another platform")]
    WrongPlatform { harness: String, platform: Platform },
    #[error("{harness} is on {platform}, and the direct route leads to the vendor; drop the route")]
    DirectOnPlatform { harness: String, platform: Platform },
    #[error(
        "{arm} is on {platform}, and its provider `{provider}` is not; give the provider that `platform`"
    )]
    OtherPlatform { arm: String, platform: Platform, provider: String },
    #[error("{arm}: the overlay's home/{path} cannot be merged with the manifest's: {problem}")]
    Unmergeable { arm: String, path: String, problem: String },
    #[error("{owner}: `{field}` is {path}, which is not a folder")]
    NotAFolder { owner: String, field: &'static str, path: PathBuf },
    #[error(
        "{arm}: {place} looks like a credential, and the run would store it; write \"{{api_key}}\" for a stand-in, or have a worker pass the real one in through a manifest's `secrets`"
    )]
    Secret { arm: String, place: String },
    #[error(
        "{arm} has `permissions: own`, and the manifest of {harness} lists no `permissions.skip_args` to leave out; list them, or drop the setting"
    )]
    NoSkipArgs { arm: String, harness: String },
    #[error("{path} {problem}")]
    NotInRevision { path: PathBuf, problem: &'static str },
    #[error("at the git revision {revision}: {problem}")]
    AtRevision { revision: String, problem: String },
    #[error("cannot read {path}: {source}")]
    Read { path: PathBuf, source: io::Error },
    #[error(transparent)]
    Settings(#[from] SettingsError),
    #[error(transparent)]
    Manifest(#[from] ManifestError),
    #[error(transparent)]
    Tree(#[from] TreeError),
    #[error(transparent)]
    Pack(#[from] PackError),
    #[error(transparent)]
    Install(#[from] InstallError),
}

impl Classify for ArmError {
    fn kind(&self) -> ErrorKind {
        match self {
            Self::Install(error) => error.kind(),
            _ => ErrorKind::BadInput,
        }
    }
}
