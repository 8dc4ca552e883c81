//! These tests check that the README and the pages in `docs/` are true to the binary.
//!
//! A command that is added to the manual needs an entry in `expectations.rs`.

mod commands;
mod examples;
mod expectations;
mod links;
mod markdown;
mod reader;
