//! This module follows the main conversation from one turn to the next.
//!
//! One request cannot show its turn: a compaction erases earlier prompts, a harness may lose them
//! when it resumes, and two turns may have the same prompt. So the tracker remembers the turn, and
//! moves on when a later turn's prompt arrives.

use std::iter;

use canarygrid_scenarios::Definition;
use canarygrid_wire::{Message, Request, Role};

use crate::record::Prompt;

/// A turn tracker knows which turn the main conversation is in.
pub(super) struct TurnTracker {
    prompts: Vec<Prompt>,
    /// Turns are counted from 0.
    turn: usize,
    /// These are the messages of the request that got the turn's last reply, once there is one.
    answered_messages: Option<Vec<Message>>,
}

impl TurnTracker {
    pub(super) fn new(definition: &Definition) -> Self {
        let later_prompts = definition.turns.iter().map(|turn| &turn.prompt);
        let prompts = iter::once(&definition.prompt).chain(later_prompts);
        Self {
            prompts: prompts.map(|prompt| Prompt::new(prompt)).collect(),
            turn: 0,
            answered_messages: None,
        }
    }

    /// Returns the turn of `request`. Requests must be given in the order in which they arrived.
    pub(super) fn follow(&mut self, request: &Request) -> usize {
        let mut later_turns = self.turn + 1..self.prompts.len();
        if let Some(turn) = later_turns.rfind(|&turn| self.begins(turn, request)) {
            self.turn = turn;
            self.answered_messages = None;
        }
        self.turn
    }

    /// Notes that the reply to `request` has ended the current turn.
    pub(super) fn end_turn(&mut self, request: &Request) {
        self.answered_messages = Some(without_instructions(request).cloned().collect());
    }

    fn begins(&self, turn: usize, request: &Request) -> bool {
        let prompt = &self.prompts[turn];
        let mut new_messages =
            without_instructions(request).rev().take_while(|message| message.role == Role::User);

        if turn == self.turn + 1
            && let Some(answered) = &self.answered_messages
        {
            let is_sent_again = without_instructions(request).eq(answered);
            return !is_sent_again && new_messages.any(|message| prompt.is_in(&message.text()));
        }
        // A turn can end in an error, or be a command that the harness runs without the model. A
        // prompt that is not due yet needs better evidence.
        !self.prompts[..turn].iter().any(|earlier| earlier.contains(prompt))
            && new_messages.any(|message| prompt.is_surely_in(message))
    }
}

/// System prompts are left out, because they hold values that change with every request.
fn without_instructions(request: &Request) -> impl DoubleEndedIterator<Item = &Message> {
    request.messages.iter().filter(|message| message.role != Role::System)
}
