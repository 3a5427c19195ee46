//! The versions of a tool that a site accepts.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Inclusive. A bound covers every version that it is the start of, so "2020.2" takes 2020.2.1.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct VersionRange {
    text: String,
    lowest: Vec<u64>,
    highest: Vec<u64>,
}

/// The first dotted number in a text, or else its first number.
fn numbers(text: &str) -> Vec<u64> {
    let runs = text.split(|c: char| !c.is_ascii_digit() && c != '.').map(|run| run.trim_matches('.'));
    let mut runs = runs.filter(|run| !run.is_empty());
    let run = runs.clone().find(|run| run.contains('.')).or_else(|| runs.next());
    run.unwrap_or_default().split('.').map_while(|part| part.parse().ok()).collect()
}

fn compare(version: &[u64], bound: &[u64]) -> std::cmp::Ordering {
    version.iter().chain(std::iter::repeat(&0)).take(bound.len()).cmp(bound)
}

impl VersionRange {
    pub fn accepts(&self, version: &str) -> bool {
        let version = numbers(version);
        !version.is_empty()
            && compare(&version, &self.lowest).is_ge()
            && compare(&version, &self.highest).is_le()
    }
}

impl TryFrom<String> for VersionRange {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let wrong =
            || format!("`{text}` is not a version or a range, such as 2020.2, 2019.2..2020.2 or 0.23..");
        let bound = |bound: &str| match bound.trim().trim_start_matches(['v', 'V']) {
            "" => Ok(Vec::new()),
            bound => bound.split('.').map(|part| part.parse().map_err(|_| wrong())).collect(),
        };
        let (lowest, highest) = text.split_once("..").unwrap_or((&text, &text));
        let (lowest, highest) = (bound(lowest)?, bound(highest)?);
        if lowest.is_empty() && highest.is_empty() {
            return Err(wrong());
        }
        if compare(&lowest, &highest).is_gt() {
            return Err(format!("`{text}` runs backwards"));
        }
        Ok(Self { text, lowest, highest })
    }
}

impl From<VersionRange> for String {
    fn from(range: VersionRange) -> Self {
        range.text
    }
}

impl fmt::Display for VersionRange {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_compare_as_numbers() {
        for (range, version, accepted) in [
            ("2019.2..2020.2", "Vivado v2020.2.1 (64-bit)", true),
            ("2019.2..2020.2", "2019.1", false),
            ("2019.2..2020.2", "2021.1", false),
            ("0.9..", "Yosys 0.23 (git sha1 7ce5011c24b)", true),
            ("..0.9", "nextpnr-ice40 0.10", false),
            ("19.2.0", "19.2", true),
            ("..19", "unknown", false),
        ] {
            let range = VersionRange::try_from(range.to_owned()).unwrap();
            assert_eq!(range.accepts(version), accepted, "{range} and {version}");
        }
        for range in ["", "..", "new", "2..1", ">=2020"] {
            assert!(VersionRange::try_from(range.to_owned()).is_err(), "{range}");
        }
    }
}
