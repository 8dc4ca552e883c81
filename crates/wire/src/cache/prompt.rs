//! This module lays out a request as the row of blocks that a provider's cache matches.

use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::rc::Rc;

use serde_json::Value;

use super::block::{Block, BlockKind, Digest};
use super::rules::{Rules, strips_earlier_thinking};
use super::schedule::ScheduledCall;
use crate::WireLog;

const BILLING_BLOCK_START: &str = "x-anthropic-billing-header";

/// A change to one of these loses Anthropic's cache of the system prompt and the messages.
const SETTINGS_BEFORE_SYSTEM: &[&str] = &["speed", "output_config.format"];
/// A change to one of these loses Anthropic's cache of the messages.
const SETTINGS_BEFORE_MESSAGES: &[&str] =
    &["tool_choice", "thinking.type", "thinking.budget_tokens", "output_config.effort"];
/// A change to one of these loses all of OpenAI's cache. Its two protocols name each differently.
const OPENAI_SETTINGS: &[&str] = &[
    "reasoning.effort",
    "reasoning_effort",
    "text.verbosity",
    "verbosity",
    "text.format",
    "response_format",
];

/// This says what a provider does with a billing block at the start of the system prompt.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum BillingBlock {
    Stripped,
    Kept,
}

/// A prompt is one request as the provider's cache sees it.
pub(super) struct Prompt<'a> {
    pub(super) model: &'a str,
    pub(super) rules: Rules,
    pub(super) blocks: Vec<PlacedBlock>,
    /// This is true if the provider removed earlier thinking without being asked to.
    pub(super) strips_thinking_by_default: bool,
    log: &'a WireLog,
    index: usize,
}

/// This is a block at its place in a prompt.
pub(super) struct PlacedBlock {
    pub(super) block: Rc<Block>,
    /// This is the name of the request's field that holds the block.
    pub(super) field: &'static str,
    /// This is the index of the block's item, if the field is a list.
    item_index: Option<usize>,
    /// This numbers the parts of a prompt, such as its tools, in the same way for every request.
    pub(super) section: usize,
    /// This is the digest of all the blocks before this one.
    pub(super) digest_before: Digest,
    /// The blocks before this one have this many bytes.
    pub(super) bytes_before: usize,
}

/// A reader lays out the requests of one log. A request mostly repeats the one before it, so the
/// reader remembers the blocks of that one's items.
pub(super) struct PromptReader<'a> {
    log: &'a WireLog,
    billing_block: BillingBlock,
    current_blocks: BlocksByValueId,
    previous_blocks: BlocksByValueId,
}

type BlocksByValueId = HashMap<usize, Vec<Rc<Block>>>;

impl<'a> PromptReader<'a> {
    pub(super) fn new(log: &'a WireLog, billing_block: BillingBlock) -> Self {
        Self { log, billing_block, current_blocks: HashMap::new(), previous_blocks: HashMap::new() }
    }

    /// Returns the prompt of a call.
    pub(super) fn read(&mut self, call: &ScheduledCall) -> Prompt<'a> {
        self.previous_blocks = std::mem::take(&mut self.current_blocks);
        let model = self.log.read_field(call.index, "model").as_str().unwrap_or_default();
        let mut prompt = Prompt {
            model,
            rules: Rules::choose(call.protocol, model),
            blocks: Vec::new(),
            strips_thinking_by_default: false,
            log: self.log,
            index: call.index,
        };
        let sections = match prompt.rules {
            Rules::Anthropic => self.list_anthropic_sections(&mut prompt),
            Rules::OpenaiBreakpoints | Rules::OpenaiSteps(_) => vec![
                prompt.list_settings(&["model"]),
                prompt.list_settings(OPENAI_SETTINGS),
                self.list_blocks(call.index, &["tools", "functions"]),
                self.list_blocks(call.index, &["instructions", "systemInstruction"]),
                // The provider puts the conversation that it has stored ahead of the input.
                prompt.list_settings(&["previous_response_id"]),
                self.list_blocks(call.index, &["messages", "input", "contents"]),
            ],
        };

        for (section, blocks) in sections.into_iter().enumerate() {
            for placed in blocks {
                let digest_before = prompt.blocks.last().map_or(0, PlacedBlock::prefix_digest);
                let bytes_before = prompt.count_bytes();
                prompt.blocks.push(PlacedBlock { section, digest_before, bytes_before, ..placed });
            }
        }
        prompt
    }

    fn list_anthropic_sections(&mut self, prompt: &mut Prompt) -> Vec<Vec<PlacedBlock>> {
        let (web_search, tools) = self
            .list_blocks(prompt.index, &["tools"])
            .into_iter()
            .partition(|placed| placed.block.kind == BlockKind::WebSearchTool);

        let mut system = self.list_blocks(prompt.index, &["system"]);
        if self.billing_block == BillingBlock::Stripped
            && system.first().is_some_and(|first| first.block.text.starts_with(BILLING_BLOCK_START))
        {
            system.remove(0);
        }

        let mut messages = self.list_blocks(prompt.index, &["messages", "input"]);
        let requested = find_requested_thinking_turns(prompt.read_setting("context_management"));
        prompt.strips_thinking_by_default =
            requested.is_none() && strips_earlier_thinking(prompt.model);
        if let Some(turns) = requested.or(prompt.strips_thinking_by_default.then_some(1)) {
            strip_thinking(&mut messages, turns);
        }

        let has_citations = messages.iter().any(|placed| placed.block.has_citations);
        let has_images = messages.iter().any(|placed| placed.block.has_image);
        vec![
            prompt.list_settings(&["model"]),
            tools,
            web_search,
            prompt.list_settings(SETTINGS_BEFORE_SYSTEM),
            vec![PlacedBlock::of_setting("citations", &has_citations.into())],
            system,
            prompt.list_settings(SETTINGS_BEFORE_MESSAGES),
            vec![PlacedBlock::of_setting("images", &has_images.into())],
            messages,
        ]
    }

    fn list_blocks(&mut self, index: usize, fields: &[&'static str]) -> Vec<PlacedBlock> {
        let mut placed = Vec::new();
        for field in fields {
            for item in self.log.list_items(index, field) {
                let blocks = self.current_blocks.entry(item.id).or_insert_with(|| {
                    self.previous_blocks.remove(&item.id).unwrap_or_else(|| {
                        let blocks = Block::list_in_item(&self.log.read_item(&item));
                        blocks.into_iter().map(Rc::new).collect()
                    })
                });
                let place = |block| PlacedBlock::new(block, field, item.index);
                placed.extend(blocks.iter().cloned().map(place));
            }
        }
        placed
    }
}

impl<'a> Prompt<'a> {
    /// Returns an option of the request by a name such as `text.verbosity`, or null.
    pub(super) fn read_setting(&self, name: &str) -> &'a Value {
        match name.split_once('.') {
            Some((field, key)) => &self.log.read_field(self.index, field)[key],
            None => self.log.read_field(self.index, name),
        }
    }

    pub(super) fn count_bytes(&self) -> usize {
        self.blocks.last().map_or(0, PlacedBlock::prefix_bytes)
    }

    fn list_settings(&self, names: &[&'static str]) -> Vec<PlacedBlock> {
        names.iter().map(|name| PlacedBlock::of_setting(name, self.read_setting(name))).collect()
    }
}

impl PlacedBlock {
    /// Returns the digest of the prefix that ends with this block.
    pub(super) fn prefix_digest(&self) -> Digest {
        self.extend_prefix(self.block.digest())
    }

    /// Returns the digest of the earlier blocks, followed by content with this digest.
    pub(super) fn extend_prefix(&self, content: Digest) -> Digest {
        BuildHasherDefault::<DefaultHasher>::new().hash_one((self.digest_before, content))
    }

    /// Returns the length of the prefix that ends with this block.
    pub(super) fn prefix_bytes(&self) -> usize {
        self.bytes_before + self.block.count_bytes()
    }

    /// Returns where the block is in the request, such as `messages[0].content[2]`.
    pub(super) fn describe_place(&self) -> String {
        let index = self.item_index.map(|index| format!("[{index}]")).unwrap_or_default();
        format!("{}{index}{}", self.field, self.block.place_in_item)
    }

    fn of_setting(name: &'static str, value: &Value) -> Self {
        Self::new(Rc::new(Block::of_setting(value)), name, None)
    }

    fn new(block: Rc<Block>, field: &'static str, item_index: Option<usize>) -> Self {
        Self { block, field, item_index, section: 0, digest_before: 0, bytes_before: 0 }
    }
}

/// Returns for how many turns a request asks Anthropic to keep the thinking, if it says.
fn find_requested_thinking_turns(context_management: &Value) -> Option<u64> {
    let edit = context_management["edits"].as_array()?.iter().find(|edit| {
        edit["type"].as_str().is_some_and(|kind| kind.starts_with("clear_thinking"))
    })?;
    let keep = &edit["keep"];
    if keep == "all" || keep["type"] == "all" { Some(u64::MAX) } else { keep["value"].as_u64() }
}

/// Removes the thinking from all but the last `kept_turns` turns. A turn starts with a message of
/// the user's that holds no tool's result.
fn strip_thinking(messages: &mut Vec<PlacedBlock>, kept_turns: u64) {
    let mut turn_starts = messages
        .chunk_by(|one, next| one.item_index == next.item_index)
        .filter(|message| message.iter().all(|placed| placed.block.kind == BlockKind::UserInput));
    let skipped = usize::try_from(kept_turns.saturating_sub(1)).unwrap_or(usize::MAX);
    let Some([first_kept, ..]) = turn_starts.nth_back(skipped) else { return };
    let first_kept = first_kept.item_index;
    messages.retain(|placed| {
        placed.block.kind != BlockKind::Thinking || placed.item_index > first_kept
    });
}
