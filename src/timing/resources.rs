//! How much of the device a design takes.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize, Serializer};

/// By common name: `lut`, `ff`, `bram`, `dsp`, `uram`, `alut`, `alm`, `ram_blocks`, `memory_bits`, ...
pub type Resources = BTreeMap<String, Usage>;

/// Counts are fractional because Vivado counts half block RAMs, and Quartus tenths of an ALM.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Usage {
    #[serde(serialize_with = "count")]
    pub used: f64,
    #[serde(serialize_with = "optional_count")]
    pub available: Option<f64>,
}

impl Usage {
    pub fn percent(self) -> Option<f64> {
        self.available.filter(|available| *available > 0.0).map(|available| 100.0 * self.used / available)
    }
}

fn count<S: Serializer>(number: &f64, serializer: S) -> Result<S::Ok, S::Error> {
    if number.fract() == 0.0 {
        serializer.serialize_i64(*number as i64)
    } else {
        serializer.serialize_f64(*number)
    }
}

fn optional_count<S: Serializer>(number: &Option<f64>, serializer: S) -> Result<S::Ok, S::Error> {
    match number {
        Some(number) => count(number, serializer),
        None => serializer.serialize_none(),
    }
}
