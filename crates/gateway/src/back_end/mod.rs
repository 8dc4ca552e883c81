//! The back end is the third stage. It answers a call from a script, a recording or a provider.
//!
//! Each back end has its own module and implements [`Responder`]. A gateway has at most one.

mod live;
mod replay;
mod responder;
mod scripted;

use std::sync::Arc;

use self::live::LiveBackEnd;
pub use self::replay::Recording;
pub(crate) use self::responder::Responder;
pub use self::scripted::{Script, SkippedStep};
use crate::budget::Meter;
use crate::context::GatewayContext;
use crate::provider::Provider;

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
        context: &Arc<GatewayContext>,
    ) -> Option<Arc<dyn Responder>> {
        match self {
            Self::Scripted(script) => Some(script),
            Self::Live(provider, meter) => {
                Some(Arc::new(LiveBackEnd::new(provider, meter, Arc::clone(context))))
            }
            Self::Replay(recording) => Some(Arc::new(*recording)),
            Self::Absent => None,
        }
    }
}
