//! These tests take fingerprints of small wire logs, and compare them.

#![cfg(test)]

mod baselines;
mod broken_prefix;
mod first_request;
mod later_requests;
mod support;
mod tools;
