//! This module recognizes a log's format from its content, and passes the log to that format's
//! reader.

use std::path::Path;

use super::definition::{FormatDefinition, FormatReader, JsonReader, SubagentSearch};
use super::error::ParseLogError;
use super::events::{EventParser, LogEvent};
use super::formats::FORMATS;
use super::session::Session;
use super::warnings::{LogWarning, LogWarnings};

const BYTE_ORDER_MARK: char = '\u{feff}';

/// This is what one log file holds.
#[derive(Debug)]
pub struct ParsedLog {
    /// These are the sessions in which the model replied, and any that canarygrid exported.
    pub sessions: Vec<Session>,
    /// These say what was skipped, in the order of their lines.
    pub warnings: Vec<LogWarning>,
    format: &'static FormatDefinition,
}

impl ParsedLog {
    fn new(
        format: &'static FormatDefinition,
        mut sessions: Vec<Session>,
        warnings: LogWarnings,
    ) -> Self {
        sessions.retain(|session| {
            session.trajectory.has_replies() || session.trajectory.extra.trial.is_some()
        });
        Self { sessions, warnings: warnings.into_sorted(), format }
    }

    /// Returns the name of the log's format, such as `claude-code`.
    pub(crate) fn format_name(&self) -> &'static str {
        self.format.name
    }

    /// Returns the ids of the sessions that have one.
    pub fn session_ids(&self) -> Vec<&str> {
        self.sessions
            .iter()
            .filter_map(|session| session.trajectory.session_id.as_deref())
            .collect()
    }

    /// Returns where the harness may have stored subagents of this log, which was read from `file`.
    pub fn list_subagent_searches(&self, file: &Path) -> Vec<SubagentSearch> {
        (self.format.layout.list_subagent_searches)(file, &self.session_ids())
    }
}

/// Recognizes the format of a log from its content, and reads every session in it.
pub fn parse_log(text: &str) -> Result<ParsedLog, ParseLogError> {
    let text = text.trim_start_matches(BYTE_ORDER_MARK);
    for format in FORMATS {
        if let FormatReader::Text(reader) = &format.reader
            && (reader.recognizes)(text)
        {
            return Ok(ParsedLog::new(format, (reader.read)(text), LogWarnings::default()));
        }
    }
    parse_json_log(text)
}

/// Parses a log of JSON events. The first event that any format recognizes decides the format.
fn parse_json_log(text: &str) -> Result<ParsedLog, ParseLogError> {
    let mut parser = EventParser::new(text);
    let mut warnings = LogWarnings::default();
    let mut events = Vec::new();

    let (format, reader) = loop {
        let Some(next_events) = parser.next_events(None, &mut warnings) else {
            return Err(explain_unrecognized(text, &events, parser.first_damaged_line()));
        };
        let recognized = next_events.iter().find_map(find_json_format);
        events.extend(next_events);
        if let Some(recognized) = recognized {
            break recognized;
        }
    };
    while let Some(next_events) = parser.next_events(reader.recover_line, &mut warnings) {
        events.extend(next_events);
    }

    let sessions = (reader.read)(&events, &mut warnings)?;
    Ok(ParsedLog::new(format, sessions, warnings))
}

fn find_json_format(event: &LogEvent) -> Option<(&'static FormatDefinition, &'static JsonReader)> {
    FORMATS.iter().find_map(|format| match &format.reader {
        FormatReader::Json(reader) if (reader.recognizes)(event) => Some((format, reader)),
        _ => None,
    })
}

/// Returns the most helpful error for a file in which no format recognized any event.
fn explain_unrecognized(
    text: &str,
    events: &[LogEvent],
    first_damaged_line: Option<usize>,
) -> ParseLogError {
    match (events.last(), first_damaged_line) {
        (Some(last), _) if last.event_type() == "result" => ParseLogError::OnlyAResult,
        (None, Some(line)) if text.starts_with('{') => ParseLogError::Damaged { line },
        _ => ParseLogError::Unrecognized,
    }
}
