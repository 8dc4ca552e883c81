//! This module decides when a provider that sends nothing has failed a call.
//!
//! A model may think for minutes before it sends anything. So a call fails only once the provider
//! has been silent for as long as the agent may run in all, because no agent can use such a reply.

use std::pin::pin;
use std::time::Duration;

use canarygrid_wire::CallFault;

use crate::stopwatch::Stopwatch;
use crate::tasks::TaskGroup;

/// A provider always gets this long, however short the agent's timeout is.
const SHORTEST_LIMIT: Duration = Duration::from_secs(3);
/// Once the agent has ended, the call goes on only to show whose fault that was.
const LONGEST_LIMIT_AFTER_AGENT: Duration = Duration::from_mins(5);

/// This times the provider's silence during one call.
pub(super) struct SilenceTimer {
    /// This has run since the provider last sent a part of its reply.
    silence: Stopwatch,
    limit: Duration,
    tasks: TaskGroup,
    agent_has_ended: bool,
}

impl SilenceTimer {
    /// Starts to time a call of an agent that may run for `agent_timeout`.
    pub(super) fn start(agent_timeout: Duration, tasks: TaskGroup) -> Self {
        let limit = agent_timeout.max(SHORTEST_LIMIT);
        Self { silence: Stopwatch::start(), limit, tasks, agent_has_ended: false }
    }

    /// Notes that the provider has sent a part of its reply.
    pub(super) fn restart(&mut self) {
        self.silence = Stopwatch::start();
    }

    /// Waits for `work`, or returns a fault if the provider has been silent for too long.
    ///
    /// `has_said_all` tells whether the provider has only left the connection open after its reply.
    pub(super) async fn wait_for<F: Future>(
        &mut self,
        work: F,
        has_said_all: impl Fn() -> bool,
    ) -> Result<F::Output, CallFault> {
        let mut work = pin!(work);
        loop {
            tokio::select! {
                biased;
                output = &mut work => return Ok(output),
                () = self.tasks.wait_until_closed(), if !self.agent_has_ended => {
                    self.agent_has_ended = true;
                    let longest =
                        if has_said_all() { SHORTEST_LIMIT } else { LONGEST_LIMIT_AFTER_AGENT };
                    self.limit = self.limit.min(longest);
                }
                () = self.silence.wait_until(self.limit) => {
                    let seconds = self.silence.elapsed().as_secs();
                    let cause = format!("the provider did not answer for {seconds}s");
                    return Err(CallFault::Provider(cause));
                }
            }
        }
    }
}

/// Returns whether `chunk` only keeps a stream's connection alive, and brings nothing of the reply.
pub(super) fn is_keep_alive(chunk: &[u8]) -> bool {
    String::from_utf8_lossy(chunk).lines().all(|line| {
        let line = line.trim();
        match line.strip_prefix("data:") {
            Some(data) => serde_json::from_str::<serde_json::Value>(data)
                .is_ok_and(|event| event["type"] == "ping" || event["type"] == "keepalive"),
            None => line.is_empty() || line.starts_with(':') || line.starts_with("event:"),
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comments_pings_and_white_space_are_no_part_of_a_reply() {
        assert!(is_keep_alive(b": PROCESSING\n\n \nevent: ping\ndata: {\"type\": \"ping\"}\n\n"));
        assert!(!is_keep_alive(b": PROCESSING\n\ndata: {\"choices\": []}\n\n"));
        assert!(!is_keep_alive(b"{\"id\": "));
    }
}
