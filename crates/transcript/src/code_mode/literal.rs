//! This module works out the values that a script spells out: texts, numbers, lists, objects, and
//! variables that hold them. Any other expression becomes the text `${EXPRESSION}`.

use std::collections::HashMap;

use serde_json::{Map, Value};
use tree_sitter::Node;

/// Deeper code is not followed, because that could overflow the stack.
pub(super) const MAX_DEPTH: usize = 64;

/// A variable can double in each line of a script, so values are unknown once this much was copied.
const MAX_COPIED_BYTES: usize = 8 * 1024 * 1024;

/// This holds a script's text, and the value that each of its variables was last given.
pub(super) struct Constants<'a> {
    source: &'a str,
    values: HashMap<&'a str, Value>,
    copied_bytes: usize,
}

impl<'a> Constants<'a> {
    pub(super) fn new(source: &'a str) -> Self {
        Self { source, values: HashMap::new(), copied_bytes: 0 }
    }

    pub(super) fn text(&self, node: Node) -> &'a str {
        self.source.get(node.byte_range()).unwrap_or_default()
    }

    /// Gives `value` to a variable, or its parts to the variables of `[a, b]` or `{a, b}`.
    pub(super) fn bind(&mut self, pattern: Node, value: Value) {
        if pattern.kind() == "identifier" {
            self.values.insert(self.text(pattern), value);
            return;
        }
        for (position, variable) in list_children(pattern).into_iter().enumerate() {
            let name = self.text(variable);
            match value.get(position).or(value.get(name)) {
                Some(part) => self.values.insert(name, part.clone()),
                None => self.values.remove(name),
            };
        }
    }

    pub(super) fn evaluate(&mut self, node: Node) -> Value {
        self.evaluate_at(node, 0)
    }

    /// Returns the object and the member's name in `object.name` or `object["name"]`.
    pub(super) fn read_member<'tree>(
        &mut self,
        node: Node<'tree>,
    ) -> Option<(Node<'tree>, String)> {
        self.read_member_at(node, 0)
    }

    fn read_member_at<'tree>(
        &mut self,
        node: Node<'tree>,
        depth: usize,
    ) -> Option<(Node<'tree>, String)> {
        let name = match node.kind() {
            "member_expression" => self.text(node.child_by_field_name("property")?).to_owned(),
            "subscript_expression" => {
                to_text(self.evaluate_at(node.child_by_field_name("index")?, depth))
            }
            _ => return None,
        };
        Some((node.child_by_field_name("object")?, name))
    }

    fn evaluate_at(&mut self, node: Node, depth: usize) -> Value {
        if depth > MAX_DEPTH || self.copied_bytes > MAX_COPIED_BYTES {
            return "${…}".into();
        }
        let value = self.read_value(node, depth + 1);
        value.unwrap_or_else(|| {
            self.copied_bytes += node.byte_range().len();
            format!("${{{}}}", self.text(node)).into()
        })
    }

    fn read_value(&mut self, node: Node, depth: usize) -> Option<Value> {
        let children = list_children(node);
        match node.kind() {
            "number" | "true" | "false" | "null" => serde_json::from_str(self.text(node)).ok(),
            "string" | "template_string" => Some(self.read_string(node, depth, unescape).into()),
            "array" => Some(children.iter().map(|item| self.evaluate_at(*item, depth)).collect()),
            "object" => Some(self.read_object(&children, depth).into()),
            "parenthesized_expression" => Some(self.evaluate_at(*children.first()?, depth)),
            "identifier" | "shorthand_property_identifier" => {
                let value = self.values.get(self.text(node))?;
                self.copied_bytes += value.to_string().len();
                (measure_depth(value) + depth <= MAX_DEPTH).then(|| value.clone())
            }
            "member_expression" => {
                let (object, name) = self.read_member_at(node, depth)?;
                self.evaluate_at(object, depth).get(name).cloned()
            }
            "binary_expression" if self.text(node.child_by_field_name("operator")?) == "+" => {
                let parts = children.iter().map(|part| to_text(self.evaluate_at(*part, depth)));
                Some(parts.collect::<String>().into())
            }
            "call_expression" => self.read_text_function(node, depth),
            _ => None,
        }
    }

    /// Reads ``String.raw`TEXT` `` and `LIST.join(TEXT)`, with which models write patches.
    fn read_text_function(&mut self, call: Node, depth: usize) -> Option<Value> {
        let (object, method) = self.read_member_at(call.child_by_field_name("function")?, depth)?;
        let arguments = call.child_by_field_name("arguments")?;
        match method.as_str() {
            "raw" => Some(self.read_string(arguments, depth, str::to_owned).into()),
            "join" => {
                let separator =
                    to_text(self.evaluate_at(*list_children(arguments).first()?, depth));
                let Value::Array(items) = self.evaluate_at(object, depth) else { return None };
                self.copied_bytes += separator.len().saturating_mul(items.len());
                let items: Vec<String> = items.into_iter().map(to_text).collect();
                (self.copied_bytes <= MAX_COPIED_BYTES).then(|| items.join(&separator).into())
            }
            _ => None,
        }
    }

    fn read_object(&mut self, members: &[Node], depth: usize) -> Map<String, Value> {
        let mut object = Map::new();
        for &member in members {
            let [key, value] = ["key", "value"].map(|field| member.child_by_field_name(field));
            if let Some((key, value)) = key.zip(value) {
                let name = self.text(key).trim_matches(['"', '\'']);
                object.insert(name.to_owned(), self.evaluate_at(value, depth));
            } else if member.kind() == "shorthand_property_identifier" {
                object.insert(self.text(member).to_owned(), self.evaluate_at(member, depth));
            } else if let Some(&spread) = list_children(member).first()
                && let Value::Object(members) = self.evaluate_at(spread, depth)
            {
                object.extend(members);
            }
        }
        object
    }

    fn read_string(&mut self, node: Node, depth: usize, read_escape: fn(&str) -> String) -> String {
        self.copied_bytes += node.byte_range().len();
        let mut text = String::new();
        for piece in list_children(node) {
            match (piece.kind(), list_children(piece).first()) {
                ("escape_sequence", _) => text += &read_escape(self.text(piece)),
                ("template_substitution", Some(&inner)) => {
                    text += &to_text(self.evaluate_at(inner, depth))
                }
                _ => text += self.text(piece),
            }
        }
        text
    }
}

/// Returns the children of a node, without punctuation and comments.
pub(super) fn list_children(node: Node<'_>) -> Vec<Node<'_>> {
    node.named_children(&mut node.walk()).filter(|child| child.kind() != "comment").collect()
}

fn measure_depth(value: &Value) -> usize {
    let deepest = match value {
        Value::Array(items) => items.iter().map(measure_depth).max(),
        Value::Object(members) => members.values().map(measure_depth).max(),
        _ => None,
    };
    deepest.map_or(0, |depth| depth + 1)
}

fn to_text(value: Value) -> String {
    match value {
        Value::String(text) => text,
        other => other.to_string(),
    }
}

/// Returns what an escape sequence such as `\n` or `\u00e9` stands for.
fn unescape(sequence: &str) -> String {
    let escaped = sequence.strip_prefix('\\').unwrap_or(sequence);
    if let Some(digits) = escaped.strip_prefix(['u', 'x']) {
        let code = u32::from_str_radix(digits.trim_matches(['{', '}']), 16).ok();
        return code.and_then(char::from_u32).unwrap_or(char::REPLACEMENT_CHARACTER).into();
    }
    match escaped {
        "\n" | "\r\n" => String::new(),
        "0" => "\0".to_owned(),
        "v" => "\u{b}".to_owned(),
        _ => {
            serde_json::from_str(&format!("\"{sequence}\"")).unwrap_or_else(|_| escaped.to_owned())
        }
    }
}
