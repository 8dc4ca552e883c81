//! A log as a sequence of JSON objects, with whatever is damaged skipped.

use std::collections::HashMap;
use std::ops::Deref;

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use serde::de::DeserializeSeed;
use serde_json::Deserializer;

use super::Warning;
use super::json::Json;
use super::shape::Shape;

pub(super) struct Event<'a> {
    pub(super) line: usize,
    value: Json<'a>,
}

/// The first line of each distinct problem, so that a repeated one costs one warning.
#[derive(Default)]
pub(super) struct Warnings(HashMap<String, usize>);

/// Gives the value that `text` starts with, and its length. `None` at the end of the text.
fn first(text: &str) -> Option<serde_json::Result<(Json<'_>, usize)>> {
    let mut values = Deserializer::from_str(text).into_iter();
    Some(values.next()?.map(|value| (value, values.byte_offset())))
}

/// The same for a value that fills a line. What is passed over has no limit on its depth, so it
/// must not be looked for beyond that line.
fn first_line(text: &str, shape: Shape) -> Option<(Json<'_>, usize)> {
    let length = memchr::memchr(b'\n', text.as_bytes()).unwrap_or(text.len());
    let mut json = Deserializer::from_str(&text[..length]);
    let value = shape.deserialize(&mut json).ok()?;
    json.end().ok().map(|()| (value, length))
}

/// Takes one object to a line, indented objects, or an array of them. The first event for which
/// `shape_after` has an answer decides what is kept of the rest. Also gives the line of the first
/// syntax error.
pub(super) fn parse<'a>(
    text: &'a str,
    shape_after: impl Fn(&Event) -> Option<Shape>,
    warnings: &mut Warnings,
) -> (Vec<Event<'a>>, Option<usize>) {
    let (mut events, mut damaged_at, mut shape) = (Vec::new(), None, None);
    let (mut rest, mut line) = (text, 1);
    loop {
        let (start, known) = (rest.trim_start(), events.len());
        let breaks = line_ends(&rest[..rest.len() - start.len()]);
        line += breaks;
        let pruned = shape.filter(|_| breaks > 0).and_then(|shape| first_line(start, shape));
        let length = match pruned.map(Ok).or_else(|| first(start)) {
            None => return (events, damaged_at),
            Some(Ok((value @ Json::Object(_), length))) => {
                events.push(Event { line, value });
                length
            }
            Some(Ok((Json::List(items), length))) => {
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
        shape = shape.or_else(|| events[known..].iter().find_map(&shape_after));
        line += line_ends(&start[..length]);
        rest = &start[length..];
    }
}

fn line_ends(text: &str) -> usize {
    memchr::memchr_iter(b'\n', text.as_bytes()).count()
}

/// Splits a file to which several sessions were appended. An event with no id joins the one before.
pub(super) fn by_session<'a>(
    events: &'a [Event<'a>],
    keys: &[&str],
) -> Vec<(Option<&'a str>, Vec<&'a Event<'a>>)> {
    let id = |event: &'a Event| keys.iter().find_map(|key| event[*key].as_str());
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

impl Event<'_> {
    pub(super) fn kind(&self) -> &str {
        self["type"].text()
    }

    pub(super) fn time(&self) -> Option<Timestamp> {
        let from_milliseconds =
            || Timestamp::from_millisecond(self["timestamp_ms"].count()?.try_into().ok()?).ok();
        self["timestamp"].as_str().and_then(time).or_else(from_milliseconds)
    }
}

impl<'a> Deref for Event<'a> {
    type Target = Json<'a>;

    fn deref(&self) -> &Json<'a> {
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
