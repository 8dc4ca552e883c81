//! Parses the parts of a JSON value that a reader looks at, and passes over the rest.

use std::borrow::Cow;
use std::fmt;

use serde::Deserialize;
use serde::de::{DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::Number;

use super::json::Json;

#[derive(Debug, Clone, Copy)]
pub(super) enum Shape {
    Whole,
    /// Of an object, or of each object in a list. Any other value is kept as it is.
    Only(&'static [(&'static str, Shape)]),
}

impl Shape {
    fn of_field(self, key: &str) -> Option<Self> {
        let Self::Only(fields) = self else { return Some(Self::Whole) };
        fields.iter().find(|(name, _)| *name == key).map(|(_, shape)| *shape)
    }
}

impl<'de> DeserializeSeed<'de> for Shape {
    type Value = Json<'de>;

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<Json<'de>, D::Error> {
        json.deserialize_any(self)
    }
}

impl<'de> Deserialize<'de> for Json<'de> {
    fn deserialize<D: Deserializer<'de>>(json: D) -> Result<Self, D::Error> {
        Shape::Whole.deserialize(json)
    }
}

impl<'de> Visitor<'de> for Shape {
    type Value = Json<'de>;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("any JSON")
    }

    fn visit_unit<E>(self) -> Result<Json<'de>, E> {
        Ok(Json::Null)
    }

    fn visit_bool<E>(self, flag: bool) -> Result<Json<'de>, E> {
        Ok(Json::Flag(flag))
    }

    fn visit_i64<E>(self, number: i64) -> Result<Json<'de>, E> {
        Ok(Json::Number(number.into()))
    }

    fn visit_u64<E>(self, number: u64) -> Result<Json<'de>, E> {
        Ok(Json::Number(number.into()))
    }

    fn visit_f64<E>(self, number: f64) -> Result<Json<'de>, E> {
        Ok(Number::from_f64(number).map_or(Json::Null, Json::Number))
    }

    fn visit_borrowed_str<E>(self, text: &'de str) -> Result<Json<'de>, E> {
        Ok(Json::Text(Cow::Borrowed(text)))
    }

    fn visit_str<E>(self, text: &str) -> Result<Json<'de>, E> {
        Ok(Json::Text(Cow::Owned(text.to_owned())))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Json<'de>, A::Error> {
        let items = std::iter::from_fn(|| items.next_element_seed(self).transpose());
        items.collect::<Result<_, _>>().map(Json::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Json<'de>, A::Error> {
        let mut kept = Vec::new();
        while let Some(Json::Text(key)) = entries.next_key_seed(Self::Whole)? {
            if let Some(shape) = self.of_field(&key) {
                kept.push((key, entries.next_value_seed(shape)?));
            } else {
                entries.next_value::<IgnoredAny>()?;
            }
        }
        Ok(Json::Object(kept))
    }
}
