//! What a line of a running tool's log says about how far it has come.

use serde::{Deserialize, Serialize};

use super::Flow;
use super::spec::Pattern;
use crate::timing::Slack;

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Progress {
    pub stage: Option<String>,
    pub slack: Option<Slack>,
    /// `slack` is the estimate after placement. With several clocks, several such lines may follow.
    pub placed: bool,
    /// The router's open work.
    pub remaining: Option<u64>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ProgressPattern {
    pub pattern: Pattern,
    stage: Option<String>,
    #[serde(default)]
    placed: bool,
}

impl Flow {
    pub fn progress(&self, line: &str) -> Option<Progress> {
        let mut found: Option<Progress> = None;
        for entry in self.spec.progress.iter().filter(|entry| entry.pattern.is_match(line)) {
            let groups = entry.pattern.captures(line)?;
            let text = |name| groups.name(name).map(|group| group.as_str());
            let number = |name| text(name)?.parse::<f64>().ok();
            let from_rates = || Some(1000.0 / number("target_mhz")? - 1000.0 / number("mhz")?);
            let earlier = found.unwrap_or_default();
            found = Some(Progress {
                stage: text("stage").map(str::to_owned).or(entry.stage.clone()).or(earlier.stage),
                slack: number("slack").or_else(from_rates).and_then(Slack::from_ns).or(earlier.slack),
                placed: entry.placed || earlier.placed,
                remaining: text("remaining").and_then(|count| count.parse().ok()).or(earlier.remaining),
            });
        }
        found
    }
}
