//! What `status` shows of each run.

use std::fmt::Write;

use serde::Serialize;

use super::columns::columns;
use super::words::indented;
use super::{diagnostic, run_json, summary, trials};
use crate::base::Exit;
use crate::base::text::printable_lines;
use crate::base::units::show_seconds;
use crate::journal::past::RunStatus;
use crate::journal::{BuildState, Outcome, RunState, TrialState};

const MOST_ENDED_TRIALS: usize = 20;

pub fn document(runs: &[(RunStatus, RunState)]) -> serde_json::Value {
    #[derive(Serialize)]
    struct ListedRun<'a> {
        state: RunStatus,
        #[serde(flatten)]
        document: run_json::RunDocument<'a>,
    }
    let listed: Vec<_> = runs
        .iter()
        .map(|(state, run)| ListedRun { state: *state, document: run_json::document(run) })
        .collect();
    serde_json::json!({"runs": listed})
}

pub fn text(runs: &[(RunStatus, RunState)]) -> String {
    match runs {
        [] => "no runs yet".to_owned(),
        runs => runs.iter().map(|(status, run)| run_text(*status, run)).collect::<Vec<_>>().join("\n"),
    }
}

/// One row for each build of each run.
pub fn table(runs: &[(RunStatus, RunState)]) -> String {
    if runs.is_empty() {
        return text(runs);
    }
    let rows = runs.iter().flat_map(|(status, run)| {
        let unfinished = match status {
            RunStatus::Running => "running",
            RunStatus::Abandoned => "abandoned",
            RunStatus::Ended => ending(run.exit()),
        };
        let row = |build: &BuildState| {
            let seconds = if build.outcome.is_some() { build.seconds } else { run.seconds };
            [
                run.id.clone(),
                build.name(),
                build.outcome.as_ref().map_or(unfinished, result).to_owned(),
                build.best().and_then(|best| best.deciding_slack()).map(trials::slack).unwrap_or_default(),
                build.trials_not_cancelled().to_string(),
                show_seconds(seconds),
            ]
        };
        let mut rows: Vec<_> = run.builds.iter().map(row).collect();
        // A swept command can fail after its builds, or before any.
        if rows.is_empty() || run.error.is_some() {
            let build = if rows.is_empty() { "" } else { "its command" };
            rows.push([run.id.as_str(), build, unfinished, "", "", ""].map(String::from));
        }
        rows
    });
    columns(["RUN", "BUILD", "RESULT", "SLACK", "TRIALS", "TIME"], rows)
        + "\n`bitsweep status RUN` shows one run in full."
}

fn result(outcome: &Outcome) -> &'static str {
    match outcome.exit {
        _ if outcome.waived => "waived",
        Exit::Done => "met",
        exit => ending(exit),
    }
}

fn ending(exit: Exit) -> &'static str {
    match exit {
        Exit::Done => "ended",
        Exit::Failed => "error",
        Exit::BadInput => "bad input",
        Exit::TimingMissed => "missed",
        Exit::TimingUnproven => "unproven",
        Exit::Site => "site fault",
        Exit::Interrupted => "interrupted",
    }
}

fn run_text(status: RunStatus, run: &RunState) -> String {
    let mut text = format!("run {} ({}): ", run.id, run.executor);
    let _ = match status {
        RunStatus::Running => writeln!(text, "running"),
        RunStatus::Ended => writeln!(text, "ended with exit {}", run.exit().code()),
        RunStatus::Abandoned => {
            writeln!(text, "abandoned; `bitsweep build` adopts its jobs, and `bitsweep cancel` stops them")
        }
    };
    let now = jiff::Timestamp::now().duration_since(run.started).as_secs_f64();
    for build in &run.builds {
        if let Some(outcome) = &build.outcome {
            text += &summary::build(build, outcome);
            outcome.error.iter().for_each(|error| _ = writeln!(text, "{}", diagnostic::render(error)));
            continue;
        }
        let ended: Vec<_> =
            build.trials.iter().filter(|trial| trial.result.state != TrialState::Running).collect();
        let _ = writeln!(text, "{}: {} of its trials ended", build.name(), ended.len());
        let recent =
            ended[ended.len().saturating_sub(MOST_ENDED_TRIALS)..].iter().map(|trial| trials::ended(trial));
        let lines = recent.chain(trials::at_work(build).map(|trial| trials::running(trial, now)));
        lines.chain(summary::outlook(build)).for_each(|line| text += &indented(&line));
    }
    printable_lines(&text)
}
