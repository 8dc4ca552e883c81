//! Parses only the parts of a JSON value that a reader looks at, and passes over the rest.

use std::fmt;

use serde::Deserialize;
use serde::de::{DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};

pub(super) type Fields = &'static [(&'static str, Shape)];

#[derive(Debug, Clone, Copy)]
pub(super) enum Shape {
    Whole,
    /// Of an object, or of each object in a list. Any other value is kept as it is.
    Only(Fields),
}

struct Pruner(Fields);

/// Finds a key among the fields, with no copy made of it.
struct Key(Fields);

impl<'de> DeserializeSeed<'de> for Shape {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<Value, D::Error> {
        match self {
            Self::Whole => Value::deserialize(json),
            Self::Only(fields) => json.deserialize_any(Pruner(fields)),
        }
    }
}

macro_rules! kept_as_they_are {
    ($($visit:ident: $scalar:ty),*) => {$(
        fn $visit<E>(self, value: $scalar) -> Result<Value, E> {
            Ok(value.into())
        }
    )*};
}

impl<'de> Visitor<'de> for Pruner {
    type Value = Value;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("any JSON")
    }

    kept_as_they_are! {
        visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_f64: f64, visit_str: &str
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Value, A::Error> {
        std::iter::from_fn(|| items.next_element_seed(Shape::Only(self.0)).transpose()).collect()
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Value, A::Error> {
        const USUAL_FIELDS: usize = 7;
        let mut kept = Map::with_capacity(USUAL_FIELDS);
        while let Some(field) = entries.next_key_seed(Key(self.0))? {
            if let Some((name, shape)) = field {
                kept.insert(name.into(), entries.next_value_seed(shape)?);
            } else {
                entries.next_value::<IgnoredAny>()?;
            }
        }
        Ok(kept.into())
    }
}

impl<'de> DeserializeSeed<'de> for Key {
    type Value = Option<(&'static str, Shape)>;

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<Self::Value, D::Error> {
        json.deserialize_str(self)
    }
}

impl Visitor<'_> for Key {
    type Value = Option<(&'static str, Shape)>;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("a key")
    }

    fn visit_str<E>(self, key: &str) -> Result<Self::Value, E> {
        Ok(self.0.iter().find(|(name, _)| *name == key).copied())
    }
}
