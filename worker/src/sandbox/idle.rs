//! This module notices that a command has stopped calling its model.

use std::time::Duration;

use canarygrid_gateway::Gateway;
use canarygrid_wire::Lane;

const POLL_INTERVAL: Duration = Duration::from_millis(100);

/// Waits for a new call of the main conversation, and then until no model call has arrived for
/// `timeout`. A harness may be slow to start, so the time before that call does not count.
pub(super) async fn wait_until_idle(gateway: &Gateway, timeout: Duration) {
    let count_calls = |is_counted: fn(Lane) -> bool| {
        gateway.inspect_calls(|calls| {
            calls.iter().filter(|call| call.lane.is_some_and(is_counted)).count()
        })
    };

    let is_main = |lane| lane == Lane::Main;
    let earlier_main_calls = count_calls(is_main);
    while count_calls(is_main) == earlier_main_calls {
        tokio::time::sleep(POLL_INTERVAL).await;
    }

    let stopwatch = gateway.stopwatch();
    let mut seen_calls = 0;
    let mut last_call_at = stopwatch.elapsed();
    loop {
        let calls = count_calls(|_| true);
        if calls != seen_calls {
            seen_calls = calls;
            last_call_at = stopwatch.elapsed();
        } else if stopwatch.elapsed().saturating_sub(last_call_at) >= timeout {
            return;
        }
        tokio::time::sleep(POLL_INTERVAL).await;
    }
}
