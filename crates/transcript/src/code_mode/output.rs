//! This module divides what a script printed among the calls that it made.

use serde_json::Value;

/// This ends the lines that the harness puts above what a script printed.
const HEADER_END: &str = "Output:\n";

/// A script that threw an error has a result that starts with this.
const FAILED: &str = "Script failed";
const COMPLETED: &str = "Script completed";

/// This is the part of a script's result that belongs to one call.
pub(super) struct CallResult {
    pub(super) text: String,
    pub(super) failed: Option<bool>,
}

/// Returns an entry for each of `call_count` calls.
///
/// A script chooses what it prints. If that is one JSON value for each call, each call gets its own.
/// Otherwise the last call gets everything, and the results of the others are unknown.
pub(super) fn split_output(output: &str, call_count: usize) -> Vec<Option<CallResult>> {
    let printed = output.split_once(HEADER_END).map_or(output, |(_header, printed)| printed);
    let values = read_json_values(printed).unwrap_or_default();
    let is_completed = output.starts_with(COMPLETED);

    if is_completed && values.len() == call_count {
        let to_result = |(text, value): (&str, Value)| {
            Some(CallResult { text: text.to_owned(), failed: Some(reports_failure(&value)) })
        };
        return values.into_iter().map(to_result).collect();
    }

    let has_failed =
        output.starts_with(FAILED) || values.iter().any(|(_, value)| reports_failure(value));
    let failed = (has_failed || is_completed).then_some(has_failed);
    let mut results: Vec<Option<CallResult>> = (1..call_count).map(|_| None).collect();
    results.push(Some(CallResult { text: printed.trim_start_matches('\n').to_owned(), failed }));
    results
}

/// Returns each value with its text, or `None` if `printed` holds anything but JSON.
fn read_json_values(printed: &str) -> Option<Vec<(&str, Value)>> {
    let mut stream = serde_json::Deserializer::from_str(printed).into_iter();
    let mut values = Vec::new();
    let mut start = 0;
    while let Some(value) = stream.next() {
        let value = value.ok()?;
        values.push((printed.get(start..stream.byte_offset())?.trim(), value));
        start = stream.byte_offset();
    }
    Some(values)
}

/// A command reports its exit code, and the tool of an MCP server a flag.
fn reports_failure(result: &Value) -> bool {
    result["exit_code"].as_i64().is_some_and(|code| code != 0) || result["isError"] == true
}
