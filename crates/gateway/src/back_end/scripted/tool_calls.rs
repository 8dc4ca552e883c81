//! This module plays a solution to a harness that offers tools, with one reply for each step that
//! calls any. What the model thinks or says before such a step is part of the same reply.

use std::collections::BTreeMap;

use canarygrid_harnesses::StepTools;
use canarygrid_scenarios::{ScriptStep, Step};
use canarygrid_wire::{Part, Reply};

use super::call_id::{CallId, CallPurpose, Place};
use super::code_mode;
use super::dialect::{Cue, DEFAULT_MESSAGE, PlayedReply};
use super::step_calls::{play_basic_step, play_finish, play_named_call};
use super::thinking::sign;
use super::toolbox::{Move, Toolbox};

/// Returns the reply that continues the conversation in the request of `toolbox`.
pub(super) fn play(cue: &Cue, tools: &StepTools, toolbox: &Toolbox) -> PlayedReply {
    let start = find_next_step(cue, toolbox);
    let mut played = PlayedReply { first_step: start, next_step: start, ..PlayedReply::default() };

    let waits = wait_for_commands(cue, start, toolbox);
    if !waits.is_empty() {
        return PlayedReply { reply: Reply::of(waits), ..played };
    }

    // A patch quotes the file as the earlier steps have left it.
    let mut files = cue.files_before(start);
    let mut thoughts = Vec::new();
    let mut message = None;
    for (index, step) in cue.steps().iter().enumerate().skip(start) {
        let mut moves = Vec::new();
        let mut subagent_prompts = Vec::new();
        for (member, step) in step.members().iter().enumerate() {
            let place = Place { step: index, member, ..cue.start };
            let next_move = match step {
                ScriptStep::Basic(Step::Say(text)) => {
                    // Of several messages in a row, only the last is sent.
                    message = Some(Part::Text(text.clone()));
                    continue;
                }
                ScriptStep::Think(text) => {
                    match toolbox.protocol.write_thinking(text, &sign(text)) {
                        Some(thought) => thoughts.push(thought),
                        None => played.skipped_steps.push(place),
                    }
                    continue;
                }
                ScriptStep::Basic(step) => play_basic_step(step, &mut files, tools, toolbox, place),
                ScriptStep::Call(call) => play_named_call(call, toolbox, place),
                _ => None,
            };
            match next_move {
                Some(next_move) => {
                    moves.push(next_move);
                    subagent_prompts.extend(cue.find_subagent_prompt(step).map(String::from));
                }
                None => played.skipped_steps.push(place),
            }
        }
        if moves.is_empty() {
            continue;
        }

        let (searches, calls) = split_moves(moves);
        if !searches.is_empty() {
            return PlayedReply { reply: Reply::of(searches), ..played };
        }
        let reply = Reply::of(thoughts.into_iter().chain(message).chain(calls).collect());
        return PlayedReply { reply, next_step: index + 1, subagent_prompts, ..played };
    }

    let mut parts = thoughts;
    parts.push(message.unwrap_or_else(|| Part::Text(DEFAULT_MESSAGE.to_owned())));

    // The call to the `finish` tool counts as one more step after the last, so it is made only
    // once.
    let finish = Place { step: cue.steps().len(), ..cue.start };
    if start <= finish.step {
        match play_finish(tools, toolbox, finish) {
            Some(Move::Search(part)) => {
                return PlayedReply { reply: Reply::of(vec![part]), ..played };
            }
            Some(Move::Call(part)) => parts.push(part),
            None => {}
        }
    }
    PlayedReply { reply: Reply::of(parts), ends_turn: true, ..played }
}

/// Returns the index of the first step of the current turn that has not been played.
fn find_next_step(cue: &Cue, toolbox: &Toolbox) -> usize {
    CallId::list_in(toolbox.request)
        .filter(|id| id.purpose != CallPurpose::Load && id.place.shares_turn_with(cue.start))
        .map(|id| id.place.step.saturating_add(1))
        .fold(cue.start.step, usize::max)
}

/// Returns a call that waits for each command which the step before `start` has left running.
///
/// A `call` step is never waited for, because it may mean to leave a command running.
fn wait_for_commands(cue: &Cue, start: usize, toolbox: &Toolbox) -> Vec<Part> {
    let mut latest_results = BTreeMap::new();
    for result in toolbox.request.tool_results() {
        if let Some(id) = CallId::parse(&result.call_id)
            && id.place.shares_turn_with(cue.start)
            && start.checked_sub(1) == Some(id.place.step)
        {
            latest_results.insert(id.place, (id.purpose, &result.content));
        }
    }

    let waits = latest_results.into_iter().filter_map(|(place, (purpose, result))| {
        cue.steps().get(place.step)?.members().get(place.member)?.as_basic()?;
        let (tool, arguments) = code_mode::find_wait(toolbox.tools(), result)?;
        let number = match purpose {
            CallPurpose::Wait(number) => number.saturating_add(1),
            CallPurpose::Step | CallPurpose::Load => 1,
        };
        toolbox.write_call(tool, arguments, CallId { purpose: CallPurpose::Wait(number), place })
    });
    waits.collect()
}

/// Returns the searches among `moves`, and then the other calls.
fn split_moves(moves: Vec<Move>) -> (Vec<Part>, Vec<Part>) {
    let (mut searches, mut calls) = (Vec::new(), Vec::new());
    for next_move in moves {
        match next_move {
            Move::Search(part) => searches.push(part),
            Move::Call(part) => calls.push(part),
        }
    }
    (searches, calls)
}
