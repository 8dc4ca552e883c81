//! This module fills the placeholders in a probe, and in the parts of a manifest that it uses.

use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;
use serde_json::{Map, Value};

/// A list may have this many items once its repeats are written out.
const MAX_ITEMS: usize = 10_000;

/// This matches `{name}` and `{kind:name}`. It also takes in the dollar sign of a shell's `${name}`,
/// so that those can be told apart and left alone.
static PLACEHOLDER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\$?\{([\w:.-]+)\}").expect("the pattern is valid"));

/// This says why a probe cannot become a scenario for one harness.
#[derive(Debug, PartialEq)]
pub(crate) enum Obstacle {
    /// The manifest lacks this, so the probe does not apply.
    Lacks(String),
    /// The probe or the manifest has this mistake.
    Mistake(String),
}

/// An item `repeat: {times: N, of: ITEM}` of any list stands for N such items.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Repeat {
    times: usize,
    of: Value,
}

/// Replaces each placeholder, in keys too, for which `look_up` returns a value.
///
/// A string that is nothing but a placeholder takes the value's own type. If that value is null,
/// the field or the item is dropped.
pub(crate) fn fill(
    template: &Value,
    look_up: &mut impl FnMut(&str) -> Result<Option<Value>, Obstacle>,
) -> Result<Value, Obstacle> {
    let is_dropped = |template: &Value, filled: &Value| filled.is_null() && !template.is_null();
    match template {
        Value::String(text) => fill_text(text, look_up),
        Value::Array(items) => {
            let mut filled_items = Vec::new();
            for item in items {
                let filled = fill(item, look_up)?;
                if !is_dropped(item, &filled) {
                    filled_items.push(filled);
                }
            }
            Ok(filled_items.into())
        }
        Value::Object(fields) => {
            let mut filled_fields = Map::new();
            for (key, field) in fields {
                let filled = fill(field, look_up)?;
                if !is_dropped(field, &filled) {
                    filled_fields.insert(to_text(&fill_text(key, look_up)?), filled);
                }
            }
            Ok(filled_fields.into())
        }
        other => Ok(other.clone()),
    }
}

fn fill_text(
    text: &str,
    look_up: &mut impl FnMut(&str) -> Result<Option<Value>, Obstacle>,
) -> Result<Value, Obstacle> {
    let mut filled = String::new();
    let mut copied_to = 0;
    for captures in PLACEHOLDER.captures_iter(text) {
        let placeholder = captures.get_match();
        if placeholder.as_str().starts_with('$') {
            continue;
        }
        let Some(value) = look_up(&captures[1])? else { continue };
        if placeholder.len() == text.len() {
            return Ok(value);
        }
        filled.push_str(&text[copied_to..placeholder.start()]);
        filled.push_str(&to_text(&value));
        copied_to = placeholder.end();
    }
    filled.push_str(&text[copied_to..]);
    Ok(filled.into())
}

/// Returns a string as it is, and any other value as JSON.
pub(crate) fn to_text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

/// Writes out the repeats in the lists of `value`. A repeat cannot hold another.
pub(crate) fn expand_repeats(value: &mut Value) -> Result<(), Obstacle> {
    match value {
        Value::Object(fields) => fields.values_mut().try_for_each(expand_repeats),
        Value::Array(items) => {
            for mut item in std::mem::take(items) {
                let Some(repeat) = find_only_field(&item, "repeat") else {
                    expand_repeats(&mut item)?;
                    items.push(item);
                    continue;
                };
                let Repeat { times, of } = Repeat::deserialize(repeat)
                    .map_err(|error| Obstacle::Mistake(format!("`repeat`: {error}")))?;
                if times > MAX_ITEMS.saturating_sub(items.len()) {
                    let problem = format!("`repeat` makes over {MAX_ITEMS} items; lower `times`");
                    return Err(Obstacle::Mistake(problem));
                }
                items.extend(std::iter::repeat_n(of, times));
            }
            Ok(())
        }
        _ => Ok(()),
    }
}

/// Returns the field called `key`, if `value` is a map that has no other.
pub(crate) fn find_only_field<'a>(value: &'a Value, key: &str) -> Option<&'a Value> {
    value.as_object().filter(|fields| fields.len() == 1)?.get(key)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    fn fill_from(template: Value, values: Value) -> Value {
        fill(&template, &mut |name| Ok(values.get(name).cloned())).unwrap()
    }

    #[test]
    fn a_lone_placeholder_keeps_its_type_and_null_drops_it() {
        let template =
            json!({"{key}": "{list}", "text": "a {list}", "gone": "{none}", "own": null});
        let values = json!({"key": "k", "list": [1], "none": null});
        assert_eq!(fill_from(template, values), json!({"k": [1], "text": "a [1]", "own": null}));
    }

    #[test]
    fn a_shell_variable_and_an_unknown_name_stay() {
        assert_eq!(fill_from(json!("${a} {b} {a}"), json!({"a": "x"})), json!("${a} {b} x"));
    }

    #[test]
    fn a_repeat_is_written_out_up_to_the_limit() {
        let mut list = json!({"steps": [1, {"repeat": {"times": 2, "of": 0}}]});
        expand_repeats(&mut list).unwrap();
        assert_eq!(list, json!({"steps": [1, 0, 0]}));
        assert!(expand_repeats(&mut json!([{"repeat": {"times": 10_001, "of": 0}}])).is_err());
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            ..ProptestConfig::default()
        })]

        #[test]
        fn a_value_is_never_read_as_a_placeholder(value in "[{}a$é ]{0,12}") {
            let filled = fill_from(json!("<{a}>"), json!({"a": value}));
            prop_assert_eq!(filled, json!(format!("<{value}>")));
        }
    }
}
