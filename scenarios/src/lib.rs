//! Scenarios: the format, the canonical eight, and the file trees that carry them.

mod canonical;
mod compat;
mod environment;
mod gates;
mod harbor;
mod network;
mod scaffold;
mod scenario;
mod stagecraft;
mod step;
mod tree;
mod yaml;

pub use canonical::{builtin, canonical_names, long_names};
pub use compat::*;
pub use environment::{Environment, Repository};
pub use gates::{Fidelity, Gates, Integrity, PathPattern, Structural, Sufficiency};
pub use harbor::{HarborTask, Phase};
pub use network::HostRule;
pub use scaffold::scaffold;
pub use scenario::{Definition, Scenario, ScenarioError};
pub use stagecraft::{FaultInjection, InjectedFault};
pub use step::{Step, shell_script};
pub use tree::{Digest, Entry, Tree, TreeError, is_plain_relative};
pub use yaml::{YamlError, parse_yaml, read_yaml};

/// The agent's working directory inside every sandbox.
pub const WORKSPACE: &str = "/workspace";
