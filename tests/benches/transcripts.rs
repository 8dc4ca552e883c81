//! Reading a team's Claude Code logs, generated in the shape and proportions of real ones.

use serde_json::{Value, json};

use crate::Result;
use crate::scratch::{Scratch, run};

const SESSIONS: usize = 6852;
const CALLS: usize = 234_760;
/// One session in this many leaves half of its calls to a subagent.
const DELEGATING: usize = 10;
const SOURCE_LINE: &str = "    let total = rows.iter().map(|row| row[\"amount\"]).sum();\n";

pub(crate) fn beside_jq(scratch: &Scratch) -> Result {
    let mut bytes = 0;
    for session in 0..SESSIONS {
        let id = format!("00000000-0000-4000-8000-{session:012}");
        let calls = session * CALLS / SESSIONS..(session + 1) * CALLS / SESSIONS;
        let own =
            if session % DELEGATING == 0 { calls.start.midpoint(calls.end) } else { calls.end };
        let folder = format!("logs/-project-{}", session % 40);
        let main = (format!("{folder}/{id}.jsonl"), false, calls.start..own);
        let subagent = (format!("{folder}/{id}/subagents/agent-a.jsonl"), true, own..calls.end);
        for (path, is_subagent, calls) in [main, subagent].into_iter().filter(|it| !it.2.is_empty())
        {
            let log: String = calls.flat_map(|call| events(&id, is_subagent, call)).collect();
            bytes += log.len();
            scratch.write(&path, &log)?;
        }
    }
    run(scratch.shell("sync"))?;

    let [_, jq_cpu, _] = usage(scratch, "find logs -type f -exec jq -c .type {} + >/dev/null")?;
    let [wall, cpu, peak_kb] =
        usage(scratch, "\"$CANARYGRID\" metrics logs --format csv >trials.csv")?;
    let rows =
        canarygrid_analysis::read_table(&std::fs::read_to_string(scratch.path("trials.csv"))?)?;
    let calls =
        rows.iter().filter_map(|row| row.measures.get(canarygrid_analysis::Metric::ToolCallCount));
    if (rows.len(), calls.sum::<f64>() as usize) != (SESSIONS, CALLS) {
        return Err("not every session and call was counted".into());
    }
    println!(
        "  {} MB in {wall:.1} s on {:.1} cores, with {:.0} MB of memory",
        bytes >> 20,
        cpu / wall,
        peak_kb / 1024.0
    );
    println!(
        "  {cpu:.1} s of CPU, and jq {jq_cpu:.1} s: {:.1} times as fast per core",
        jq_cpu / cpu
    );
    Ok(())
}

/// Seconds on the clock, seconds of CPU, and peak kilobytes.
fn usage(scratch: &Scratch, command: &str) -> Result<[f64; 3]> {
    run(scratch.shell(&format!("env time --output usage --format '%e %U %S %M' {command}")))?;
    let usage = std::fs::read_to_string(scratch.path("usage"))?;
    match Vec::from_iter(usage.split_whitespace().flat_map(str::parse::<f64>))[..] {
        [wall, user, system, peak] => Ok([wall, user + system, peak]),
        _ => Err(usage.into()),
    }
}

/// The lines that one tool call adds to a session's file.
fn events(session: &str, is_subagent: bool, call: usize) -> Vec<String> {
    let (name, input, result) = tool(call);
    let (id, reply) = (format!("toolu_{call:024}"), format!("msg_{call:024}"));
    let event = |kind: &str, offset_ms: usize, more: Value| {
        let at =
            jiff::Timestamp::from_millisecond((1_770_000_000_000 + call * 5000 + offset_ms) as i64);
        let mut event = json!({
            "parentUuid": session, "isSidechain": is_subagent, "type": kind, "uuid": session,
            "timestamp": at.ok(), "userType": "external", "entrypoint": "cli", "cwd": "/srv/ledger",
            "sessionId": session, "version": "2.1.92", "gitBranch": "main", "slug": "quiet-green-river",
        });
        more.as_object().into_iter().flatten().for_each(|(key, value)| event[key] = value.clone());
        format!("{event}\n")
    };
    let reply = |block: Value| {
        let usage = json!({
            "input_tokens": 6, "cache_creation_input_tokens": call % 900,
            "cache_read_input_tokens": 40_000 + call % 9000, "output_tokens": 50 + call % 400,
            "server_tool_use": {"web_search_requests": 0, "web_fetch_requests": 0},
            "service_tier": "standard", "inference_geo": "", "iterations": [], "speed": "standard",
            "cache_creation": {"ephemeral_1h_input_tokens": 0, "ephemeral_5m_input_tokens": 0},
        });
        let message = json!({
            "model": "claude-opus-4-6", "id": reply, "type": "message", "role": "assistant",
            "content": [block], "stop_reason": "tool_use", "stop_sequence": null, "usage": usage,
        });
        event("assistant", 0, json!({"message": message, "requestId": reply}))
    };
    let words =
        json!({"type": "text", "text": "The totals are summed twice, so I will look there."});
    let block = json!({"tool_use_id": id, "type": "tool_result", "content": result, "is_error": call.is_multiple_of(23)});
    let answer = json!({
        "message": {"role": "user", "content": [block]}, "sourceToolAssistantUUID": session,
        "toolUseResult": {"stdout": result, "stderr": "", "interrupted": false, "isImage": false},
    });
    let mut lines = Vec::from_iter(call.is_multiple_of(2).then(|| reply(words)));
    lines.push(reply(json!({"type": "tool_use", "id": id, "name": name, "input": input})));
    lines.push(event("user", 20 + call % 700, answer));
    lines
}

fn tool(call: usize) -> (&'static str, Value, String) {
    let (file, lines) =
        (format!("/srv/ledger/src/part_{}.rs", call % 13), |count| SOURCE_LINE.repeat(count));
    let shell = |command: String| json!({"command": command, "description": "Check the work"});
    match call % 10 {
        0..4 => ("Read", json!({"file_path": file}), lines(10 + call % 60)),
        4 => ("Grep", json!({"pattern": "total", "path": "/srv/ledger"}), lines(8)),
        5 | 6 => (
            "Edit",
            json!({"file_path": file, "old_string": lines(3), "new_string": lines(5)}),
            lines(2),
        ),
        7 => (
            "Bash",
            shell(format!("cd /srv/ledger && cargo test case_{call} 2>&1 | tail -20")),
            lines(20),
        ),
        8 => ("Bash", shell(format!("grep -rn \"fn case_{call}\" src | head -5")), lines(5)),
        _ => ("Bash", shell(format!("git log --oneline -{}", call % 20)), lines(10)),
    }
}
