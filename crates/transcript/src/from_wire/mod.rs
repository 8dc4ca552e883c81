//! This module builds a transcript from the model calls that the gateway recorded. It needs no
//! knowledge of the harness beyond the names of its tools.

mod allowance;
mod lane;
mod results;

use std::collections::{BTreeMap, HashMap};

use canarygrid_wire::{Bill, Call, Lane, Role, UsageSource, WireLog, simulate_cache};

use self::allowance::TextAllowance;
use self::lane::{LaneBuilder, SentRequest};
use crate::atif::{Agent, Metrics, Speaker, Trajectory};
use crate::classify::ToolFamilies;
use crate::prices::find_cache_min_tokens;

/// This holds the bills that replace those in the log, by the index of their call.
type SimulatedBills = HashMap<usize, Bill>;

/// Returns the transcript of the main conversation. Every other lane is embedded in it, so that all
/// spend is accounted for.
///
/// If the harness never started a main conversation, the transcript's only step is `prompt`.
pub fn from_wire(
    agent: &Agent,
    prompt: &str,
    log: &WireLog,
    families: &ToolFamilies,
) -> Trajectory {
    build_transcript(agent, prompt, log, families, &SimulatedBills::new())
}

/// Does the same as [`from_wire()`] for calls that no provider answered. Each reply gets the cache
/// reads and writes that a provider would have billed.
pub fn from_wire_with_simulated_cache(
    agent: &Agent,
    prompt: &str,
    log: &WireLog,
    families: &ToolFamilies,
) -> Trajectory {
    let calls = simulate_cache(log, find_cache_min_tokens).calls;
    let bills = calls.into_iter().map(|call| (call.index, call.bill)).collect();
    build_transcript(agent, prompt, log, families, &bills)
}

fn build_transcript(
    agent: &Agent,
    prompt: &str,
    log: &WireLog,
    families: &ToolFamilies,
    simulated_bills: &SimulatedBills,
) -> Trajectory {
    let mut lanes = build_lanes(agent, log, families, simulated_bills);

    let mut root = lanes.remove(&Lane::Main).unwrap_or_else(|| {
        let mut unanswered = Trajectory::new(agent.clone());
        unanswered.add_step(Speaker::User, prompt);
        unanswered
    });
    root.extra.duration_source = Some(UsageSource::Wire);
    root.extra.compactions = Some(lanes.get(&Lane::Compaction).map_or(0, count_replies));

    for (lane, mut transcript) in lanes {
        transcript.extra.lane = Some(lane);
        transcript.trajectory_id = Some(match lane {
            Lane::Subagent(index) => format!("subagent-{}", index + 1),
            Lane::Compaction => "compaction".to_owned(),
            Lane::Main | Lane::Side => "side-calls".to_owned(),
        });
        root.subagent_trajectories.push(transcript);
    }
    let has_no_calls = root.all_tool_calls().next().is_none();
    root.extra.tool_calls_are_unknown = has_no_calls && acts_on_text(log);
    root.update_totals();
    root
}

/// Returns one transcript for each lane, built from the model calls that spent tokens.
fn build_lanes(
    agent: &Agent,
    log: &WireLog,
    families: &ToolFamilies,
    simulated_bills: &SimulatedBills,
) -> BTreeMap<Lane, Trajectory> {
    let is_main_lane_missed = is_main_lane_missed(log);

    let mut allowance = TextAllowance::default();
    let mut builders: BTreeMap<Lane, LaneBuilder> = BTreeMap::new();
    for (index, call) in log.calls().iter().enumerate() {
        let (Some(mut lane), Some(sent)) = (call.lane, read_request(log, index)) else { continue };
        let is_tool_loop = !sent.request.tools.is_empty() || sent.continued_id.is_some();
        if is_main_lane_missed && lane == Lane::Side && (is_tool_loop || calls_a_tool(call)) {
            lane = Lane::Main;
        }

        if let Some(metrics) = measure_call(call, &sent.request.model, simulated_bills.get(&index))
        {
            let builder = builders.entry(lane).or_insert_with(|| LaneBuilder::new(agent, lane));
            builder.add_request(&sent, &mut allowance);
            builder.add_reply(&sent.request, call, metrics, families);
        } else if let Some(builder) = builders.get_mut(&lane) {
            // A tool had ended when its result was first sent, even if the provider refused that.
            builder.add_tool_results(&sent, &mut allowance);
        }
    }
    builders.into_iter().map(|(lane, builder)| (lane, builder.finish(families))).collect()
}

/// Returns the tokens of a call to `model`, or `None` if it was not billed.
fn measure_call(call: &Call, model: &str, simulated_bill: Option<&Bill>) -> Option<Metrics> {
    let spend = call.spend?;
    let build_metrics = |bill| Metrics::from_bill(bill, spend.source).without_model(model);
    Some(match simulated_bill {
        Some(bill) => build_metrics(bill.clone()).mark_cache_as_simulated(),
        None => call.bill().map_or_else(|| spend.into(), build_metrics),
    })
}

fn read_request(log: &WireLog, index: usize) -> Option<SentRequest> {
    let call = log.calls().get(index)?;
    let protocol = call.model_protocol()?;
    let body = log.body(index)?;
    Some(SentRequest {
        request: protocol.read_request(&body),
        continued_id: protocol.find_continued_id(&body).map(String::from),
        sent_at: call.started_at,
    })
}

/// Returns true if the model used tools although the gateway recognized no main conversation, as it
/// cannot when the agent rewords the prompt or leaves it in a file.
fn is_main_lane_missed(log: &WireLog) -> bool {
    log.calls().iter().all(|call| call.lane != Some(Lane::Main))
        && log.calls().iter().any(calls_a_tool)
}

fn calls_a_tool(call: &Call) -> bool {
    call.reply().is_some_and(|reply| reply.parts.iter().any(|part| part.to_tool_call().is_some()))
}

/// Returns true if the agent offers no tools and still answers the model's replies. It then takes
/// its commands from their text, in a form that only the agent knows.
fn acts_on_text(log: &WireLog) -> bool {
    let mut has_answered_a_reply = false;
    for sent in (0..log.calls().len()).filter_map(|index| read_request(log, index)) {
        if !sent.request.tools.is_empty() {
            return false;
        }
        let holds_a_reply = sent.request.messages_from(Role::Assistant).next().is_some();
        has_answered_a_reply |= holds_a_reply || sent.continued_id.is_some();
    }
    has_answered_a_reply
}

fn count_replies(transcript: &Trajectory) -> u64 {
    transcript.steps.iter().filter(|step| step.is_reply()).count() as u64
}
