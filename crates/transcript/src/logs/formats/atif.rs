//! This module reads ATIF 1.0 to 1.8, as Harbor and `canarygrid export` write it.
//!
//! A file from canarygrid is taken as it is. A file from another tool is rebuilt step by step, so
//! that its tool calls are classified like those of any other log.

use std::path::Path;

use canarygrid_wire::{Bill, BillItem, Spend, UsageSource};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::atif::{LinkedFile, Metrics, Speaker, Trajectory, split_input_tokens};
use crate::logs::builder::TranscriptBuilder;
use crate::logs::definition::{FileLayout, FormatDefinition, FormatReader, JsonReader};
use crate::logs::error::ParseLogError;
use crate::logs::events::LogEvent;
use crate::logs::json::{LenientJson, to_logged_spend};
use crate::logs::placeholder::cannot_be_true;
use crate::logs::session::Session;
use crate::logs::totals::{LoggedCall, itemize_total};
use crate::logs::warnings::LogWarnings;
use crate::time::parse_log_time;

pub(super) const FORMAT: FormatDefinition = FormatDefinition {
    name: "atif",
    reader: FormatReader::Json(JsonReader { recognizes, read, recover_line: None }),
    layout: FileLayout { find_task_name: find_harbor_task_name, ..FileLayout::NONE },
};

/// Harbor stores the logs of a trial in `<task>__<random letters>/agent/`.
fn find_harbor_task_name(relative_path: &Path) -> Option<String> {
    let mut parts = relative_path.iter();
    let trial_folder = parts.next()?.to_string_lossy();
    if parts.next()? != "agent" {
        return None;
    }
    let (task, _) = trial_folder.rsplit_once("__")?;
    Some(task.to_owned())
}

fn recognizes(event: &LogEvent) -> bool {
    event.has("steps") && event.has("agent")
}

/// In this format, each event is a whole transcript.
fn read(events: &[LogEvent], warnings: &mut LogWarnings) -> Result<Vec<Session>, ParseLogError> {
    events.iter().map(|event| read_session(event, warnings)).collect()
}

fn read_session(event: &LogEvent, warnings: &mut LogWarnings) -> Result<Session, ParseLogError> {
    let LogEvent { line, json } = event;
    if let Some(version) = json["schema_version"].as_str()
        && !version.starts_with("ATIF-v1.")
    {
        return Err(ParseLogError::NewerAtif(format!("{version:.40}")));
    }

    let is_from_canarygrid = json["extra"]["duration_source"].is_string();
    let transcript = if is_from_canarygrid {
        Trajectory::deserialize(json).map_err(|error| invalid_atif(*line, &error.to_string()))?
    } else {
        rebuild_transcript(json, *line, warnings)?
    };
    Ok(Session::new(transcript))
}

/// Rebuilds another tool's transcript, which starts on `line` of its file.
fn rebuild_transcript(
    root: &Value,
    line: usize,
    warnings: &mut LogWarnings,
) -> Result<Trajectory, ParseLogError> {
    let agent = &root["agent"];
    let Some(harness) = agent["name"].as_str() else {
        return Err(invalid_atif(line, "`agent.name` is missing"));
    };
    let Some(steps) = root["steps"].as_array() else {
        return Err(invalid_atif(line, "`steps` is not a list"));
    };

    let mut builder = TranscriptBuilder::new(harness, root["session_id"].as_str());
    builder.note_version(agent["version"].as_str());
    builder.note_model(agent["model_name"].as_str());
    for (number, step) in (1..).zip(steps) {
        // Copied context was paid for, and its calls were made, in an earlier transcript.
        if step["is_copied_context"] == true {
            continue;
        }
        builder.set_time(step["timestamp"].as_str().and_then(parse_log_time));
        match step["source"].str_or_empty() {
            "agent" => read_reply(&mut builder, number, step),
            "user" => builder.add_message(Speaker::User, step["message"].message_text()),
            "system" => builder.add_message(Speaker::System, step["message"].message_text()),
            other => {
                warnings.add(line, format!("skipped a step from the unknown source `{other:.60}`"));
            }
        }
    }

    builder.transcript.extra.facts.0.is_converted = true;
    builder.transcript.extra.facts.0.linked_files = list_linked_files(root);
    for (number, embedded) in (1..).zip(root["subagent_trajectories"].items()) {
        let mut subagent = rebuild_transcript(embedded, line, warnings)?;
        subagent.trajectory_id = Some(format!("subagent-{number}"));
        if subagent.has_replies() {
            builder.transcript.subagent_trajectories.push(subagent);
        }
    }

    // A total that exceeds the sum of the steps includes model calls that no step shows.
    let total = read_spend(&root["final_metrics"], "total_");
    if count_tokens(total) > count_tokens(builder.transcript.spend()) {
        set_total(&mut builder.transcript, total);
    } else if harness == "claude-code" {
        forget_placeholders(&mut builder.transcript);
    }
    Ok(builder.finish())
}

/// Harbor copies the output counts from Claude Code's log, placeholders included, and adds them up.
fn forget_placeholders(transcript: &mut Trajectory) {
    for step in &mut transcript.steps {
        let usage = step.metrics.as_ref().and_then(|metrics| metrics.spend().known());
        if usage.is_some_and(|usage| cannot_be_true(usage.output, step)) {
            step.metrics = step.metrics.take().map(Metrics::without_output);
        }
    }
}

/// Makes `total` the spend of `transcript`, and keeps what its steps show about their prices.
fn set_total(transcript: &mut Trajectory, total: Spend) {
    let mut calls = Vec::new();
    for (model, bill) in transcript.list_bills().unwrap_or_default() {
        let items = bill.with_model(model).items.into_iter();
        calls.extend(items.map(|item| LoggedCall { item, reply_size: 0 }));
    }
    let mut bill = Bill::default();
    bill.items = itemize_total(BillItem::sum(total.usage), calls);
    let bill = bill.with_model(transcript.agent.model_name.as_deref());
    transcript.set_reported_bill(bill);
}

fn read_reply(builder: &mut TranscriptBuilder, step_number: usize, step: &Value) {
    let reply_key = step_number.to_string();
    builder.append_reply_text(&reply_key, &step["message"].message_text());
    builder.append_reasoning(&reply_key, step["reasoning_content"].str_or_empty());

    // ATIF has no times for calls, so their durations must stay unknown.
    builder.set_time(None);
    for call in step["tool_calls"].items() {
        let id = build_call_id(step_number, &call["tool_call_id"]);
        builder.add_call(&reply_key, &id, call["function_name"].str_or_empty(), &call["arguments"]);
    }
    for result in step["observation"]["results"].items() {
        let id = build_call_id(step_number, &result["source_call_id"]);
        let extra = &result["extra"];
        let failed = extra["is_error"].as_bool().or(extra["tool_result_is_error"].as_bool());
        builder.add_result(&id, result["content"].message_text(), failed);
    }

    let reply = builder.reply_step(&reply_key);
    reply.model_name = step["model_name"].as_str().map(String::from);
    if step["metrics"].is_object() && step["llm_call_count"] != 0 {
        reply.metrics = Some(read_metrics(step));
    }
}

/// Reads a step's tokens. Harbor keeps the rest of Anthropic's `usage` object in their `extra`.
fn read_metrics(step: &Value) -> Metrics {
    let Some(usage) = read_spend(&step["metrics"], "").known() else {
        return Spend::UNKNOWN.into();
    };

    let mut fields = step["metrics"]["extra"].as_object().cloned().unwrap_or_default();
    for (name, count) in [
        ("input_tokens", usage.uncached_input),
        ("cache_read_input_tokens", usage.cache_read),
        ("cache_creation_input_tokens", usage.cache_write),
        ("output_tokens", usage.output),
    ] {
        fields.insert(name.to_owned(), json!(count));
    }
    let mut bill = Bill::from_anthropic_usage(&Value::Object(fields)).unwrap_or(usage.into());
    for item in &mut bill.items {
        item.is_sum = step["llm_call_count"].as_count().is_some_and(|calls| calls > 1);
    }
    Metrics::from_bill(bill, UsageSource::Harness)
}

/// Some tools use the same call id in every step, so the step's number makes it unique.
fn build_call_id(step_number: usize, id: &Value) -> String {
    format!("{step_number}.{}", id.str_or_empty())
}

/// Reads the metrics of a step or, with the key prefix `total_`, those of a whole transcript.
fn read_spend(metrics: &Value, prefix: &str) -> Spend {
    let input = metrics[format!("{prefix}prompt_tokens")].as_count();
    let output = metrics[format!("{prefix}completion_tokens")].as_count();
    let (Some(input), Some(output)) = (input, output) else { return Spend::UNKNOWN };

    let cache_read = metrics[format!("{prefix}cached_tokens")].as_count();
    let cache_write = ["cache_creation_input_tokens", "cache_write_input_tokens"]
        .into_iter()
        .find_map(|key| metrics["extra"][format!("{prefix}{key}")].as_count());
    to_logged_spend(split_input_tokens(input, cache_read, cache_write, output))
}

/// Returns `None` for an unknown spend, which compares as less than any known one.
fn count_tokens(spend: Spend) -> Option<u64> {
    spend.known().map(|usage| usage.input().saturating_add(usage.output))
}

fn list_linked_files(root: &Value) -> Vec<LinkedFile> {
    let subagent_paths = root["steps"]
        .items()
        .iter()
        .flat_map(|step| step["observation"]["results"].items())
        .flat_map(|result| result["subagent_trajectory_ref"].items())
        .filter_map(|reference| reference["trajectory_path"].as_str());

    let mut files: Vec<LinkedFile> = subagent_paths
        .map(|path| LinkedFile { path: path.to_owned(), is_continuation: false })
        .collect();
    if let Some(path) = root["continued_trajectory_ref"].as_str() {
        files.push(LinkedFile { path: path.to_owned(), is_continuation: true });
    }
    files
}

fn invalid_atif(line: usize, problem: &str) -> ParseLogError {
    ParseLogError::InvalidAtif { line, problem: problem.to_owned() }
}
