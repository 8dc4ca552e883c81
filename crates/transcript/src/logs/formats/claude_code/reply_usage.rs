//! This module decides what one reply used, from the events in which Claude Code repeats its usage.
//!
//! A provider starts a stream with a placeholder for the output count, and ends it with the true
//! count and the stop reason. Claude Code often logs a reply before that end has arrived.

use canarygrid_wire::{Bill, Spend, UsageSource};
use serde_json::Value;

use crate::atif::{Metrics, Step};
use crate::logs::placeholder::{cannot_be_true, may_be_placeholder};

/// This collects what the events of one reply say about its usage.
#[derive(Default)]
pub(super) struct ReplyUsage {
    bill: Option<Bill>,
    ending: Ending,
}

/// This says whether the log saw the end of the reply. A later variant overrides an earlier one.
#[derive(Default, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Ending {
    /// No event has the field for a stop reason.
    #[default]
    NotRecorded,
    NotSeen,
    Seen,
}

impl ReplyUsage {
    /// Takes in the `message` of one event. The largest counts are the latest.
    pub(super) fn update(&mut self, message: &Value) {
        let ending = match message.get("stop_reason") {
            None => Ending::NotRecorded,
            Some(Value::Null) => Ending::NotSeen,
            Some(_) => Ending::Seen,
        };
        self.ending = self.ending.max(ending);

        let size = |bill: &Bill| (bill.usage().output, bill.usage().input());
        let bill = Bill::from_anthropic_usage(&message["usage"]);
        if bill.as_ref().map(size) >= self.bill.as_ref().map(size) {
            self.bill = bill;
        }
    }

    /// Returns the metrics of `reply`, whose content must be complete.
    pub(super) fn into_metrics(self, reply: &Step, is_stream: bool) -> Metrics {
        let Some(bill) = self.bill else { return Spend::UNKNOWN.into() };
        let output = bill.usage().output;

        let (is_placeholder, source) = match self.ending {
            // A stream prints each block before the reply's output has been counted.
            _ if is_stream => (true, UsageSource::Harness),
            Ending::Seen => (false, UsageSource::Harness),
            Ending::NotRecorded => (cannot_be_true(output, reply), UsageSource::Harness),
            Ending::NotSeen if may_be_placeholder(output, reply) => (true, UsageSource::Harness),
            // Some releases log the true count without a stop reason, but nothing proves that.
            Ending::NotSeen => (false, UsageSource::Estimated),
        };
        let metrics = Metrics::from_bill(bill, source);
        if is_placeholder { metrics.without_output() } else { metrics }
    }
}
