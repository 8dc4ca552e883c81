//! Where things are inside a trial's sandbox.

use canarygrid_scenarios::WORKSPACE;

pub(super) const AGENT_HOME: &str = "/home/agent";
pub(super) const GRADER_HOME: &str = "/home/grader";
pub(super) const HIDDEN_TESTS: &str = "/tests";
/// The starting commit, kept where the agent cannot touch it.
pub(super) const BASELINE: &str = "/run/canarygrid/baseline";
pub(super) const FINAL_MESSAGE: &str = "/run/canarygrid/final-message";
/// Written only for a manifest that asks for it.
pub(super) const SOLUTION: &str = "/run/canarygrid/solution.sh";

/// The only folders that are not read-only, with their modes.
pub(super) const SCRATCH: [(&str, u32); 5] = [
    (WORKSPACE, 0o755),
    ("/home", 0o755),
    ("/tmp", 0o1777),
    ("/run", 0o755),
    (HIDDEN_TESTS, 0o755),
];

/// Everywhere else that the agent can write.
pub(super) const OUTSIDE_WORKSPACE: [&str; 4] = ["/home", "/tmp", "/dev/shm", "/dev/mqueue"];
