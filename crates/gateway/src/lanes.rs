//! Sorts a harness's model calls into its conversations.
//!
//! Neither having tools nor using the main model marks the main loop, so the order of tests matters.

use canarygrid_harnesses::{Dialect, Lanes, Manifest, StepTool};
use canarygrid_wire::{Lane, Message, Reply, Request, Role};

pub(crate) struct LaneSorter {
    markers: Lanes,
    prompt: String,
    main_offers_tools: bool,
    delegate: Option<StepTool>,
    subagent_prompts: Vec<String>,
    /// After a compaction, the prompt may survive only as a summary.
    compacted: bool,
}

impl LaneSorter {
    pub(crate) fn new(manifest: &Manifest, prompt: &str) -> Self {
        Self {
            markers: manifest.lanes.clone(),
            prompt: squeeze(prompt),
            main_offers_tools: manifest.dialect == Dialect::ToolCalls,
            delegate: manifest.steps.delegate.clone(),
            subagent_prompts: Vec::new(),
            compacted: false,
        }
    }

    pub(crate) fn sort(&mut self, request: &Request) -> Lane {
        if self.asks_for_summary(request) {
            self.compacted = true;
            return Lane::Compaction;
        }
        if self.main_offers_tools && request.tools.is_empty() {
            return Lane::Side;
        }
        let user_texts =
            || request.messages_from(Role::User).map(|message| squeeze(&message.text()));
        let opening = user_texts().next().unwrap_or_default();
        // The main conversation's opening can contain a subagent's prompt too, as part of the task.
        let delegated = |prompt: &String| {
            opening.contains(prompt)
                && (prompt.contains(&self.prompt) || !opening.contains(&self.prompt))
        };
        if let Some(number) = self.subagent_prompts.iter().rposition(delegated) {
            Lane::Subagent(number)
        } else if self.compacted || user_texts().any(|text| text.contains(&self.prompt)) {
            Lane::Main
        } else {
            Lane::Side
        }
    }

    fn asks_for_summary(&self, request: &Request) -> bool {
        let ends = [
            request.messages_from(Role::System).next(),
            request.messages_from(Role::User).next_back(),
        ];
        let texts: Vec<String> = ends.into_iter().flatten().map(Message::text).collect();
        let markers =
            self.markers.compaction.iter().filter(|marker| !self.prompt.contains(&squeeze(marker)));
        markers.into_iter().any(|marker| texts.iter().any(|text| text.contains(marker)))
    }

    /// Notes the subagents that a reply starts, so that their calls can be recognized.
    pub(crate) fn note(&mut self, reply: &Reply) {
        let Some(delegate) = &self.delegate else { return };
        let Some((argument, _)) = delegate.arguments.iter().find(|(_, value)| *value == "{prompt}")
        else {
            return;
        };
        let started =
            reply.tool_calls().filter(|call| delegate.names().any(|name| name == call.name));
        for prompt in started.filter_map(|call| call.arguments[argument].as_str()).map(squeeze) {
            if !prompt.is_empty() && !self.subagent_prompts.contains(&prompt) {
                self.subagent_prompts.push(prompt);
            }
        }
    }
}

/// Harnesses trim, indent and re-wrap what they are given.
fn squeeze(text: &str) -> String {
    text.split_whitespace().collect()
}

#[cfg(test)]
mod tests {
    use canarygrid_wire::{Part, Protocol, ToolCall};
    use serde_json::json;

    use super::*;

    #[test]
    fn calls_are_sorted_by_what_they_hold() {
        let manifest = canarygrid_harnesses::builtin("claude-code").unwrap().unwrap();
        let mut sorter = LaneSorter::new(&manifest, "Fix the bug.\nFind its cause.\n");
        let arguments = json!({"prompt": "Find its cause."});
        sorter.note(&Reply::of(vec![Part::ToolCall(ToolCall {
            id: "1".into(),
            name: "Agent".into(),
            arguments,
        })]));
        let mut lane = |tools: bool, texts: &[&str]| {
            let messages: Vec<_> =
                texts.iter().map(|text| json!({"role": "user", "content": text})).collect();
            let tools = if tools { json!([{"name": "Bash"}]) } else { json!([]) };
            sorter.sort(
                &Protocol::AnthropicMessages
                    .read_request(&json!({"messages": messages, "tools": tools})),
            )
        };
        let task = "<context/> Fix the bug.\n  Find its cause.";
        assert_eq!(lane(true, &["Warmup"]), Lane::Side);
        assert_eq!(lane(false, &[task]), Lane::Side);
        assert_eq!(lane(true, &[task]), Lane::Main);
        assert_eq!(lane(true, &["Find its cause."]), Lane::Subagent(0));
        assert_eq!(lane(true, &[task, "Now create a detailed summary."]), Lane::Compaction);
        assert_eq!(lane(true, &["So far: a bug."]), Lane::Main);
    }
}
