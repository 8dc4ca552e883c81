//! The replay back end serves the replies that an earlier attempt's wire log holds.
//!
//! A reply is chosen by its position in its lane. It is never chosen by the content of the request,
//! because another version of the harness words its requests differently.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use canarygrid_harnesses::{Manifest, StepTools};
use canarygrid_wire::{
    Lane, Message, ModelProtocol, Part, Reply, Request, Role, WireLog, offered_tools,
};
use futures::future::BoxFuture;
use serde_json::Value;

use super::responder::{Responder, write_reply};
use crate::http::{BufferedRequest, HttpResponse};
use crate::record::{Completion, OpenCall};

/// The harness gets this reply when the recording has no more replies in a lane.
const FALLBACK_REPLY: &str = "Done.";

/// A recording holds the replies of one attempt, ready to be served again.
pub struct Recording {
    replies_by_lane: HashMap<Lane, Vec<Reply>>,
    tools: StepTools,
    positions: Mutex<LanePositions>,
}

impl Recording {
    /// Collects the successful replies in `log`, to serve them to the harness of `manifest`.
    pub fn new(manifest: &Manifest, log: &WireLog) -> Self {
        let mut replies_by_lane: HashMap<Lane, Vec<Reply>> = HashMap::new();
        let mut positions = LanePositions::default();

        for (index, call) in log.calls().iter().enumerate() {
            let Some(lane) = call.lane else { continue };
            let Some(reply) = call.reply() else { continue };
            let Some(request) = log.request(index) else { continue };

            // If a request was answered twice, the harness continued with the later reply.
            let replies = replies_by_lane.entry(lane).or_default();
            replies.truncate(positions.advance(lane, &request));
            replies.push(reply);
        }

        Self { replies_by_lane, tools: manifest.steps.clone(), positions: Mutex::default() }
    }

    /// Returns the recorded reply for the position that `request` has in `lane`.
    ///
    /// The reply keeps its recorded usage, so that the harness compacts at the same point as
    /// before.
    fn choose_reply(&self, lane: Lane, request: &Request) -> Reply {
        let position =
            self.positions.lock().unwrap_or_else(PoisonError::into_inner).advance(lane, request);
        let recorded = self.replies_by_lane.get(&lane).and_then(|replies| replies.get(position));
        let mut reply = recorded.cloned().unwrap_or_else(|| Reply::saying(FALLBACK_REPLY));

        for part in &mut reply.parts {
            if let Part::ToolCall(call) = part
                && let Some(name) = self.find_offered_name(&call.name, request)
            {
                call.name = name.to_owned();
            }
        }
        reply
    }

    /// Returns the name under which `request` offers a recorded tool, which may have been renamed.
    fn find_offered_name(&self, recorded_name: &str, request: &Request) -> Option<&str> {
        let tool = self.tools.all().find(|tool| tool.names().any(|name| name == recorded_name))?;
        tool.offered_in(request)
    }
}

impl Responder for Recording {
    fn answer_completion(
        &self,
        completion: Arc<Completion>,
        request: BufferedRequest,
        call: OpenCall,
    ) -> BoxFuture<'_, HttpResponse> {
        Box::pin(async move {
            let mut reply = self.choose_reply(completion.lane, &completion.request);
            restore_namespaces(&mut reply, completion.endpoint.protocol, &request.json);
            let response = write_reply(&completion, reply, call.index());
            call.answer(response)
        })
    }
}

/// Gives each call the namespace in which `body` offers its tool, because a reply that was read from
/// a log has only the tool's own name. A name that several tools have is left as it is.
fn restore_namespaces(reply: &mut Reply, protocol: ModelProtocol, body: &Value) {
    let tools = offered_tools(protocol, body);
    for part in &mut reply.parts {
        let Part::ToolCall(call) = part else { continue };
        let mut namesakes = tools.iter().filter(|tool| tool.name == call.name);
        if let (Some(tool), None) = (namesakes.next(), namesakes.next())
            && tool.namespace.is_some()
        {
            *part = protocol.write_call(tool, call.id.clone(), call.arguments.clone());
        }
    }
}

/// This tracks how far each lane has come.
#[derive(Default)]
struct LanePositions {
    latest_by_lane: HashMap<Lane, LatestRequest>,
}

/// This describes the latest request in one lane.
struct LatestRequest {
    /// Positions are counted from 0.
    position: usize,
    messages: Vec<Message>,
}

impl LanePositions {
    /// Returns the position of `request` in `lane`. A request that is sent again keeps its
    /// position.
    fn advance(&mut self, lane: Lane, request: &Request) -> usize {
        // System prompts are not compared, because they hold values that change with every request.
        let mut messages = request.messages.clone();
        messages.retain(|message| message.role != Role::System);

        let position = match self.latest_by_lane.get(&lane) {
            None => 0,
            Some(latest) if latest.messages == messages => latest.position,
            Some(latest) => latest.position + 1,
        };
        self.latest_by_lane.insert(lane, LatestRequest { position, messages });
        position
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn build_request(system_text: &str, user_text: &str) -> Request {
        let messages = vec![
            Message { role: Role::System, parts: vec![Part::Text(system_text.into())] },
            Message { role: Role::User, parts: vec![Part::Text(user_text.into())] },
        ];
        Request { messages, ..Request::default() }
    }

    #[test]
    fn a_resent_request_keeps_its_position_and_each_lane_counts_separately() {
        let mut positions = LanePositions::default();
        assert_eq!(positions.advance(Lane::Main, &build_request("1", "a")), 0);
        assert_eq!(positions.advance(Lane::Main, &build_request("2", "a")), 0);
        assert_eq!(positions.advance(Lane::Side, &build_request("3", "b")), 0);
        assert_eq!(positions.advance(Lane::Main, &build_request("4", "b")), 1);
    }
}
