//! A log as a sequence of JSON objects, with whatever is damaged skipped.

use std::collections::HashMap;
use std::ops::Deref;

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use serde::de::DeserializeOwned;
use serde_json::{Deserializer, Value};

use super::Warning;

pub(super) struct Event {
    pub(super) line: usize,
    value: Value,
}

/// The first line of each distinct problem, so that a repeated one costs one warning.
#[derive(Default)]
pub(super) struct Warnings(HashMap<String, usize>);

/// Parses the value that a text starts with, and gives its length.
pub(super) type Parser = fn(&str) -> Option<serde_json::Result<(Value, usize)>>;

pub(super) fn first<T: DeserializeOwned + Into<Value>>(
    text: &str,
) -> Option<serde_json::Result<(Value, usize)>> {
    let mut values = Deserializer::from_str(text).into_iter::<T>();
    Some(values.next()?.map(|value| (value.into(), values.byte_offset())))
}

/// Takes one object to a line, indented objects, or an array of them. The first event for which
/// `parser_after` has an answer decides how the rest are parsed. Also gives the line of the first
/// syntax error.
pub(super) fn parse(
    text: &str,
    parser_after: impl Fn(&Event) -> Option<Parser>,
    warnings: &mut Warnings,
) -> (Vec<Event>, Option<usize>) {
    let (mut events, mut damaged_at, mut parser) = (Vec::new(), None, None);
    let (mut rest, mut line) = (text, 1);
    loop {
        let (start, known) = (rest.trim_start(), events.len());
        line += line_ends(&rest[..rest.len() - start.len()]);
        let length = match parser.unwrap_or(first::<Value> as Parser)(start) {
            None => return (events, damaged_at),
            Some(Ok((value @ Value::Object(_), length))) => {
                events.push(Event { line, value });
                length
            }
            Some(Ok((Value::Array(items), length))) => {
                events.extend(items.into_iter().map(|value| Event { line, value }));
                length
            }
            Some(other) => {
                let within = other.err().map_or(0, |error| error.line().saturating_sub(1));
                damaged_at.get_or_insert(line + within);
                warnings.add(line, "skipped a line that is cut short or is not JSON");
                // An indented brace would be part of the damaged object.
                start.find("\n{").unwrap_or(start.len())
            }
        };
        parser = parser.or_else(|| events[known..].iter().find_map(&parser_after));
        line += line_ends(&start[..length]);
        rest = &start[length..];
    }
}

fn line_ends(text: &str) -> usize {
    memchr::memchr_iter(b'\n', text.as_bytes()).count()
}

/// Splits a file to which several sessions were appended. An event with no id joins the one before.
pub(super) fn by_session<'a>(
    events: &'a [Event],
    keys: &[&str],
) -> Vec<(Option<&'a str>, Vec<&'a Event>)> {
    let id = |event: &'a Event| keys.iter().find_map(|key| event[key].as_str());
    let mut current = events.iter().find_map(id);
    let (mut sessions, mut positions) = (Vec::new(), HashMap::new());
    for event in events {
        current = id(event).or(current);
        let position = *positions.entry(current).or_insert_with(|| {
            sessions.push((current, Vec::new()));
            sessions.len() - 1
        });
        sessions[position].1.push(event);
    }
    sessions
}

impl Event {
    pub(super) fn kind(&self) -> &str {
        string(&self["type"])
    }

    pub(super) fn time(&self) -> Option<Timestamp> {
        let from_milliseconds =
            || Timestamp::from_millisecond(count(&self["timestamp_ms"])?.try_into().ok()?).ok();
        self["timestamp"].as_str().and_then(time).or_else(from_milliseconds)
    }
}

impl Deref for Event {
    type Target = Value;

    fn deref(&self) -> &Value {
        &self.value
    }
}

impl Warnings {
    pub(super) fn add(&mut self, line: usize, problem: impl Into<String>) {
        self.0.entry(problem.into()).or_insert(line);
    }

    pub(super) fn unknown(&mut self, event: &Event, kind: &str) {
        self.add(event.line, format!("skipped an event of the unknown type `{kind:.60}`"));
    }

    pub(super) fn into_sorted(self) -> Vec<Warning> {
        let mut found: Vec<_> = self.0.into_iter().map(|(problem, line)| (line, problem)).collect();
        found.sort();
        found.into_iter().map(|(line, problem)| Warning { line, problem }).collect()
    }
}

/// A time with no zone is taken for UTC.
pub(super) fn time(text: &str) -> Option<Timestamp> {
    let zoneless = || TimeZone::UTC.to_timestamp(text.parse::<DateTime>().ok()?).ok();
    text.parse().ok().or_else(zoneless)
}

pub(super) fn string(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// Logs that passed through another tool may spell 12 as `12.0` or `"12"`.
pub(super) fn count(value: &Value) -> Option<u64> {
    let is_whole = |number: &f64| *number >= 0.0 && number.fract() == 0.0;
    let from_float = || value.as_f64().filter(is_whole).map(|number| number as u64);
    value.as_u64().or_else(from_float).or_else(|| value.as_str()?.parse().ok())
}

pub(super) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The words of a message, which is either a string or a list of parts.
pub(super) fn prose(content: &Value) -> String {
    match content {
        Value::String(text) => text.clone(),
        parts => items(parts).iter().map(|part| string(&part["text"])).collect(),
    }
}
