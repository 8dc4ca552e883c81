//! This module decides whether a model call cost anything, and how many tokens it used.

use canarygrid_wire::{CallFault, Reply, Request, Spend, Usage, UsageSource};
use hyper::StatusCode;

/// This says who wrote a response.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ResponseOrigin {
    /// The gateway wrote it, so any usage in it is not a provider's count of this request.
    Gateway,
    /// A provider wrote it.
    Provider,
}

/// Returns whether a provider bills for a model call that ended in this way.
pub(super) fn is_billed(status: Option<StatusCode>, fault: Option<&CallFault>) -> bool {
    match status {
        Some(status) => status.is_success(),
        // The provider may have started work on a call that we stopped waiting for.
        None => fault == Some(&CallFault::Abandoned),
    }
}

/// Returns what a billed call used, from the best source that is available.
pub(super) fn measure_spend(request: &Request, reply: &Reply, origin: ResponseOrigin) -> Spend {
    if origin == ResponseOrigin::Provider && reply.complete {
        return match reply.usage {
            Some(usage) => Spend { usage, source: UsageSource::Wire },
            None => Spend::UNKNOWN,
        };
    }

    let estimate = Usage::estimate(request, &reply.parts);
    let usage = match (origin, reply.usage) {
        // A reply that was cut short still cost money. The provider has counted its input, but may
        // not yet have counted all of its output.
        (ResponseOrigin::Provider, Some(reported)) => {
            Usage { output: reported.output.max(estimate.output), ..reported }
        }
        _ => estimate,
    };
    Spend { usage, source: UsageSource::Estimated }
}
