//! This module builds the transcript of one lane from its requests and replies.

use std::collections::{HashMap, HashSet};

use canarygrid_wire::{Call, Lane, Part, Reply, Request, Role};
use jiff::Timestamp;

use super::allowance::TextAllowance;
use super::results::ResultsById;
use crate::atif::{Agent, Metrics, Speaker, Step, ToolCall, Trajectory};
use crate::classify::{ToolFamilies, classify_by_common_name};
use crate::code_mode::expand_scripts;
use crate::time::millis_between;

/// This is a request as the wire log holds it.
pub(super) struct SentRequest {
    pub(super) request: Request,
    /// The provider stores the earlier messages under this id, and the request has only the new ones.
    pub(super) continued_id: Option<String>,
    pub(super) sent_at: Timestamp,
}

/// This builds the transcript of one lane.
pub(super) struct LaneBuilder {
    transcript: Trajectory,
    lane: Lane,
    /// For each id, these are the calls of the latest reply that used it.
    calls_by_id: HashMap<String, Vec<IssuedCall>>,
    /// This tells a request that is sent again from a new one.
    last_addition: Option<Addition>,
    /// These replies answered a request that held the result of a tool.
    steps_in_tool_loops: HashSet<usize>,
}

/// This says what a request adds to a conversation, and where.
#[derive(PartialEq)]
struct Addition {
    continued_id: Option<String>,
    earlier_messages: usize,
    parts: Vec<Part>,
}

/// This says where a tool call is in the transcript, and when the model made it.
struct IssuedCall {
    step_index: usize,
    call_index: usize,
    issued_at: Timestamp,
    has_result: bool,
}

impl LaneBuilder {
    pub(super) fn new(agent: &Agent, lane: Lane) -> Self {
        Self {
            transcript: Trajectory::new(agent.clone()),
            lane,
            calls_by_id: HashMap::new(),
            last_addition: None,
            steps_in_tool_loops: HashSet::new(),
        }
    }

    /// Records what the harness added to the conversation since the model last replied.
    pub(super) fn add_request(&mut self, sent: &SentRequest, allowance: &mut TextAllowance) {
        let addition = self.find_addition(sent);
        if self.last_addition.as_ref() == Some(&addition) {
            return;
        }
        self.add_tool_results(sent, allowance);
        for message in &sent.request.messages[addition.earlier_messages..] {
            // A request that continues a stored conversation still repeats the instructions.
            let is_repeated = sent.continued_id.is_some() && !self.transcript.steps.is_empty();
            let text = message.text();
            if text.is_empty() || (is_repeated && message.role == Role::System) {
                continue;
            }
            // Assistant turns that the model never wrote are the harness's own examples.
            let speaker = if message.role == Role::User { Speaker::User } else { Speaker::System };
            let step = self.transcript.add_step(speaker, allowance.quote(&text));
            step.timestamp = Some(sent.sent_at.to_string());
        }
        self.last_addition = Some(addition);
    }

    /// Records the results that a request brings for calls that have none yet.
    pub(super) fn add_tool_results(&mut self, sent: &SentRequest, allowance: &mut TextAllowance) {
        let results = ResultsById::of(&sent.request);
        for (id, calls) in &mut self.calls_by_id {
            let count = calls.len();
            for (position, call) in calls.iter_mut().enumerate() {
                if !call.has_result
                    && let Some(result) = results.find(id, position, count)
                {
                    let duration_ms = millis_between(call.issued_at, sent.sent_at);
                    let content = allowance.quote(&result.content);
                    let steps = &mut self.transcript.steps;
                    call.record_result(steps, content, result.is_error, duration_ms);
                }
            }
        }
        self.calls_by_id.retain(|_, calls| calls.iter().any(|call| !call.has_result));
    }

    /// Records the model's reply to `request`, with its tool calls.
    pub(super) fn add_reply(
        &mut self,
        request: &Request,
        call: &Call,
        metrics: Metrics,
        families: &ToolFamilies,
    ) {
        let reply = call.reply().unwrap_or_default();
        if request.parts().any(|part| part.to_tool_result().is_some()) {
            self.steps_in_tool_loops.insert(self.transcript.steps.len());
        }

        let step = self.transcript.add_step(Speaker::Agent, reply.text());
        step.timestamp = Some(call.ended_at.to_string());
        step.model_name = Some(request.model.clone());
        step.metrics = Some(metrics);
        step.reasoning_content = reply.parts.iter().find_map(|part| match part {
            Part::Thinking { text, .. } => Some(text.clone()),
            _ => None,
        });

        // A harness never runs the tools that the model calls in a summary.
        if self.lane != Lane::Compaction {
            self.add_tool_calls(&reply, call.ended_at, families);
        }
    }

    /// Returns the transcript.
    pub(super) fn finish(mut self, families: &ToolFamilies) -> Trajectory {
        for (index, step) in self.transcript.steps.iter_mut().enumerate() {
            // A side call uses a tool to get a structured answer, or to run a search for a call that
            // is counted already. Tools whose results go back to the model do work, however.
            let has_run_a_tool =
                step.tool_calls.iter().any(|call| call.extra.duration_ms.is_some());
            if self.lane == Lane::Side
                && !has_run_a_tool
                && !self.steps_in_tool_loops.contains(&index)
            {
                step.tool_calls.clear();
                step.observation.results.clear();
            }

            expand_scripts(step, |call| families.classify(call));
            step.sort_results_by_call();
        }
        self.transcript
    }

    fn find_addition(&self, sent: &SentRequest) -> Addition {
        let messages = &sent.request.messages;
        let last_reply = messages.iter().rposition(|message| message.role == Role::Assistant);
        let earlier_messages = match last_reply {
            Some(index) if !self.transcript.steps.is_empty() => index + 1,
            _ => 0,
        };
        let new_messages = messages[earlier_messages..].iter();
        Addition {
            continued_id: sent.continued_id.clone(),
            earlier_messages,
            parts: new_messages.flat_map(|message| message.parts.clone()).collect(),
        }
    }

    /// Adds the calls in `reply` to the last step, with the results of those that the provider ran.
    fn add_tool_calls(&mut self, reply: &Reply, issued_at: Timestamp, families: &ToolFamilies) {
        let steps = &mut self.transcript.steps;
        let step_index = steps.len() - 1;
        let mut new_calls: HashMap<String, Vec<IssuedCall>> = HashMap::new();

        for part in &reply.parts {
            if let Some(issued) = part.to_tool_call() {
                let mut call = ToolCall::new(&issued.id, &issued.name, issued.arguments.clone());
                call.extra.family = match part {
                    Part::ToolCall(_) => families.classify(&call),
                    // No manifest lists the tools that the provider defines.
                    _ => {
                        call.simplify_command();
                        classify_by_common_name(&call)
                    }
                };
                let call_index = steps[step_index].add_call(call);
                let call = IssuedCall { step_index, call_index, issued_at, has_result: false };
                new_calls.entry(issued.id.clone()).or_default().push(call);
            }
            if let Some(result) = part.to_tool_result()
                && let Some(calls) = new_calls.get_mut(&result.call_id)
                && let Some(call) = calls.iter_mut().find(|call| !call.has_result)
            {
                call.record_result(steps, result.content.clone(), result.is_error, None);
            }
        }
        self.calls_by_id.extend(new_calls);
    }
}

impl IssuedCall {
    fn record_result(
        &mut self,
        steps: &mut [Step],
        content: String,
        failed: Option<bool>,
        duration_ms: Option<u64>,
    ) {
        self.has_result = true;
        let call = steps[self.step_index].answer_call(self.call_index, content);
        call.extra.duration_ms = duration_ms;
        call.extra.failed = failed;
    }
}
