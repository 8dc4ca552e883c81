//! The binary as a user runs it, with real Docker and real harnesses. `make test` sets them up.
#![cfg(test)]

mod bad_input;
mod bisect;
mod budget;
mod codex;
mod completion;
mod egress;
mod gate;
mod harnesses;
mod inside;
mod installs;
mod lifecycle;
mod live;
mod native_logs;
mod project;
mod provider;
mod replay;
mod sandbox;
mod scenarios;
mod site;
mod transcripts;
