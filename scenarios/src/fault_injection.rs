//! This module defines the faults that a scenario can make the scripted model inject.
//!
//! The gateway injects them. The doc comments on these types are the help that users see in their
//! editor.

use schemars::JsonSchema;
use serde::Deserialize;

/// This makes the scripted model misbehave, to show how a harness copes. It has no effect on a live
/// run or a replay.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "Stagecraft")]
#[non_exhaustive]
pub struct FaultInjection {
    /// The first entry applies to the first call of the main conversation, the second to the
    /// second, and so on. A call that the harness sends again counts as a new call.
    pub faults: Vec<InjectedFault>,
    /// The first replies of the main conversation report these counts of input tokens, one each,
    /// until the harness compacts the conversation.
    pub reported_tokens: Vec<u64>,
}

/// This says what happens to one call to the scripted model.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
#[schemars(rename = "StagedFault")]
pub enum InjectedFault {
    /// The call is answered as usual.
    Spared,
    /// The call is answered with an HTTP error.
    Error {
        /// This is the HTTP status, such as 429 or 500.
        status: u16,
        /// The `Retry-After` header asks the harness to wait for this many seconds.
        retry_after: Option<u32>,
    },
    /// A streamed reply breaks off inside its first block. A reply that is not streamed is sent
    /// whole.
    CutStream,
    /// The call is never answered.
    Hang,
}
