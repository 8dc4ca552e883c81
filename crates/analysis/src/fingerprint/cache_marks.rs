//! This module reads the places up to which requests ask the provider to cache them.

use std::cmp::Reverse;

use serde_json::Value;

use super::fields::{Component, FieldValue, Fields};
use super::settings::CONVERSATION_FIELDS;

pub(super) const BREAKPOINTS_FIELD: &str = "breakpoints";

/// This field says where the mark is that follows a conversation as it grows. Its value is the role
/// of the marked message, or `automatic`. It is unset if there is no such mark.
pub(super) const MOVING_MARK_FIELD: &str = "moving_mark";

/// A mark with this many of the model's replies after it has stopped following the conversation.
const REPLIES_AFTER_A_FIXED_MARK: usize = 2;

/// Adds the breakpoints of the first request.
pub(super) fn add_first_breakpoints(fields: &mut Fields, body: &Value) {
    let breakpoints = list_breakpoints(body, false);
    fields.set(Component::Cache, BREAKPOINTS_FIELD, FieldValue::Lines(breakpoints));
}

/// This says how one of the requests after the first uses the cache.
#[derive(PartialEq)]
pub(super) struct CacheMarks {
    breakpoints: Vec<String>,
    moving_mark: Value,
}

impl CacheMarks {
    pub(super) fn read(body: &Value) -> Self {
        Self { breakpoints: list_breakpoints(body, true), moving_mark: find_moving_mark(body) }
    }
}

/// Adds the marks that most of the requests have. An occasional reminder, which may depend on
/// timing, moves the mark of a single request.
pub(super) fn add_usual_marks(fields: &mut Fields, requests: &[CacheMarks]) {
    let count = |marks: &CacheMarks| requests.iter().filter(|other| *other == marks).count();
    let Some(usual) = requests.iter().min_by_key(|marks| Reverse(count(marks))) else { return };
    fields.set(Component::Cache, BREAKPOINTS_FIELD, FieldValue::Lines(usual.breakpoints.clone()));
    fields.set(Component::Cache, MOVING_MARK_FIELD, FieldValue::Setting(usual.moving_mark.clone()));
}

/// Returns one line for each mark. In a conversation that has grown, a message other than the first
/// is placed by its distance from the end.
fn list_breakpoints(body: &Value, has_grown: bool) -> Vec<String> {
    let mut breakpoints = Vec::new();
    for section in CONVERSATION_FIELDS {
        let Some(items) = body[section].as_array() else { continue };
        let counts_from_end = has_grown && matches!(section, "messages" | "input");
        for (number, item) in (1..).zip(items) {
            let place = match items.len() - number {
                0 => "last".to_owned(),
                distance if counts_from_end && number > 1 => format!("last-{distance}"),
                _ => number.to_string(),
            };
            breakpoints.extend(list_marks(item).map(|mark| format!("{section}[{place}]: {mark}")));
        }
    }
    breakpoints
}

fn list_marks(item: &Value) -> impl Iterator<Item = &Value> {
    let blocks = item["content"].as_array().into_iter().flatten().chain([item]);
    blocks.filter_map(|block| block.get("cache_control"))
}

fn find_moving_mark(body: &Value) -> Value {
    if body["cache_control"].is_object() {
        return "automatic".into();
    }
    let mut replies = 0;
    for message in body["messages"].as_array().into_iter().flatten().rev() {
        if list_marks(message).next().is_some() {
            return message["role"].clone();
        }
        replies += usize::from(message["role"] == "assistant");
        if replies == REPLIES_AFTER_A_FIXED_MARK {
            break;
        }
    }
    Value::Null
}
