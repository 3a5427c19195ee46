//! The ways in which a trial ends: with a verdict, cancelled, given up, or with an error that stops its build.

use super::report;
use super::services::Services;
use crate::base::{Error, Exit};
use crate::gate;
use crate::journal::{Event, TrialResult, TrialState};
use crate::sweep::build::Build;
use crate::sweep::history;
use crate::sweep::pool::Waiter;
use crate::sweep::progress::TrialProgress;
use crate::sweep::ranking::Judged;
use crate::sweep::tally::Blame;
use crate::sweep::trials::TrialId;
use crate::timing::{Slack, Verdict};

const FIRST_ADVICE_AFTER: usize = 8;

pub fn take_verdict(run: &mut Services, build: &mut Build, judged: Judged) {
    let trial = report::announce(&mut run.journal, build, judged.id);
    let log = judged.progress.last_log().map(|log| run.shown(&log));
    for warning in judged.progress.new_warnings(&build.plan, &mut build.warned_of) {
        run.journal.note(build.id.0, warning);
    }
    let (result, loser) = build.take_verdict(judged);
    // The nearest miss is no loser yet, and keeps its checkpoint, since a waiver may want it.
    // So does any miss that is near enough to be refined.
    let is_lost = |loser: &Judged| {
        gate::misses_slack(&loser.reports.timing) && build.suited_refinements(loser).is_empty()
    };
    if let Some(loser) = loser.filter(|loser| !result.cached && is_lost(loser)) {
        let own = loser.progress.done.iter().zip(build.plan.steps()).filter(|(_, step)| step.per_seed);
        for (done, _) in own.filter(|(done, _)| done.step.rules.signoff) {
            run.results.cache.trim(&done.entry.key, |path| done.step.rules.outlasts_a_loss(path));
        }
    }
    let is_a_new_miss = !result.cached && result.verdict == Some(Verdict::Failed);
    run.journal.emit(Event::TrialEnded { build: build.id.0, trial, result: TrialResult { log, ..result } });
    if is_a_new_miss && trial + 1 >= FIRST_ADVICE_AFTER && (trial + 1).is_power_of_two() {
        run.journal.emit(Event::Advice { build: build.id.0, outlook: build.search.outlook() });
    }
}

pub fn cancel_open_trials(run: &mut Services, build: &mut Build) {
    for id in build.trials.open().collect::<Vec<_>>() {
        close(run, build, id, TrialState::Cancelled, None);
    }
}

/// Spares a trial whose job has ended and is being collected, since that job may have met timing. A build
/// that has the pass that it needs spares none.
pub fn cancel_unfinished_trials(run: &mut Services, build: &mut Build) {
    for id in build.trials.open().collect::<Vec<_>>() {
        if build.needs_no_more_trials() || !run.pool.is_collecting_for(Waiter { build: build.id, trial: id })
        {
            close(run, build, id, TrialState::Cancelled, None);
        }
    }
}

/// Drops a trial whose estimate after placement leaves it too little hope, and says whether it did.
pub fn drop_if_lost(run: &mut Services, build: &mut Build, id: TrialId, estimate: Slack) -> bool {
    let is_lost = build.may_drop_trials() && build.search.should_drop(build.trials.trial(id), estimate);
    if is_lost {
        let why = build.search.why_dropped(estimate);
        drop_trial(run, build, id, why);
    }
    is_lost
}

pub fn drop_trial(run: &mut Services, build: &mut Build, id: TrialId, why: String) {
    // A trial whose finished steps all came from the cache has no place in the events yet.
    report::announce(&mut run.journal, build, id);
    give_up(run, build, id, TrialState::Dropped, Error::new(Exit::TimingMissed, why), Blame::Other);
}

/// This leaves no note: the cached netlists show the same to a later search, and the user may yet ask for the strategy.
pub fn drop_as_repeat(run: &mut Services, build: &mut Build, id: TrialId, twin: &str) {
    report::announce(&mut run.journal, build, id);
    let why = format!("its netlist is the same as that of strategy {twin}");
    if let Some(progress) = close(run, build, id, TrialState::Dropped, Some(why.clone())) {
        build.take_error(&progress, TrialState::Dropped, Error::new(Exit::TimingMissed, why), Blame::Other);
    }
}

/// Ends a trial for a fault of its own. `--more` will not try that trial again.
pub fn give_up(
    run: &mut Services,
    build: &mut Build,
    id: TrialId,
    state: TrialState,
    error: Error,
    blame: Blame,
) {
    if let Some(progress) = close(run, build, id, state, Some(error.message.clone())) {
        if error.exit != Exit::Site {
            history::note_trial(&run.results.cache, &build.plan, &progress.trial, state);
            run.results
                .remote_for(&build.plan)
                .inspect(|remote| remote.remote.send_notes(&build.plan.race_key));
        }
        build.take_error(&progress, state, error, blame);
    }
}

/// Ends a trial and stops its build, for a fault that no other trial would escape.
pub fn stop_build(run: &mut Services, build: &mut Build, id: TrialId, error: Error) {
    close(run, build, id, TrialState::Error, Some(error.message.clone()));
    build.fail(error);
}

/// Returns how far the trial had come, if it was open. A winner keeps its verdict in the events.
fn close(
    run: &mut Services,
    build: &mut Build,
    id: TrialId,
    state: TrialState,
    message: Option<String>,
) -> Option<TrialProgress> {
    run.pool.release(Waiter { build: build.id, trial: id });
    let mut progress = build.trials.end(id)?;
    if !build.has_picked_a_winner() {
        progress.cached = false;
        report::ended_unjudged(run, build, id, &progress, state, message);
    }
    Some(progress)
}
