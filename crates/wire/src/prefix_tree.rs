//! Request bodies with their shared parts stored once.
//!
//! Every request repeats the conversation so far. Keeping each list as a path in a prefix tree
//! makes a log grow with the conversation rather than with its square.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// A request body: each top-level field, as a reference into a [`PrefixTree`].
pub(crate) type Body = Vec<(String, Field)>;

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Field {
    Value(usize),
    /// The link that ends the list.
    List(usize),
}

/// One list item: the link before it, and its value.
pub(crate) type Link = (Option<usize>, usize);

#[derive(Debug, Default)]
pub(crate) struct PrefixTree {
    pub(crate) values: Vec<Value>,
    pub(crate) links: Vec<Link>,
    value_ids: HashMap<blake3::Hash, usize>,
    link_ids: HashMap<Link, usize>,
}

impl PrefixTree {
    pub(crate) fn insert(&mut self, body: &Value) -> Body {
        let fields = body.as_object().into_iter().flatten();
        fields.map(|(name, value)| (name.clone(), self.field(value))).collect()
    }

    fn field(&mut self, value: &Value) -> Field {
        let items = value.as_array().into_iter().flatten();
        let last = items.fold(None, |previous, item| {
            let link = (previous, self.value_id(item));
            Some(*self.link_ids.entry(link).or_insert_with(|| {
                self.links.push(link);
                self.links.len() - 1
            }))
        });
        last.map_or_else(|| Field::Value(self.value_id(value)), Field::List)
    }

    fn value_id(&mut self, value: &Value) -> usize {
        let mut spelling = Vec::new();
        spell(value, &mut spelling);
        *self.value_ids.entry(blake3::hash(&spelling)).or_insert_with(|| {
            self.values.push(value.clone());
            self.values.len() - 1
        })
    }

    pub(crate) fn expand(&self, body: &Body) -> Value {
        let value = |field| match field {
            Field::Value(id) => self.values[id].clone(),
            Field::List(last) => {
                let path = std::iter::successors(Some(last), |&link| self.links[link].0);
                let mut items: Vec<Value> =
                    path.map(|link| self.values[self.links[link].1].clone()).collect();
                items.reverse();
                Value::Array(items)
            }
        };
        Value::Object(body.iter().map(|(name, field)| (name.clone(), value(*field))).collect())
    }

    pub(crate) fn holds(&self, field: Field) -> bool {
        match field {
            Field::Value(id) => id < self.values.len(),
            Field::List(id) => id < self.links.len(),
        }
    }
}

/// Tells values apart as their JSON would, without the cost of escaping every string.
fn spell(value: &Value, out: &mut Vec<u8>) {
    fn piece(kind: u8, length: usize, bytes: &[u8], out: &mut Vec<u8>) {
        out.push(kind);
        out.extend(length.to_le_bytes());
        out.extend_from_slice(bytes);
    }
    match value {
        Value::String(text) => piece(b'"', text.len(), text.as_bytes(), out),
        Value::Array(items) => {
            piece(b'[', items.len(), &[], out);
            items.iter().for_each(|item| spell(item, out));
        }
        Value::Object(fields) => {
            piece(b'{', fields.len(), &[], out);
            for (name, field) in fields {
                piece(b':', name.len(), name.as_bytes(), out);
                spell(field, out);
            }
        }
        scalar => {
            let text = scalar.to_string();
            piece(b'=', text.len(), text.as_bytes(), out);
        }
    }
}
