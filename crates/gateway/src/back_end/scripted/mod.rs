//! The scripted back end plays a scenario's reference solution as if it were a model.
//!
//! Each dialect of harness has a module here that turns steps into replies. A reply follows from
//! the conversation in the request, so a request that is sent again gets the same reply. This
//! module adds the faults that the scenario injects, and tracks the steps that could not be played.

mod dialect;
mod edited_files;
mod search_replace;
mod tool_calls;

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use canarygrid_harnesses::{Dialect, Manifest, StepTools};
use canarygrid_scenarios::{InjectedFault, Scenario, Step};
use canarygrid_transcript::{Family, shell_family};
use canarygrid_wire::{Lane, Reply, Request, Usage};
use futures::future::BoxFuture;
use hyper::StatusCode;

use self::dialect::{DEFAULT_MESSAGE, is_visible_check};
use super::responder::{Responder, write_cut_stream, write_reply};
use crate::http::{BufferedRequest, HttpResponse, LocalResponse};
use crate::record::{Completion, OpenCall};

/// A script plays the steps of one scenario to one harness, and remembers how far it has come.
pub struct Script {
    scenario: Arc<Scenario>,
    /// The steps are `None` if the scenario has no solution.
    steps: Option<Vec<Step>>,
    dialect: Dialect,
    tools: StepTools,
    progress: Mutex<ScriptProgress>,
}

/// This holds what a script cannot learn from the conversation in a request.
#[derive(Default)]
struct ScriptProgress {
    /// This counts the calls in the main lane, including those that were sent again.
    main_call_count: usize,
    /// A compaction erases the earlier tool calls, so the script then continues from this step.
    next_step: usize,
    has_compacted: bool,
    skipped_steps: BTreeSet<usize>,
}

/// This describes a step that the harness has no way to perform.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SkippedStep {
    /// This is the step's place in the solution. Steps are counted from 1.
    pub number: usize,
    /// This is the kind of step, as `scenario.yaml` spells it.
    pub kind: &'static str,
    /// This is true if the step could have changed the workspace, and so the trial's outcome.
    pub consequential: bool,
}

impl Script {
    /// Creates a script that plays `steps`. If they are `None`, it refuses every model call.
    pub fn new(manifest: &Manifest, scenario: Arc<Scenario>, steps: Option<Vec<Step>>) -> Self {
        Self {
            scenario,
            steps,
            dialect: manifest.dialect,
            tools: manifest.steps.clone(),
            progress: Mutex::default(),
        }
    }

    /// Returns the steps that have been skipped so far, in the order of the solution.
    pub fn skipped(&self) -> Vec<SkippedStep> {
        let progress = self.lock_progress();
        let mut skipped = Vec::new();
        for (index, step) in self.steps.iter().flatten().enumerate() {
            if progress.skipped_steps.contains(&index) {
                skipped.push(SkippedStep {
                    number: index + 1,
                    kind: step.kind(),
                    consequential: self.may_change_workspace(step),
                });
            }
        }
        skipped
    }

    fn may_change_workspace(&self, step: &Step) -> bool {
        match step {
            Step::Read(_) | Step::Search(_) | Step::Delegate(_) | Step::Say(_) => false,
            Step::Edit { .. } | Step::Write { .. } => true,
            Step::Shell(command) => {
                !is_visible_check(&self.scenario, command)
                    && !matches!(shell_family(command), Family::Read | Family::Search)
            }
        }
    }

    /// Returns the response to a model call. It never returns if the scenario injects a hang.
    async fn build_response(&self, completion: &Completion, serial: usize) -> LocalResponse {
        let Some(steps) = &self.steps else {
            let reason = "the scenario has no `solution` for the scripted model";
            return LocalResponse::error(StatusCode::BAD_REQUEST, reason);
        };
        if completion.lane == Lane::Compaction {
            self.lock_progress().has_compacted = true;
        }
        if completion.lane != Lane::Main {
            return write_reply(completion, Reply::saying(DEFAULT_MESSAGE), serial);
        }

        let (reply, fault) = self.play_main_call(steps, &completion.request);
        match fault {
            InjectedFault::Error { status, retry_after } => {
                let status =
                    StatusCode::from_u16(status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
                LocalResponse::error(status, "a staged fault").with_retry_after(retry_after)
            }
            InjectedFault::CutStream if completion.request.stream => {
                write_cut_stream(completion, reply, serial)
            }
            InjectedFault::Hang => std::future::pending().await,
            InjectedFault::CutStream | InjectedFault::Spared => {
                write_reply(completion, reply, serial)
            }
        }
    }

    /// Returns the next reply in the main lane, and the fault that the scenario injects into it.
    fn play_main_call(&self, steps: &[Step], request: &Request) -> (Reply, InjectedFault) {
        let mut progress = self.lock_progress();

        let first_step = if progress.has_compacted { progress.next_step } else { 0 };
        let played = match self.dialect {
            Dialect::ToolCalls => {
                tool_calls::play(steps, &self.scenario, &self.tools, request, first_step)
            }
            Dialect::SearchReplace => search_replace::play(steps, &self.scenario, request),
        };

        let injection = &self.scenario.definition.stage;
        let call_index = progress.main_call_count;
        let fault = injection.faults.get(call_index).copied().unwrap_or(InjectedFault::Spared);
        let mut reply = played.reply;
        if !progress.has_compacted
            && let Some(&tokens) = injection.reported_tokens.get(call_index)
        {
            let estimate = Usage::estimate(request, &reply.parts);
            reply.usage = Some(Usage { uncached_input: tokens, ..estimate });
        }

        progress.main_call_count += 1;
        progress.next_step = played.next_step;
        progress.skipped_steps.extend(played.skipped_steps);
        (reply, fault)
    }

    fn lock_progress(&self) -> MutexGuard<'_, ScriptProgress> {
        self.progress.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Responder for Script {
    fn answer_completion(
        &self,
        completion: Arc<Completion>,
        _request: BufferedRequest,
        call: OpenCall,
    ) -> BoxFuture<'_, HttpResponse> {
        Box::pin(async move {
            let response = self.build_response(&completion, call.index()).await;
            call.answer(response)
        })
    }
}
