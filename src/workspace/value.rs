//! The typed value of a parameter or a define, and the untyped values of a flow's settings.

use std::borrow::Cow;

use indexmap::IndexMap;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::{self, MapAccess, value::MapAccessDeserializer};
use serde::{Deserialize, Deserializer, Serialize};

use super::document::Located;
use super::document::forms::{self, Scalar, ScalarOrTable};

/// A table whose keys only a flow knows.
pub type FreeTable = IndexMap<String, Located<serde_json::Value>>;

/// Serialises as it is written in an action file.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Value {
    /// Passed to the tool as written.
    Raw(String),
    Stamp(Stamp),
    #[serde(untagged)]
    Integer(i64),
    #[serde(untagged)]
    Boolean(bool),
    #[serde(untagged)]
    Float(f64),
    #[serde(untagged)]
    String(String),
}

/// A fact about the last commit that changed one of the action's inputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Stamp {
    Commit,
    Time,
}

impl ScalarOrTable for Value {
    const EXPECTED: &str = "an integer, a boolean, a float, a string, { raw = ... } or { stamp = ... }";

    fn from_scalar(scalar: Scalar) -> Result<Self, String> {
        match scalar {
            Scalar::Integer(number) => i64::try_from(number).map(Self::Integer).map_err(|_| {
                format!(
                    "{number} does not fit in a signed 64-bit integer; write {{ raw = \"64'd{number}\" }}"
                )
            }),
            Scalar::Float(number) if !number.is_finite() => Err(format!("{number} is not a finite number")),
            Scalar::Float(number) => Ok(Self::Float(number)),
            Scalar::Boolean(truth) => Ok(Self::Boolean(truth)),
            Scalar::Text(text) => Ok(Self::String(text)),
        }
    }

    fn from_table<'de, A: MapAccess<'de>>(table: A) -> Result<Self, A::Error> {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct ValueTable {
            raw: Option<String>,
            stamp: Option<Stamp>,
        }
        match ValueTable::deserialize(MapAccessDeserializer::new(table))? {
            ValueTable { raw: Some(text), stamp: None } => Ok(Self::Raw(text)),
            ValueTable { raw: None, stamp: Some(stamp) } => Ok(Self::Stamp(stamp)),
            _ => Err(de::Error::custom("give either `raw` or `stamp`")),
        }
    }
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        forms::scalar_or_table(deserializer)
    }
}

impl JsonSchema for Value {
    fn schema_name() -> Cow<'static, str> {
        "Value".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"anyOf": [
            {"type": ["number", "boolean", "string"]},
            {"type": "object", "minProperties": 1, "maxProperties": 1, "properties": {
                "raw": {"type": "string", "description": "Passed to the tool as written."},
                "stamp": {"enum": ["commit", "time"], "description": "Of the last commit that changed an input."},
            }},
        ]})
    }
}
