//! What a team asks of a build beyond meeting timing.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::units::from_number_or_text;
use super::{Frequency, Slack};

/// Further conditions for the verdict `met`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Policy {
    /// The least setup slack, such as "0.1 ns".
    pub margin: Option<Slack>,
    /// The least Fmax, such as "250 MHz".
    pub min_fmax: Option<Frequency>,
    /// Ceilings by resource name: a count, or a share of the device such as "80%".
    #[schemars(with = "BTreeMap<String, serde_json::Value>")]
    pub max_resources: BTreeMap<String, Ceiling>,
    /// Vendor message ids that fail the build, such as "Vivado 12-4739" or "332174".
    pub errors: Vec<String>,
    /// A message that holds one of these texts does not count as an error.
    pub waivers: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ceiling {
    Count(f64),
    Percent(f64),
}

impl fmt::Display for Ceiling {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Count(count) => write!(f, "{count}"),
            Self::Percent(percent) => write!(f, "{percent}%"),
        }
    }
}

impl FromStr for Ceiling {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let number = |text: &str| text.trim().parse().ok().filter(|n: &f64| n.is_finite() && *n >= 0.0);
        let ceiling = match text.trim().strip_suffix('%') {
            Some(percent) => number(percent).filter(|percent| *percent <= 100.0).map(Self::Percent),
            None => number(text).map(Self::Count),
        };
        ceiling.ok_or_else(|| format!("`{text}` is not a count such as 5000 or a share such as 80%"))
    }
}

impl Serialize for Ceiling {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Ceiling {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        from_number_or_text(deserializer)
    }
}
