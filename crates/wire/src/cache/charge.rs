//! This module plays one prompt against the cache, and divides its input into reads, writes and
//! plain tokens.

use super::block::{BlockKind, PIECE_BYTES};
use super::breakpoints::{list_breakpoints, look_back};
use super::entries::Entries;
use super::prompt::{PlacedBlock, Prompt};
use super::rules::{
    FIVE_MINUTES, HALF_AN_HOUR, ONE_HOUR, Rules, SHORTEST_STEP_TOKENS, TWELVE_HOURS,
};
use crate::estimate::estimate_tokens;
use crate::{BillItem, Usage};

/// Returns the item of a call that used `usage` in all, and updates the entries.
pub(super) fn charge_call(
    prompt: &Prompt,
    usage: Usage,
    min_tokens: u64,
    entries: &mut Entries,
) -> BillItem {
    // The log's count of the input stands, and each part of the prompt gets its share of that.
    let count_tokens = |bytes: usize| {
        let total_bytes = prompt.count_bytes().max(1) as u128;
        (u128::from(usage.input()) * bytes as u128 / total_bytes) as u64
    };
    let mut item = match prompt.rules {
        Rules::OpenaiSteps(step_tokens) => {
            let matched = count_tokens(match_and_store_pieces(prompt, entries));
            let cache_read = estimate_step_reads(matched, step_tokens, min_tokens);
            BillItem::new(Usage { cache_read, ..Usage::default() })
        }
        Rules::Anthropic | Rules::OpenaiBreakpoints => {
            charge_breakpoints(prompt, min_tokens, entries, count_tokens)
        }
    };
    item.usage.uncached_input = usage.input() - item.usage.input();
    item.usage.output = usage.output;
    item
}

/// Returns the reads and the writes. The prefix up to the furthest hit is read, and the rest is
/// written up to the last breakpoint. What comes before a long-lived breakpoint costs more.
fn charge_breakpoints(
    prompt: &Prompt,
    min_tokens: u64,
    entries: &mut Entries,
    count_tokens: impl Fn(usize) -> u64,
) -> BillItem {
    let mut breakpoints = list_breakpoints(prompt);
    breakpoints.retain(|breakpoint| {
        estimate_tokens(prompt.blocks[breakpoint.block_index].prefix_bytes()) >= min_tokens
    });

    let hits = breakpoints.iter().filter_map(|breakpoint| {
        look_back(prompt, breakpoint).find(|placed| entries.read(placed.prefix_digest()))
    });
    let cache_read = count_tokens(hits.map(PlacedBlock::prefix_bytes).max().unwrap_or(0));

    let mut item = BillItem::new(Usage { cache_read, ..Usage::default() });
    for breakpoint in breakpoints {
        let placed = &prompt.blocks[breakpoint.block_index];
        entries.write(placed.prefix_digest(), breakpoint.lifetime);

        let written = count_tokens(placed.prefix_bytes()).saturating_sub(cache_read);
        item.usage.cache_write = written;
        if breakpoint.lifetime == ONE_HOUR {
            item.cache_write_1h = written;
        } else if breakpoint.lifetime == TWELVE_HOURS {
            item.cache_write_12h = written;
        }
    }
    item
}

/// Stores every prefix of the prompt, and returns the bytes of the longest that was already there.
fn match_and_store_pieces(prompt: &Prompt, entries: &mut Entries) -> usize {
    let is_retained = prompt.read_setting("prompt_cache_retention") == "24h";
    let lifetime = if is_retained { HALF_AN_HOUR } else { FIVE_MINUTES };

    let mut matched_bytes = 0;
    for placed in prompt.blocks.iter().filter(|placed| placed.block.kind != BlockKind::Setting) {
        for (index, &piece) in placed.block.piece_digests.iter().enumerate() {
            let prefix = placed.extend_prefix(piece);
            if entries.read(prefix) {
                let piece_end = placed.bytes_before + (index + 1) * PIECE_BYTES;
                matched_bytes = piece_end.min(placed.prefix_bytes());
            } else {
                entries.write(prefix, lifetime);
            }
        }
    }
    matched_bytes
}

/// Returns how many of the matching tokens are read, if entries lie `step_tokens` apart.
///
/// Estimated tokens cannot say where a long step falls, and a guess would let one added word move
/// the dollars by a third. So every call loses what a call loses on average, which is half a step.
fn estimate_step_reads(matched: u64, step_tokens: u64, min_tokens: u64) -> u64 {
    if matched < min_tokens.max(step_tokens) {
        return 0;
    }
    let read = matched - (step_tokens - SHORTEST_STEP_TOKENS) / 2;
    read - read % SHORTEST_STEP_TOKENS
}
