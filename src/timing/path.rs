//! A timed path, and what is known of where its delay comes from.

use serde::{Deserialize, Serialize};

use super::{Check, Slack};

/// From this many loads on, a net is worth naming.
const HIGH_FANOUT: u32 = 16;
const MOST_BUSY_NETS: usize = 3;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TimedPath {
    pub from: String,
    pub to: String,
    /// The capturing clock.
    pub clock: String,
    #[serde(rename = "slack_ns")]
    pub slack: Slack,
    pub check: Check,
    /// The launching clock, where it is another one.
    pub from_clock: Option<String>,
    pub logic_levels: Option<u32>,
    pub logic_ns: Option<f64>,
    pub routing_ns: Option<f64>,
    /// The most blamed first.
    #[serde(default)]
    pub sources: Vec<SourceLine>,
    /// The nets of the highest fan-out, the highest first.
    #[serde(default)]
    pub busy_nets: Vec<BusyNet>,
    /// The part of the design that holds the path, such as "kernel gemm".
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub within: Option<String>,
}

/// A line of source that a path passes through.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SourceLine {
    pub file: String,
    pub line: u32,
    /// No tool ties this line to the path.
    pub guessed: bool,
    /// The line's share of the path's delay, which is an estimate.
    pub delay_ns: Option<f64>,
    /// What stands there, such as "multiplier".
    pub what: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BusyNet {
    pub name: String,
    pub fanout: u32,
    pub delay_ns: Option<f64>,
}

impl SourceLine {
    pub fn new(file: impl Into<String>, line: u32) -> Self {
        Self { file: file.into(), line, guessed: false, delay_ns: None, what: None }
    }
}

impl TimedPath {
    /// For a reader to fill in as the lines come.
    pub fn new(check: Check, slack: Slack) -> Self {
        let (from, to, clock) = Default::default();
        Self {
            from,
            to,
            clock,
            slack,
            check,
            from_clock: None,
            logic_levels: None,
            logic_ns: None,
            routing_ns: None,
            sources: Vec::new(),
            busy_nets: Vec::new(),
            within: None,
        }
    }

    pub fn delay_ns(&self) -> Option<f64> {
        Some(self.logic_ns? + self.routing_ns?)
    }

    /// Takes any net of the path, and keeps the few of high fan-out.
    pub fn note_net(&mut self, name: &str, fanout: u32, delay_ns: Option<f64>) {
        if fanout >= HIGH_FANOUT && self.busy_nets.iter().all(|known| known.name != name) {
            self.busy_nets.push(BusyNet { name: name.to_owned(), fanout, delay_ns });
            self.busy_nets.sort_by_key(|net| std::cmp::Reverse(net.fanout));
            self.busy_nets.truncate(MOST_BUSY_NETS);
        }
    }
}
