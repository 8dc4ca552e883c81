//! This module scores an attempt whose sandbox died because the agent used up its memory.
//!
//! Files are held in memory, and killing the agent does not free them. So an agent that fills its
//! folders can make the kernel kill the guest too, which then reports nothing.

use canarygrid_store::{Failure, InfraError, TRANSCRIPT, TurnRecord, WIRE_LOG};
use canarygrid_wire::WireLog;

use super::outcome::{GradedOutcome, TrialFailure};
use super::prepare::PreparedTrial;
use super::record::AttemptRecord;
use super::transcript::build_transcript;
use crate::attempt_error::AttemptError;
use crate::sandbox::Sandbox;

/// Returns the agent's failure if `error` came from a lack of memory, and otherwise the error.
pub(super) async fn fail_if_out_of_memory(
    error: AttemptError,
    trial: &PreparedTrial<'_>,
    sandbox: &mut Sandbox,
    record: &mut AttemptRecord,
) -> Result<GradedOutcome, AttemptError> {
    // The wire log exists once the agent has been started.
    let Some(wire_log) = record.files.get(WIRE_LOG) else {
        return Err(error);
    };
    if error.reason != InfraError::Sandbox || !sandbox.has_run_out_of_memory().await {
        return Err(error);
    }

    // Every result has a transcript, from which its measures are computed.
    if !record.files.contains_key(TRANSCRIPT) {
        let wire_log = WireLog::read(wire_log.reader()).map_err(|_| error)?;
        let whole_run = TurnRecord::new(record.started_at, trial.context.clock.now(), None);
        let transcript = build_transcript(trial, &wire_log, record, &[whole_run])?;
        record.add_transcript(&transcript)?;
    }
    let detail = "the agent and its files used up the sandbox's memory";
    Ok(GradedOutcome::Failed(TrialFailure::new(Failure::OutOfMemory, detail)))
}
