//! The scripted back end plays a scenario's reference solution as if it were a model.
//!
//! Each dialect of harness has a module here that turns steps into replies. A reply follows from
//! the conversation in the request, so a request that is sent again gets the same reply. This
//! module chooses the steps and the fault for each call, and reports the steps that were skipped.

mod call_id;
mod code_mode;
mod dialect;
mod edited_files;
mod faults;
mod progress;
mod search_replace;
mod step_calls;
mod strict_gateway;
mod thinking;
mod tool_calls;
mod toolbox;
mod turns;

use std::iter;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use canarygrid_harnesses::{Dialect, Manifest, StepTools};
use canarygrid_scenarios::{Scenario, ScriptFault, ScriptStep, Step};
use canarygrid_transcript::{Family, shell_family};
use canarygrid_wire::{Lane, ModelEndpoint, Reply, Usage};
use futures::future::BoxFuture;
use hyper::StatusCode;
use serde_json::Value;

use self::call_id::Place;
use self::dialect::{Cue, DEFAULT_MESSAGE, PlayedReply, is_visible_check};
use self::progress::{MAIN_CONVERSATION, ScriptProgress};
use self::toolbox::Toolbox;
use super::responder::{Responder, make_up_answer, write_reply};
use crate::http::{BufferedRequest, HttpResponse, LocalResponse};
use crate::record::{Completion, OpenCall, SubagentTools};

/// A script plays the steps of one scenario to one harness, and remembers how far it has come.
pub struct Script {
    scenario: Arc<Scenario>,
    /// The main conversation is followed by the subagents'. There are none without a solution.
    conversations: Vec<ConversationScript>,
    dialect: Dialect,
    tools: StepTools,
    subagent_tools: SubagentTools,
    progress: Mutex<ScriptProgress>,
}

/// This is what the scripted model does in one conversation.
struct ConversationScript {
    /// There is one list of steps for each turn.
    turns: Vec<Vec<ScriptStep>>,
    /// There is one fault for each call.
    faults: Vec<ScriptFault>,
    first_call_delay: Duration,
}

/// This describes a step that the harness has no way to perform.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SkippedStep {
    /// This is the step's place in the solution, or in its subagent's. Steps are counted from 1,
    /// through all turns.
    pub number: usize,
    /// This is the kind of step, as `scenario.yaml` spells it.
    pub kind: &'static str,
    /// This is true if the step could have changed the workspace, and so the trial's outcome.
    pub consequential: bool,
}

impl Script {
    /// Creates a script that plays `steps` in the first turn. If they are `None`, it refuses every
    /// model call.
    pub fn new(manifest: &Manifest, scenario: Arc<Scenario>, steps: Option<Vec<Step>>) -> Self {
        let turns = steps.map(|steps| vec![steps.into_iter().map(ScriptStep::Basic).collect()]);
        Self::with_turns(manifest, scenario, turns)
    }

    /// Creates a script that plays one list of steps in each turn, as
    /// [`Definition::script`](canarygrid_scenarios::Definition::script) returns them. If they are
    /// `None`, it refuses every model call.
    pub fn with_turns(
        manifest: &Manifest,
        scenario: Arc<Scenario>,
        turns: Option<Vec<Vec<ScriptStep>>>,
    ) -> Self {
        let definition = &scenario.definition;
        let mut conversations = Vec::new();
        if let Some(mut turns) = turns {
            turns.resize(definition.turns.len() + 1, Vec::new());
            let faults = definition.stage.main_faults();
            let main = ConversationScript { turns, faults, first_call_delay: Duration::ZERO };
            let subagents = definition.stage.subagents.iter().map(|subagent| ConversationScript {
                turns: vec![subagent.solution.clone()],
                faults: subagent.faults.clone(),
                first_call_delay: subagent.delay,
            });
            conversations.extend(iter::once(main).chain(subagents));
        }
        Self {
            conversations,
            dialect: manifest.dialect,
            tools: manifest.steps.clone(),
            subagent_tools: SubagentTools::new(manifest),
            progress: Mutex::new(ScriptProgress::new(definition)),
            scenario,
        }
    }

    /// Returns the steps that have been skipped so far, in the order of the solution.
    pub fn skipped(&self) -> Vec<SkippedStep> {
        self.lock_progress().skipped_steps.iter().map(|place| self.describe_skip(place)).collect()
    }

    /// Returns the steps that the harness's dialect has no way to perform, before any is played.
    pub fn predict_skipped(&self) -> Vec<SkippedStep> {
        let (Dialect::SearchReplace, Some(main)) = (self.dialect, self.conversations.first())
        else {
            return Vec::new();
        };
        let places = main.turns.iter().enumerate().flat_map(|(turn, steps)| {
            let start = Place { turn, ..Place::default() };
            search_replace::list_unplayable_steps(&self.scenario, steps, start)
        });
        places.map(|place| self.describe_skip(&place)).collect()
    }

    fn describe_skip(&self, place: &Place) -> SkippedStep {
        let turns = &self.conversations[place.conversation].turns;
        let earlier_steps: usize = turns[..place.turn].iter().map(Vec::len).sum();
        let step = &turns[place.turn][place.step].members()[place.member];
        SkippedStep {
            number: earlier_steps + place.step + 1,
            kind: step.kind(),
            consequential: self.excuses_failure(step),
        }
    }

    /// Returns whether a trial that fails without `step` says nothing about the harness.
    fn excuses_failure(&self, step: &ScriptStep) -> bool {
        match step {
            ScriptStep::Basic(Step::Edit { .. } | Step::Write { .. }) => true,
            ScriptStep::Basic(Step::Shell(command)) => {
                !is_visible_check(&self.scenario, command)
                    && !matches!(shell_family(command), Family::Read | Family::Search)
            }
            // If a harness has tools and lacks the one that the scenario names, that is a loss.
            ScriptStep::Call(_) => self.dialect != Dialect::ToolCalls,
            _ => false,
        }
    }

    /// Answers a model call. It never returns if the scenario injects a hang.
    async fn answer(&self, completion: &Completion, body: &Value, call: OpenCall) -> HttpResponse {
        let conversation = match completion.lane {
            Lane::Main => MAIN_CONVERSATION,
            Lane::Subagent(number) if number + 1 < self.conversations.len() => number + 1,
            lane => {
                let mut text = DEFAULT_MESSAGE;
                if lane == Lane::Compaction {
                    self.lock_progress().note_compaction(&completion.request);
                    text = self.scenario.definition.stage.summary.as_deref().unwrap_or(text);
                }
                let response = write_reply(completion, Reply::saying(text), call.index());
                return call.answer(response);
            }
        };

        let (call_index, start) =
            self.lock_progress().begin_call(conversation, &completion.request);
        let played = self.play(completion, body, call_index, start);

        let script = &self.conversations[conversation];
        let fault = script.faults.get(call_index).unwrap_or(&ScriptFault::Spared);
        if call_index == 0 && !script.first_call_delay.is_zero() {
            tokio::time::sleep(script.first_call_delay).await;
        }
        faults::wait_out(fault).await;

        if faults::delivers_reply(fault, completion) {
            self.lock_progress().note_delivery(start, &played, &completion.request);
            for prompt in &played.subagent_prompts {
                call.remember_subagent(prompt);
            }
        }
        faults::answer(call, completion, played.reply, fault)
    }

    /// Returns the reply to the call with this index in its conversation.
    fn play(
        &self,
        completion: &Completion,
        body: &Value,
        call_index: usize,
        start: Place,
    ) -> PlayedReply {
        let request = &completion.request;
        let turns = &self.conversations[start.conversation].turns;
        let cue =
            Cue { scenario: &self.scenario, subagent_tools: &self.subagent_tools, turns, start };
        let mut played = match self.dialect {
            Dialect::ToolCalls => {
                let toolbox = Toolbox::new(completion.endpoint.protocol, request, body);
                tool_calls::play(&cue, &self.tools, &toolbox)
            }
            Dialect::SearchReplace => search_replace::play(&cue, request),
        };

        let mut progress = self.lock_progress();
        progress.note_skipped_steps(start, &played);
        if start.conversation == MAIN_CONVERSATION
            && !progress.has_compacted
            && let Some(&tokens) = self.scenario.definition.stage.reported_tokens.get(call_index)
        {
            let estimate = Usage::estimate(request, &played.reply.parts);
            played.reply.usage = Some(Usage { uncached_input: tokens, ..estimate });
        }
        played
    }

    fn find_refusal(
        &self,
        request: &BufferedRequest,
        completion: Option<&Completion>,
    ) -> Option<LocalResponse> {
        let rules = self.scenario.definition.stage.gateway.as_ref()?;
        strict_gateway::find_refusal(rules, request, completion)
    }

    fn lock_progress(&self) -> MutexGuard<'_, ScriptProgress> {
        self.progress.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Responder for Script {
    fn answer_completion(
        &self,
        completion: Arc<Completion>,
        request: BufferedRequest,
        call: OpenCall,
    ) -> BoxFuture<'_, HttpResponse> {
        Box::pin(async move {
            if self.conversations.is_empty() {
                let reason = "the scenario has no `solution` for the scripted model";
                return call.refuse(StatusCode::BAD_REQUEST, reason);
            }
            match self.find_refusal(&request, Some(&completion)) {
                Some(refusal) => call.answer(refusal),
                None => self.answer(&completion, &request.json, call).await,
            }
        })
    }

    fn answer_query(
        &self,
        endpoint: ModelEndpoint,
        request: BufferedRequest,
        call: OpenCall,
    ) -> BoxFuture<'_, HttpResponse> {
        let refusal = self.find_refusal(&request, None);
        let response = refusal.unwrap_or_else(|| make_up_answer(&endpoint, &request));
        Box::pin(async move { call.answer(response) })
    }
}
