//! This module finds the breakpoints of a prompt, and the places where each looks for an entry.

use jiff::SignedDuration;
use serde_json::Value;

use super::block::BlockKind;
use super::prompt::{PlacedBlock, Prompt};
use super::rules::{FIVE_MINUTES, HALF_AN_HOUR, ONE_HOUR, Rules, TWELVE_HOURS};

const MAX_BREAKPOINTS: usize = 4;

/// Anthropic looks for an entry at this many positions, of which the breakpoint is the first.
const LOOKBACK_POSITIONS: usize = 20;

/// A breakpoint asks for an entry for the prefix that ends with one block.
pub(super) struct Breakpoint {
    /// This is the index of that block in the prompt.
    pub(super) block_index: usize,
    pub(super) lifetime: SignedDuration,
}

/// Returns the breakpoints that take effect, from the first to the last.
pub(super) fn list_breakpoints(prompt: &Prompt) -> Vec<Breakpoint> {
    let blocks = &prompt.blocks;
    let (options, implicit_index) = match prompt.rules {
        Rules::OpenaiSteps(_) => return Vec::new(),
        Rules::Anthropic => {
            let mark = prompt.read_setting("cache_control");
            let last = blocks.iter().rposition(|placed| {
                !matches!(placed.block.kind, BlockKind::Setting | BlockKind::Thinking)
            });
            (mark, last.filter(|_| mark.is_object()))
        }
        Rules::OpenaiBreakpoints => {
            let options = prompt.read_setting("prompt_cache_options");
            let last = blocks.iter().rposition(|placed| {
                matches!(placed.block.kind, BlockKind::UserInput | BlockKind::ToolResult)
            });
            (options, last.filter(|_| options["mode"] != "explicit"))
        }
    };

    let mut breakpoints = Vec::new();
    for (block_index, placed) in blocks.iter().enumerate() {
        let implicit_mark = (implicit_index == Some(block_index)).then_some(options);
        if let Some(mark) = placed.block.mark.as_ref().or(implicit_mark) {
            let lifetime = choose_lifetime(prompt.rules, mark, options);
            breakpoints.push(Breakpoint { block_index, lifetime });
        }
    }
    breakpoints.split_off(breakpoints.len().saturating_sub(MAX_BREAKPOINTS))
}

/// Returns the blocks at whose ends a breakpoint looks for an entry, from the last to the first.
///
/// OpenAI's guide and its SDK disagree on how far a lookup goes back, so here it has no limit.
pub(super) fn look_back<'a>(
    prompt: &'a Prompt,
    breakpoint: &Breakpoint,
) -> impl Iterator<Item = &'a PlacedBlock> {
    let limit = if prompt.rules == Rules::Anthropic { LOOKBACK_POSITIONS } else { usize::MAX };
    let positions = prompt.blocks[..=breakpoint.block_index].chunk_by(|one, next| {
        let kind = one.block.kind;
        kind == next.block.kind && matches!(kind, BlockKind::ToolCall | BlockKind::ToolResult)
    });
    positions
        .rev()
        .filter(|position| position[0].block.kind != BlockKind::Setting)
        .take(limit)
        .flat_map(|position| position.iter().rev())
}

fn choose_lifetime(rules: Rules, mark: &Value, request_options: &Value) -> SignedDuration {
    if rules == Rules::Anthropic {
        return if mark["ttl"] == "1h" { ONE_HOUR } else { FIVE_MINUTES };
    }
    match mark["ttl"].as_str().or(request_options["ttl"].as_str()) {
        Some("12h") => TWELVE_HOURS,
        _ => HALF_AN_HOUR,
    }
}
