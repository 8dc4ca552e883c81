//! This module sorts a harness's model calls into lanes, with one lane for each conversation.
//!
//! No single sign marks the main conversation: other calls can offer tools too, and can use the
//! same model. The sorter therefore rules out the other lanes first, and its order of tests
//! matters.

use std::collections::HashMap;
use std::iter;

use canarygrid_harnesses::{Dialect, Manifest};
use canarygrid_wire::{Lane, Message, Part, Reply, Request, Role};

use super::prompt::{Prompt, remove_whitespace};
use super::subagent_tools::SubagentTools;

/// A lane sorter recognizes the conversations of one trial, from the text of its calls.
pub(super) struct LaneSorter {
    main_prompt: Prompt,
    /// These begin the later turns of the main conversation.
    later_prompts: Vec<Prompt>,
    /// The index of a prompt is the number of the subagent that was given it.
    subagent_prompts: Vec<Prompt>,
    /// These phrases mark a request for a summary of the conversation.
    compaction_markers: Vec<String>,
    subagent_tools: SubagentTools,
    main_lane_offers_tools: bool,
    /// After a compaction, the main conversation may hold only a summary of its prompt.
    has_compacted: bool,
    /// A request may continue a reply or a conversation that the provider stores under these ids.
    lanes_by_id: HashMap<String, Lane>,
}

impl LaneSorter {
    /// Creates a sorter for a harness that has been given `prompt`.
    pub(super) fn new(manifest: &Manifest, prompt: &str) -> Self {
        let mut sorter = Self {
            main_prompt: Prompt::new(prompt),
            later_prompts: Vec::new(),
            subagent_prompts: Vec::new(),
            compaction_markers: manifest.lanes.compaction.clone(),
            subagent_tools: SubagentTools::new(manifest),
            main_lane_offers_tools: manifest.dialect == Dialect::ToolCalls,
            has_compacted: false,
            lanes_by_id: HashMap::new(),
        };
        sorter.drop_markers_in(prompt);
        sorter
    }

    /// Stores the prompts of the later turns. A harness that has lost the earlier turns sends only
    /// the latest prompt, and that is still the main conversation.
    pub(super) fn add_later_prompts(&mut self, prompts: &[String]) {
        for prompt in prompts {
            self.later_prompts.push(Prompt::new(prompt));
            self.drop_markers_in(prompt);
        }
    }

    /// A marker that is part of a prompt would make the main conversation look like a compaction.
    fn drop_markers_in(&mut self, prompt: &str) {
        let prompt = remove_whitespace(prompt);
        self.compaction_markers.retain(|marker| !prompt.contains(&remove_whitespace(marker)));
    }

    /// Returns the lane of `request`. Requests must be given in the order in which they arrived.
    pub(super) fn choose_lane(&mut self, request: &Request, continued_id: Option<&str>) -> Lane {
        if self.asks_for_summary(request) {
            return self.begin_compaction();
        }
        let Some(id) = continued_id else { return self.recognize_lane(request) };
        match self.lanes_by_id.get(id) {
            Some(Lane::Compaction) => return Lane::Main,
            Some(Lane::Side) if self.recognize_lane(request) == Lane::Main => return Lane::Main,
            Some(lane) => return *lane,
            None => {}
        }

        // A harness may continue a reply before its stream has closed, and so before it is recorded.
        let has_results = request.parts().any(|part| part.to_tool_result().is_some());
        let lane = match self.recognize_lane(request) {
            Lane::Side if has_results => Lane::Main,
            lane => lane,
        };
        self.remember_id(id.to_owned(), lane);
        lane
    }

    /// Notes that the conversation is being compacted, and returns the lane of that request.
    pub(super) fn begin_compaction(&mut self) -> Lane {
        self.has_compacted = true;
        Lane::Compaction
    }

    /// Stores the id of a reply or a conversation, so that a request that continues it gets `lane`.
    pub(super) fn remember_id(&mut self, id: String, lane: Lane) {
        self.lanes_by_id.insert(id, lane);
    }

    /// Returns the lane that the messages of `request` show, unless it asks for a summary.
    fn recognize_lane(&self, request: &Request) -> Lane {
        if self.main_lane_offers_tools && request.tools.is_empty() {
            return Lane::Side;
        }
        if let Some(number) =
            self.find_forked_subagent(request).or_else(|| self.find_subagent(request))
        {
            return Lane::Subagent(number);
        }
        if self.has_compacted || self.contains_main_prompt(request) {
            return Lane::Main;
        }
        Lane::Side
    }

    /// Stores the prompts of the subagents that `reply` starts, so that their calls are recognized.
    pub(super) fn remember_subagents(&mut self, reply: &Reply) {
        for call in reply.tool_calls() {
            if let Some(argument) = self.subagent_tools.find_prompt_argument(&call.name) {
                self.remember_subagent(call.arguments[argument].as_str().unwrap_or_default());
            }
        }
    }

    /// Stores the prompt of one subagent. Subagents that have the same prompt share a lane.
    pub(super) fn remember_subagent(&mut self, prompt: &str) {
        let prompt = Prompt::new(prompt);
        if !prompt.is_empty() && !self.subagent_prompts.contains(&prompt) {
            self.subagent_prompts.push(prompt);
        }
    }

    /// Returns whether the system prompt or the last user message holds a compaction marker.
    fn asks_for_summary(&self, request: &Request) -> bool {
        let system_prompt = request.messages_from(Role::System).next();
        let last_user_message = request.messages_from(Role::User).next_back();

        [system_prompt, last_user_message].into_iter().flatten().any(|message| {
            let text = message.text();
            self.compaction_markers.iter().any(|marker| text.contains(marker))
        })
    }

    /// Returns the number of the latest subagent whose prompt comes before the model's first reply.
    fn find_subagent(&self, request: &Request) -> Option<usize> {
        let messages =
            request.messages.iter().take_while(|message| message.role != Role::Assistant);
        let from_user = messages.filter(|message| message.role == Role::User);
        let opening = from_user.map(Message::text).collect::<Vec<_>>().join("\n");

        self.subagent_prompts.iter().rposition(|subagent_prompt| {
            // A subagent's prompt can be a part of the main prompt. An opening that holds the main
            // prompt is then the main conversation's, unless the subagent was given all of it.
            subagent_prompt.is_in(&opening)
                && (!self.main_prompt.is_in(&opening)
                    || subagent_prompt.contains(&self.main_prompt))
        })
    }

    /// Returns the number of a subagent whose conversation may begin with a copy of its parent's. Its
    /// prompt then comes later, as a whole piece of a message.
    fn find_forked_subagent(&self, request: &Request) -> Option<usize> {
        if self.subagent_prompts.is_empty() {
            return None;
        }
        let parts = request.messages_from(Role::User).flat_map(|message| &message.parts);
        let texts = parts.flat_map(|part| match part {
            Part::Text(text) => vec![text.as_str()],
            _ => part.to_subagent_task().unwrap_or_default(),
        });
        texts.rev().find_map(|text| {
            let mut users_prompts = iter::once(&self.main_prompt).chain(&self.later_prompts);
            let number = self.subagent_prompts.iter().position(|prompt| prompt.is_all_of(text))?;
            users_prompts.all(|prompt| !prompt.is_all_of(text)).then_some(number)
        })
    }

    fn contains_main_prompt(&self, request: &Request) -> bool {
        let is_from = |role| {
            request.messages_from(role).any(|message| self.main_prompt.is_in(&message.text()))
        };
        // A harness's own instructions are long, and may hold a short prompt by chance.
        is_from(Role::User)
            || (self.main_prompt.is_distinctive() && is_from(Role::System))
            || request
                .messages_from(Role::User)
                .any(|message| self.later_prompts.iter().any(|prompt| prompt.is_surely_in(message)))
    }
}

#[cfg(test)]
mod tests {
    use canarygrid_wire::{Tool, ToolCall};
    use serde_json::{Value, json};

    use super::*;

    fn request_without_tools(user_texts: &[&str]) -> Request {
        let messages = user_texts
            .iter()
            .map(|&text| Message { role: Role::User, parts: vec![Part::Text(text.into())] })
            .collect();
        Request { messages, ..Request::default() }
    }

    fn request_with_tools(user_texts: &[&str]) -> Request {
        let shell = Tool { name: "Bash".into(), description: String::new(), schema: Value::Null };
        Request { tools: vec![shell], ..request_without_tools(user_texts) }
    }

    #[test]
    fn calls_are_sorted_by_their_content() {
        let manifest = canarygrid_harnesses::builtin("claude-code").unwrap().unwrap();
        let mut sorter = LaneSorter::new(&manifest, "Fix the bug.\nFind its cause.\n");
        let start_subagent = ToolCall {
            id: "1".into(),
            name: "Agent".into(),
            arguments: json!({"prompt": "Find its cause."}),
        };
        sorter.remember_subagents(&Reply::of(vec![Part::ToolCall(start_subagent)]));

        let task = "<context/> Fix the bug.\n  Find its cause.";
        for (request, lane) in [
            (request_with_tools(&["Warmup"]), Lane::Side),
            (request_without_tools(&[task]), Lane::Side),
            (request_with_tools(&[task]), Lane::Main),
            (request_with_tools(&["Find its cause."]), Lane::Subagent(0)),
            (request_with_tools(&[task, "Now create a detailed summary."]), Lane::Compaction),
            (request_with_tools(&["So far: a bug."]), Lane::Main),
        ] {
            assert_eq!(sorter.choose_lane(&request, None), lane, "{request:?}");
        }
    }

    #[test]
    fn a_forked_subagent_has_its_own_lane_and_its_answer_leaves_the_parent_in_the_main_one() {
        let manifest = canarygrid_harnesses::builtin("codex").unwrap().unwrap();
        let mut sorter = LaneSorter::new(&manifest, "Fix the bug.");
        sorter.remember_subagent("Find it.");

        let forked = request_with_tools(&["Fix the bug.", "Find it."]);
        assert_eq!(sorter.choose_lane(&forked, None), Lane::Subagent(0));

        for (author, recipient, lane) in
            [("/root", "/root/a", Lane::Subagent(0)), ("/root/a", "/root", Lane::Main)]
        {
            let item = json!({
                "type": "agent_message",
                "author": author,
                "recipient": recipient,
                "content": [{"text": "Payload:"}, {"encrypted_content": "Find it."}],
            });
            let mut request = request_with_tools(&["Fix the bug."]);
            request.messages.push(Message { role: Role::User, parts: vec![Part::Other(item)] });
            assert_eq!(sorter.choose_lane(&request, None), lane);
        }
    }

    #[test]
    fn a_request_that_continues_a_stored_reply_stays_in_its_lane() {
        let manifest = canarygrid_harnesses::builtin("codex").unwrap().unwrap();
        let mut sorter = LaneSorter::new(&manifest, "Fix the bug.");
        sorter.remember_id("main".into(), Lane::Main);
        sorter.remember_id("title".into(), Lane::Side);

        let request = request_without_tools(&["Go on."]);

        assert_eq!(sorter.choose_lane(&request, Some("main")), Lane::Main);
        assert_eq!(sorter.choose_lane(&request, Some("title")), Lane::Side);
    }
}
