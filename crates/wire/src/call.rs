//! This module defines the record of one request to the gateway, and of its response.
//!
//! The gateway writes these records into a wire log, and the analysis reads them from there.

use std::collections::BTreeMap;
use std::ops::Range;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{Bill, ModelAction, ModelEndpoint, ModelProtocol, Reply, Spend};

pub(crate) const SUCCESS_STATUSES: Range<u16> = 200..300;

/// A lane says which of a harness's conversations a model call belongs to.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Lane {
    /// The call belongs to the conversation that works on the user's prompt.
    Main,
    /// The call belongs to a subagent. They are numbered from 0, as the model starts them.
    Subagent(usize),
    /// The call asks for a summary that will replace the conversation so far.
    Compaction,
    /// The call is for something else, such as a title, a summary for the user or a warm-up.
    Side,
}

/// This says why the response to a call is missing or incomplete.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CallFault {
    /// The provider could not be reached, or did not finish its reply. The text gives the cause.
    /// [`CallError`](crate::CallError) says whose fault that was.
    Provider(String),
    /// The harness disconnected or was stopped before the response ended.
    Abandoned,
}

/// A call is one request to the gateway with its response. The wire log holds the request's body.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Call {
    /// This is the HTTP method of the request.
    pub method: String,
    /// This is the path and query. For a request to the proxy, it is the host and port.
    pub target: String,
    /// These are the request's headers, without those that carry credentials.
    pub headers: BTreeMap<String, String>,
    /// The lane is `None` for a request that does not ask a model for a reply.
    pub lane: Option<Lane>,
    /// The request arrived at this time.
    pub started_at: Timestamp,
    /// The response ended at this time. It equals `started_at` if no end was recorded.
    pub ended_at: Timestamp,
    /// This is the HTTP status of the response, or `None` if no response came.
    pub status: Option<u16>,
    /// This is as much of the response's body as arrived.
    pub response: String,
    /// The fault is `None` if the whole response arrived.
    pub fault: Option<CallFault>,
    /// The spend is `None` if nothing was billed, because the call failed or asked for no reply.
    pub spend: Option<Spend>,
}

impl Call {
    /// Returns the protocol of the call, if it asked a model for a reply.
    pub fn model_protocol(&self) -> Option<ModelProtocol> {
        let endpoint = ModelEndpoint::find(&self.method, &self.target)?;
        (endpoint.action == ModelAction::Reply).then_some(endpoint.protocol)
    }

    /// Returns the host and port that the harness asked for, if this was a request to the proxy.
    pub fn host(&self) -> Option<&str> {
        if self.target.starts_with('/') { None } else { Some(&self.target) }
    }

    /// Returns whether a complete response came back with a successful status.
    pub fn succeeded(&self) -> bool {
        self.fault.is_none() && self.status.is_some_and(|status| SUCCESS_STATUSES.contains(&status))
    }

    /// Returns the details of the call's spend, or `None` if it has none or that is unknown.
    pub fn bill(&self) -> Option<Bill> {
        let usage = self.spend?.known()?;
        let reported = self.model_protocol()?.read_summary(&self.response).bill;
        Some(reported.unwrap_or_default().fit_to(usage))
    }

    /// Returns what the model said, if this was a model call that succeeded.
    pub fn reply(&self) -> Option<Reply> {
        if !self.succeeded() {
            return None;
        }
        Some(self.model_protocol()?.read_reply(&self.response))
    }
}
