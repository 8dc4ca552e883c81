//! This module builds the values that the unit tests of several stages need.

use std::collections::BTreeMap;
use std::time::Duration;

use canarygrid_wire::{Call, Lane};
use jiff::Timestamp;

use crate::sandbox::{CommandEnd, CommandOutput};

/// Returns the output of a command that ran for three seconds.
pub(super) fn output(end: CommandEnd, stderr: &str) -> CommandOutput {
    let duration = Duration::from_secs(3);
    CommandOutput {
        end,
        stdout: Vec::new(),
        stderr: stderr.into(),
        duration,
        usage: Default::default(),
    }
}

/// Returns a model call that the provider answered with this status and body.
pub(super) fn model_call(lane: Lane, status: u16, response: &str) -> Call {
    Call {
        method: "POST".to_owned(),
        target: "/v1/messages".to_owned(),
        headers: BTreeMap::new(),
        lane: Some(lane),
        started_at: Timestamp::UNIX_EPOCH,
        ended_at: Timestamp::UNIX_EPOCH,
        status: Some(status),
        response: response.to_owned(),
        fault: None,
        spend: None,
    }
}
