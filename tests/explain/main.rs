//! `explain`, and what it adds to the summaries and the report.

#[path = "../support/amd.rs"]
mod amd;
#[path = "../support/intel.rs"]
mod intel;
#[path = "../support/mod.rs"]
mod support;

mod open_flows;
mod third_party;
mod vendors;

use serde_json::Value;

/// The file and the line of a `sources` entry, as a compiler writes them.
fn place(source: &Value) -> String {
    format!("{}:{}", source["file"].as_str().unwrap(), source["line"])
}
