//! What the trend's chart and table show of each past build.

use super::classes::class_of_build;
use crate::journal::past::EndedBuild;
use crate::journal::{StopReason, TrialHistory};
use crate::views::trials;

/// One point of the trend.
pub struct TrendPoint {
    pub started: jiff::Timestamp,
    pub result: String,
    pub class: &'static str,
    pub slack_ns: Option<f64>,
    pub fmax: Option<String>,
    pub trials: usize,
    pub seconds: f64,
}

impl TrendPoint {
    pub fn of(EndedBuild { run_started, build }: &EndedBuild) -> Option<Self> {
        let outcome = build.outcome.as_ref()?;
        let best = build.best();
        let result = match outcome.stop_reason {
            _ if outcome.waived => format!("{}, waived", outcome.verdict),
            StopReason::Interrupted => "interrupted".to_owned(),
            _ if outcome.error.is_some() => "error".to_owned(),
            _ => outcome.verdict.to_string(),
        };
        Some(Self {
            started: *run_started,
            result,
            class: class_of_build(outcome),
            slack_ns: best.and_then(TrialHistory::deciding_slack),
            fmax: best.and_then(trials::fmax),
            trials: build.trials_not_cancelled(),
            seconds: build.seconds,
        })
    }

    pub fn when(&self) -> String {
        when(self.started)
    }
}

pub fn when(time: jiff::Timestamp) -> String {
    time.strftime("%Y-%m-%d %H:%M UTC").to_string()
}
