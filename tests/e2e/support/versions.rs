//! This module pins everything that the tests install from a public package index.
//!
//! A test that CI runs takes its versions from here, so that no vendor's release can make it fail.
//! Only ignored tests may ask a public index for `latest`.

/// This Claude Code sets no reasoning effort, and leaves side calls out of its session log.
pub(crate) const CLAUDE_CODE_2_1_59: &str = "claude-code@2.1.59";

/// No package on the index carries this Claude Code, although some carry earlier and later ones.
pub(crate) const CLAUDE_CODE_NOT_ON_THE_INDEX: &str = "claude-code@2.1.60";

/// This Claude Code asks for medium effort, and refuses to edit a file that only `cat` has read.
pub(crate) const CLAUDE_CODE_2_1_71: &str = "claude-code@2.1.71";

/// Public live runs of this Claude Code show its cache hits. Only ignored tests install it.
pub(crate) const CLAUDE_CODE_2_1_77: &str = "claude-code@2.1.77";

/// This Claude Code sends a longer prompt than 2.1.59, and allows more output tokens than 2.1.71.
pub(crate) const CLAUDE_CODE_2_1_92: &str = "claude-code@2.1.92";

/// This Claude Code accepts an edit to a file that only `cat` has read.
pub(crate) const CLAUDE_CODE_2_1_123: &str = "claude-code@2.1.123";

/// This is the oldest Claude Code that is tested. Only ignored tests install it.
pub(crate) const CLAUDE_CODE_2_1_1: &str = "claude-code@2.1.1";

/// This is the newest Claude Code that is pinned. Only ignored tests install it.
pub(crate) const CLAUDE_CODE_2_1_358: &str = "claude-code@2.1.358";

/// Aider's package pins all of its own dependencies.
pub(crate) const AIDER: &str = "aider@0.86.2";

/// This is the older of two Codex releases that offer different tools.
pub(crate) const OLD_CODEX: &str = "codex@0.133.0";

/// This is the newer of two Codex releases that offer different tools.
pub(crate) const NEW_CODEX: &str = "codex@0.169.0";

/// The newer Codex gives this model its tools only in code mode.
pub(crate) const CODE_MODE_MODEL: &str = "gpt-6-sol";

/// These Copilot releases differ in their output limit and their temperature.
pub(crate) const OLD_COPILOT: &str = "copilot@1.0.21";
pub(crate) const NEW_COPILOT: &str = "copilot@1.0.64-0";

/// Vibe's package pins all of its own dependencies.
pub(crate) const VIBE: &str = "vibe@3.0.1";

/// This takes minutes to install, and pins few of its dependencies. Only ignored tests install it.
pub(crate) const OPENHANDS: &str = "openhands@1.16.0";

/// This is the release of Cursor's SDK whose events our reader follows.
pub(crate) const CURSOR_SDK: &str = "cursor-sdk@1.1.0";

/// Returns the part of an arm such as `aider@0.86.2` that follows the `@`.
pub(crate) fn version_of(arm: &str) -> &str {
    arm.split_once('@').unwrap().1
}

/// Returns a pin for every package that the manual's mini-swe-agent manifest installs.
///
/// That harness accepts the newest release of most of its dependencies, and one has broken it.
pub(crate) fn mini_swe_agent_pins() -> Vec<&'static str> {
    let lines = include_str!("mini-swe-agent-pins.txt").lines();
    lines.filter(|line| !line.starts_with('#')).collect()
}
