//! This module defines a whole transcript, which ATIF calls a trajectory, and adds up its tokens.

use canarygrid_wire::{Bill, Lane, Mode, Spend, UsageSource};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::LEFT_OUT;
use super::step::{Speaker, Step};
use super::tool_call::ToolCall;
use super::unstored::{SessionFacts, Unstored};
use super::usage::{FinalMetrics, Metrics, ModelSpend};

const SCHEMA_VERSION: &str = "ATIF-v1.8";
/// ATIF requires an agent's version, so this word stands for one that is not known.
const UNKNOWN_VERSION: &str = "unknown";
/// A shorter session id, such as `test` or a redaction, may well be shared by other sessions.
const MIN_UNIQUE_ID_BYTES: usize = 32;

/// This is the transcript of one conversation with a model, with its subagents embedded in it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Trajectory {
    #[serde(default)]
    schema_version: String,
    /// This is the id that the harness gave the session.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session_id: Option<String>,
    /// This id tells apart the transcripts that are embedded in one parent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trajectory_id: Option<String>,
    /// This names the harness and its model.
    pub agent: Agent,
    /// These are the messages of this conversation alone, in order.
    pub steps: Vec<Step>,
    #[serde(skip_serializing_if = "Option::is_none")]
    final_metrics: Option<FinalMetrics>,
    /// These are the subagents and, from the wire, also the side calls and compactions.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub subagent_trajectories: Vec<Trajectory>,
    /// This holds what ATIF has no field for.
    #[serde(default, skip_serializing_if = "TrajectoryExtra::is_empty")]
    pub extra: TrajectoryExtra,
}

/// This is what canarygrid records about a transcript beyond ATIF's own fields.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct TrajectoryExtra {
    /// Only an embedded transcript that was built from the wire has a lane.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lane: Option<Lane>,
    /// This says where the durations of the tool calls came from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub duration_source: Option<UsageSource>,
    /// This is how long the agent ran.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub duration_ms: Option<u64>,
    /// This counts the compactions. It is `None` for a kind of record that never shows them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub compactions: Option<u64>,
    /// This is true if the record does not show where one reply ends and the next begins.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub steps_are_inferred: bool,
    /// This is true if the agent may have used tools that the record does not show.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub tool_calls_are_unknown: bool,
    /// These are the harness's own totals, subagents included. They replace the sum of the steps.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) reported_usage: Vec<ModelSpend>,
    /// This holds the details of `reported_usage`, if the log has any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) reported_bill: Option<Bill>,
    #[serde(skip)]
    pub(crate) facts: Unstored<SessionFacts>,
    /// Only an exported transcript names its trial.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trial: Option<TrialLabel>,
}

/// This says which trial an exported transcript records, so that it reads back as that trial.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TrialLabel {
    /// This is the trial table's `trial_id`.
    pub id: Option<String>,
    /// This is the name of the arm.
    pub arm: String,
    /// This is the name of the scenario.
    pub scenario: String,
    /// Trials are counted from 1.
    pub number: u32,
    /// This says where the model's replies came from.
    pub mode: Mode,
    /// This is the name of the trial's status, such as `passed`.
    pub outcome: String,
}

/// This names the harness that a transcript comes from.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Agent {
    /// This is the name of the harness, such as `claude-code`.
    pub name: String,
    /// This is the harness's version, or the word `unknown`.
    pub version: String,
    /// This is the model of every step that does not name its own.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model_name: Option<String>,
}

impl Trajectory {
    /// Creates a transcript with no steps.
    pub fn new(agent: Agent) -> Self {
        Self { schema_version: SCHEMA_VERSION.to_owned(), agent, ..Self::default() }
    }

    /// Creates the transcript of an agent that left no record, so that all it did is unknown.
    pub fn without_record(agent: Agent) -> Self {
        let mut transcript = Self::new(agent);
        transcript.add_step(Speaker::System, "The agent left no log that canarygrid can read.");
        transcript.extra.reported_usage = vec![ModelSpend { model: None, spend: Spend::UNKNOWN }];
        transcript.extra.steps_are_inferred = true;
        transcript.extra.tool_calls_are_unknown = true;
        transcript.extra.duration_source = Some(UsageSource::Unknown);
        transcript.update_totals();
        transcript
    }

    /// Appends a step, numbered as ATIF requires, and returns it.
    pub fn add_step(&mut self, source: Speaker, message: impl Into<String>) -> &mut Step {
        let step_id = self.steps.len() + 1;
        self.steps.push_mut(Step::new(step_id, source, message.into()))
    }

    /// Decides from its result whether a call failed, for each call that is not marked as failed.
    /// A harness may send a failed command's output as a success.
    pub fn mark_failures(&mut self, is_failure: &dyn Fn(&str) -> bool) {
        for step in &mut self.steps {
            for index in 0..step.tool_calls.len() {
                let call = &step.tool_calls[index];
                if call.extra.failed != Some(true)
                    && let Some(result) = step.result_of(call)
                {
                    let failed = (result != LEFT_OUT).then(|| is_failure(&result));
                    step.tool_calls[index].extra.failed = failed;
                }
            }
        }
        for subagent in &mut self.subagent_trajectories {
            subagent.mark_failures(is_failure);
        }
    }

    /// Returns this transcript's steps, and then those of everything embedded in it.
    pub fn all_steps(&self) -> Box<dyn Iterator<Item = &Step> + '_> {
        let embedded_steps = self.subagent_trajectories.iter().flat_map(Self::all_steps);
        Box::new(self.steps.iter().chain(embedded_steps))
    }

    /// Returns the tool calls of all steps, including those of subagents.
    pub fn all_tool_calls(&self) -> impl Iterator<Item = &ToolCall> {
        self.all_steps().flat_map(|step| &step.tool_calls)
    }

    /// Returns the last thing that the agent said to the user.
    pub fn final_message(&self) -> Option<String> {
        self.reply_texts().next_back()
    }

    /// Returns the session's id, if it is long enough to belong to no other session.
    pub fn unique_id(&self) -> Option<&str> {
        self.session_id.as_deref().filter(|id| id.len() >= MIN_UNIQUE_ID_BYTES)
    }

    /// Returns the time of the first step that has one.
    pub fn started_at(&self) -> Option<Timestamp> {
        self.steps.iter().find_map(Step::time)
    }

    /// Returns every amount that was spent, subagents included, with the model that it was spent on.
    pub fn spend_by_model(&self) -> Vec<ModelSpend> {
        if !self.extra.reported_usage.is_empty() {
            return self.extra.reported_usage.clone();
        }

        let mut amounts = Vec::new();
        for step in &self.steps {
            let Some(metrics) = &step.metrics else { continue };
            let model = self.find_model(step);
            let spend = metrics.spend();
            let Some(bill) = metrics.bill() else {
                amounts.push(ModelSpend { model: model.map(String::from), spend });
                continue;
            };
            for item in bill.with_model(model).items {
                let spend = Spend { usage: item.usage, ..spend };
                amounts.push(ModelSpend { model: item.model, spend });
            }
        }
        amounts.extend(self.subagent_trajectories.iter().flat_map(Self::spend_by_model));
        amounts
    }

    /// Returns all that was spent, subagents included.
    pub fn spend(&self) -> Spend {
        self.spend_by_model().iter().map(|amount| amount.spend).sum()
    }

    /// Returns all input tokens. A log that was cut short may show them although it lacks the
    /// output tokens.
    pub fn input_tokens(&self) -> Option<u64> {
        if let Some(usage) = self.spend().known() {
            return Some(usage.input());
        }

        self.add_up_steps(|metrics| metrics.prompt_tokens)
    }

    /// Returns the part of [`Self::input_tokens`] that was read from the provider's cache.
    pub fn cache_read_tokens(&self) -> Option<u64> {
        match self.spend().known() {
            Some(usage) => Some(usage.cache_read),
            None => self.add_up_steps(|metrics| metrics.cached_tokens),
        }
    }

    /// Returns whether a simulation gave the cache's reads and writes for all the tokens that are
    /// known. That also holds for an agent that never called a model.
    pub fn has_simulated_cache(&self) -> bool {
        let metrics = self.all_steps().filter_map(|step| step.metrics.as_ref());
        let mut known = metrics.filter(|metrics| metrics.spend().known().is_some());
        self.extra.reported_usage.is_empty() && known.all(Metrics::has_simulated_cache)
    }

    /// Returns every bill, subagents included, with the model that was requested. Returns `None` if
    /// any part of the spend is unknown.
    pub(crate) fn list_bills(&self) -> Option<Vec<(Option<&str>, Bill)>> {
        if let Some(bill) = &self.extra.reported_bill {
            return Some(vec![(None, bill.clone())]);
        }
        if !self.extra.reported_usage.is_empty() {
            return self.extra.reported_usage.iter().map(ModelSpend::to_bill).collect();
        }

        let mut bills = Vec::new();
        for step in &self.steps {
            if let Some(metrics) = &step.metrics {
                bills.push((self.find_model(step), metrics.bill()?));
            }
        }
        for subagent in &self.subagent_trajectories {
            bills.extend(subagent.list_bills()?);
        }
        Some(bills)
    }

    /// Sets the harness's own totals, subagents included. Each item must name its model.
    pub(crate) fn set_reported_bill(&mut self, bill: Bill) {
        let mut totals: Vec<ModelSpend> = Vec::new();
        for item in &bill.items {
            let spend = Spend { usage: item.usage, source: UsageSource::Harness };
            match totals.iter_mut().find(|total| total.model == item.model) {
                Some(total) => total.spend = total.spend + spend,
                None => totals.push(ModelSpend { model: item.model.clone(), spend }),
            }
        }
        self.extra.reported_usage = totals;
        self.extra.reported_bill = Some(bill);
    }

    /// Returns true if the model replied at all, here or in a subagent.
    pub(crate) fn has_replies(&self) -> bool {
        self.all_steps().any(Step::is_reply)
    }

    /// Returns the text of each reply in this conversation that is not blank.
    pub(crate) fn reply_texts(&self) -> impl DoubleEndedIterator<Item = String> {
        let replies = self.steps.iter().filter(|step| step.is_reply());
        replies.map(|step| step.message.text()).filter(|text| !text.trim().is_empty())
    }

    /// Recomputes ATIF's `final_metrics` from the steps.
    pub(crate) fn update_totals(&mut self) {
        self.final_metrics = Some(FinalMetrics::new(self.spend(), self.steps.len()));
    }

    fn find_model<'a>(&'a self, step: &'a Step) -> Option<&'a str> {
        step.model_name.as_deref().or(self.agent.model_name.as_deref())
    }

    /// Returns the sum of one count, or `None` if no step has metrics or if one lacks that count.
    fn add_up_steps(&self, count: fn(&Metrics) -> Option<u64>) -> Option<u64> {
        let mut total: Option<u64> = None;
        for metrics in self.all_steps().filter_map(|step| step.metrics.as_ref()) {
            total = Some(total.unwrap_or(0).saturating_add(count(metrics)?));
        }
        total
    }
}

impl TrajectoryExtra {
    fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

impl Agent {
    /// Names a harness. A version of `None` becomes the word `unknown`.
    pub fn new(name: &str, version: Option<&str>, model: Option<&str>) -> Self {
        Self {
            name: name.to_owned(),
            version: version.unwrap_or(UNKNOWN_VERSION).to_owned(),
            model_name: model.map(String::from),
        }
    }

    /// Returns the version, unless it is the word `unknown`.
    pub fn known_version(&self) -> Option<&str> {
        if self.version == UNKNOWN_VERSION { None } else { Some(&self.version) }
    }
}
