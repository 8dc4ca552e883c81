//! The scripted model: it plays a scenario's reference solution in the harness's own dialect.
//!
//! A reply depends only on the request, so a resent request gets the same one.

mod search_replace;
mod tool_calls;

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, PoisonError};

use canarygrid_harnesses::{Dialect, Manifest, StepTools};
use canarygrid_scenarios::{Scenario, Step};
use canarygrid_transcript::{Family, shell_family};
use canarygrid_wire::{Lane, Protocol, Reply, Usage};
use hyper::StatusCode;

use crate::recorder::OpenCall;
use crate::server::Answer;

pub struct Script {
    scenario: Arc<Scenario>,
    steps: Option<Vec<Step>>,
    dialect: Dialect,
    tools: StepTools,
    skipped: Mutex<BTreeSet<usize>>,
}

/// A step that the harness has no way to perform.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Skipped {
    /// Counted from 1.
    pub number: usize,
    pub kind: &'static str,
    /// Whether the step could have changed the workspace, and with it the outcome.
    pub consequential: bool,
}

/// A dialect's reply, with the indexes of the steps that it passed over.
struct Played {
    reply: Reply,
    skipped: Vec<usize>,
}

impl Script {
    pub fn new(manifest: &Manifest, scenario: Arc<Scenario>, steps: Option<Vec<Step>>) -> Self {
        Self {
            scenario,
            steps,
            dialect: manifest.dialect,
            tools: manifest.steps.clone(),
            skipped: Mutex::default(),
        }
    }

    pub fn skipped(&self) -> Vec<Skipped> {
        let skipped = self.skipped.lock().unwrap_or_else(PoisonError::into_inner);
        let describe = |(index, step): (usize, &Step)| Skipped {
            number: index + 1,
            kind: step.kind(),
            consequential: match step {
                Step::Read(_) | Step::Search(_) | Step::Say(_) => false,
                Step::Edit { .. } | Step::Write { .. } => true,
                Step::Shell(command) => {
                    !self.is_visible_check(command)
                        && !matches!(shell_family(command), Family::Read | Family::Search)
                }
            },
        };
        self.steps
            .iter()
            .flatten()
            .enumerate()
            .filter(|(index, _)| skipped.contains(index))
            .map(describe)
            .collect()
    }

    fn is_visible_check(&self, command: &str) -> bool {
        self.scenario
            .definition
            .test_command
            .as_deref()
            .is_some_and(|check| check.trim() == command.trim())
    }

    pub(crate) fn answer(&self, protocol: Protocol, call: &OpenCall) -> Answer {
        let (Some(steps), Some((lane, request))) = (&self.steps, &call.turn) else {
            return Answer::refusal(
                StatusCode::BAD_REQUEST,
                "the scenario has no `solution` for the scripted model",
            );
        };
        let mut reply = match lane {
            Lane::Main => {
                let played = match self.dialect {
                    Dialect::ToolCalls => tool_calls::play(steps, &self.tools, request),
                    Dialect::SearchReplace => search_replace::play(steps, self, request),
                };
                self.skipped.lock().unwrap_or_else(PoisonError::into_inner).extend(played.skipped);
                played.reply
            }
            Lane::Subagent(_) | Lane::Compaction | Lane::Side => Reply::saying("Done."),
        };
        reply.usage = Some(Usage::estimate(request, &reply.parts));
        Answer::ok(protocol.write_reply(request, &reply, call.index))
    }
}
