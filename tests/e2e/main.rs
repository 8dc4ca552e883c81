//! The binary as a user runs it, with real Docker and real harnesses. `make test` sets them up.
#![cfg(test)]

mod bad_input;
mod bisect;
mod browser;
mod budget;
mod chaos;
mod codex;
mod completion;
mod egress;
mod gate;
mod grid;
mod harnesses;
mod index;
mod inside;
mod installs;
mod interop;
mod lifecycle;
mod limits;
mod live;
mod manual;
mod native_logs;
mod pages;
mod pages_at_scale;
mod project;
mod provider;
mod replay;
mod sandbox;
mod scenarios;
mod schedules;
mod servers;
mod site;
mod transcripts;
