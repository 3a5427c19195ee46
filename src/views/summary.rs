//! How each build of a run ended, and what to do next.

use std::fmt::Write;

use indexmap::IndexMap;

use super::next_step::next_step;
use super::words::indented;
use super::{clocks, timing, trials};
use crate::base::text::printable_lines;
use crate::base::{Exit, units};
use crate::flow::quote::sh;
use crate::journal::{BuildState, Outcome, RunState, StopReason};
use crate::timing::Verdict;

const MOST_CLOCKS: usize = 6;
const MOST_OUTPUTS: usize = 8;
const MOST_SEEDS_NAMED: usize = 8;

pub fn run(run: &RunState) -> String {
    let builds = run.builds.iter().filter_map(|record| Some(build(record, record.outcome.as_ref()?)));
    builds.collect::<Vec<_>>().join("\n")
}

pub fn headline(build: &BuildState, outcome: &Outcome) -> String {
    let figures: String = figures(build, outcome).iter().map(|figure| format!(", {figure}")).collect();
    format!("{}: {}{figures} ({})", build.name(), result(outcome), effort(build))
}

/// The winner's slack and Fmax.
pub fn figures(build: &BuildState, outcome: &Outcome) -> Vec<String> {
    let Some(winner) = build.best().filter(|_| outcome.winner.is_some()) else { return Vec::new() };
    let slack = winner.deciding_slack().map(|ns| format!("slack {}", trials::slack(ns)));
    let fmax = trials::fmax(winner).filter(|_| !outcome.waived).map(|fmax| format!("Fmax {fmax}"));
    slack.into_iter().chain(fmax).collect()
}

pub fn effort(build: &BuildState) -> String {
    format!("{}, {}", units::count(build.trials_not_cancelled(), "trial"), units::show_seconds(build.seconds))
}

pub fn result(outcome: &Outcome) -> String {
    match (&outcome.winner, outcome.stop_reason) {
        (Some(trial), _) if outcome.waived => format!("timing FAILED, and is waived for the lab: {trial}"),
        (Some(trial), _) => format!("timing met by {trial}"),
        (None, StopReason::Interrupted) => "no image: interrupted".to_owned(),
        (None, StopReason::Unconstrained) => "no image: timing is unconstrained".to_owned(),
        (None, StopReason::BadInput) => "no image: bad input".to_owned(),
        (None, _) if outcome.exit == Exit::Site => {
            "no image: the site is at fault, not the design".to_owned()
        }
        (None, _) if outcome.error.is_some() => "no image: the build failed".to_owned(),
        (None, _) if outcome.timing.is_some() && outcome.verdict == Verdict::Incomplete => {
            "no image: timing is not proven".to_owned()
        }
        (None, StopReason::Budget) => "no image: no trial met timing within the budget".to_owned(),
        (None, _) => "no image: no trial met timing".to_owned(),
    }
}

pub fn build(build: &BuildState, outcome: &Outcome) -> String {
    printable_lines(&(headline(build, outcome) + "\n")) + &details(build, outcome)
}

/// The lines under the headline.
pub fn details(build: &BuildState, outcome: &Outcome) -> String {
    let mut text = String::new();
    for (clock, seeds) in failing_clocks(build).iter().take(MOST_CLOCKS) {
        let more = seeds.len().saturating_sub(MOST_SEEDS_NAMED);
        let named = seeds[..seeds.len() - more].join(", ");
        let more = if more > 0 { format!(", and {},", units::count(more, "other")) } else { String::new() };
        let _ = writeln!(
            text,
            "  seed{} {named}{more} failed on {clock}",
            if seeds.len() > 1 { "s" } else { "" }
        );
    }
    // Whoever interrupts a build wants the prompt back, and no diagnosis.
    let is_explained = outcome.verdict != Verdict::Met && outcome.stop_reason != StopReason::Interrupted;
    if let (Some(best), Some(judgement), true) = (build.best(), &outcome.timing, is_explained) {
        let _ = writeln!(text, "  best trial: {}", best.trial);
        text += &indented(&indented(&clocks::lines(judgement).join("\n")));
        text += &indented(&timing::explained_failure(judgement, build.explanation.as_ref()));
        if let Some(log) = &best.result.log {
            let _ = writeln!(text, "  log: {}", log.display());
        }
    }
    if let Some(judgement) = outcome.timing.as_ref().filter(|_| outcome.verdict == Verdict::Met) {
        text += &indented(&clocks::lines(judgement).join("\n"));
    }
    if outcome.winner.is_none() && outcome.error.is_none() {
        let advice = outlook(build).into_iter().chain([next_step(build, outcome)]);
        text.extend(advice.map(|advice| indented(&advice)));
    }
    if let Some(timing) =
        outcome.timing.as_ref().filter(|timing| outcome.winner.is_some() && !timing.not_checked.is_empty())
    {
        let _ = writeln!(text, "  not checked: {}", timing.not_checked.join("; "));
    }
    if !outcome.options.is_empty() {
        let words: Vec<String> = outcome.options.iter().map(|word| sh(word)).collect();
        let _ = writeln!(text, "  to repeat it by hand: {}", words.join(" "));
    }
    let outputs: Vec<String> =
        outcome.outputs.iter().take(MOST_OUTPUTS).map(|path| path.display().to_string()).collect();
    match outcome.outputs.len() - outputs.len() {
        _ if outputs.is_empty() => {}
        0 => text += &format!("  wrote {}\n", outputs.join(", ")),
        more => text += &format!("  wrote {} and {more} more\n", outputs.join(", ")),
    }
    for image in &outcome.images {
        let _ = writeln!(text, "{}", image.display());
    }
    printable_lines(&text)
}

/// The paths that always fail have the tool's names, so they only stand in for an explanation that will never come.
pub fn outlook(build: &BuildState) -> Option<String> {
    let mut outlook =
        build.outlook.clone().filter(|outlook| outlook.trials > 0 || build.outcome.is_none())?;
    outlook.recurring_paths.retain(|_| build.outcome.is_some() && build.explanation.is_none());
    Some(outlook.to_string())
}

/// Each clock that failed, with the seeds that it failed in.
fn failing_clocks(build: &BuildState) -> IndexMap<&str, Vec<String>> {
    let mut clocks: IndexMap<&str, Vec<String>> = IndexMap::new();
    for record in &build.trials {
        let trial = &record.trial;
        let name = if trial.method() == crate::flow::STOCK_STRATEGY {
            trial.seed.to_string()
        } else {
            format!("{} ({})", trial.seed, trial.method())
        };
        for clock in &record.result.failing_clocks {
            clocks.entry(clock).or_default().push(name.clone());
        }
    }
    clocks
}
