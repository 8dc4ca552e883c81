//! This module decides whether a model call cost anything, and how many tokens it used.

use canarygrid_wire::{Bill, CallFault, Reply, Request, Spend, Usage, UsageSource};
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

/// This is what one billed call used.
pub(super) struct Measurement {
    /// The wire log holds this.
    pub(super) spend: Spend,
    /// The budget counts this. It is an estimate when the spend is unknown, so that a cap still holds.
    pub(super) bill: Bill,
}

/// Returns what a billed call used, from the best source that is available. `reported` is the bill
/// in the response.
pub(super) fn measure_call(
    request: &Request,
    reply: &Reply,
    reported: Option<Bill>,
    origin: ResponseOrigin,
) -> Measurement {
    let (bill, source) = match (origin, reported) {
        (ResponseOrigin::Provider, Some(bill)) if reply.complete => (bill, UsageSource::Wire),
        // A reply that was cut short still cost money. The provider has counted its input, but may
        // not yet have counted all of its output.
        (ResponseOrigin::Provider, Some(bill)) => {
            let counted = bill.usage();
            let output = counted.output.max(Usage::estimate(request, &reply.parts).output);
            (bill.fit_to(Usage { output, ..counted }), UsageSource::Estimated)
        }
        (ResponseOrigin::Provider, None) => {
            let bill = Usage::estimate_uncounted(request, reply).into();
            if reply.complete {
                return Measurement { spend: Spend::UNKNOWN, bill };
            }
            (bill, UsageSource::Estimated)
        }
        (ResponseOrigin::Gateway, _) => {
            (Usage::estimate(request, &reply.parts).into(), UsageSource::Estimated)
        }
    };
    Measurement { spend: Spend { usage: bill.usage(), source }, bill }
}

#[cfg(test)]
mod tests {
    use canarygrid_wire::ModelProtocol;
    use serde_json::json;

    use super::*;

    #[test]
    fn a_call_with_no_counted_input_is_unknown_and_the_budget_counts_an_estimate() {
        let protocol = ModelProtocol::OpenaiChat;
        let request = json!({"messages": [{"content": "four".repeat(500)}]});
        let usage = json!({"prompt_tokens": 0, "completion_tokens": 70});
        let response = json!({"choices": [{"message": {}}], "usage": usage}).to_string();

        let measured = measure_call(
            &protocol.read_request(&request),
            &protocol.read_reply(&response),
            protocol.read_summary(&response).bill,
            ResponseOrigin::Provider,
        );

        assert_eq!(measured.spend, Spend::UNKNOWN);
        assert_eq!(
            measured.bill.usage(),
            Usage { uncached_input: 500, output: 70, ..Usage::default() }
        );
    }
}
