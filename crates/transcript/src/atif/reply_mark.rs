//! This module reduces a reply to a few numbers, so that its copies can be found among months of
//! logs without keeping them in memory.

use std::hash::{DefaultHasher, Hash, Hasher};

use super::step::Step;
use super::unstored::ReplyId;

/// This says how far an equal mark shows that two replies are the same one.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum MarkKind {
    Random,
    Repeatable,
    Position,
    /// The log gives the reply no id, so only its content can be compared.
    NoId,
}

/// A mark is the same for every copy of a reply. It is valid only within one run of the program.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct ReplyMark {
    pub(crate) kind: MarkKind,
    pub(crate) id: u64,
    pub(crate) content: u64,
}

impl ReplyMark {
    /// Returns the mark of a step, or `None` if the model did not write the step.
    pub(crate) fn of(step: &Step) -> Option<Self> {
        if !step.is_reply() {
            return None;
        }
        let id = &step.facts.0.id;
        let kind = match id {
            Some(ReplyId::Random(_)) => MarkKind::Random,
            Some(ReplyId::Repeatable(_)) => MarkKind::Repeatable,
            Some(ReplyId::Position(_)) => MarkKind::Position,
            None => MarkKind::NoId,
        };
        Some(Self { kind, id: hash(id), content: hash_content(step) })
    }

    /// Returns the part of the mark that all copies share. A random id is enough on its own, and the
    /// content of its copies may differ if one was cut short.
    pub(crate) fn key(self) -> (u64, u64) {
        if self.kind == MarkKind::Random { (self.id, 0) } else { (self.id, self.content) }
    }
}

/// The output count is left out, because one copy may hold only a placeholder for it.
fn hash_content(step: &Step) -> u64 {
    let input = step.metrics.as_ref().and_then(|metrics| metrics.prompt_tokens);
    let calls: Vec<_> =
        step.tool_calls.iter().map(|call| (&call.function_name, &call.arguments)).collect();
    hash(&(input, step.message.text(), calls))
}

pub(crate) fn hash(value: &impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
