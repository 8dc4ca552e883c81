//! This module puts a transcript together from parts that may overlap, and takes copied replies out.

use std::collections::HashSet;

use canarygrid_wire::{Bill, Spend};

use super::reply_mark::{MarkKind, ReplyMark};
use super::trajectory::Trajectory;
use super::unstored::LinkedFile;
use super::usage::ModelSpend;
use crate::time::millis_between;

impl Trajectory {
    /// Embeds a subagent, without the replies that it repeats from this transcript. If a copy of it
    /// already exists, the one with more replies stays.
    pub fn embed(&mut self, mut subagent: Self) {
        let had_replies = subagent.has_replies();
        let known = KnownReplies::of(self);
        subagent.remove_replies(&|mark| known.contains(mark));
        if had_replies && !subagent.has_replies() {
            return;
        }

        let embedded = &mut self.subagent_trajectories;
        match embedded.iter_mut().find(|known| known.is_same_subagent(&subagent)) {
            Some(copy) if copy.count_replies() < subagent.count_replies() => *copy = subagent,
            Some(_) => {}
            None => embedded.push(subagent),
        }
        self.update_totals();
    }

    /// Embeds the transcript that was read from a file to which this one links.
    ///
    /// A total in either file may or may not cover the other file, so the result has the largest
    /// of the totals and of the sum of the parts.
    pub fn embed_linked(&mut self, link: &LinkedFile, mut part: Self) {
        let mut totals = vec![self.take_total_over_steps()];
        if link.is_continuation {
            totals.push(part.take_total_over_steps());
        }
        part.trajectory_id = Some(link.path.clone());
        let own_total = std::mem::take(&mut self.extra.reported_usage);
        self.extra.reported_bill = None;
        self.embed(part);

        let is_own_spend_unknown = own_total.iter().any(|total| total.spend.known().is_none());
        totals.push(own_total.clone());
        for total in totals {
            let spend: Spend = total.iter().map(|amount| amount.spend).sum();
            if spend.usage.input() > self.spend().usage.input() {
                self.extra.reported_usage = total;
            }
        }
        if is_own_spend_unknown && self.extra.reported_usage.is_empty() {
            self.extra.reported_usage = own_total;
        }
        self.update_totals();
    }

    /// Adds another session of the same trial, all of whose spend and time come on top of this one's.
    pub fn append_session(&mut self, mut other: Self) {
        if !self.extra.reported_usage.is_empty() {
            self.extra.reported_bill = self.merge_bills(&other);
            self.extra.reported_usage.extend(other.spend_by_model());
        }
        let durations = self.extra.duration_ms.zip(other.extra.duration_ms);
        self.extra.duration_ms = durations.map(|(own, other)| own.saturating_add(other));

        other.trajectory_id = Some(format!("session-{}", self.subagent_trajectories.len() + 2));
        self.subagent_trajectories.push(other);
        self.update_totals();
    }

    /// Removes each reply for which `is_copy` is true, with the messages that led to it, here and
    /// in every subagent.
    pub(crate) fn remove_replies(&mut self, is_copy: &dyn Fn(ReplyMark) -> bool) {
        if !self.all_steps().filter_map(ReplyMark::of).any(is_copy) {
            return;
        }
        self.subagent_trajectories.retain_mut(|subagent| {
            let had_replies = subagent.has_replies();
            subagent.remove_replies(is_copy);
            subagent.has_replies() || !had_replies
        });

        let mut kept = Vec::new();
        let mut messages_before_reply = Vec::new();
        let mut copied_compactions = None;
        for step in std::mem::take(&mut self.steps) {
            match ReplyMark::of(&step) {
                None => messages_before_reply.push(step),
                Some(mark) if is_copy(mark) => {
                    messages_before_reply.clear();
                    copied_compactions = Some(step.facts.0.earlier_compactions);
                }
                Some(_) => {
                    kept.append(&mut messages_before_reply);
                    kept.push(step);
                }
            }
        }
        kept.append(&mut messages_before_reply);
        self.steps = kept;

        if let Some(copied_compactions) = copied_compactions {
            self.describe_remaining_steps(copied_compactions);
        }
        self.update_totals();
    }

    /// Brings up to date everything that was derived from steps that have been removed.
    fn describe_remaining_steps(&mut self, copied_compactions: u64) {
        for (index, step) in self.steps.iter_mut().enumerate() {
            step.step_id = index + 1;
        }
        if let Some(reply) = self.steps.iter().find(|step| step.is_reply()) {
            if let Some(version) = &reply.facts.0.version {
                self.agent.version.clone_from(version);
            }
            if reply.model_name.is_some() {
                self.agent.model_name.clone_from(&reply.model_name);
            }
        }

        let times =
            self.started_at().zip(self.extra.facts.0.ended_at).filter(|(start, end)| start < end);
        self.extra.duration_ms = times.and_then(|(start, end)| millis_between(start, end));
        if let Some(compactions) = &mut self.extra.compactions {
            *compactions = compactions.saturating_sub(copied_compactions);
        }
    }

    /// Removes and returns the reported total, if the steps have counts of their own.
    fn take_total_over_steps(&mut self) -> Vec<ModelSpend> {
        if self.steps.iter().all(|step| step.metrics.is_none()) {
            return Vec::new();
        }
        self.extra.reported_bill = None;
        std::mem::take(&mut self.extra.reported_usage)
    }

    /// Returns one bill for two transcripts, or `None` if the spend of either is unknown.
    fn merge_bills(&self, other: &Self) -> Option<Bill> {
        let mut merged = Bill::default();
        for (model, bill) in self.list_bills()?.into_iter().chain(other.list_bills()?) {
            merged.items.extend(bill.with_model(model).items);
        }
        Some(merged)
    }

    fn count_replies(&self) -> usize {
        self.all_steps().filter(|step| step.is_reply()).count()
    }

    fn is_same_subagent(&self, other: &Self) -> bool {
        if self.trajectory_id == other.trajectory_id {
            return true;
        }
        // Claude Code's stream and its files name one subagent differently, but not its calls.
        if let (Some(own), Some(other)) =
            (self.all_tool_calls().next(), other.all_tool_calls().next())
            && own.tool_call_id == other.tool_call_id
            && own.arguments == other.arguments
        {
            return true;
        }

        let find_first_mark = |transcript: &Self| transcript.all_steps().find_map(ReplyMark::of);
        let (Some(own), Some(other)) = (find_first_mark(self), find_first_mark(other)) else {
            return false;
        };
        if own.kind == MarkKind::NoId || other.kind == MarkKind::NoId {
            return own.content == other.content;
        }
        own.kind == MarkKind::Random && own.id == other.id
    }
}

/// These are the replies of a transcript that a subagent's log may repeat.
#[derive(Default)]
struct KnownReplies {
    keys: HashSet<(u64, u64)>,
    contents: HashSet<u64>,
    contents_without_id: HashSet<u64>,
}

impl KnownReplies {
    fn of(parent: &Trajectory) -> Self {
        let mut known = Self::default();
        for mark in parent.steps.iter().filter_map(ReplyMark::of) {
            known.keys.insert(mark.key());
            known.contents.insert(mark.content);
            if mark.kind == MarkKind::NoId {
                known.contents_without_id.insert(mark.content);
            }
        }
        known
    }

    fn contains(&self, mark: ReplyMark) -> bool {
        if mark.kind == MarkKind::NoId {
            return self.contents.contains(&mark.content);
        }
        self.keys.contains(&mark.key()) || self.contents_without_id.contains(&mark.content)
    }
}
