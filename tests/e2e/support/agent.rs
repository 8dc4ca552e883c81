//! This module provides the stock agent, which tests use where they need no real harness.
//!
//! The agent is the Python program in `agent.py`. Like a real agent, it offers a tool to the model,
//! runs the calls that the model makes, and sends back their results.

use serde::Serialize;

/// The settings of the stock agent, which decide what it sends to the model.
#[derive(Serialize)]
pub(crate) struct StockAgent {
    /// This is the system prompt.
    pub(crate) instructions: String,
    pub(crate) temperature: u8,
    /// If this is true, the agent asks for a streamed reply, and does not ask for its usage.
    pub(crate) stream: bool,
    pub(crate) user_agent: String,
}

impl Default for StockAgent {
    fn default() -> Self {
        Self {
            instructions: "You are a coding agent.".to_owned(),
            temperature: 0,
            stream: false,
            user_agent: "stock-agent".to_owned(),
        }
    }
}

impl StockAgent {
    /// Returns a Python program that takes the prompt as its first argument.
    pub(crate) fn to_python(&self) -> String {
        let definitions = include_str!("agent.py");
        let settings = serde_json::to_string(self).unwrap();
        format!("{definitions}\nimport sys\nsolve(sys.argv[1], json.loads(r'''{settings}'''))\n")
    }

    /// Returns lines of Bash that run the agent on the prompt in `$1`.
    pub(crate) fn to_script(&self) -> String {
        format!("python3 - \"$1\" <<'END'\n{}END\n", self.to_python())
    }
}

/// Returns lines of Bash that run the stock agent with its default settings.
pub(crate) fn stock_agent_script() -> String {
    StockAgent::default().to_script()
}
