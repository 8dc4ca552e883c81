//! These tests use a gateway as a harness does, by writing raw HTTP to one of its connections.
#![cfg(test)]

mod client;
mod direct;
mod live;
mod proxy;
mod script_stage;
mod script_steps;
mod scripted;
mod scripted_model;
