//! This module describes one agent for each protocol, so that a test can play the same story to all.

use std::thread;
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::agent::StockAgent;
use crate::support::project::Project;
use crate::support::provider::{MockProtocol, MockReply};
use crate::support::versions::{CLAUDE_CODE_2_1_123, NEW_CODEX};

/// An agent gets this long in a test that does not wait for its timeout.
pub(crate) const AMPLE_TIMEOUT: Duration = Duration::from_mins(2);

/// An agent that runs live against the mock provider.
#[derive(Debug, Clone, Copy)]
pub(crate) enum LiveAgent {
    ClaudeCode,
    Codex,
    Stock,
}

impl LiveAgent {
    pub(crate) const REAL: [Self; 2] = [Self::ClaudeCode, Self::Codex];
    pub(crate) const ALL: [Self; 3] = [Self::ClaudeCode, Self::Codex, Self::Stock];

    /// Runs `test` for each of `agents`, side by side.
    pub(crate) fn test_each(agents: &[Self], test: impl Fn(Self) + Sync) {
        let test = &test;
        thread::scope(|scope| {
            for &agent in agents {
                let named_thread = thread::Builder::new().name(format!("{agent:?}"));
                named_thread.spawn_scoped(scope, move || test(agent)).unwrap();
            }
        });
    }

    /// Creates a project with the scenario `task`, which has the given timeout.
    pub(crate) fn create_project(timeout: Duration) -> Project {
        let project = Project::with_docker();
        let stock_agent = StockAgent { stream: true, ..StockAgent::default() };
        project.write_agent("agent.yaml", &stock_agent.to_script());
        project.write_scenario(json!({"timeout": format!("{}s", timeout.as_secs())}));
        project
    }

    /// Returns the command that runs the agent on `task`, in the folder `run`.
    pub(crate) fn run_command(self) -> String {
        let arm = match self {
            Self::ClaudeCode => CLAUDE_CODE_2_1_123,
            Self::Codex => NEW_CODEX,
            Self::Stock => "agent.yaml",
        };
        format!("run --arm {arm} --scenario task --out run")
    }

    /// Returns a timeout that is short, but several times what the agent needs for a few calls on
    /// a busy machine.
    pub(crate) fn short_timeout(self) -> Duration {
        match self {
            Self::ClaudeCode | Self::Codex => Duration::from_secs(50),
            Self::Stock => Duration::from_secs(25),
        }
    }

    pub(crate) fn protocol(self) -> MockProtocol {
        match self {
            Self::ClaudeCode => MockProtocol::AnthropicMessages,
            Self::Codex => MockProtocol::OpenaiResponses,
            Self::Stock => MockProtocol::OpenaiChat,
        }
    }

    /// Returns the reply that makes the agent run a shell command.
    pub(crate) fn shell_call(self, command: &str) -> MockReply {
        match self {
            Self::ClaudeCode => MockReply::tool_call("Bash", json!({"command": command})),
            Self::Codex => MockReply::tool_call("exec_command", json!({"cmd": command})),
            Self::Stock => MockReply::bash(command),
        }
    }
}

/// Returns the record of every attempt in the folder `run`, in the order of their folders.
pub(crate) fn read_attempts(project: &Project) -> Vec<Value> {
    let files = project.find_files("run", "attempt.json");
    files.iter().map(|file| project.read_json(file.to_str().unwrap())).collect()
}
