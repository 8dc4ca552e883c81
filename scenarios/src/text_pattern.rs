//! This module defines a regular expression that is checked when its file is read.

use regex::Regex;
use schemars::JsonSchema;
use serde::Deserialize;

/// This is a regular expression. It may match anywhere in a text, unless it has `^` or `$`.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String")]
pub struct TextPattern(Regex);

impl TextPattern {
    /// Returns whether the pattern occurs in `text`.
    pub fn is_match(&self, text: &str) -> bool {
        self.0.is_match(text)
    }

    /// Returns what the first group matches in `text`, or the whole match if there is no group.
    pub fn find<'a>(&self, text: &'a str) -> Option<&'a str> {
        let groups = self.0.captures(text)?;
        groups.get(1).or(groups.get(0)).map(|found| found.as_str())
    }
}

impl TryFrom<String> for TextPattern {
    type Error = regex::Error;

    fn try_from(pattern: String) -> Result<Self, Self::Error> {
        Regex::new(&pattern).map(Self)
    }
}
