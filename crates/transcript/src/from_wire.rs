//! This module builds a transcript from the model calls that the gateway recorded. It needs no
//! knowledge of the harness beyond the names of its tools.

use std::collections::{BTreeMap, HashMap};

use canarygrid_wire::{Call, Lane, Part, Request, Role, UsageSource, WireLog};
use jiff::Timestamp;

use crate::atif::{Agent, Speaker, ToolCall, Trajectory};
use crate::classify::ToolFamilies;
use crate::time::millis_between;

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
    let mut lanes = build_lanes(agent, log, families);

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
    root.update_totals();
    root
}

/// Returns one transcript for each lane, built from the model calls that spent tokens.
fn build_lanes(
    agent: &Agent,
    log: &WireLog,
    families: &ToolFamilies,
) -> BTreeMap<Lane, Trajectory> {
    let mut builders: BTreeMap<Lane, LaneBuilder> = BTreeMap::new();
    for (index, call) in log.calls().iter().enumerate() {
        if let Some(lane) = call.lane
            && call.spend.is_some()
            && let Some(request) = log.request(index)
        {
            let builder = builders.entry(lane).or_insert_with(|| LaneBuilder::new(agent, lane));
            builder.add_request(&request, call.started_at);
            builder.add_reply(&request, call, families);
        }
    }
    builders.into_iter().map(|(lane, builder)| (lane, builder.transcript)).collect()
}

fn count_replies(transcript: &Trajectory) -> u64 {
    transcript.steps.iter().filter(|step| step.is_reply()).count() as u64
}

/// This builds the transcript of one lane from its requests and replies.
struct LaneBuilder {
    transcript: Trajectory,
    lane: Lane,
    /// These are the tool calls that have no result yet, by their ids.
    pending_calls: HashMap<String, PendingCall>,
    /// This is what the last request added, which tells a request that is sent again from a new one.
    last_added_parts: Vec<Part>,
}

/// This says where a tool call is in the transcript, and when the model made it.
struct PendingCall {
    step_index: usize,
    call_index: usize,
    issued_at: Timestamp,
}

impl LaneBuilder {
    fn new(agent: &Agent, lane: Lane) -> Self {
        Self {
            transcript: Trajectory::new(agent.clone()),
            lane,
            pending_calls: HashMap::new(),
            last_added_parts: Vec::new(),
        }
    }

    /// Records what the harness added to the conversation since the model last replied.
    fn add_request(&mut self, request: &Request, sent_at: Timestamp) {
        let messages = &request.messages;
        let last_reply = messages.iter().rposition(|message| message.role == Role::Assistant);
        let new_messages = match last_reply {
            Some(index) if !self.transcript.steps.is_empty() => &messages[index + 1..],
            _ => &messages[..],
        };

        let parts: Vec<Part> =
            new_messages.iter().flat_map(|message| message.parts.clone()).collect();
        if parts == self.last_added_parts {
            return;
        }
        self.last_added_parts = parts;

        self.add_tool_results(request, sent_at);
        for message in new_messages {
            // Assistant turns that the model never wrote are the harness's own examples.
            let speaker = if message.role == Role::User { Speaker::User } else { Speaker::System };
            let text = message.text();
            if !text.is_empty() {
                self.transcript.add_step(speaker, text).timestamp = Some(sent_at.to_string());
            }
        }
    }

    fn add_tool_results(&mut self, request: &Request, sent_at: Timestamp) {
        for result in request.tool_results() {
            let Some(pending) = self.pending_calls.remove(&result.call_id) else { continue };
            let step = &mut self.transcript.steps[pending.step_index];
            step.add_result(&result.call_id, result.content.clone());

            let extra = &mut step.tool_calls[pending.call_index].extra;
            extra.duration_ms = millis_between(pending.issued_at, sent_at);
            extra.failed = result.is_error;
        }
    }

    /// Records the model's reply to `request`, with its tool calls.
    fn add_reply(&mut self, request: &Request, call: &Call, families: &ToolFamilies) {
        let reply = call.reply().unwrap_or_default();
        let step_index = self.transcript.steps.len();
        let step = self.transcript.add_step(Speaker::Agent, reply.text());
        step.timestamp = Some(call.ended_at.to_string());
        step.model_name = Some(request.model.clone());
        step.metrics = call.spend.map(Into::into);
        step.reasoning_content = reply.parts.iter().find_map(|part| match part {
            Part::Thinking { text, .. } => Some(text.clone()),
            _ => None,
        });

        // In these lanes, tools serve the harness itself and do no work on the task.
        if matches!(self.lane, Lane::Side | Lane::Compaction) {
            return;
        }
        for (call_index, issued) in reply.tool_calls().enumerate() {
            let mut tool_call = ToolCall::new(&issued.id, &issued.name, issued.arguments.clone());
            tool_call.extra.family = families.classify(&tool_call);
            step.tool_calls.push(tool_call);

            let pending = PendingCall { step_index, call_index, issued_at: call.ended_at };
            self.pending_calls.insert(issued.id.clone(), pending);
        }
    }
}
