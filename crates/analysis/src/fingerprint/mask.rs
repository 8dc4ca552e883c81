//! This module hides the text that varies between two runs of one harness.

use std::sync::LazyLock;

use regex::{NoExpand, Regex};
use serde_json::Value;

const MONTHS: &str =
    "January|February|March|April|May|June|July|August|September|October|November|December";

static IDS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new("[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-f]{16,}")
        .expect("the pattern is valid")
});

/// Only lines that match this lose their dates, because a new knowledge cutoff is a real change.
static ABOUT_TODAY: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)today|current|latest|\bdate\b|\byear\b").expect("the pattern is valid")
});

static DATES: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(&format!(r"\b((Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day,? )?(({MONTHS}) (\d\d?, )?)?20\d\d(-\d\d-\d\d)?\b")).expect("the pattern is valid")
});

/// This matches times, durations, memory addresses and temporary paths.
static VARYING_OUTPUT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\b20\d\d-\d\d-\d\d[T ]?|\d\d:\d\d(:\d\d(\.\d+)?)?|\b\d+(\.\d+)? ?(ms|s|seconds)\b|0x[0-9a-f]{8,}|/tmp/\S+").expect("the pattern is valid")
});

/// This matches a labelled count of tokens, duration or short id, such as `"duration_ms":12`.
static COUNTERS: LazyLock<Regex> = LazyLock::new(|| {
    let label_end = r#"(?:"?[:=] ?"?|>)"#;
    let amount = format!(r"(?<amount>(?:_tokens|_ms|_seconds){label_end})\d[\d.e-]*");
    let id = format!(r"(?<id>(?:_id|[a-z]Id){label_end})[0-9a-f]{{6,}}\b");
    Regex::new(&format!(r"{amount}|{id}|\d[\d,]*(?<unit> tokens (?:left|remaining))"))
        .expect("the pattern is valid")
});

/// This takes the place of a number that [`COUNTERS`] matches.
pub(super) const COUNTER_PLACEHOLDER: &str = "<number>";

/// A mask replaces identifiers, dates and the harness's version with fixed placeholders.
#[derive(Debug, Clone, Default)]
pub struct Mask {
    patterns: Vec<Regex>,
    invalid_patterns: Vec<String>,
    version: Option<Regex>,
}

impl Mask {
    /// Returns a mask that also drops text which matches one of `patterns`. A pattern that does not
    /// compile is listed in the caveats of a comparison.
    pub fn new<'a>(patterns: impl IntoIterator<Item = &'a String>, version: Option<&str>) -> Self {
        let mut mask = Self::default();
        for pattern in patterns {
            match Regex::new(pattern) {
                Ok(compiled) => mask.patterns.push(compiled),
                Err(_) => mask.invalid_patterns.push(pattern.clone()),
            }
        }

        // A bare number would match far more than a version stamp.
        if let Some(version) = version.filter(|version| version.contains('.')) {
            mask.version = Regex::new(&format!(r"{}\b", regex::escape(version))).ok();
        }
        mask
    }

    /// Returns the patterns that are not regular expressions, and so mask nothing.
    pub(crate) fn invalid_patterns(&self) -> &[String] {
        &self.invalid_patterns
    }

    /// Masks everything except dates.
    pub(super) fn value(&self, text: &str) -> String {
        let mut text = text.to_owned();
        for pattern in &self.patterns {
            text = replace(pattern, &text, "");
        }
        if let Some(version) = &self.version {
            text = replace(version, &text, "<version>");
        }
        replace(&IDS, &text, "<id>")
    }

    /// Masks a text, including today's date, and returns the lines that are not blank.
    pub(crate) fn prose(&self, text: &str) -> Vec<String> {
        let masked = self.value(text);
        masked.lines().map(str::trim_end).filter(|line| !line.is_empty()).map(mask_today).collect()
    }

    /// Masks a tool's output, which also holds times, counters, addresses and temporary names.
    pub fn output(&self, text: &str) -> Vec<String> {
        self.prose(text)
            .iter()
            .map(|line| replace(&VARYING_OUTPUT, &mask_counters(line), "<varies>"))
            .collect()
    }

    /// Masks every string in a JSON value as prose.
    pub(super) fn json(&self, value: &Value) -> Value {
        match value {
            Value::String(text) => self.prose(text).join("\n").into(),
            Value::Array(items) => items.iter().map(|item| self.json(item)).collect(),
            Value::Object(fields) => {
                fields.iter().map(|(name, field)| (name.clone(), self.json(field))).collect()
            }
            other => other.clone(),
        }
    }
}

fn mask_counters(line: &str) -> String {
    COUNTERS
        .replace_all(line, format!("${{amount}}${{id}}{COUNTER_PLACEHOLDER}${{unit}}"))
        .into_owned()
}

fn mask_today(line: &str) -> String {
    if ABOUT_TODAY.is_match(line) { replace(&DATES, line, "<date>") } else { line.to_owned() }
}

fn replace(pattern: &Regex, text: &str, replacement: &str) -> String {
    pattern.replace_all(text, NoExpand(replacement)).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_varies_between_runs_is_masked() {
        let mask = Mask::new(&["nonce=.*".to_owned()], Some("2.1.9"));
        let text = "nonce=7\nToday is Friday, December 25, 2026.\nThe current month is May 2027.\n\n\
                    Knowledge cutoff: May 2025\ncli/2.1.9, not 2.1.92\nuser_0abce95a5607bef28648";
        let expected = [
            "Today is <date>.",
            "The current month is <date>.",
            "Knowledge cutoff: May 2025",
            "cli/<version>, not 2.1.92",
            "user_<id>",
        ];
        assert_eq!(mask.prose(text), expected);
        assert_eq!(mask.output("Ran 3 tests in 0.001s"), ["Ran 3 tests in <varies>"]);
    }

    #[test]
    fn counters_in_a_result_are_masked_and_other_numbers_are_not() {
        for (output, masked) in [
            ("<n>14978503 tokens left</n>", "<n><number> tokens left</n>"),
            ("<duration_ms>87</duration_ms>", "<duration_ms><number></duration_ms>"),
            ("agentId: a1b2c3d total_tokens: 9", "agentId: <number> total_tokens: <number>"),
            (
                r#"{"chunk_id":"44e96d","wall_time_seconds":8.6e-6,"exit_code":3}"#,
                r#"{"chunk_id":"<number>","wall_time_seconds":<number>,"exit_code":3}"#,
            ),
            ("cut to 25000 tokens", "cut to 25000 tokens"),
        ] {
            assert_eq!(Mask::default().output(output), [masked]);
        }
    }
}
