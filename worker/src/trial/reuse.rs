//! This module passes a container from one scripted trial to the next, if their scenarios allow it.
//!
//! Starting a container costs about half as much as a probe does. A container's system is read-only,
//! so a trial can leave nothing in it but processes, sockets, and files in its scratch folders.

use canarygrid_gateway::PORT;
use canarygrid_store::Failure;
use canarygrid_wire::Mode;

use super::outcome::GradedOutcome;
use super::paths::{AGENT_WRITABLE_FOLDERS, SCRATCH_FOLDERS};
use super::prepare::PreparedTrial;
use crate::sandbox::{Sandbox, SandboxError, UserId};

/// The kernel lists a container's TCP sockets in these files.
const SOCKET_TABLES: [&str; 2] = ["/proc/1/net/tcp", "/proc/1/net/tcp6"];

/// Returns an empty sandbox that an earlier trial of the same submission has left for this one.
pub(super) fn take_spare(trial: &PreparedTrial<'_>) -> Option<Sandbox> {
    trial.inputs.spare_sandboxes.take(&name_kind(trial)?)
}

/// Empties the trial's sandbox and keeps it for a later trial, or else removes it.
pub(super) async fn release(
    trial: &PreparedTrial<'_>,
    mut sandbox: Sandbox,
    outcome: &GradedOutcome,
) {
    // Docker remembers that a container ran out of memory, and a later trial would be blamed.
    let ran_out_of_memory =
        matches!(outcome, GradedOutcome::Failed(failure) if failure.reason == Failure::OutOfMemory);
    if let Some(kind) = name_kind(trial)
        && !ran_out_of_memory
        && matches!(empty(&mut sandbox).await, Ok(true))
    {
        trial.inputs.spare_sandboxes.keep(kind, sandbox);
    }
}

/// Names all that differs between the containers of one run. Returns `None` if the trial needs a
/// container of its own.
fn name_kind(trial: &PreparedTrial<'_>) -> Option<String> {
    let may_share = trial.scenario.definition.launch.reuses_container
        && trial.plan.mode == Mode::Scripted
        && trial.scenario.harbor.is_none();
    let bundle = trial.bundle.as_ref().map_or("", |volume| &volume.name);
    may_share.then(|| format!("{} {bundle}", trial.image.info.id))
}

/// Removes all that a trial has left, and returns whether the sandbox is now as good as new.
async fn empty(sandbox: &mut Sandbox) -> Result<bool, SandboxError> {
    sandbox.end_spared_processes();
    for folder in AGENT_WRITABLE_FOLDERS {
        sandbox.empty_folder(folder);
    }
    for folder in &SCRATCH_FOLDERS {
        sandbox.empty_folder(folder.path);
        sandbox.make_folder(folder.path, UserId::ROOT, folder.mode);
    }

    // A closed connection holds its port for a minute, in which no new server can listen there.
    for path in SOCKET_TABLES {
        for table in sandbox.read_files(path).await? {
            if has_other_sockets(&String::from_utf8_lossy(&table.bytes)) {
                return Ok(false);
            }
        }
    }
    Ok(true)
}

/// Returns whether one of the kernel's tables has a socket that is neither end of a connection to
/// the gateway.
fn has_other_sockets(table: &str) -> bool {
    let gateway_port = format!(":{PORT:04X} ");
    table.lines().skip(1).any(|row| !row.contains(&gateway_port))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_gateways_sockets_may_stay() {
        let table = |local: u16, remote: u16| {
            format!(
                "sl local_address rem_address st\n0: 0100007F:{local:04X} 0100007F:{remote:04X} 06\n"
            )
        };

        assert!(!has_other_sockets(&table(PORT, 0)));
        assert!(!has_other_sockets(&table(40_000, PORT)));
        assert!(has_other_sockets(&table(9000, 40_000)));
    }
}
