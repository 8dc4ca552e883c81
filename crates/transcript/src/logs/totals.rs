//! This module divides a total that a harness reports among the calls that its log shows.
//!
//! The total has the true counts, but only the calls show how long each context was, and which
//! options it ran with.

use canarygrid_wire::{BillItem, Usage};

/// This is one call in a log.
pub(super) struct LoggedCall {
    pub(super) item: BillItem,
    /// This measures the call's reply, in any unit.
    pub(super) reply_size: usize,
}

/// Returns items that add up to `total`: one for each call, and one for what no call explains.
/// Output that the calls lack is shared among them by the size of their replies.
pub(super) fn itemize_total(mut total: BillItem, calls: Vec<LoggedCall>) -> Vec<BillItem> {
    let sum = |count: fn(&BillItem) -> u64| {
        calls.iter().map(|call| count(&call.item)).fold(0, u64::saturating_add)
    };
    let logged: Usage = calls.iter().map(|call| call.item.usage).sum();
    let logged_1h = sum(|item| item.cache_write_1h);
    let Some(unexplained) = subtract(total.usage, logged).filter(|_| !calls.is_empty()) else {
        total.cache_write_1h = total.cache_write_1h.max(logged_1h).min(total.usage.cache_write);
        return vec![total];
    };
    let mut rest = total;
    rest.usage = unexplained;
    rest.cache_write_1h =
        rest.cache_write_1h.saturating_sub(logged_1h).min(unexplained.cache_write);
    rest.web_searches = rest.web_searches.saturating_sub(sum(|item| item.web_searches));

    let total_size: usize = calls.iter().map(|call| call.reply_size).sum();
    let mut items = Vec::new();
    for LoggedCall { mut item, reply_size } in calls {
        let share = u128::from(unexplained.output) * reply_size as u128 / total_size.max(1) as u128;
        item.usage.output += share as u64;
        rest.usage.output -= share as u64;
        items.push(item);
    }
    items.push(rest);
    items
}

fn subtract(total: Usage, part: Usage) -> Option<Usage> {
    Some(Usage {
        uncached_input: total.uncached_input.checked_sub(part.uncached_input)?,
        cache_read: total.cache_read.checked_sub(part.cache_read)?,
        cache_write: total.cache_write.checked_sub(part.cache_write)?,
        output: total.output.checked_sub(part.output)?,
    })
}
