//! Reads the logs that harnesses write on their own, with no gateway watching.

mod aider_history;
mod atif_file;
mod claude_code;
mod codex_exec;
mod codex_rollout;
mod cursor;
mod draft;
mod events;
mod json;
mod shape;

use serde::Serialize;

use self::events::{Event, Warnings};
use self::shape::Shape;
use crate::{Speaker, Trajectory};

/// What one file holds.
#[derive(Debug)]
pub struct Capture {
    pub format: CaptureFormat,
    /// Those in which the model replied.
    pub sessions: Vec<Session>,
    pub warnings: Vec<Warning>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum CaptureFormat {
    AiderHistory,
    Atif,
    ClaudeCode,
    CodexExec,
    CodexRollout,
    Cursor,
}

#[derive(Debug, Clone)]
pub struct Session {
    pub trajectory: Trajectory,
    /// The same for every copy of the session, whichever of its harness's formats that is in.
    pub identity: String,
    /// For a subagent that has a file to itself, the id of the session that started it.
    pub parent: Option<String>,
}

/// Something that was skipped, and the first line on which it was met.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Warning {
    pub line: usize,
    pub problem: String,
}

#[derive(Debug, thiserror::Error)]
pub enum CaptureError {
    #[error("is not a transcript (Claude Code, Cursor, Codex, Aider or ATIF)")]
    Unrecognized,
    #[error("line {line}: the JSON is damaged or cut short; copy the file again")]
    Damaged { line: usize },
    #[error("line {line}: this is not valid ATIF ({problem}); export it again")]
    InvalidAtif { line: usize, problem: String },
    #[error("is {0}, and this canarygrid reads ATIF 1; upgrade canarygrid")]
    NewerAtif(String),
    #[error(
        "holds only the final result, with no tool calls; capture with `--output-format stream-json`"
    )]
    OnlyAResult,
}

/// Recognizes the format from the content, and reads every session in it.
pub fn read_capture(text: &str) -> Result<Capture, CaptureError> {
    let text = text.trim_start_matches('\u{feff}');
    let mut warnings = Warnings::default();
    let (format, mut sessions) = if aider_history::recognizes(text) {
        (CaptureFormat::AiderHistory, aider_history::read(text))
    } else {
        read_json(text, &mut warnings)?
    };
    sessions.retain(|session| {
        session.trajectory.has_replies() || session.trajectory.extra.trial.is_some()
    });
    Ok(Capture { format, sessions, warnings: warnings.into_sorted() })
}

fn read_json(
    text: &str,
    warnings: &mut Warnings,
) -> Result<(CaptureFormat, Vec<Session>), CaptureError> {
    let shape_after = |event: &Event| {
        let is_claude_codes = recognize(event)?.0 == CaptureFormat::ClaudeCode;
        Some(if is_claude_codes { claude_code::EVENT } else { Shape::Whole })
    };
    let (events, damaged_at) = events::parse(text, shape_after, warnings);
    let Some((format, read)) = events.iter().find_map(recognize) else {
        return Err(match (damaged_at, events.last()) {
            (_, Some(last)) if last.kind() == "result" => CaptureError::OnlyAResult,
            (Some(line), None) if text.starts_with('{') => CaptureError::Damaged { line },
            _ => CaptureError::Unrecognized,
        });
    };
    Ok((format, read(&events, warnings)?))
}

type Reader = fn(&[Event], &mut Warnings) -> Result<Vec<Session>, CaptureError>;

/// `None` for an event that could belong to several formats, or to none.
fn recognize(event: &Event) -> Option<(CaptureFormat, Reader)> {
    let has = |key| !event[key].is_null();
    let is_init = event["subtype"] == "init";
    Some(match event.kind() {
        _ if has("steps") && has("agent") => (CaptureFormat::Atif, atif_file::read),
        "thread.started" | "item.completed" => {
            (CaptureFormat::CodexExec, |events, warnings| Ok(codex_exec::read(events, warnings)))
        }
        "session_meta" | "response_item" => (CaptureFormat::CodexRollout, |events, warnings| {
            Ok(vec![codex_rollout::read(events, warnings)])
        }),
        _ if has("sessionId") && has("type")
            || !event["message"]["id"].is_null()
            || is_init && has("tools") =>
        {
            (CaptureFormat::ClaudeCode, |events, warnings| Ok(claude_code::read(events, warnings)))
        }
        kind if has("session_id") && (is_init || kind == "tool_call") => {
            (CaptureFormat::Cursor, |events, warnings| Ok(cursor::read(events, warnings)))
        }
        _ => return None,
    })
}

impl Session {
    fn new(trajectory: Trajectory) -> Self {
        let distinguishing = match trajectory.unique_id() {
            // Resuming keeps the id, so the id alone would take a sequel for a copy.
            Some(id) => {
                let replies = trajectory.steps.iter().filter(|step| step.source == Speaker::Agent);
                let mut words = replies.map(|step| step.message.text());
                let opening = words.find(|text| !text.trim().is_empty()).unwrap_or_default();
                format!("{id}\n{}", opening.trim())
            }
            None => serde_json::json!(trajectory).to_string(),
        };
        let identity = format!("{:.24}", blake3::hash(distinguishing.as_bytes()).to_hex().as_str());
        Self { trajectory, identity, parent: None }
    }

    fn subagent(trajectory: Trajectory, parent: Option<String>) -> Self {
        Self { parent, ..Self::new(trajectory) }
    }
}
