//! This module defines a scenario's `environment`, for tasks that need more than the base image.
//!
//! The doc comments on these types are the help that users see in their editor.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The environment says which image the scenario runs in, and how its workspace is prepared.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Environment {
    /// The sandbox starts from this container image. Without it, the scenario's
    /// `environment/Dockerfile` is built if there is one, and otherwise the base image is used.
    pub image: Option<String>,
    /// The workspace starts with the files of this repository, without their history. The files in
    /// the scenario's `workspace/` folder are copied over them.
    pub git: Option<Repository>,
    /// These shell commands prepare the image, for example by installing dependencies. They run
    /// once, as root, in the workspace and with network access.
    pub setup: Vec<String>,
    /// The set-up sees only these files of the workspace, such as its lists of dependencies. So all
    /// the scenarios in which they are the same share one image.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub setup_files: Option<Vec<String>>,
}

/// This names one commit of a git repository.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Repository {
    /// This is the repository's URL, or its path relative to the scenario's folder.
    pub url: String,
    /// This is the commit's full hash. A branch or a tag is not accepted, because it could move.
    pub commit: String,
}
