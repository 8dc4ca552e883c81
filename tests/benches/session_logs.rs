//! This module generates Claude Code session logs with the shape and proportions of real ones.
//!
//! Sizes and times vary with the number of the tool call, so the logs are the same in every run.

use std::ops::Range;

use serde_json::{Value, json};

use crate::process::Result;
use crate::scratch::Scratch;

pub(crate) const SESSIONS: usize = 6852;
pub(crate) const TOOL_CALLS: usize = 234_760;
const PROJECTS: usize = 40;
/// One session in this many leaves half of its tool calls to a subagent.
const SESSIONS_PER_SUBAGENT: usize = 10;
const FIRST_CALL_AT_MS: usize = 1_770_000_000_000;
const MS_BETWEEN_CALLS: usize = 5000;
const SOURCE_LINE: &str = "    let total = rows.iter().map(|row| row[\"amount\"]).sum();\n";

/// One file of a session, which is either its main log or its subagent's.
struct LogFile<'a> {
    session_id: &'a str,
    is_subagent: bool,
}

/// A call to a tool, with what the tool returned.
struct ToolExchange {
    name: &'static str,
    input: Value,
    result: String,
}

/// Writes all of the logs below `root`, and returns their total size in bytes.
pub(crate) fn write_logs(scratch: &Scratch, root: &str) -> Result<usize> {
    let mut total_bytes = 0;
    for session in 0..SESSIONS {
        let session_id = &format!("00000000-0000-4000-8000-{session:012}");
        let stem = format!("{root}/-project-{}/{session_id}", session % PROJECTS);
        let mut calls = session * TOOL_CALLS / SESSIONS..(session + 1) * TOOL_CALLS / SESSIONS;

        if session.is_multiple_of(SESSIONS_PER_SUBAGENT) {
            let middle = calls.start.midpoint(calls.end);
            let log = LogFile { session_id, is_subagent: true }.render(middle..calls.end);
            total_bytes += log.len();
            scratch.write(&format!("{stem}/subagents/agent-a.jsonl"), &log)?;
            calls.end = middle;
        }
        let log = LogFile { session_id, is_subagent: false }.render(calls);
        total_bytes += log.len();
        scratch.write(&format!("{stem}.jsonl"), &log)?;
    }
    Ok(total_bytes)
}

impl LogFile<'_> {
    fn render(&self, calls: Range<usize>) -> String {
        let mut log = String::new();
        for call in calls {
            let ToolExchange { name, input, result } = choose_tool(call);
            let tool_use_id = format!("toolu_{call:024}");

            if call.is_multiple_of(2) {
                let text = "The totals are summed twice, so I will look there.";
                log += &self.render_reply(call, json!({"type": "text", "text": text}));
            }
            let block =
                json!({"type": "tool_use", "id": tool_use_id, "name": name, "input": input});
            log += &self.render_reply(call, block);
            log += &self.render_tool_result(call, &tool_use_id, &result);
        }
        log
    }

    /// Claude Code writes one line for each content block, and repeats the usage on each.
    fn render_reply(&self, call: usize, block: Value) -> String {
        let reply_id = format!("msg_{call:024}");
        let usage = json!({
            "input_tokens": 6, "cache_creation_input_tokens": call % 900,
            "cache_read_input_tokens": 40_000 + call % 9000, "output_tokens": 50 + call % 400,
            "server_tool_use": {"web_search_requests": 0, "web_fetch_requests": 0},
            "service_tier": "standard", "inference_geo": "", "iterations": [], "speed": "standard",
            "cache_creation": {"ephemeral_1h_input_tokens": 0, "ephemeral_5m_input_tokens": 0},
        });
        let mut event = self.build_event("assistant", call * MS_BETWEEN_CALLS);
        event["message"] = json!({
            "model": "claude-opus-4-6", "id": reply_id, "type": "message", "role": "assistant",
            "content": [block], "stop_reason": "tool_use", "stop_sequence": null, "usage": usage,
        });
        event["requestId"] = json!(reply_id);
        format!("{event}\n")
    }

    fn render_tool_result(&self, call: usize, tool_use_id: &str, result: &str) -> String {
        let latency_ms = 20 + call % 700;
        let block = json!({
            "tool_use_id": tool_use_id, "type": "tool_result", "content": result,
            "is_error": call.is_multiple_of(23),
        });
        let mut event = self.build_event("user", call * MS_BETWEEN_CALLS + latency_ms);
        event["message"] = json!({"role": "user", "content": [block]});
        event["sourceToolAssistantUUID"] = json!(self.session_id);
        event["toolUseResult"] =
            json!({"stdout": result, "stderr": "", "interrupted": false, "isImage": false});
        format!("{event}\n")
    }

    /// Builds the fields that every line has.
    fn build_event(&self, kind: &str, elapsed_ms: usize) -> Value {
        let time = jiff::Timestamp::from_millisecond((FIRST_CALL_AT_MS + elapsed_ms) as i64);
        json!({
            "parentUuid": self.session_id, "isSidechain": self.is_subagent, "type": kind,
            "uuid": self.session_id, "timestamp": time.ok(), "userType": "external",
            "entrypoint": "cli", "cwd": "/srv/ledger", "sessionId": self.session_id,
            "version": "2.1.92", "gitBranch": "main", "slug": "quiet-green-river",
        })
    }
}

/// Of every ten calls, four read, one searches, two edit and three run a command.
fn choose_tool(call: usize) -> ToolExchange {
    let file = format!("/srv/ledger/src/part_{}.rs", call % 13);
    let lines = |count| SOURCE_LINE.repeat(count);
    let exchange =
        |name, input, result_lines| ToolExchange { name, input, result: lines(result_lines) };
    let bash = |command: String, result_lines| {
        exchange("Bash", json!({"command": command, "description": "Check the work"}), result_lines)
    };

    match call % 10 {
        0..4 => exchange("Read", json!({"file_path": file}), 10 + call % 60),
        4 => exchange("Grep", json!({"pattern": "total", "path": "/srv/ledger"}), 8),
        5 | 6 => {
            let input = json!({"file_path": file, "old_string": lines(3), "new_string": lines(5)});
            exchange("Edit", input, 2)
        }
        7 => bash(format!("cd /srv/ledger && cargo test case_{call} 2>&1 | tail -20"), 20),
        8 => bash(format!("grep -rn \"fn case_{call}\" src | head -5"), 5),
        _ => bash(format!("git log --oneline -{}", call % 20), 10),
    }
}
