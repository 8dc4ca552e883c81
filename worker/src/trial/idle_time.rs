//! This module simulates the idle time before a turn. It moves the clock of the agent's processes
//! and that of the wire log together, and finds out whether an agent's clock can be moved at all.

use std::time::Duration;

use canarygrid_gateway::Gateway;

use super::agent_sandbox::AgentSandbox;
use super::command_line::Argument;
use super::outcome::IGNORES_PRELOAD;
use crate::attempt_error::AttemptError;
use crate::sandbox::{CommandEnd, SandboxClock};

/// This script exits with [`STATIC_PROGRAM`] if its argument is one. It runs with the preloaded
/// library, so it fails to start in an image that cannot load that.
const CHECK_PROGRAM_SCRIPT: &str = r#"
command -v ldd >/dev/null && program=$(command -v -- "$1") && [ -r "$program" ] || exit 0
[ "$(head -c 2 "$program")" = '#!' ] || ldd "$program" | grep -q 'libc\.so' || exit 3"#;
const STATIC_PROGRAM: i32 = 3;

/// The idle time that has seemed to pass in one trial.
pub(super) struct IdleTime {
    /// This is absent if the scenario has no idle time.
    clock: Option<SandboxClock>,
    total_seconds: u64,
}

impl IdleTime {
    pub(super) fn new(clock: Option<SandboxClock>) -> Self {
        Self { clock, total_seconds: 0 }
    }

    /// Moves both clocks ahead by the whole seconds of `idle`.
    pub(super) fn pass(&mut self, idle: Duration, gateway: &Gateway) {
        if let Some(clock) = &self.clock {
            self.total_seconds += idle.as_secs();
            clock.set_ahead(self.total_seconds);
            gateway.skip_time(Duration::from_secs(idle.as_secs()));
        }
    }

    /// Returns whether the clocks have been moved.
    pub(super) fn has_passed(&self) -> bool {
        self.total_seconds > 0
    }
}

/// Returns why the clock of `program` cannot be moved, if that shows before any token is spent.
pub(super) async fn find_clock_problem(
    sandbox: &mut AgentSandbox<'_>,
    program: &str,
) -> Result<Option<String>, AttemptError> {
    if sandbox.clock().is_none() {
        return Ok(None);
    }
    let output = sandbox.run_script(CHECK_PROGRAM_SCRIPT, &[Argument::Manifest(program)]).await?;
    Ok(match output.end {
        CommandEnd::Exited(0) => None,
        CommandEnd::Exited(STATIC_PROGRAM) => Some(IGNORES_PRELOAD.to_owned()),
        _ => {
            Some(format!("`idle` needs an image with glibc 2.34 or later: {}", output.last_line()))
        }
    })
}
