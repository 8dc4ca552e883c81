//! Server-sent events, as far as model protocols use them.

/// The data of each event. A protocol that names its events repeats an event's name inside its data.
pub(crate) fn payloads(stream: &str) -> Vec<String> {
    let mut payloads = Vec::new();
    let mut lines: Vec<&str> = Vec::new();
    for line in stream.lines().chain([""]) {
        if let Some(data) = line.strip_prefix("data:") {
            lines.push(data.strip_prefix(' ').unwrap_or(data));
        } else if line.is_empty() && !lines.is_empty() {
            payloads.push(lines.join("\n"));
            lines.clear();
        }
    }
    payloads
}

pub(crate) fn write_named(events: &[serde_json::Value]) -> String {
    let name = |event: &serde_json::Value| crate::conversation::string(&event["type"]);
    events.iter().map(|event| format!("event: {}\ndata: {event}\n\n", name(event))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comments_crlf_and_a_missing_last_blank_line_are_accepted() {
        let stream = ": ping\r\n\r\nevent: a\r\ndata:1\r\ndata: 2\r\n\r\ndata: 3";
        assert_eq!(payloads(stream), ["1\n2", "3"]);
    }
}
