//! This module holds what the server and the back end of one gateway share.

use canarygrid_wire::CallError;
use tokio::sync::SetOnce;

use crate::budget::Halt;
use crate::options::GatewayOptions;
use crate::record::Recorder;
use crate::stopwatch::Stopwatch;
use crate::tasks::TaskGroup;

/// This is the state of one trial's gateway.
pub(crate) struct GatewayContext {
    pub(crate) options: GatewayOptions,
    pub(crate) recorder: Recorder,
    pub(crate) tasks: TaskGroup,
    /// This shows how much time the agent has had.
    pub(crate) stopwatch: Stopwatch,
    /// This is set when the budget first refuses a call, which tells the worker to stop the agent.
    pub(crate) halt: SetOnce<Halt>,
    /// This is set when the provider refuses its key, which tells the worker to stop the agent.
    pub(crate) key_refusal: SetOnce<CallError>,
}
