//! This module calls the models that completion gates ask: the judge and the embeddings model.
//!
//! A fault of such a model, or of its provider, is an infrastructure error. It is never the agent's
//! failure.

use std::fmt::Display;

use canarygrid_gateway::Provider;
use canarygrid_store::{Grader, InfraError};
use serde_json::Value;

use crate::attempt_error::AttemptError;
use crate::capabilities::Capabilities;

/// A model that grades, and the provider that serves it.
pub(super) struct GraderClient<'a> {
    pub(super) model: &'a str,
    pub(super) provider: &'a Provider,
}

impl<'a> GraderClient<'a> {
    /// Returns a client for the grader that the plan names. `setting` is the key under `graders` in
    /// the settings, which an error mentions if the plan names none.
    pub(super) fn new(
        grader: Option<&'a Grader>,
        setting: &str,
        capabilities: &'a Capabilities,
    ) -> Result<Self, AttemptError> {
        let Some(grader) = grader else {
            let detail = format!("the scenario's gates need `graders.{setting}`");
            return Err(AttemptError::misconfigured(detail));
        };
        Ok(Self { model: &grader.model, provider: capabilities.find_provider(&grader.provider)? })
    }

    /// Sends a request to the provider, and returns the body of its response.
    pub(super) async fn send(&self, path: &str, request: &Value) -> Result<String, AttemptError> {
        self.provider.ask_with_cause(path, Some(request)).await.map_err(|error| {
            let detail = format!("{}: {error}", self.model);
            AttemptError::of_provider(InfraError::Grader, error.cause, detail)
        })
    }

    /// Returns an error that blames this grader.
    pub(super) fn build_error(&self, cause: impl Display) -> AttemptError {
        AttemptError::new(InfraError::Grader, format!("{}: {cause}", self.model))
    }
}
