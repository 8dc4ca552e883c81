//! This module reads and writes server-sent events, as far as model providers use them.

use serde_json::Value;

/// Splits a streamed reply into its events. Anything that is not JSON is left out.
pub fn read_events(stream: &str) -> Vec<Value> {
    read_payloads(stream).iter().filter_map(|payload| serde_json::from_str(payload).ok()).collect()
}

/// Returns the data of each event in `stream`.
///
/// Event names are ignored, because a provider that names an event repeats the name in its data.
fn read_payloads(stream: &str) -> Vec<String> {
    let mut payloads = Vec::new();
    let mut data_lines = Vec::new();

    // A blank line ends an event. One is added because the last event may lack it.
    for line in stream.lines().chain([""]) {
        if let Some(data) = line.strip_prefix("data:") {
            data_lines.push(data.strip_prefix(' ').unwrap_or(data));
        } else if line.is_empty() && !data_lines.is_empty() {
            payloads.push(data_lines.join("\n"));
            data_lines.clear();
        }
    }
    payloads
}

/// Returns the text of one event, with the blank line that ends it.
pub fn write_event(name: Option<&str>, data: &Value) -> String {
    match name {
        Some(name) => format!("event: {name}\ndata: {data}\n\n"),
        None => format!("data: {data}\n\n"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comments_crlf_and_a_missing_last_blank_line_are_accepted() {
        let stream = ": ping\r\n\r\nevent: a\r\ndata:1\r\ndata: 2\r\n\r\ndata: 3";
        assert_eq!(read_payloads(stream), ["1\n2", "3"]);
    }
}
