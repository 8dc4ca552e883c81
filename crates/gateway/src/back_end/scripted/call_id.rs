//! This module writes and reads the ids of the scripted model's tool calls.
//!
//! An id says which step the call belongs to. The harness sends it back in its next request, which
//! shows how far the script has come.

use std::fmt;

use canarygrid_wire::Request;

/// A place is the position of one step among all the steps of a scenario.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Place {
    /// This is 0 for the main conversation, 1 for the first subagent's, and so on.
    pub(super) conversation: usize,
    pub(super) turn: usize,
    /// This is the step's index in the solution of its turn.
    pub(super) step: usize,
    /// This is the index inside a `together`, and 0 for any other step.
    pub(super) member: usize,
}

impl Place {
    /// Returns whether both places are in the same turn of the same conversation.
    pub(super) fn shares_turn_with(self, other: Self) -> bool {
        (self.conversation, self.turn) == (other.conversation, other.turn)
    }
}

/// This says why a step makes a call.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum CallPurpose {
    /// The call performs the step.
    Step,
    /// The call searches for the step's tool.
    Load,
    /// The call waits for the step's command to end. Such calls are numbered from 1.
    Wait(usize),
}

/// This is written like `toolu_step_0003`, with a suffix for each further number that is not 0.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct CallId {
    pub(super) purpose: CallPurpose,
    pub(super) place: Place,
}

impl CallId {
    /// Returns `None` if `text` is not one of our ids.
    pub(super) fn parse(text: &str) -> Option<Self> {
        let mut words = text.strip_prefix("toolu_")?.split('_');
        let mut purpose = match words.next()? {
            "step" => CallPurpose::Step,
            "load" => CallPurpose::Load,
            "wait" => CallPurpose::Wait(0),
            _ => return None,
        };
        let mut place = Place { step: words.next()?.parse().ok()?, ..Place::default() };
        for word in words {
            let (letter, number) = word.split_at_checked(1)?;
            let number = number.parse().ok()?;
            match letter {
                "m" => place.member = number,
                "t" => place.turn = number,
                "s" => place.conversation = number,
                "w" => purpose = CallPurpose::Wait(number),
                _ => return None,
            }
        }
        Some(Self { purpose, place })
    }

    /// Returns our ids in `request`, in order. A request that continues a stored conversation holds
    /// a result without its call, so the ids of results count too.
    pub(super) fn list_in(request: &Request) -> impl Iterator<Item = Self> {
        request.parts().filter_map(|part| match part.to_tool_call() {
            Some(call) => Self::parse(&call.id),
            None => Self::parse(&part.to_tool_result()?.call_id),
        })
    }
}

impl fmt::Display for CallId {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Place { conversation, turn, step, member } = self.place;
        let (word, wait) = match self.purpose {
            CallPurpose::Step => ("step", 0),
            CallPurpose::Load => ("load", 0),
            CallPurpose::Wait(number) => ("wait", number),
        };
        write!(formatter, "toolu_{word}_{step:04}")?;
        for (letter, number) in [('m', member), ('t', turn), ('s', conversation), ('w', wait)] {
            if number > 0 {
                write!(formatter, "_{letter}{number}")?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_id_reads_back_as_it_was_written() {
        for bits in 0..16 {
            let [conversation, turn, step, member] = [1, 2, 4, 8].map(|bit| (bits & bit) * 7);
            for purpose in [CallPurpose::Step, CallPurpose::Load, CallPurpose::Wait(12)] {
                let id = CallId { purpose, place: Place { conversation, turn, step, member } };
                assert_eq!(CallId::parse(&id.to_string()), Some(id));
            }
        }
        for text in ["toolu_01A", "toolu_step_", "toolu_step_1_é", "call_step_0001"] {
            assert_eq!(CallId::parse(text), None);
        }
    }
}
