//! When a build stops, and with what outcome.

use std::time::Instant;

use super::{Build, BuildPhase, Stop};
use crate::base::{Error, Exit};
use crate::journal::{ClockPlace, Outcome, StopReason};
use crate::sweep::ranking::Judged;
use crate::timing::Verdict;
use crate::workspace::Goal;

impl Build {
    /// The first reason stands, unless a later one comes with a graver error.
    pub fn stop(&mut self, reason: StopReason, error: Option<Error>) {
        let gravity = |stop: &Stop| stop.error.as_ref().map(|error| error.exit);
        let new = Stop { reason, error };
        match &mut self.phase {
            BuildPhase::Recalling | BuildPhase::Racing => self.phase = BuildPhase::Stopping(new),
            BuildPhase::Stopping(stop) | BuildPhase::Finishing(stop) | BuildPhase::Depositing(stop) => {
                if gravity(&new) > gravity(stop) {
                    *stop = new;
                }
            }
            BuildPhase::Ended => {}
        }
    }

    pub fn fail(&mut self, error: Error) {
        self.stop(StopReason::of(&error), Some(error));
    }

    /// Moves on from one phase that has a reason to stop to another.
    pub fn move_to(&mut self, phase: fn(Stop) -> BuildPhase) {
        self.phase = phase(self.why_stopped());
    }

    /// The reasons to stop that follow from the build's state, not from one result.
    pub fn stop_if_done(&mut self) {
        if self.needs_no_more_trials() {
            self.stop(StopReason::Met, None);
        } else if self.trials.open().next().is_none() && self.candidates().is_empty() {
            self.stop(StopReason::Exhausted, None);
        } else if self.is_overdue() {
            let blame = self.held_up_by.as_ref().filter(|_| !self.tally.has_timed_a_trial());
            let error = blame.map(|cause| Error::site(format!("the budget ran out while {cause}")));
            self.stop(StopReason::Budget, error);
        }
    }

    pub fn is_overdue(&self) -> bool {
        self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }

    pub fn stop_if_hopeless(&mut self) {
        let may_give_up = !self.order.is_listed() && !self.order.is_extended() && self.goal() != Goal::Fmax;
        let is_refining = || self.trials.open().any(|id| self.trials.trial(id).is_refined());
        if may_give_up && !self.ranking.has_a_pass() && self.search.outlook().hopeless && !is_refining() {
            self.stop(StopReason::Hopeless, None);
        }
    }

    pub fn needs_no_more_trials(&self) -> bool {
        self.goal() == Goal::First && self.ranking.has_a_pass()
    }

    fn why_stopped(&self) -> Stop {
        match &self.phase {
            BuildPhase::Stopping(stop) | BuildPhase::Finishing(stop) | BuildPhase::Depositing(stop) => {
                stop.clone()
            }
            BuildPhase::Recalling | BuildPhase::Racing | BuildPhase::Ended => {
                Stop { reason: StopReason::Exhausted, error: None }
            }
        }
    }

    /// The outcome as it stands with no image; a deposit adds to it.
    pub fn outcome(&self) -> Outcome {
        let Stop { reason, error } = self.why_stopped();
        let error = error.into_iter().chain(self.tally.errors().cloned()).max_by_key(|error| error.exit);
        let verdict = self.ranking.best.as_ref().map(|best| best.reports.timing.verdict);
        let least =
            if reason == StopReason::Unconstrained { Exit::TimingUnproven } else { Exit::TimingMissed };
        let exits = [Some(least), verdict.map(Verdict::exit), error.as_ref().map(|error| error.exit)];
        let exit = exits.into_iter().flatten().max().unwrap_or(Exit::TimingMissed);
        // The best trial's timing is shown, and gives the same reasons.
        let error =
            error.filter(|error| error.exit != Exit::TimingUnproven || verdict != Some(Verdict::Incomplete));
        let mut outcome = Outcome::without_image(exit, reason, error);
        outcome.clock_place = match &self.plan.design {
            design if design.command.has_folders => ClockPlace::OwnFiles,
            design if design.target.action.command.is_empty() => ClockPlace::Action,
            _ => ClockPlace::Flag,
        };
        outcome.outlook = self.tally.has_timed_a_trial().then(|| self.search.outlook());
        if let Some(Judged { id, reports, .. }) = &self.ranking.best {
            outcome.verdict = reports.timing.verdict;
            outcome.best = self.trials.number(*id);
            outcome.timing = Some(reports.timing.clone());
            outcome.resources = reports.resources.clone();
        }
        outcome
    }
}
