//! This module formats JSON that people review as a diff. Each field gets its own line, but a list
//! of plain values stays on one line.

use serde_json::{Value, json};

const INDENT: &str = "  ";

/// Returns the text of a whole file, with its final line break.
pub(crate) fn format_for_review(value: &Value) -> String {
    format_value(value, 0) + "\n"
}

fn format_value(value: &Value, depth: usize) -> String {
    match value {
        Value::Object(fields) if fields.len() > 1 || fields.values().any(Value::is_object) => {
            let lines = fields.iter().map(|(name, field)| {
                format!("{}: {}", json!(name), format_value(field, depth + 1))
            });
            format!("{{{}}}", indent_lines(lines, depth))
        }
        Value::Array(items) if items.iter().any(Value::is_object) => {
            let lines = items.iter().map(|item| format_value(item, depth + 1));
            format!("[{}]", indent_lines(lines, depth))
        }
        Value::Array(items) => {
            let items: Vec<String> = items.iter().map(format_list_item).collect();
            format!("[{}]", items.join(", "))
        }
        other => other.to_string(),
    }
}

/// Returns the text that goes between a pair of brackets at `depth`.
fn indent_lines(lines: impl Iterator<Item = String>, depth: usize) -> String {
    let indent = INDENT.repeat(depth);
    let lines: Vec<String> = lines.map(|line| format!("{indent}{INDENT}{line}")).collect();
    format!("\n{}\n{indent}", lines.join(",\n"))
}

/// A whole number is written without a fraction.
fn format_list_item(item: &Value) -> String {
    match item.as_f64() {
        Some(number) => number.to_string(),
        None => item.to_string(),
    }
}
