//! Builds a transcript from the gateway's record, with no knowledge of the harness.

use std::collections::{BTreeMap, HashMap};

use canarygrid_wire::{Call, Lane, Part, Request, Role, Source, WireLog};
use jiff::Timestamp;
use serde_json::{Map, Value};

use crate::{Agent, CallExtra, Speaker, ToolCall, ToolFamilies, Trajectory};

/// The main conversation, with every other lane embedded so that all spend is accounted for.
pub fn from_wire(
    agent: &Agent,
    prompt: &str,
    log: &WireLog,
    families: &ToolFamilies,
) -> Trajectory {
    let mut lanes: BTreeMap<Lane, Conversation> = BTreeMap::new();
    for (index, call) in log.calls().iter().enumerate() {
        let (Some(lane), Some(_), Some(request)) = (call.lane, call.spend, log.request(index))
        else {
            continue;
        };
        let conversation = lanes.entry(lane).or_insert_with(|| Conversation::new(agent, lane));
        conversation.hear(&request, call.started_at);
        conversation.answer(&request, call, families);
    }

    let mut root = lanes.remove(&Lane::Main).map_or_else(
        || {
            let mut silent = Trajectory::new(agent.clone());
            silent.say(Speaker::User, prompt);
            silent
        },
        |main| main.trajectory,
    );
    root.extra.duration_source = Some(Source::Wire);
    let summaries = lanes.get(&Lane::Compaction).into_iter().flat_map(|it| &it.trajectory.steps);
    root.extra.compactions =
        Some(summaries.filter(|step| step.source == Speaker::Agent).count() as u64);
    for (lane, Conversation { mut trajectory, .. }) in lanes {
        trajectory.extra.lane = Some(lane);
        trajectory.trajectory_id = Some(match lane {
            Lane::Subagent(number) => format!("subagent-{}", number + 1),
            Lane::Compaction => "compaction".to_owned(),
            Lane::Main | Lane::Side => "side-calls".to_owned(),
        });
        root.subagent_trajectories.push(trajectory);
    }
    root.total_up();
    root
}

struct Conversation {
    trajectory: Trajectory,
    lane: Lane,
    /// Tool calls with no result yet: their step, their place in it, and when they were issued.
    awaited: HashMap<String, (usize, usize, Timestamp)>,
    /// What the harness last added, to tell a resent request from a new one.
    last_heard: Vec<Part>,
}

impl Conversation {
    fn new(agent: &Agent, lane: Lane) -> Self {
        Self {
            trajectory: Trajectory::new(agent.clone()),
            lane,
            awaited: HashMap::new(),
            last_heard: Vec::new(),
        }
    }

    /// Records what the harness added since the model last spoke.
    fn hear(&mut self, request: &Request, now: Timestamp) {
        let last_reply =
            request.messages.iter().rposition(|message| message.role == Role::Assistant);
        let from =
            last_reply.filter(|_| !self.trajectory.steps.is_empty()).map_or(0, |last| last + 1);
        let added = &request.messages[from..];
        let parts: Vec<Part> = added.iter().flat_map(|message| message.parts.clone()).collect();
        if std::mem::replace(&mut self.last_heard, parts) == self.last_heard {
            return;
        }

        for result in request.tool_results() {
            let Some((step, position, issued_at)) = self.awaited.remove(&result.call_id) else {
                continue;
            };
            let step = &mut self.trajectory.steps[step];
            let extra = &mut step.tool_calls[position].extra;
            extra.duration_ms = u64::try_from(now.duration_since(issued_at).as_millis()).ok();
            extra.failed = result.is_error;
            step.observe(&result.call_id, result.content.clone());
        }
        for message in added {
            // Assistant turns that the model never wrote are the harness's own examples.
            let speaker = if message.role == Role::User { Speaker::User } else { Speaker::System };
            let text = message.text();
            if !text.is_empty() {
                self.trajectory.say(speaker, text).timestamp = Some(now.to_string());
            }
        }
    }

    fn answer(&mut self, request: &Request, call: &Call, families: &ToolFamilies) {
        let reply = call.reply().unwrap_or_default();
        let step_index = self.trajectory.steps.len();
        let step = self.trajectory.say(Speaker::Agent, reply.text());
        step.timestamp = Some(call.ended_at.to_string());
        step.model_name = Some(request.model.clone());
        step.metrics = call.spend.map(Into::into);
        step.reasoning_content = reply.parts.iter().find_map(|part| match part {
            Part::Thinking { text, .. } => Some(text.clone()),
            _ => None,
        });
        // A side call's tool use is the harness's housekeeping, not work on the task.
        if matches!(self.lane, Lane::Side | Lane::Compaction) {
            return;
        }
        for (position, issued) in reply.tool_calls().enumerate() {
            self.awaited.insert(issued.id.clone(), (step_index, position, call.ended_at));
            let mut tool_call = ToolCall {
                tool_call_id: issued.id.clone(),
                function_name: issued.name.clone(),
                arguments: match issued.arguments.clone() {
                    Value::Object(arguments) => arguments,
                    other => Map::from_iter([("input".to_owned(), other)]),
                },
                extra: CallExtra::default(),
            };
            tool_call.extra.family = families.classify(&tool_call);
            step.tool_calls.push(tool_call);
        }
    }
}
