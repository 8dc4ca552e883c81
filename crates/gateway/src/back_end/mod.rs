//! The back end is the third stage. It answers a call from a script, a recording or a provider.
//!
//! Each back end has its own module and implements [`Responder`]. A gateway has at most one.

mod live;
mod replay;
mod responder;
mod scripted;

use std::sync::Arc;

use canarygrid_clock::Clock;
use tokio::sync::SetOnce;

use self::live::LiveBackEnd;
pub use self::replay::Recording;
pub(crate) use self::responder::Responder;
pub use self::scripted::{Script, SkippedStep};
use crate::budget::{Halt, Meter};
use crate::provider::Provider;
use crate::tasks::TaskGroup;

/// The back end says where a gateway's replies come from.
pub enum BackEnd {
    /// The gateway plays a scenario's reference solution.
    Scripted(Arc<Script>),
    /// The gateway forwards each call to the provider, and charges it to the meter.
    Live(Provider, Arc<Meter>),
    /// The gateway serves the replies that an earlier attempt recorded.
    Replay(Box<Recording>),
    /// The gateway refuses model calls, and is only a proxy.
    Absent,
}

impl BackEnd {
    /// Returns the code that answers calls for this back end, or `None` if it is absent.
    pub(crate) fn into_responder(
        self,
        tasks: &TaskGroup,
        halt: &Arc<SetOnce<Halt>>,
        clock: Clock,
    ) -> Option<Arc<dyn Responder>> {
        match self {
            Self::Scripted(script) => Some(script),
            Self::Live(provider, meter) => Some(Arc::new(LiveBackEnd {
                provider,
                meter,
                tasks: tasks.clone(),
                halt: Arc::clone(halt),
                clock,
            })),
            Self::Replay(recording) => Some(Arc::new(*recording)),
            Self::Absent => None,
        }
    }
}
