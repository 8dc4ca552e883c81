//! This crate defines the scenario format, and holds the built-in scenarios.
//!
//! A [`Scenario`] is a [`Definition`] and a [`Tree`] of files. It is loaded from a folder of our
//! own format or from a Harbor task, and it travels to a worker as a packed tree.

mod archive;
mod blob;
mod build_context;
mod builtin;
mod compat;
mod completion_gates;
mod definition;
mod environment;
mod fault;
mod fault_injection;
mod git;
mod harbor;
mod identity;
mod launch;
mod links;
mod network;
mod patch;
mod released;
mod scaffold;
mod scenario;
mod script_step;
mod step;
mod stored_entry;
mod strict_gateway;
mod text_pattern;
mod tree;
mod tree_entry;
mod tree_error;
mod turn;
mod yaml;

pub use archive::Digest;
pub use blob::{Blob, BlobWriter};
pub use builtin::{builtin, canonical_names, conversation_names, long_names};
pub use compat::*;
pub use completion_gates::{
    CompletionGates, FidelityRule, IntegrityRules, PathPattern, StructuralCommands,
    SufficiencyRules,
};
pub use definition::Definition;
pub use environment::{Environment, Repository};
pub use fault::{InjectedFault, ScriptFault};
pub use fault_injection::{FaultInjection, SubagentScript};
pub use harbor::{HarborPhase, HarborTask};
pub use launch::Launch;
pub use network::HostRule;
pub use scaffold::scaffold;
pub use scenario::{Scenario, ScenarioError};
pub use script_step::{NamedCall, ScriptStep};
pub use step::{Step, shell_script};
pub use stored_entry::StoredEntry;
pub use strict_gateway::GatewayRules;
pub use text_pattern::TextPattern;
pub use tree::{Tree, is_plain_relative};
pub use tree_entry::TreeEntry;
pub use tree_error::TreeError;
pub use turn::Turn;
pub use yaml::{YamlError, parse_yaml, read_yaml};

/// This is the agent's working directory inside every sandbox.
pub const WORKSPACE: &str = "/workspace";
