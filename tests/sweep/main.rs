//! `build` and the commands around it, on a scripted flow.

#[path = "../support/intel.rs"]
mod intel;
#[path = "../support/mod.rs"]
mod support;

mod caching;
mod ci_output;
mod commands;
mod job_folders;
mod racing;
mod resuming;
mod retrying;
mod several_runs;
mod shared_cache;
mod terminal;

use serde_json::Value;

/// One field of each trial of the first build.
fn each(document: &Value, field: &str) -> Value {
    document["builds"][0]["trials"].as_array().unwrap().iter().map(|trial| trial[field].clone()).collect()
}
