//! This module stores the request bodies of a wire log, with their shared parts stored only once.
//!
//! Every request repeats the whole conversation so far. Each list in a body is therefore stored as
//! a chain of links, and lists that start with the same items share the start of their chain. A log
//! then grows with the length of the conversation, and not with the square of that length.

use std::borrow::Cow;
use std::collections::HashMap;
use std::io;
use std::iter::successors;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::value_store::ValueStore;

/// A stored body lists the name of each top-level field, with a reference to its content.
pub(crate) type StoredBody = Vec<(String, FieldRef)>;

/// A link is one item of a list: the id of the link before it, if any, and the id of its value.
pub(crate) type Link = (Option<usize>, usize);

/// This refers to the content of one top-level field in a [`PrefixTree`].
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum FieldRef {
    /// The field holds the value with this id.
    Value(usize),
    /// The field holds the list that ends at the link with this id.
    List(usize),
}

/// This is one item of a field. A field that is not a list is its own only item.
pub(crate) struct StoredItem {
    /// This is the item's index, if the field is a list.
    pub(crate) index: Option<usize>,
    /// Equal values have the same id.
    pub(crate) id: usize,
}

/// The tree holds each distinct value and link once. An id is an index into `values` or `links`.
#[derive(Debug, Default)]
pub(crate) struct PrefixTree {
    pub(crate) values: ValueStore,
    pub(crate) links: Vec<Link>,
    value_ids: HashMap<blake3::Hash, usize>,
    link_ids: HashMap<Link, usize>,
}

impl PrefixTree {
    /// Stores the fields of `body`. A body that is not a JSON object is stored with no fields.
    pub(crate) fn insert_body(&mut self, body: &Value) -> StoredBody {
        let Some(fields) = body.as_object() else { return StoredBody::new() };
        fields.iter().map(|(name, content)| (name.clone(), self.insert_field(content))).collect()
    }

    /// Rebuilds the JSON object that was stored as `body`.
    pub(crate) fn expand_body(&self, body: &StoredBody) -> io::Result<Value> {
        let copy_value = |id| self.values.get(id).map(Cow::into_owned);
        let mut fields = Map::new();
        for (name, field) in body {
            let content = match *field {
                FieldRef::Value(id) => copy_value(id)?,
                FieldRef::List(_) => {
                    let items = self.list_items(*field).into_iter();
                    items.map(|item| copy_value(item.id)).collect::<io::Result<_>>()?
                }
            };
            fields.insert(name.clone(), content);
        }
        Ok(Value::Object(fields))
    }

    /// Returns the items of `field`, in order.
    pub(crate) fn list_items(&self, field: FieldRef) -> Vec<StoredItem> {
        let last_link = match field {
            FieldRef::Value(id) => return vec![StoredItem { index: None, id }],
            FieldRef::List(last_link) => last_link,
        };
        let links: Vec<usize> = successors(Some(last_link), |&link| self.links[link].0).collect();
        let ids = links.iter().rev().map(|&link| self.links[link].1);
        ids.enumerate().map(|(index, id)| StoredItem { index: Some(index), id }).collect()
    }

    /// Returns whether the tree holds the value or link that `field` refers to.
    pub(crate) fn contains(&self, field: FieldRef) -> bool {
        match field {
            FieldRef::Value(id) => id < self.values.count(),
            FieldRef::List(id) => id < self.links.len(),
        }
    }

    fn insert_field(&mut self, content: &Value) -> FieldRef {
        let mut last_link = None;
        if let Value::Array(items) = content {
            for item in items {
                let value_id = self.insert_value(item);
                last_link = Some(self.insert_link((last_link, value_id)));
            }
        }

        // An empty list has no link, so it is stored whole like any other value.
        match last_link {
            Some(id) => FieldRef::List(id),
            None => FieldRef::Value(self.insert_value(content)),
        }
    }

    /// Stores `link` unless it is already stored, and returns its id.
    fn insert_link(&mut self, link: Link) -> usize {
        *self.link_ids.entry(link).or_insert_with(|| {
            self.links.push(link);
            self.links.len() - 1
        })
    }

    /// Stores `value` unless an equal one is already stored, and returns its id.
    fn insert_value(&mut self, value: &Value) -> usize {
        let mut encoded = Vec::new();
        encode_for_hashing(value, &mut encoded);
        let entry = self.value_ids.entry(blake3::hash(&encoded));
        *entry.or_insert_with(|| self.values.push(Cow::Borrowed(value), encoded.len()))
    }
}

/// Appends bytes that differ between two values exactly when their JSON texts differ.
///
/// This is cheaper than writing the JSON, because no string has to be escaped.
fn encode_for_hashing(value: &Value, output: &mut Vec<u8>) {
    match value {
        Value::String(text) => encode_text(b'"', text, output),
        Value::Array(items) => {
            encode_header(b'[', items.len(), output);
            for item in items {
                encode_for_hashing(item, output);
            }
        }
        Value::Object(fields) => {
            encode_header(b'{', fields.len(), output);
            for (name, content) in fields {
                encode_text(b':', name, output);
                encode_for_hashing(content, output);
            }
        }
        scalar => encode_text(b'=', &scalar.to_string(), output),
    }
}

fn encode_text(tag: u8, text: &str, output: &mut Vec<u8>) {
    encode_header(tag, text.len(), output);
    output.extend_from_slice(text.as_bytes());
}

fn encode_header(tag: u8, length: usize, output: &mut Vec<u8>) {
    output.push(tag);
    output.extend(length.to_le_bytes());
}
