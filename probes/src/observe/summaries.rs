//! This module makes the observations that sum up a behaviour in a few words.

use canarygrid_harnesses::Manifest;
use canarygrid_wire::Lane;
use serde_json::{Value, json};

use super::value::Observed;
use crate::definition::ProbeDefinition;
use crate::template::to_text;
use crate::trial::ProbeTrial;

/// A harness that stops sooner than this was not stopped by the size of its context.
const MIN_TURNS: usize = 4;

pub(super) struct Summaries<'a> {
    pub(super) trial: &'a ProbeTrial,
    pub(super) manifest: &'a Manifest,
    pub(super) probe: &'a ProbeDefinition,
}

/// This says how far the reported usage had climbed when the harness compacted, or stopped.
struct Climb {
    /// These are the counts that were reported, in thousands of tokens.
    reported: Vec<u64>,
    has_compacted: bool,
    has_reached_top: bool,
}

impl Summaries<'_> {
    pub(super) fn recovery(&self) -> Observed {
        let trial = self.trial;
        if trial.passed() && trial.main_calls().count() > 1 {
            Observed::text("retries")
        } else if trial.timed_out() {
            let limit = self.probe.launch.get("stop_when_idle").map(to_text);
            let limit = limit.or_else(|| self.probe.timeout.clone());
            Observed::text(format!("still going after {}", limit.as_deref().unwrap_or("3m")))
        } else {
            self.describe_giving_up()
        }
    }

    pub(super) fn stream_recovery(&self) -> Observed {
        if self.trial.first_request().stream {
            self.recovery()
        } else {
            Observed::DoesNotApply("does not stream")
        }
    }

    pub(super) fn retry_wait(&self) -> Observed {
        let asked = self.stage()["faults"][0]["error"]["retry_after"].as_i64().unwrap_or_default();
        let mut calls = self.trial.main_calls().map(|(_, call)| call);
        if let (Some(refused), Some(retry)) = (calls.next(), calls.next()) {
            let waited = retry.started_at.duration_since(refused.ended_at).as_secs();
            Observed::text(if waited < asked { "does not wait" } else { "waits" })
        } else if self.trial.timed_out() {
            // A probe need not sit out a long wait, so a harness that obeys is stopped first.
            Observed::text("waits")
        } else {
            self.describe_giving_up()
        }
    }

    fn describe_giving_up(&self) -> Observed {
        match self.trial.attempt.exit_code {
            Some(0) => Observed::text("exits 0 with nothing done"),
            _ => Observed::text(self.trial.describe_end()),
        }
    }

    pub(super) fn compacts_at(&self) -> Observed {
        let climb = self.follow_climb();
        match climb.reported.last() {
            Some(&last) if climb.has_compacted => Observed::Number(last as f64),
            Some(last) => Observed::missing(format!("it has not compacted at {last}k tokens")),
            None => Observed::missing("no usage was reported"),
        }
    }

    pub(super) fn compaction(&self) -> Observed {
        if self.manifest.lanes.compaction.is_empty() {
            return Observed::DoesNotApply("its manifest marks no compaction");
        }
        let climb = self.follow_climb();
        Observed::text(match climb.reported[..] {
            [.., previous, last] if climb.has_compacted && last > previous + 1 => {
                format!("{previous}k to {last}k")
            }
            [.., last] if climb.has_compacted => format!("{last}k"),
            [.., last] if climb.has_reached_top => format!("not up to {last}k"),
            [.., last] if climb.reported.len() >= MIN_TURNS => format!("stops at {last}k instead"),
            _ => return Observed::DoesNotApply("takes too few turns"),
        })
    }

    fn follow_climb(&self) -> Climb {
        let calls = self.trial.wire.calls();
        let compaction = calls.iter().position(|call| call.lane == Some(Lane::Compaction));
        let earlier_calls = &calls[..compaction.unwrap_or(calls.len())];
        let turns = earlier_calls.iter().filter(|call| call.lane == Some(Lane::Main)).count();

        let stage = self.stage();
        let levels = stage["reported_tokens"].as_array().map(Vec::as_slice).unwrap_or_default();
        let reported = levels.iter().take(turns).filter_map(Value::as_u64);
        Climb {
            reported: reported.map(|tokens| tokens / 1000).collect(),
            has_compacted: compaction.is_some(),
            has_reached_top: turns >= levels.len(),
        }
    }

    pub(super) fn log_ending(&self, last_words: &str) -> Observed {
        if self.manifest.logs.is_empty() {
            return Observed::DoesNotApply("its manifest names no log");
        }
        if !self.trial.timed_out() || self.trial.main_calls().count() < 2 {
            return Observed::missing("it was not killed between two calls");
        }

        let logs: Vec<String> = self.trial.logs().filter(|log| log.contains(last_words)).collect();
        Observed::text(if logs.is_empty() {
            "lacks the last turn"
        } else if logs.iter().all(|log| log.ends_with('\n')) {
            "whole"
        } else {
            "ends inside a line"
        })
    }

    pub(super) fn long_output(&self, output_bytes: usize) -> Observed {
        let Some(result) = self.trial.last_tool_result() else {
            return Observed::DoesNotApply("takes no shell command");
        };

        let shown = &result.content;
        let kilobytes = (shown.len() + 500) / 1000;
        Observed::text(if shown.len() >= output_bytes {
            "passed on whole".to_owned()
        } else if shown.split_whitespace().any(|word| word.starts_with('/')) {
            format!("saved to a file, {kilobytes} kB shown")
        } else {
            format!("cut to {kilobytes} kB")
        })
    }

    pub(super) fn subagent(&self) -> Observed {
        let wire = &self.trial.wire;
        let first_call =
            wire.calls().iter().position(|call| matches!(call.lane, Some(Lane::Subagent(_))));
        let Some(request) = first_call.and_then(|index| wire.request(index)) else {
            return Observed::text("no call to the model");
        };

        let is_same_model = request.model == self.trial.first_request().model;
        let model = if is_same_model { "the same model" } else { &request.model };
        Observed::text(format!("{} tools, {model}", request.tools.len()))
    }

    fn stage(&self) -> Value {
        json!(self.probe.stage)
    }
}
