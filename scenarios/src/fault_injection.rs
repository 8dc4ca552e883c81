//! This module defines a scenario's `stage`: what the scripted model does beside playing the steps.
//!
//! The gateway carries it out. The doc comments on these types are the help that users see in their
//! editor.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer};

use crate::script_step::check_steps;
use crate::{GatewayRules, InjectedFault, ScriptFault, ScriptStep};

/// A delay is really waited for, so it may be no longer than this.
const MAX_DELAY: Duration = Duration::from_hours(1);
/// A scenario may have scripts for this many subagents.
const MAX_SUBAGENTS: usize = 100;

/// This makes the scripted model misbehave, to show how a harness copes. It has no effect on a live
/// run or a replay.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, remote = "Self")]
#[schemars(rename = "Stagecraft", !remote)]
#[non_exhaustive]
pub struct FaultInjection {
    /// These are the faults, with `Spared` for each that this type lacks. [`Self::main_faults`]
    /// returns them all.
    #[serde(skip)]
    pub faults: Vec<InjectedFault>,
    /// The first entry applies to the first call of the main conversation, the second to the
    /// second, and so on. A call that the harness sends again counts as a new call.
    #[serde(rename = "faults")]
    extended_faults: Vec<ScriptFault>,
    /// The first replies of the main conversation report these counts of input tokens, one each,
    /// until the harness compacts the conversation.
    pub reported_tokens: Vec<u64>,
    /// This is the answer when the harness asks for a summary, to compact the conversation.
    pub summary: Option<String>,
    /// The first entry is played to the first subagent, the second to the second, and so on. Any
    /// other subagent says "Done."
    pub subagents: Vec<SubagentScript>,
    /// The scripted model refuses the calls that break these rules, as a strict gateway would.
    pub gateway: Option<GatewayRules>,
}

/// This is what the scripted model does in the conversation of one subagent.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct SubagentScript {
    /// The subagent takes these steps. Its last `say` is its answer.
    pub solution: Vec<ScriptStep>,
    /// The subagent's first call is answered after this long, such as `5s`.
    #[serde(with = "humantime_serde")]
    #[schemars(with = "String")]
    pub delay: Duration,
    /// The first entry applies to the subagent's first call, the second to its second, and so on.
    pub faults: Vec<ScriptFault>,
}

impl<'de> Deserialize<'de> for FaultInjection {
    /// Reads the fields, and keeps the extended faults only if `faults` cannot hold them.
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut stage = Self::deserialize(deserializer)?;
        let faults = stage.extended_faults.iter().map(ScriptFault::to_injected);
        stage.faults = faults.clone().map(|fault| fault.unwrap_or(InjectedFault::Spared)).collect();
        if faults.flatten().count() == stage.faults.len() {
            stage.extended_faults.clear();
        }
        Ok(stage)
    }
}

impl FaultInjection {
    /// Returns the fault for each call of the main conversation, in order.
    pub fn main_faults(&self) -> Vec<ScriptFault> {
        if self.extended_faults.is_empty() {
            return self.faults.iter().copied().map(ScriptFault::from).collect();
        }
        self.extended_faults.clone()
    }

    /// Returns whether the stage has anything that the first release cannot read.
    pub(crate) fn is_extended(&self) -> bool {
        !self.extended_faults.is_empty()
            || self.summary.is_some()
            || !self.subagents.is_empty()
            || self.gateway.is_some()
    }

    /// Checks the stage, and describes the first problem in a message for the user.
    pub(crate) fn check(&self) -> Result<(), String> {
        check_faults("stage.faults", &self.extended_faults)?;
        if self.subagents.len() > MAX_SUBAGENTS {
            return Err(format!("`stage.subagents` may hold at most {MAX_SUBAGENTS} scripts"));
        }
        for (index, subagent) in self.subagents.iter().enumerate() {
            subagent
                .check()
                .map_err(|problem| format!("`stage.subagents`, entry {}: {problem}", index + 1))?;
        }
        self.gateway.as_ref().map_or(Ok(()), GatewayRules::check)
    }
}

impl SubagentScript {
    fn check(&self) -> Result<(), String> {
        check_steps("solution", &self.solution)?;
        check_delay(self.delay)?;
        check_faults("faults", &self.faults)
    }
}

fn check_faults(field: &str, faults: &[ScriptFault]) -> Result<(), String> {
    for (index, fault) in faults.iter().enumerate() {
        let result = match fault {
            ScriptFault::Delay(delay) => check_delay(*delay),
            ScriptFault::Error { status, .. } if !(200..600).contains(status) => {
                Err(format!("{status} is no HTTP status; give one such as 429 or 500"))
            }
            _ => Ok(()),
        };
        result.map_err(|problem| format!("`{field}`, fault {}: {problem}", index + 1))?;
    }
    Ok(())
}

fn check_delay(delay: Duration) -> Result<(), String> {
    if delay > MAX_DELAY {
        return Err("`delay` is over an hour; shorten it, or use the fault `hang`".to_owned());
    }
    Ok(())
}
