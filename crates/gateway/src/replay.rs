//! Serves a recording's replies by their position in each conversation, never by request hash.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use canarygrid_harnesses::{Manifest, StepTools};
use canarygrid_wire::{Lane, Message, Part, Reply, Request, Role, WireLog};

pub struct Recording {
    replies: HashMap<Lane, Vec<Reply>>,
    tools: StepTools,
    positions: Mutex<Positions>,
}

/// Where each conversation stands, with the request that brought it there.
#[derive(Default)]
struct Positions(HashMap<Lane, (usize, Vec<Message>)>);

impl Positions {
    /// A resent request stays where it was. System prompts are left out, as they hold nonces.
    fn advance(&mut self, lane: Lane, request: &Request) -> usize {
        let said: Vec<Message> = request
            .messages
            .iter()
            .filter(|message| message.role != Role::System)
            .cloned()
            .collect();
        let position =
            self.0.get(&lane).map_or(0, |(position, last)| position + usize::from(*last != said));
        self.0.insert(lane, (position, said));
        position
    }
}

impl Recording {
    pub fn new(manifest: &Manifest, log: &WireLog) -> Self {
        let mut replies: HashMap<Lane, Vec<Reply>> = HashMap::new();
        let mut positions = Positions::default();
        for (index, call) in log.calls().iter().enumerate() {
            if let (Some(lane), Some(reply), Some(request)) =
                (call.lane, call.reply(), log.request(index))
            {
                // Of two replies to one request, the harness went on with the later.
                let replies = replies.entry(lane).or_default();
                replies.truncate(positions.advance(lane, &request));
                replies.push(reply);
            }
        }
        Self { replies, tools: manifest.steps.clone(), positions: Mutex::default() }
    }

    /// The reply keeps its recorded usage, so the harness compacts where it did then.
    pub(crate) fn reply(&self, lane: Lane, request: &Request) -> Reply {
        let position =
            self.positions.lock().unwrap_or_else(PoisonError::into_inner).advance(lane, request);
        let recorded = self.replies.get(&lane).and_then(|replies| replies.get(position));
        let mut reply = recorded.cloned().unwrap_or_else(|| Reply::saying("Done."));
        for part in &mut reply.parts {
            if let Part::ToolCall(call) = part
                && let Some(renamed) =
                    self.tools.all().find(|tool| tool.names().any(|name| name == call.name))
                && let Some(offered) = renamed.offered_in(request)
            {
                call.name = offered.to_owned();
            }
        }
        reply
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_resent_request_keeps_its_position_and_lanes_count_apart() {
        let request = |nonce: &str, text: &str| {
            let message = |role, text: &str| Message { role, parts: vec![Part::Text(text.into())] };
            Request {
                messages: vec![message(Role::System, nonce), message(Role::User, text)],
                ..Request::default()
            }
        };
        let mut positions = Positions::default();
        let calls = [
            (Lane::Main, "1", "a"),
            (Lane::Main, "2", "a"),
            (Lane::Side, "3", "b"),
            (Lane::Main, "4", "b"),
        ];
        assert_eq!(
            calls.map(|(lane, nonce, text)| positions.advance(lane, &request(nonce, text))),
            [0, 0, 0, 1]
        );
    }
}
