//! This module parses the JSON documents that travel in the string fields of gRPC requests.
//!
//! An empty field means that the caller sent no document.

use std::collections::BTreeSet;

use canarygrid_proto::LIMITS_KEY;
use canarygrid_store::{
    Bundle, Features, Plan, ReadJsonError, Requirement, RunOptions, WorkerLimits,
};
use serde::de::DeserializeOwned;
use serde_json::Value;
use tonic::Status;
use tonic::metadata::MetadataMap;

/// Parses a submitted plan, and refuses one that requires a feature that is not `supported`.
pub(super) fn parse_plan(json: &str, supported: &Features) -> Result<Option<Plan>, Status> {
    if json.is_empty() {
        return Ok(None);
    }
    Plan::from_json(json, supported).map(Some).map_err(refuse_document)
}

pub(super) fn parse_run_options(json: &str) -> Result<Option<RunOptions>, Status> {
    if json.is_empty() {
        return Ok(None);
    }
    RunOptions::from_json(json).map(Some).map_err(refuse_document)
}

pub(super) fn parse_bundle(json: &str) -> Result<Option<Bundle>, Status> {
    parse_optional("the bundle", json)
}

/// Parses a worker's capabilities, and leaves out any that this release does not know. No run that
/// this coordinator accepts can require those, so a newer worker is still of use.
pub(super) fn parse_capabilities(json: &str) -> Result<BTreeSet<Requirement>, Status> {
    let entries: Vec<Value> = parse_optional("the capabilities", json)?.unwrap_or_default();
    Ok(entries.into_iter().filter_map(|entry| serde_json::from_value(entry).ok()).collect())
}

/// Parses a worker's limits. If they are in a form that this release does not know, the worker is
/// still of use, because it refuses by itself what they do not allow.
pub(super) fn parse_limits(metadata: &MetadataMap) -> Option<WorkerLimits> {
    let json = metadata.get_bin(LIMITS_KEY)?.to_bytes().ok()?;
    serde_json::from_slice(&json).ok()
}

fn parse_optional<T: DeserializeOwned>(document: &str, json: &str) -> Result<Option<T>, Status> {
    if json.is_empty() {
        return Ok(None);
    }
    match serde_json::from_str(json) {
        Ok(value) => Ok(Some(value)),
        Err(error) => Err(Status::invalid_argument(format!("{document}: {error}"))),
    }
}

fn refuse_document(error: ReadJsonError) -> Status {
    match error {
        ReadJsonError::Malformed { .. } => Status::invalid_argument(error.to_string()),
        // The other messages end in "upgrade canarygrid", and the user must not take that to mean
        // the client.
        _ => Status::invalid_argument(format!("{error} on the coordinator")),
    }
}
