//! This module builds an attempt's transcript from the model calls that the gateway recorded, and
//! completes it from the harness's own log.

use canarygrid_transcript::{Agent, Trajectory, from_wire};
use canarygrid_wire::WireLog;
use jiff::Timestamp;
use regex::RegexSet;

use super::prepare::PreparedTrial;
use super::record::{AttemptFiles, HOME_FILES, STDOUT_LOG};

/// Returns the transcript of an agent that ended at `ended_at` and left `files`.
pub(super) fn build_transcript(
    trial: &PreparedTrial<'_>,
    wire_log: &WireLog,
    files: &AttemptFiles,
    ended_at: Timestamp,
) -> Trajectory {
    let manifest = &trial.arm.manifest;
    let agent = Agent {
        name: manifest.name.clone(),
        version: trial.arm.version.clone().unwrap_or_else(|| "unknown".to_owned()),
        model_name: trial.arm.model.clone(),
    };
    let prompt = &trial.scenario.definition.prompt;
    let mut transcript = from_wire(&agent, prompt, wire_log, &manifest.tools);

    // Some harnesses show that a tool call failed only in the text of its result.
    if let Ok(patterns) = RegexSet::new(&manifest.failed_results)
        && !patterns.is_empty()
    {
        transcript.mark_failures(&|result| patterns.is_match(result));
    }

    if let Some(reader) = &manifest.reader {
        let log_path = match &reader.file {
            Some(file) => format!("{HOME_FILES}/{file}"),
            None => STDOUT_LOG.to_owned(),
        };
        let log = files.get(&log_path).map(Vec::as_slice).unwrap_or_default();
        reader.format.add_to_transcript(&mut transcript, &String::from_utf8_lossy(log), ended_at);
    }
    transcript
}
