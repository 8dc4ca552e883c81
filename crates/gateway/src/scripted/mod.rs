//! The scripted model: it plays a scenario's reference solution in the harness's own dialect.
//!
//! A reply follows from the conversation in the request, so a resent request gets the same one.

mod files;
mod search_replace;
mod tool_calls;

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use canarygrid_harnesses::{Dialect, Manifest, StepTools};
use canarygrid_scenarios::{InjectedFault, Scenario, Step};
use canarygrid_transcript::{Family, shell_family};
use canarygrid_wire::{Lane, Protocol, Reply, Request, Usage};
use hyper::StatusCode;

use crate::answer::Answer;

pub struct Script {
    scenario: Arc<Scenario>,
    steps: Option<Vec<Step>>,
    dialect: Dialect,
    tools: StepTools,
    progress: Mutex<Progress>,
}

#[derive(Default)]
struct Progress {
    main_calls: usize,
    /// A compaction erases the conversation's own record of how far it had come.
    resume_from: usize,
    compacted: bool,
    skipped: BTreeSet<usize>,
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
    next_step: usize,
}

impl Script {
    pub fn new(manifest: &Manifest, scenario: Arc<Scenario>, steps: Option<Vec<Step>>) -> Self {
        Self {
            scenario,
            steps,
            dialect: manifest.dialect,
            tools: manifest.steps.clone(),
            progress: Mutex::default(),
        }
    }

    pub fn skipped(&self) -> Vec<Skipped> {
        let skipped = &self.progress().skipped;
        let describe = |(index, step): (usize, &Step)| Skipped {
            number: index + 1,
            kind: step.kind(),
            consequential: match step {
                Step::Read(_) | Step::Search(_) | Step::Delegate(_) | Step::Say(_) => false,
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

    fn progress(&self) -> MutexGuard<'_, Progress> {
        self.progress.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) async fn answer(
        &self,
        protocol: Protocol,
        lane: Lane,
        request: &Request,
        serial: usize,
    ) -> Answer {
        let Some(steps) = &self.steps else {
            return Answer::error(
                StatusCode::BAD_REQUEST,
                "the scenario has no `solution` for the scripted model",
            );
        };
        if lane != Lane::Main {
            self.progress().compacted |= lane == Lane::Compaction;
            return Answer::reply(protocol, request, Reply::saying("Done."), serial);
        }
        let (reply, fault) = self.play(steps, request);
        let mut answer = Answer::reply(protocol, request, reply, serial);
        match fault {
            InjectedFault::Error { status, retry_after } => {
                let status =
                    StatusCode::from_u16(status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
                answer = Answer { retry_after, ..Answer::error(status, "a staged fault") };
            }
            InjectedFault::CutStream if request.stream => {
                let events = answer.body.split_inclusive("\n\n");
                let first_content = events
                    .clone()
                    .position(|event| event.contains("delta") || event.contains(".added"));
                answer.body =
                    events.take(first_content.map_or(1, |position| position + 1)).collect();
            }
            InjectedFault::Hang => std::future::pending().await,
            InjectedFault::CutStream | InjectedFault::Spared => {}
        }
        answer
    }

    fn play(&self, steps: &[Step], request: &Request) -> (Reply, InjectedFault) {
        let mut progress = self.progress();
        let Played { mut reply, skipped, next_step } = match self.dialect {
            Dialect::ToolCalls => tool_calls::play(
                steps,
                self,
                request,
                if progress.compacted { progress.resume_from } else { 0 },
            ),
            Dialect::SearchReplace => search_replace::play(steps, self, request),
        };
        let stage = &self.scenario.definition.stage;
        if let Some(&tokens) =
            stage.reported_tokens.get(progress.main_calls).filter(|_| !progress.compacted)
        {
            reply.usage =
                Some(Usage { uncached_input: tokens, ..Usage::estimate(request, &reply.parts) });
        }
        let fault = stage.faults.get(progress.main_calls).copied().unwrap_or(InjectedFault::Spared);
        progress.main_calls += 1;
        progress.resume_from = next_step;
        progress.skipped.extend(skipped);
        (reply, fault)
    }
}
