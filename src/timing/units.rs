//! Slack and frequency, as people and reports write them.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

/// Keeps sums and differences of slacks far from overflow.
const LARGEST_PS: f64 = 1e17;
const FREQUENCY_RANGE_MHZ: std::ops::RangeInclusive<f64> = 1e-6..=1e5;

/// Whole picoseconds; nanoseconds in JSON and TOML.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Slack(i64);

impl Slack {
    pub const ZERO: Self = Self(0);

    pub const fn from_ps(ps: i64) -> Self {
        Self(ps)
    }

    /// A miss of less than a picosecond, which reports print as `-0.000`, stays a miss.
    pub fn from_ns(ns: f64) -> Option<Self> {
        let ps = (ns * 1000.0).round().clamp(-LARGEST_PS, LARGEST_PS) as i64;
        ns.is_finite().then_some(Self(if ns.is_sign_negative() { ps.min(-1) } else { ps }))
    }

    pub fn ps(self) -> i64 {
        self.0
    }

    pub fn ns(self) -> f64 {
        self.0 as f64 / 1000.0
    }

    pub fn is_negative(self) -> bool {
        self.0 < 0
    }
}

impl fmt::Display for Slack {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&format!("{:+.3} ns", self.ns()))
    }
}

impl FromStr for Slack {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let ns = number_and_unit(text).and_then(|(number, unit)| match unit.as_str() {
            "" | "ns" => Some(number),
            "ps" => Some(number / 1000.0),
            _ => None,
        });
        ns.and_then(Self::from_ns).ok_or_else(|| format!("`{text}` is not a time such as 0.1 ns or 50 ps"))
    }
}

/// Megahertz in JSON, and wherever no unit is given.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub struct Frequency(f64);

impl Frequency {
    pub const fn from_mhz(mhz: f64) -> Self {
        Self(mhz)
    }

    pub fn mhz(self) -> f64 {
        self.0
    }

    pub fn period_ns(self) -> f64 {
        1000.0 / self.0
    }
}

impl fmt::Display for Frequency {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let digits = format!("{:.*}", if self.0 < 1.0 { 6 } else { 3 }, self.0);
        f.pad(&format!("{} MHz", digits.trim_end_matches('0').trim_end_matches('.')))
    }
}

impl FromStr for Frequency {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mhz = number_and_unit(text).and_then(|(number, unit)| match unit.as_str() {
            "" | "mhz" => Some(number),
            "ghz" => Some(number * 1e3),
            "khz" => Some(number / 1e3),
            "hz" => Some(number / 1e6),
            "us" => Some(1.0 / number),
            "ns" => Some(1e3 / number),
            "ps" => Some(1e6 / number),
            _ => None,
        });
        match mhz {
            Some(mhz) if FREQUENCY_RANGE_MHZ.contains(&mhz) => Ok(Self(mhz)),
            Some(_) => Err(format!("`{text}` is not between 1 Hz and 100 GHz; a bare number means MHz")),
            None => Err(format!("`{text}` is not a frequency such as 75 MHz or a period such as 13.3 ns")),
        }
    }
}

fn number_and_unit(text: &str) -> Option<(f64, String)> {
    let text = text.trim();
    let number = text.trim_end_matches(char::is_alphabetic);
    Some((number.trim_end().parse().ok()?, text[number.len()..].to_lowercase()))
}

/// Reads a value that TOML and JSON may give as a number or as a string with a unit.
pub(super) fn from_number_or_text<'de, D, T>(deserializer: D) -> Result<T, D::Error>
where
    D: Deserializer<'de>,
    T: FromStr<Err = String>,
{
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "expected a number, or a string with a unit")]
    enum NumberOrText {
        Number(f64),
        Text(String),
    }
    let text = match NumberOrText::deserialize(deserializer)? {
        NumberOrText::Number(number) => number.to_string(),
        NumberOrText::Text(text) => text,
    };
    text.parse().map_err(de::Error::custom)
}

macro_rules! stored_as_number {
    ($type:ident, $number:ident) => {
        impl Serialize for $type {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.serialize_f64(self.$number())
            }
        }

        impl<'de> Deserialize<'de> for $type {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                from_number_or_text(deserializer)
            }
        }

        impl JsonSchema for $type {
            fn schema_name() -> Cow<'static, str> {
                stringify!($type).into()
            }

            fn json_schema(_: &mut SchemaGenerator) -> Schema {
                schemars::json_schema!({"type": ["number", "string"]})
            }
        }
    };
}

stored_as_number!(Slack, ns);
stored_as_number!(Frequency, mhz);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slack_is_whole_picoseconds_and_keeps_its_sign() {
        let cases = [("0.000", 0), ("-0.000", -1), ("-0.0004", -1), ("+0.123 ns", 123), ("50PS", 50)];
        for (text, ps) in cases {
            assert_eq!(text.parse(), Ok(Slack::from_ps(ps)), "{text}");
        }
        for text in ["", "NA", "inf", "nan", "1e999", "1 MHz"] {
            assert!(text.parse::<Slack>().is_err(), "{text}");
        }
        assert_eq!(Slack::from_ps(-1200).to_string(), "-1.200 ns");
    }

    #[test]
    fn frequencies_take_any_unit_and_case() {
        for text in ["80MHz", "80 mhz", "80", "12.5 ns", "0.08GHz", "80000 kHz"] {
            assert_eq!(text.parse::<Frequency>().unwrap().to_string(), "80 MHz", "{text}");
        }
        for text in ["", "0", "-5 MHz", "0 ns", "75 MHx", "fast", "12000000"] {
            assert!(text.parse::<Frequency>().is_err(), "{text}");
        }
    }
}
