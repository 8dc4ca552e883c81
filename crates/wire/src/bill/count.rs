//! This module reads a count of tokens, however a server or a log spells it.

use serde_json::Value;

/// Returns a whole number that is not negative. JSON that went through another tool may spell 12 as
/// `12.0` or `"12"`.
pub fn read_count(value: &Value) -> Option<u64> {
    if let Some(count) = value.as_u64() {
        return Some(count);
    }
    if let Some(text) = value.as_str() {
        return text.parse().ok();
    }
    let number = value.as_f64()?;
    let is_whole = number >= 0.0 && number.fract() == 0.0;
    is_whole.then_some(number as u64)
}

/// Returns the largest count at any of the JSON pointers, which are names for the same count.
pub(super) fn find_count(object: &Value, pointers: &[&str]) -> Option<u64> {
    pointers.iter().filter_map(|pointer| read_count(object.pointer(pointer)?)).max()
}
