//! This module holds what the end-to-end tests share.
//!
//! A test starts with a [`project::Project`], which is a user's folder, and runs the binary in it.
//! Everything that the binary talks to, except Docker and the package mirrors, is a server on
//! loopback that the test starts itself. No code here uses the crates that it helps to check.

pub(crate) mod agent;
pub(crate) mod archive;
pub(crate) mod atif;
pub(crate) mod bedrock;
pub(crate) mod browser;
pub(crate) mod checkpoint;
pub(crate) mod docker;
pub(crate) mod git;
pub(crate) mod http;
pub(crate) mod index;
pub(crate) mod live_agent;
pub(crate) mod process;
pub(crate) mod project;
pub(crate) mod provider;
pub(crate) mod repository;
pub(crate) mod servers;
pub(crate) mod versions;
pub(crate) mod wait;
pub(crate) mod webhook;
