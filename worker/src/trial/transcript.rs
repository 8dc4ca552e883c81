//! This module builds an attempt's transcript from the model calls that the gateway recorded, and
//! completes it from the harness's own log.

use canarygrid_store::{HOME_FILES, STDOUT_LOG, TurnRecord};
use canarygrid_transcript::{
    Agent, Speaker, Trajectory, from_wire, from_wire_with_simulated_cache,
};
use canarygrid_wire::{Mode, WireLog};
use regex::RegexSet;

use super::prepare::PreparedTrial;
use super::record::AttemptRecord;
use crate::attempt_error::AttemptError;

/// Returns the transcript of an agent that took `turns` and left the files in `record`.
pub(super) fn build_transcript(
    trial: &PreparedTrial<'_>,
    wire_log: &WireLog,
    record: &AttemptRecord,
    turns: &[TurnRecord],
) -> Result<Trajectory, AttemptError> {
    let manifest = &trial.arm.manifest;
    let agent = Agent {
        name: manifest.name.clone(),
        version: trial.arm.version.clone().unwrap_or_else(|| "unknown".to_owned()),
        model_name: trial.arm.model.clone(),
    };
    let prompt = &trial.scenario.definition.prompt;
    let mut transcript = if trial.plan.mode == Mode::Live {
        from_wire(&agent, prompt, wire_log, &manifest.tools)
    } else {
        from_wire_with_simulated_cache(&agent, prompt, wire_log, &manifest.tools)
    };

    // Some harnesses show that a tool call failed only in the text of its result.
    if let Ok(patterns) = RegexSet::new(&manifest.failed_results)
        && !patterns.is_empty()
    {
        transcript.mark_failures(&|result| patterns.is_match(result));
    }

    if let Some(reader) = &manifest.reader
        && let Some(last_turn) = turns.last()
    {
        let log_path = match &reader.file {
            Some(file) => format!("{HOME_FILES}/{file}"),
            None => STDOUT_LOG.to_owned(),
        };
        let log = record.read_file(&log_path)?;
        reader.format.add_to_transcript(
            &mut transcript,
            &String::from_utf8_lossy(&log),
            last_turn.ended_at,
        );
    }
    if let [earlier_turns @ .., _] = turns {
        for turn in earlier_turns {
            end_calls_with_turn(&mut transcript, turn);
        }
    }
    Ok(transcript)
}

/// Returns the agent's last message, unless that belongs to an earlier turn than the last.
pub(super) fn find_final_message(transcript: &Trajectory, turns: &[TurnRecord]) -> Option<String> {
    let reply = transcript
        .steps
        .iter()
        .rfind(|step| step.source == Speaker::Agent && !step.message.text().trim().is_empty())?;
    if let [_, .., last_turn] = turns
        && reply.time().is_some_and(|time| time < last_turn.started_at)
    {
        return None;
    }
    Some(reply.message.text())
}

/// A tool call lasts until the next request. So without this, the calls of a turn's last reply
/// would seem to last through the idle time and the start of the next process.
fn end_calls_with_turn(transcript: &mut Trajectory, turn: &TurnRecord) {
    let last_reply = transcript.steps.iter_mut().rev().find_map(|step| {
        let time = step.time().filter(|time| (turn.started_at..=turn.ended_at).contains(time))?;
        (step.source == Speaker::Agent).then_some((step, time))
    });
    let Some((step, replied_at)) = last_reply else { return };

    let left_ms = u64::try_from(turn.ended_at.duration_since(replied_at).as_millis()).unwrap_or(0);
    let share_ms = left_ms.checked_div(step.tool_calls.len() as u64).unwrap_or(0);
    for call in &mut step.tool_calls {
        call.extra.duration_ms = call.extra.duration_ms.map(|duration| duration.min(share_ms));
    }
}
