//! This module says where things are inside a trial's sandbox.

use canarygrid_scenarios::WORKSPACE;

use crate::sandbox::ScratchFolder;

/// This is the agent's home, unless a Harbor task's image has another for it.
pub(super) const AGENT_HOME: &str = "/home/agent";
/// This is the home of the success check and the completion gates.
pub(super) const GRADER_HOME: &str = "/home/grader";
/// The scenario's hidden tests are put here after the agent has ended.
pub(super) const HIDDEN_TESTS: &str = "/tests";
/// A Harbor task's tests write their reward into this folder.
pub(super) const VERIFIER_LOGS: &str = "/logs/verifier";

/// This folder holds the worker's own files, which the agent cannot change.
pub(super) const WORKER_FOLDER: &str = "/run/canarygrid";
/// This git repository holds snapshots of the workspace. The agent cannot reach it.
pub(super) const PRIVATE_REPOSITORY: &str = "/run/canarygrid/baseline";
/// This folder holds the scenario's files that an overlay replaced, while they are restored.
pub(super) const REPLACED_FILES: &str = "/run/canarygrid/replaced";
/// The success check can read the agent's last message from this file.
pub(super) const FINAL_MESSAGE_FILE: &str = "/run/canarygrid/final-message";
/// On the direct route, this file holds the certificate of the trial's own authority.
pub(super) const TRIAL_AUTHORITY: &str = "/run/canarygrid/authority.pem";
/// The reference solution is written to this file, but only if the manifest asks for it.
pub(super) const SOLUTION_SCRIPT: &str = "/run/canarygrid/solution.sh";

/// These are the only folders that are not read-only.
pub(super) const SCRATCH_FOLDERS: [ScratchFolder; 5] = [
    ScratchFolder { path: WORKSPACE, mode: 0o755 },
    ScratchFolder { path: "/home", mode: 0o755 },
    ScratchFolder { path: "/tmp", mode: 0o1777 },
    ScratchFolder { path: "/run", mode: 0o755 },
    ScratchFolder { path: HIDDEN_TESTS, mode: 0o755 },
];

/// These are all the places outside the workspace where the agent can write.
pub(super) const AGENT_WRITABLE_FOLDERS: [&str; 4] = ["/home", "/tmp", "/dev/shm", "/dev/mqueue"];
