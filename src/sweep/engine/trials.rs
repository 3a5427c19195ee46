//! Opens trials, and moves them from step to step.

use super::services::Services;
use super::{ending, report};
use crate::base::{Digest, Error, Result};
use crate::journal::{StopReason, TrialState};
use crate::plan::{Plan, Step};
use crate::sweep::build::Build;
use crate::sweep::history;
use crate::sweep::pool::Waiter;
use crate::sweep::progress::{TrialProgress, race_length};
use crate::sweep::ranking::Judged;
use crate::sweep::trials::{TrialId, TrialPhase};
use crate::timing::Verdict;

/// Besides one for each step.
const MOST_REWINDS: u32 = 6;

/// Opens the best candidate that would not merely wait for another trial's step. Says whether anything changed.
pub fn open_next(run: &mut Services, build: &mut Build) -> bool {
    for trial in build.candidates() {
        let mut progress = build.progress_of(trial);
        match next_step(run, &build.plan, &mut progress, race_length(&build.plan)) {
            Ok(Some(step)) if run.pool.queue.contains_key(&step.key) => continue,
            Ok(None) if build.skip_if_repeated(&progress) => {}
            Ok(next) => open(run, build, progress, next.is_some()),
            Err(error) => build.fail(error),
        }
        return true;
    }
    false
}

/// Follows the cache, but not past a step that is being collected. A worker publishes that step's entry before
/// the loop hears of it, and a trial that took the entry so early would overtake those that wait for it.
fn next_step(
    run: &Services,
    plan: &Plan,
    progress: &mut TrialProgress,
    length: usize,
) -> Result<Option<Step>> {
    progress.follow_cache_while(plan, run.results, length, |step| !run.pool.is_collecting(&step.key))
}

pub fn open(run: &Services, build: &mut Build, progress: TrialProgress, must_run: bool) {
    let trial = progress.trial.clone();
    history::note_trial(&run.results.cache, &build.plan, &trial, TrialState::Running);
    build.begin_trial(&trial, TrialPhase::Ready(Box::new(progress)), must_run);
}

/// Moves a `Ready` trial on: it waits for its next step, or it ends with its verdict. Returns a winner
/// that has run all its steps and may still be deposited.
pub fn advance(run: &mut Services, build: &mut Build, id: TrialId) -> Result<Option<Judged>> {
    let is_winner = build.has_picked_a_winner();
    let Some(progress) = build.trials.progress(id) else { return Ok(None) };
    let length = if is_winner { build.plan.steps().len() } else { race_length(&build.plan) };
    let next = next_step(run, &build.plan, progress, length)?;
    for warning in progress.new_warnings(&build.plan, &mut build.warned_of) {
        run.journal.note(build.id.0, warning);
    }
    let (placed, netlist) = (progress.read_estimate(&build.plan), progress.netlist(&build.plan));
    let trial = progress.trial.clone();
    let (evidence, expectations) = (progress.evidence(), build.plan.expectations());
    let twin = build.take_netlist(&trial, netlist);
    if let Some(twin) = twin.filter(|_| next.is_some() && build.may_drop_trials()) {
        ending::drop_as_repeat(run, build, id, &twin);
        return Ok(None);
    }
    let reports = match next {
        None => evidence.judge(&expectations),
        Some(step) => match (!is_winner).then(|| evidence.refutation(&expectations)).flatten() {
            Some(refutation) => refutation,
            None => {
                // A step that is under way for another trial costs this one nothing.
                let would_cost = !run.pool.queue.contains_key(&step.key);
                if placed.is_some_and(|slack| would_cost && ending::drop_if_lost(run, build, id, slack)) {
                    return Ok(None);
                }
                let name = step.name.clone();
                build.trials.move_to(id, TrialPhase::Waiting);
                if let Some(adopted) = run.pool.request(Waiter { build: build.id, trial: id }, step) {
                    report::step_started(run, build, id, name, &adopted, true);
                }
                return Ok(None);
            }
        },
    };
    let Some(progress) = build.trials.end(id) else { return Ok(None) };
    let judged = Judged { id, progress, reports };
    if is_winner {
        if build.ranking.admits(&judged) {
            return Ok(Some(judged));
        }
        build.withdraw_winner();
        // The winner's steps would lack the same report with any other seed.
        if judged.reports.timing.verdict == Verdict::Incomplete {
            build.stop(StopReason::Incomplete, None);
        }
    }
    ending::take_verdict(run, build, judged);
    build.stop_if_hopeless();
    Ok(None)
}

/// Sends an open trial back to a step whose cache entry is damaged. That step runs again, and so does the gate.
pub fn rewind(run: &mut Services, build: &mut Build, id: TrialId, entry: &Digest) {
    run.pool.release(Waiter { build: build.id, trial: id });
    build.trials.move_to(id, TrialPhase::Ready);
    let Some(progress) = build.trials.progress(id) else { return };
    let Some(damaged) = progress.go_back_to(entry) else { return };
    // Another trial or another run may have had the step made again already.
    if run.results.cache.still_has(&damaged.entry) {
        // The remote cache has been asked for absent files already, but may have a sound copy of a changed one.
        match damaged.entry.absent().is_empty() {
            true => run.results.cache.evict(&damaged.entry.key),
            false => run.results.discard(&damaged.entry.key),
        }
    }
    progress.rewinds += 1;
    if progress.rewinds > MOST_REWINDS + build.plan.steps().len() as u32 {
        let error =
            Error::site(format!("the cache in {} keeps losing files", run.workspace.cache_dir().display()));
        return ending::stop_build(run, build, id, error);
    }
    let note =
        format!("{}: the cached {} is gone or damaged, so it runs again", progress.trial, damaged.step.name);
    run.journal.note(build.id.0, note);
    if !damaged.step.rules.winner_only && build.has_picked_a_winner() {
        build.withdraw_winner();
    }
}
