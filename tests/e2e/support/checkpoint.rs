//! This module lets a test hold agents in the middle of their trials, so that it needs no sleep.
//!
//! An agent that reaches the checkpoint sends a request to a server of the test, through the
//! gateway's proxy. The server answers only when the test lets that agent pass.

use std::sync::{Arc, Condvar, Mutex};

use serde_json::json;

use crate::support::http::{self, HttpResponse};
use crate::support::project::Project;
use crate::support::wait::wait_until;

/// The gateway listens on this loopback port in every sandbox.
pub(crate) const GATEWAY_PORT: u16 = 7411;

/// A worker needs these flags to run an agent that stops at a checkpoint.
pub(crate) const ALLOW_CHECKPOINT: &str = "--allow egress,private-egress";

/// A place in an agent's script where it waits for the test. Agents pass in order of arrival.
pub(crate) struct Checkpoint {
    port: u16,
    queue: Arc<AgentQueue>,
}

/// The state that the test shares with the threads that hold the agents' requests.
#[derive(Default)]
struct AgentQueue {
    counts: Mutex<AgentCounts>,
    more_allowed: Condvar,
}

/// How many agents have arrived since the start, and how many of them may pass.
#[derive(Default)]
struct AgentCounts {
    arrived: usize,
    allowed: usize,
}

impl AgentQueue {
    /// Blocks until this agent may pass. That is at the end of the test at the latest.
    fn wait_for_turn(&self) {
        let mut counts = self.counts.lock().unwrap();
        counts.arrived += 1;
        let position = counts.arrived;
        while position > counts.allowed {
            counts = self.more_allowed.wait(counts).unwrap();
        }
    }
}

impl Checkpoint {
    /// Writes `agent.yaml` and the scenario `task`. The agent stops at the returned checkpoint,
    /// then writes the right answer, and then runs `script`.
    pub(crate) fn set_up(project: &Project, script: &str) -> Self {
        let queue = Arc::new(AgentQueue::default());
        let server_queue = Arc::clone(&queue);
        let port = http::serve(move |_| {
            server_queue.wait_for_turn();
            HttpResponse::bytes("")
        });
        let checkpoint = Self { port, queue };

        let wait = checkpoint.build_waiting_script();
        project.write_agent("agent.yaml", &format!("{wait}\necho ok > answer.txt\n{script}"));
        project.write_scenario(json!({"network": [format!("private:localhost:{port}")]}));
        checkpoint
    }

    fn build_waiting_script(&self) -> String {
        let host = format!("localhost:{}", self.port);
        format!(
            r"exec 3<>/dev/tcp/127.0.0.1/{GATEWAY_PORT}
            printf 'GET http://{host}/ HTTP/1.1\r\nhost: {host}\r\nconnection: close\r\n\r\n' >&3
            cat <&3 >/dev/null"
        )
    }

    /// Waits until `count` agents have arrived in all, counting those that have passed.
    #[track_caller]
    pub(crate) fn wait_for_arrivals(&self, count: usize) {
        wait_until(&format!("{count} agents have reached the checkpoint"), || {
            self.queue.counts.lock().unwrap().arrived >= count
        });
    }

    /// Lets the first `count` agents pass, counting those that have passed already.
    pub(crate) fn allow_first(&self, count: usize) {
        self.queue.counts.lock().unwrap().allowed = count;
        self.queue.more_allowed.notify_all();
    }

    /// Lets every agent pass from here on.
    pub(crate) fn allow_all(&self) {
        self.allow_first(usize::MAX);
    }
}

impl Drop for Checkpoint {
    fn drop(&mut self) {
        self.allow_all();
    }
}
