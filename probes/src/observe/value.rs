//! This module defines the values that an observation can have.

use serde_json::Value;

use crate::template::to_text;

/// This is what an observation found.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Observed {
    /// These are exact bytes, because a file need not be valid text.
    Text(Vec<u8>),
    List(Vec<String>),
    Number(f64),
    Flag(bool),
    /// There was nothing to observe, as this sentence says.
    Missing(String),
    /// The harness lacks what the observation is about.
    DoesNotApply(&'static str),
}

impl Observed {
    pub(crate) fn text(text: impl Into<String>) -> Self {
        Self::Text(text.into().into_bytes())
    }

    pub(crate) fn count(count: usize) -> Self {
        Self::Number(count as f64)
    }

    /// Rounds to one decimal, since reports show the number as it is.
    pub(crate) fn measurement(number: f64) -> Self {
        Self::Number((number * 10.0).round() / 10.0)
    }

    pub(crate) fn missing(sentence: impl Into<String>) -> Self {
        Self::Missing(sentence.into())
    }

    /// Returns why there is no value, or `None` if there is one.
    pub(crate) fn why_absent(&self) -> Option<String> {
        match self {
            Self::Missing(sentence) => Some(sentence.clone()),
            Self::DoesNotApply(reason) => Some(format!("nothing is measured ({reason})")),
            _ => None,
        }
    }

    /// Returns the value as text, with the items of a list on one line each.
    pub(crate) fn to_text(&self) -> String {
        match self {
            Self::Text(bytes) => String::from_utf8_lossy(bytes).into_owned(),
            Self::List(items) => items.join("\n"),
            Self::Number(number) => number.to_string(),
            Self::Flag(flag) => if *flag { "yes" } else { "no" }.to_owned(),
            Self::Missing(_) | Self::DoesNotApply(_) => String::new(),
        }
    }

    /// Returns the value as a number. A text is one if it has nothing else, as after `wc -l`.
    pub(crate) fn to_number(&self) -> Option<f64> {
        let texts = match self {
            Self::Number(number) => return Some(*number),
            Self::List(items) => items.clone(),
            other => vec![other.to_text()],
        };
        let number: f64 = texts.last()?.trim().parse().ok()?;
        number.is_finite().then_some(number)
    }

    pub(crate) fn equals(&self, expected: &Value) -> bool {
        match (self, expected) {
            (Self::Flag(flag), Value::Bool(expected)) => flag == expected,
            (Self::List(items), Value::Array(expected)) => {
                items.iter().cloned().eq(expected.iter().map(to_text))
            }
            (Self::List(items), _) => {
                !items.is_empty() && items.iter().all(|item| *item == to_text(expected))
            }
            (_, Value::Number(expected)) => self.to_number() == expected.as_f64(),
            (Self::Text(bytes), _) => *bytes == to_text(expected).as_bytes(),
            _ => self.to_text() == to_text(expected),
        }
    }
}
