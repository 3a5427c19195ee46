//! One line about a trial.

use super::clocks;
use crate::base::units;
use crate::journal::{BuildState, TrialHistory, TrialState};
use crate::plan::Trial;

/// Something that a trial does or would do.
pub fn doing(trial: &Trial, what: &str) -> String {
    format!("seed {:<3}  {what:<17}  {}", trial.seed, trial.method())
}

pub fn slack(ns: f64) -> String {
    format!("{ns:+.3} ns")
}

/// The trials that are under way, and the winner while it runs its own steps.
pub fn at_work(build: &BuildState) -> impl Iterator<Item = &TrialHistory> {
    let last = build.jobs.last().filter(|(_, job)| job.ended_at.is_none()).map(|(_, job)| job.trial);
    let is_at_work = move |number: usize, state| {
        state == TrialState::Running || (state == TrialState::Finished && last == Some(number))
    };
    build
        .trials
        .iter()
        .enumerate()
        .filter(move |(number, trial)| is_at_work(*number, trial.result.state))
        .map(|(_, trial)| trial)
}

pub fn running(trial: &TrialHistory, now: f64) -> String {
    let time = units::show_seconds((now - trial.started_at).max(0.0));
    row(&trial.trial, &trial.stage, trial.estimate_ns, &time, None)
}

/// The verdict, or else the state.
pub fn result(trial: &TrialHistory) -> String {
    trial
        .result
        .verdict
        .map_or_else(|| trial.result.state.name().replace('_', " "), |verdict| verdict.to_string())
}

/// `None` where the reports give no Fmax.
pub fn fmax(trial: &TrialHistory) -> Option<String> {
    Some(clocks::named(format!("{:.2} MHz", trial.result.fmax_mhz?), trial.result.fmax_clock.as_deref()))
}

pub fn ended(trial: &TrialHistory) -> String {
    let time =
        if trial.result.cached { "cached".to_owned() } else { units::show_seconds(trial.result.seconds) };
    let mut line = row(&trial.trial, &result(trial), trial.deciding_slack(), &time, fmax(trial));
    if let Some(message) = trial.result.message.as_ref().filter(|_| trial.result.verdict.is_none()) {
        line += &format!(": {}", message.lines().next().unwrap_or_default());
    }
    line
}

/// The strategy comes last, since its name can be long and would spoil the columns after it.
fn row(trial: &Trial, state: &str, slack_ns: Option<f64>, time: &str, fmax: Option<String>) -> String {
    let slack = slack_ns.map(slack).unwrap_or_default();
    let fmax = fmax.map(|fmax| format!("{fmax:>10}  ")).unwrap_or_default();
    format!("seed {:<3}  {state:<10} {slack:>10}  {time:<6}  {fmax}{}", trial.seed, trial.method())
}
