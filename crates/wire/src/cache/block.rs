//! This module divides one item of a request, such as a tool or a message, into blocks.
//!
//! A provider matches what the model reads, and not the JSON around it. So a block is the same with
//! or without a cache mark, with its own fields in any order, and as a string or as a text object.
//! Deeper down, as in a tool's input, the order of keys counts.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::{Value, json};

use super::rules::SHORTEST_STEP_TOKENS;
use crate::estimate::BYTES_PER_TOKEN;

/// A cache that needs no marks can match the start of a block, in pieces of this many bytes.
pub(super) const PIECE_BYTES: usize = SHORTEST_STEP_TOKENS as usize * BYTES_PER_TOKEN;

const MARK_FIELDS: [&str; 2] = ["cache_control", "prompt_cache_breakpoint"];

/// This stands for some content, and differs between any two contents in a log.
pub(super) type Digest = u64;

/// A block is the smallest part of a prompt that can carry a cache mark.
#[derive(Debug)]
pub(super) struct Block {
    pub(super) kind: BlockKind,
    /// This says where the block is in its item, as `.content[2]` does.
    pub(super) place_in_item: String,
    /// This is what the model reads: the text of a text block, and the JSON of any other.
    pub(super) text: String,
    /// Each digest covers the block's role, and its text up to the end of one more piece.
    pub(super) piece_digests: Vec<Digest>,
    /// This is the object that marks the block as a breakpoint.
    pub(super) mark: Option<Value>,
    pub(super) has_image: bool,
    pub(super) has_citations: bool,
}

/// These are the kinds of block that the rules tell apart.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum BlockKind {
    /// The block is an option of the request, which has no tokens but is part of the prefix.
    Setting,
    WebSearchTool,
    Thinking,
    ToolCall,
    ToolResult,
    /// The block is in a user's message, and is not a tool's result.
    UserInput,
    /// The model wrote the block, which is neither thinking nor a tool call.
    Answer,
    /// The block is a tool's definition, an instruction, or of a kind that we do not know.
    Other,
}

impl Block {
    /// Returns the block that stands for one option of a request.
    pub(super) fn of_setting(value: &Value) -> Self {
        let text = if value.is_null() { String::new() } else { value.to_string() };
        Self::new(BlockKind::Setting, &Value::Null, text)
    }

    /// Returns the blocks of an item. A tool that is loaded on demand is not in the prefix.
    pub(super) fn list_in_item(item: &Value) -> Vec<Self> {
        if is_empty(item) || item["defer_loading"] == true {
            return Vec::new();
        }
        let is_message = item["role"].is_string()
            && (!item["content"].is_null() || item["tool_calls"].is_array());
        if !is_message {
            return vec![Self::read(item, &Value::Null, String::new())];
        }

        let mut blocks = Vec::new();
        for field in ["content", "tool_calls"] {
            match &item[field] {
                Value::Array(parts) => {
                    blocks.extend(parts.iter().enumerate().map(|(index, part)| {
                        Self::read(part, &item["role"], format!(".{field}[{index}]"))
                    }))
                }
                part if is_empty(part) => {}
                part => blocks.push(Self::read(part, &item["role"], format!(".{field}"))),
            }
        }
        if let Some(last) = blocks.last_mut() {
            last.mark = last.mark.take().or_else(|| find_own_mark(item));
        }
        blocks
    }

    /// Returns how much of the prompt the block takes up.
    pub(super) fn count_bytes(&self) -> usize {
        if self.kind == BlockKind::Setting { 0 } else { self.text.len() }
    }

    /// Returns the digest of the whole block.
    pub(super) fn digest(&self) -> Digest {
        self.piece_digests.last().copied().unwrap_or_default()
    }

    fn read(part: &Value, role: &Value, place_in_item: String) -> Self {
        // A tool's result may hold blocks of its own.
        let nested = ["content", "output"].iter().filter_map(|field| part[field].as_array());
        let parts: Vec<&Value> = nested.flatten().chain([part]).collect();
        let text = match normalize(part) {
            Value::String(text) => text,
            other => other.to_string(),
        };
        Self {
            place_in_item,
            mark: parts.iter().rev().find_map(|part| find_own_mark(part)),
            has_image: parts.iter().any(|part| part["type"] == "image"),
            has_citations: parts.iter().any(|part| part["citations"]["enabled"] == true),
            ..Self::new(classify(part, role), role, text)
        }
    }

    fn new(kind: BlockKind, role: &Value, text: String) -> Self {
        let mut hasher = DefaultHasher::new();
        role.as_str().hash(&mut hasher);
        let pieces = text.as_bytes().chunks(PIECE_BYTES);
        let piece_digests = pieces.map(|piece| {
            hasher.write(piece);
            hasher.finish()
        });
        Self {
            kind,
            piece_digests: piece_digests.collect(),
            text,
            place_in_item: String::new(),
            mark: None,
            has_image: false,
            has_citations: false,
        }
    }
}

fn classify(part: &Value, role: &Value) -> BlockKind {
    match (part["type"].as_str().unwrap_or_default(), role.as_str()) {
        ("thinking" | "redacted_thinking", _) => BlockKind::Thinking,
        ("tool_use", _) | ("function", Some(_)) => BlockKind::ToolCall,
        ("tool_result", _) | (_, Some("tool")) => BlockKind::ToolResult,
        (kind, None) if kind.ends_with("_call") => BlockKind::ToolCall,
        (kind, None) if kind.ends_with("_output") => BlockKind::ToolResult,
        (kind, None) if kind.starts_with("web_search") => BlockKind::WebSearchTool,
        (_, Some("user")) => BlockKind::UserInput,
        (_, Some("assistant")) => BlockKind::Answer,
        _ => BlockKind::Other,
    }
}

fn find_own_mark(part: &Value) -> Option<Value> {
    MARK_FIELDS.iter().map(|field| &part[field]).find(|mark| mark.is_object()).cloned()
}

/// Returns the one form of a block that all its equivalent forms share.
fn normalize(part: &Value) -> Value {
    if part["text"].is_string() {
        return part["text"].clone();
    }
    let Some(fields) = part.as_object() else { return part.clone() };

    let mut kept = BTreeMap::new();
    for (name, value) in fields {
        // An item's own id and status are the API's bookkeeping, which harnesses may leave out.
        let is_bookkeeping = name == "status" || (name == "id" && part["type"] != "tool_use");
        if is_bookkeeping || is_empty(value) || MARK_FIELDS.contains(&name.as_str()) {
            continue;
        }
        let value = match (name.as_str(), value.as_array().map(Vec::as_slice)) {
            ("content" | "output", Some([only])) => normalize(only),
            ("content" | "output", Some(parts)) => parts.iter().map(normalize).collect(),
            _ => value.clone(),
        };
        kept.insert(name, value);
    }
    json!(kept)
}

/// Returns true if leaving the value out would mean the same.
fn is_empty(value: &Value) -> bool {
    match value {
        Value::Null | Value::Bool(false) => true,
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        _ => false,
    }
}
