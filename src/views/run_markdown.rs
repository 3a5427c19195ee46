//! A run as Markdown, for a CI job's summary page.

use std::fmt::Write;

use super::{explain, html, summary, trials};
use crate::base::text::Markdown;
use crate::base::{Error, units};
use crate::journal::RunState;

const MOST_ROWS: usize = 50;

pub fn run(run: &RunState) -> String {
    let mut text = String::new();
    for (build, outcome) in run.builds.iter().filter_map(|build| Some((build, build.outcome.as_ref()?))) {
        let _ = writeln!(text, "### {}\n", escape(&summary::headline(build, outcome)));
        let details = summary::details(build, outcome)
            + &outcome.error.as_ref().map(Error::to_string).unwrap_or_default();
        for line in details.lines().map(str::trim).filter(|line| !line.is_empty()) {
            let _ = match explain::is_excerpt(line) {
                true => writeln!(text, "  {}", html::preformatted(line)),
                false => writeln!(text, "- {}", escape(line)),
            };
        }
        if !build.trials.is_empty() {
            text += "\n| Seed | Strategy | Result | Slack | Fmax | Time |\n|--:|---|---|--:|--:|--:|\n";
        }
        let skipped = build.trials.len().saturating_sub(MOST_ROWS);
        for trial in &build.trials[skipped..] {
            let slack = trial.deciding_slack().map(trials::slack).unwrap_or_default();
            let fmax = escape(&trials::fmax(trial).unwrap_or_default());
            let time = if trial.result.cached {
                "cached".to_owned()
            } else {
                units::show_seconds(trial.result.seconds)
            };
            let (seed, strategy) = (trial.trial.seed, escape(&trial.trial.method()));
            let _ = writeln!(
                text,
                "| {seed} | {strategy} | {} | {slack} | {fmax} | {time} |",
                trials::result(trial)
            );
        }
        if skipped > 0 {
            let _ = writeln!(text, "\nThe first {} are not shown.", units::count(skipped, "trial"));
        }
        text.push('\n');
    }
    text.extend(
        run.error.iter().map(|error| format!("### The sweep failed\n\n{}\n", escape(&error.to_string()))),
    );
    text
}

fn escape(text: &str) -> String {
    Markdown::Page.escape(text)
}

pub fn refusal(error: &Error) -> String {
    format!("### No build started\n\n{}\n", escape(&error.to_string()))
}
