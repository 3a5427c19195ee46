//! What a build would do, found without running any step.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::build::{Build, BuildId, BuildPhase};
use super::order::allowed_strategies;
use super::progress::{TrialProgress, race_length};
use super::ranking::Judged;
use super::recall::{self, Recalled};
use super::request::Request;
use super::results::Results;
use super::trials::TrialPhase;
use crate::base::{Digest, Result};
use crate::images::Latest;
use crate::plan::{self, Design, Plan, Trial};
use crate::site;
use crate::workspace::{ExecutorKind, Target, Workspace};

const MOST_TRIALS_SHOWN: usize = 32;

#[derive(Serialize)]
pub struct Forecast {
    pub action: String,
    pub board: String,
    /// What differs from the last build here; `None` if there was none.
    pub changed: Option<Vec<String>>,
    pub cached_trials: usize,
    /// A cached trial that would win with no further sweep.
    pub winner: Option<Trial>,
    /// The first few. A search chooses the later ones from the results.
    pub would_run: Vec<TrialForecast>,
    #[serde(skip)]
    pub warnings: Vec<String>,
}

#[derive(Serialize)]
pub struct TrialForecast {
    #[serde(flatten)]
    pub trial: Trial,
    pub steps: Vec<String>,
}

/// Targets that would ask the tools the same question share one answer.
pub fn forecast(workspace: &Workspace, targets: Vec<Target>, request: &Request) -> Result<Vec<Forecast>> {
    let mut answers = BTreeMap::new();
    let forecast_one = |target| {
        let design = Design::of_target(workspace, target, &request.prepare)?;
        let mut places = [request.executor(&workspace.settings), ExecutorKind::Local].into_iter();
        let tools = match places.find_map(|place| site::remembered_tools(&design.site, place)) {
            Some(tools) => tools,
            None => {
                let script = site::probe_script(&design.site);
                let answer = answers.entry(script).or_insert_with_key(|script| site::ask_here(script));
                plan::read_probe(&design, ExecutorKind::Local, &answer.clone()?)?
            }
        };
        forecast_plan(workspace, Plan::new(design, tools)?, request)
    };
    targets.into_iter().map(forecast_one).collect()
}

pub fn forecast_plan(workspace: &Workspace, plan: Plan, request: &Request) -> Result<Forecast> {
    let (action, board) = (plan.design.target.action.name.clone(), plan.design.target.board.id.clone());
    let (strategies, latest) = (allowed_strategies(&plan)?, Latest::new(workspace, &action, &board));
    let mut build = Build::new(BuildId(0), workspace, plan, strategies, latest, request, None);
    let changed = changes(&build.history.key_parts, &build.plan.key_parts());
    let (mut results, _) = request.results(workspace, std::sync::mpsc::channel().0)?;
    if let Some(remote) = results.remote_to_read(&build.plan) {
        remote.wait_until(|remote| remote.recall(&build.plan));
    }
    build.phase = BuildPhase::Racing;
    // A forecast sends nothing.
    let warnings = results.remote.take().map(|remote| remote.remote.new_warnings()).unwrap_or_default();
    let mut forecast =
        Forecast { action, board, changed, cached_trials: 0, winner: None, would_run: Vec::new(), warnings };

    for (trial, state) in recall::tried_before(&build, &results) {
        if let Some(Recalled::Judged(judged)) = recall::recall(&mut build, &results, trial, state)? {
            build.take_verdict(*judged);
            forecast.cached_trials += 1;
        }
    }
    let mut shared_steps = BTreeSet::new();
    while forecast.would_run.len() < MOST_TRIALS_SHOWN && !build.needs_no_more_trials() {
        let Some(trial) = build.candidates().into_iter().next() else { break };
        let mut progress = build.progress_of(trial.clone());
        let must_run = progress.follow_race(&build.plan, &results)?.is_some();
        if !must_run && build.skip_if_repeated(&progress) {
            continue;
        }
        let id = build.begin_trial(&trial, TrialPhase::Ended, must_run);
        if must_run {
            let steps = steps_to_run(&build.plan, &results, &progress, &mut shared_steps);
            forecast.would_run.push(TrialForecast { trial, steps });
        } else {
            let reports = progress.evidence().judge(&build.plan.expectations());
            build.take_verdict(Judged { id, progress, reports });
            forecast.cached_trials += 1;
        }
    }

    let passed = build.ranking.best.filter(|best| best.has_passed() && forecast.would_run.is_empty());
    if let Some(Judged { mut progress, .. }) = passed {
        forecast.winner = Some(progress.trial.clone());
        if progress.follow_cache(&build.plan, &results, build.plan.steps().len())?.is_some() {
            let steps =
                build.plan.steps()[progress.done.len()..].iter().map(|step| step.name.clone()).collect();
            forecast.would_run.push(TrialForecast { trial: progress.trial, steps });
        }
    }
    Ok(forecast)
}

/// `shared` holds the steps that an earlier trial would run, each with the `synthesis` that changes it.
fn steps_to_run(
    plan: &Plan,
    results: &Results,
    progress: &TrialProgress,
    shared: &mut BTreeSet<(usize, Option<Digest>)>,
) -> Vec<String> {
    let strategy = plan.strategy(&progress.trial.strategy);
    let changed_by =
        |index| strategy.as_ref().filter(|known| known.first_step <= index).map(|known| known.synthesis);
    let left = plan.steps()[..race_length(plan)].iter().enumerate().skip(progress.done.len());
    // The key of a step that needs no other is known before the earlier steps have run.
    let is_cached =
        |index| plan.step(index, &progress.trial, &[]).is_ok_and(|step| results.get(plan, &step).is_some());
    left.filter(|(index, step)| !(step.needs.is_empty() && is_cached(*index)))
        .filter(|(index, step)| step.per_seed || shared.insert((*index, changed_by(*index))))
        .map(|(_, step)| step.name.clone())
        .collect()
}

fn changes(before: &BTreeMap<String, String>, now: &BTreeMap<String, String>) -> Option<Vec<String>> {
    let names: BTreeSet<&String> = before.keys().chain(now.keys()).collect();
    let describe = |name: &String| match (before.get(name), now.get(name)) {
        (None, _) => Some(format!("{name} (new)")),
        (_, None) => Some(format!("{name} (gone)")),
        (old, new) => (old != new).then(|| name.clone()),
    };
    (!before.is_empty()).then(|| names.into_iter().filter_map(describe).collect())
}
