//! This module recognizes the tool calls that start a subagent.

use std::collections::BTreeMap;

use canarygrid_harnesses::Manifest;

/// This holds the tools that start a subagent, each with the argument that takes its prompt.
pub(crate) struct SubagentTools(BTreeMap<String, String>);

impl SubagentTools {
    pub(crate) fn new(manifest: &Manifest) -> Self {
        let mut tools: BTreeMap<_, _> = manifest.lanes.subagent_tools.clone().into_iter().collect();
        if let Some(tool) = &manifest.steps.delegate
            && let Some((argument, _)) = tool.arguments.iter().find(|(_, text)| *text == "{prompt}")
        {
            tools.extend(tool.names().map(|name| (name.to_owned(), argument.clone())));
        }
        Self(tools)
    }

    /// Returns the argument that holds the subagent's prompt, if this tool starts a subagent.
    pub(crate) fn find_prompt_argument(&self, tool: &str) -> Option<&str> {
        self.0.get(tool).map(String::as_str)
    }
}
