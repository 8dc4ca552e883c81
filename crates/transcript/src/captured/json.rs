//! A JSON value that borrows from its log. With `serde_json`'s own, most of a reading's time goes
//! to allocating and hashing keys.

use std::borrow::Cow;
use std::ops::Index;

use serde_json::{Number, Value};

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Json<'a> {
    Null,
    Flag(bool),
    Number(Number),
    Text(Cow<'a, str>),
    List(Vec<Json<'a>>),
    Object(Vec<(Cow<'a, str>, Json<'a>)>),
}

impl<'a> Json<'a> {
    pub(super) fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    pub(super) fn is_object(&self) -> bool {
        matches!(self, Self::Object(_))
    }

    pub(super) fn as_bool(&self) -> Option<bool> {
        if let Self::Flag(flag) = self { Some(*flag) } else { None }
    }

    pub(super) fn as_str(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    /// Empty for anything but a string.
    pub(super) fn text(&self) -> &str {
        self.as_str().unwrap_or_default()
    }

    pub(super) fn items(&self) -> &[Self] {
        if let Self::List(items) = self { items } else { &[] }
    }

    pub(super) fn fields(&self) -> &[(Cow<'a, str>, Self)] {
        if let Self::Object(fields) = self { fields } else { &[] }
    }

    /// Logs that passed through another tool may spell 12 as `12.0` or `"12"`.
    pub(super) fn count(&self) -> Option<u64> {
        let Self::Number(number) = self else { return self.as_str()?.parse().ok() };
        let is_whole = |number: &f64| *number >= 0.0 && number.fract() == 0.0;
        number.as_u64().or_else(|| number.as_f64().filter(is_whole).map(|number| number as u64))
    }

    /// The words of a message, which is either a string or a list of parts.
    pub(super) fn prose(&self) -> String {
        match self {
            Self::Text(text) => text.as_ref().to_owned(),
            parts => parts.items().iter().map(|part| part["text"].text()).collect(),
        }
    }
}

/// What is absent is null.
impl Index<&str> for Json<'_> {
    type Output = Self;

    fn index(&self, key: &str) -> &Self {
        self.fields().iter().rfind(|(name, _)| name == key).map_or(&Self::Null, |(_, value)| value)
    }
}

impl PartialEq<&str> for Json<'_> {
    fn eq(&self, other: &&str) -> bool {
        self.as_str() == Some(other)
    }
}

impl PartialEq<bool> for Json<'_> {
    fn eq(&self, other: &bool) -> bool {
        self.as_bool() == Some(*other)
    }
}

impl From<&Json<'_>> for Value {
    fn from(json: &Json) -> Self {
        match json {
            Json::Null => Self::Null,
            Json::Flag(flag) => Self::Bool(*flag),
            Json::Number(number) => Self::Number(number.clone()),
            Json::Text(text) => text.as_ref().into(),
            Json::List(items) => items.iter().collect(),
            Json::Object(fields) => fields.iter().map(|(name, it)| (name.as_ref(), it)).collect(),
        }
    }
}
