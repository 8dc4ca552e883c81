//! This module splits a log into JSON events, and skips whatever is damaged.
//!
//! The events may be written one to a line, indented over many lines, or as one array.

use std::collections::HashMap;

use jiff::Timestamp;
use serde_json::{Deserializer, Value};

use super::json::LenientJson;
use super::warnings::LogWarnings;
use crate::time::parse_log_time;

/// This function makes a second attempt at a line that could not be parsed as a [`Value`].
pub(super) type LineRecovery = fn(line: &str) -> Option<Value>;

/// This is one event in a log.
pub(super) struct LogEvent {
    /// This is the line on which the event, or the array that holds it, starts.
    pub(super) line: usize,
    pub(super) json: Value,
}

/// These are the events of one session in a log.
pub(super) struct SessionEvents<'a> {
    pub(super) id: Option<&'a str>,
    pub(super) events: Vec<&'a LogEvent>,
}

/// This parses a log one JSON value at a time, and tracks the line number.
pub(super) struct EventParser<'a> {
    remaining: &'a str,
    line: usize,
    first_damaged_line: Option<usize>,
}

impl LogEvent {
    /// Returns the event's `type`, or `""` if it has none.
    pub(super) fn event_type(&self) -> &str {
        self.json["type"].str_or_empty()
    }

    /// Returns true if the event has the field, and it is not null.
    pub(super) fn has(&self, field: &str) -> bool {
        !self.json[field].is_null()
    }

    pub(super) fn time(&self) -> Option<Timestamp> {
        if let Some(time) = self.json["timestamp"].as_str().and_then(parse_log_time) {
            return Some(time);
        }
        let milliseconds = i64::try_from(self.json["timestamp_ms"].as_count()?).ok()?;
        Timestamp::from_millisecond(milliseconds).ok()
    }
}

impl<'a> EventParser<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        Self { remaining: text, line: 1, first_damaged_line: None }
    }

    /// Returns the line of the first syntax error so far.
    pub(super) fn first_damaged_line(&self) -> Option<usize> {
        self.first_damaged_line
    }

    /// Returns the events in the next JSON value, or `None` at the end of the log.
    ///
    /// An object is one event and an array holds several. Anything else is skipped with a warning.
    pub(super) fn next_events(
        &mut self,
        recovery: Option<LineRecovery>,
        warnings: &mut LogWarnings,
    ) -> Option<Vec<LogEvent>> {
        let previous_line = self.line;
        self.advance(self.remaining.len() - self.remaining.trim_start().len());
        let line = self.line;
        let starts_new_line = line > previous_line;

        let mut stream = Deserializer::from_str(self.remaining).into_iter::<Value>();
        let values = match stream.next()? {
            Ok(object @ Value::Object(_)) => {
                self.advance(stream.byte_offset());
                vec![object]
            }
            Ok(Value::Array(items)) => {
                self.advance(stream.byte_offset());
                items
            }
            Ok(_) => {
                self.skip_damaged_text(line, warnings);
                Vec::new()
            }
            Err(error) => {
                if starts_new_line && let Some(object) = self.recover_line(recovery) {
                    vec![object]
                } else {
                    self.skip_damaged_text(line + error.line().saturating_sub(1), warnings);
                    Vec::new()
                }
            }
        };
        Some(values.into_iter().map(|json| LogEvent { line, json }).collect())
    }

    /// Passes the current line to `recovery`, if there is one, and moves past the line on success.
    fn recover_line(&mut self, recovery: Option<LineRecovery>) -> Option<Value> {
        let recovery = recovery?;
        // Skipped fields may nest without limit, so an attempt on all the remaining text could read
        // to the end of the file once for every damaged line.
        let length = self.remaining.find('\n').unwrap_or(self.remaining.len());
        let object = recovery(&self.remaining[..length])?;
        self.advance(length);
        Some(object)
    }

    /// Skips to the next line that starts with a brace. An indented brace would still be part of
    /// the damaged object.
    fn skip_damaged_text(&mut self, error_line: usize, warnings: &mut LogWarnings) {
        self.first_damaged_line.get_or_insert(error_line);
        warnings.add(self.line, "skipped a line that is cut short or is not JSON");
        self.advance(self.remaining.find("\n{").unwrap_or(self.remaining.len()));
    }

    fn advance(&mut self, length: usize) {
        let (consumed, remaining) = self.remaining.split_at(length);
        self.line += consumed.matches('\n').count();
        self.remaining = remaining;
    }
}

/// Splits a log to which several sessions were appended, by the first of `id_fields` that each
/// event has. An event with no id belongs to the same session as the event before it.
pub(super) fn group_by_session<'a>(
    events: &'a [LogEvent],
    id_fields: &[&str],
) -> Vec<SessionEvents<'a>> {
    let mut sessions: Vec<SessionEvents> = Vec::new();
    let mut index_by_id = HashMap::new();
    let mut id = events.iter().find_map(|event| find_session_id(event, id_fields));
    for event in events {
        id = find_session_id(event, id_fields).or(id);
        let index = *index_by_id.entry(id).or_insert(sessions.len());
        if index == sessions.len() {
            sessions.push(SessionEvents { id, events: Vec::new() });
        }
        sessions[index].events.push(event);
    }
    sessions
}

fn find_session_id<'a>(event: &'a LogEvent, id_fields: &[&str]) -> Option<&'a str> {
    id_fields.iter().find_map(|field| event.json[*field].as_str())
}
