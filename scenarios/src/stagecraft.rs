//! Ways for the scripted model to misbehave, so that a scenario can show how a harness copes.

use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
#[schemars(rename = "Stagecraft")]
pub struct FaultInjection {
    /// What befalls the main conversation's first calls, in order. A resent call counts anew.
    pub faults: Vec<InjectedFault>,
    /// The input tokens to report for its first calls, until the harness compacts.
    pub reported_tokens: Vec<u64>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
#[schemars(rename = "StagedFault")]
pub enum InjectedFault {
    /// The call is answered as usual.
    Spared,
    /// An HTTP error, with `retry_after` in seconds.
    Error { status: u16, retry_after: Option<u32> },
    /// A streamed reply ends inside its first block.
    CutStream,
    /// No answer ever comes.
    Hang,
}
