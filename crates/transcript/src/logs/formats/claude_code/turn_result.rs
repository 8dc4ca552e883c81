//! This module reads the totals in the `result` event, which ends a turn in Claude Code's stream.
//!
//! `modelUsage` is preferred, because it is cumulative and covers subagents and side calls. `usage`
//! covers only the main conversation, but it alone says whether that ran in fast mode.

use std::collections::BTreeMap;

use canarygrid_wire::{Bill, BillItem, Spend};
use serde_json::Value;

use crate::atif::{ModelSpend, Trajectory};
use crate::logs::json::{LenientJson, UsageKeys};
use crate::logs::totals::{LoggedCall, itemize_total};

const MODEL_USAGE_KEYS: UsageKeys = UsageKeys {
    uncached_input: "inputTokens",
    cache_read: "cacheReadInputTokens",
    cache_write: "cacheCreationInputTokens",
    output: "outputTokens",
};

/// Makes the totals in `result` the spend of `transcript`, whose subagents must be embedded already.
pub(super) fn apply_turn_result(transcript: &mut Trajectory, result: &Value) {
    match build_bill(transcript, result) {
        Some(bill) => transcript.set_reported_bill(bill),
        None => {
            let model = transcript.agent.model_name.clone();
            transcript.extra.reported_usage = vec![ModelSpend { model, spend: Spend::UNKNOWN }];
        }
    }
}

fn build_bill(transcript: &Trajectory, result: &Value) -> Option<Bill> {
    let main_model = transcript.agent.model_name.as_deref().map(strip_option);
    let main_total = read_main_total(&result["usage"]);
    let mut calls_by_model = list_calls_by_model(transcript);

    let mut totals = Vec::new();
    for (model, counts) in result["modelUsage"].as_object().into_iter().flatten() {
        let is_used = calls_by_model.contains_key(strip_option(model));
        match read_model_total(model, counts) {
            Some(total) => totals.push(total),
            None if is_used || counts[MODEL_USAGE_KEYS.output].as_count() != Some(0) => {
                return None;
            }
            // Claude Code also lists a model whose only call failed.
            None => {}
        }
    }
    if totals.is_empty() {
        let mut total = main_total.clone()?;
        total.model = main_model.map(String::from);
        totals.push(total);
    }

    let mut bill = Bill::default();
    for mut total in totals {
        let model = total.model.as_deref().map(strip_option);
        let mut calls = model.and_then(|model| calls_by_model.remove(model)).unwrap_or_default();
        if model == main_model
            && let Some(main_total) = &main_total
        {
            copy_options(main_total, &mut total, &mut calls);
        }
        bill.items.extend(itemize_total(total, calls));
    }
    Some(bill)
}

fn read_main_total(usage: &Value) -> Option<BillItem> {
    // The iterations in a result are those of its last call, and the other counts are sums.
    let mut usage = usage.clone();
    usage.as_object_mut()?.remove("iterations");
    let mut total = Bill::from_anthropic_usage(&usage)?.items.pop()?;
    total.is_sum = true;
    Some(total)
}

fn read_model_total(model: &str, counts: &Value) -> Option<BillItem> {
    let mut total = BillItem::new(MODEL_USAGE_KEYS.read_spend(counts).known()?);
    total.model = Some(model.to_owned());
    total.cache_write_1h = counts["cacheCreationEphemeral1hInputTokens"].as_count().unwrap_or(0);
    total.web_searches = counts["webSearchRequests"].as_count().unwrap_or(0);
    total.is_sum = true;
    Some(total)
}

/// Gives the main model's total and calls the options that only the result's `usage` shows.
fn copy_options(main_total: &BillItem, total: &mut BillItem, calls: &mut [LoggedCall]) {
    total.cache_write_1h = total.cache_write_1h.max(main_total.cache_write_1h);
    total.is_us_only = main_total.is_us_only;
    total.is_fast = main_total.is_fast;

    let replies_show_speed = calls.iter().any(|call| call.item.is_fast);
    for call in calls {
        call.item.is_us_only |= main_total.is_us_only;
        call.item.is_fast |= main_total.is_fast && !replies_show_speed;
    }
}

fn list_calls_by_model(transcript: &Trajectory) -> BTreeMap<String, Vec<LoggedCall>> {
    let mut calls_by_model: BTreeMap<String, Vec<LoggedCall>> = BTreeMap::new();
    for step in transcript.all_steps() {
        let Some(bill) = step.metrics.as_ref().and_then(|metrics| metrics.input_bill()) else {
            continue;
        };
        for mut item in bill.with_model(step.model_name.as_deref()).items {
            item.usage.output = 0;
            let model = strip_option(item.model.as_deref().unwrap_or_default()).to_owned();
            let call = LoggedCall { item, reply_size: step.count_written_bytes() };
            calls_by_model.entry(model).or_default().push(call);
        }
    }
    calls_by_model
}

/// Removes an option such as `[1m]`, which the totals have and the replies lack.
fn strip_option(model: &str) -> &str {
    model.split('[').next().unwrap_or(model)
}
