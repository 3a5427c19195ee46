//! What a trial's result means for its build, and what is to blame for a bad one.

use super::Build;
use crate::base::{Error, Exit};
use crate::flow::STOCK_STRATEGY;
use crate::journal::{StopReason, TrialResult, TrialState};
use crate::plan::Trial;
use crate::search::Observation;
use crate::sweep::progress::TrialProgress;
use crate::sweep::ranking::Judged;
use crate::sweep::tally::Blame;
use crate::timing::{FailureKind, Judgement, Verdict};

impl Build {
    /// Takes a trial that ended with no verdict.
    pub fn take_error(&mut self, progress: &TrialProgress, state: TrialState, error: Error, blame: Blame) {
        let (dropped, broken) = (state == TrialState::Dropped, blame == Blame::Strategy);
        self.search.observe(Observation { dropped, broken, ..progress.observation() });
        if self.can_do_without(&progress.trial) && error.exit != Exit::Site {
            return;
        }
        if broken {
            // The stock strategy tells soonest whether the design itself is at fault.
            if !self.tally.has_timed_a_trial() {
                self.want(1, STOCK_STRATEGY);
            }
        } else if state == TrialState::Error || error.exit == Exit::Site {
            self.tally.count_error(error.clone(), blame);
            if self.tally.blames_every_seed() {
                self.fail(error);
            }
        }
    }

    /// Takes a trial with a verdict. Returns its result, and the trial that can now no longer win.
    pub fn take_verdict(&mut self, judged: Judged) -> (TrialResult, Option<Judged>) {
        let timing = &judged.reports.timing;
        let result = judged.result(&self.plan);
        // A strategy may break a rule that the stock flow keeps, as by using more logic than the policy allows.
        let blames_strategy = timing.failure_kind == Some(FailureKind::Rule)
            && self.may_blame_strategy(&judged.progress.trial, usize::MAX);
        if blames_strategy && !self.tally.has_timed_a_trial() {
            self.want(1, STOCK_STRATEGY);
        }
        let is_faulty_extra = blames_strategy
            || self.can_do_without(&judged.progress.trial)
                && (timing.apart_from_slack != Verdict::Met
                    || timing.verdict == Verdict::Failed && !timing.seed_can_help());
        let is_timed = matches!(timing.verdict, Verdict::Met | Verdict::Failed) && !is_faulty_extra;
        self.search.observe(Observation {
            // A hold slack that passes says nothing of how near the design is to closing.
            slack: timing.worst_slack().filter(|slack| slack.ps() < 0).or(timing.wns).filter(|_| is_timed),
            passed: timing.verdict == Verdict::Met,
            fmax_mhz: timing.fmax_mhz,
            failing_paths: result.failing_paths.clone(),
            suited_refinements: self.suited_refinements(&judged),
            hinted: judged.progress.hinted_choices(&self.plan),
            broken: is_faulty_extra,
            ..judged.progress.observation()
        });
        self.signed_off.extend(judged.progress.signoff_key());
        if is_faulty_extra {
            return (result, None);
        }
        if is_timed {
            self.tally.count_timed();
        }
        match timing.verdict {
            _ if timing.apart_from_slack == Verdict::Unconstrained => {
                self.stop(StopReason::Unconstrained, None)
            }
            Verdict::Incomplete => {
                self.tally.count_incomplete(format!(
                    "{}: {}",
                    judged.progress.trial,
                    timing.reasons.join("; ")
                ));
                if self.tally.blames_every_seed() {
                    self.stop(StopReason::Incomplete, None);
                }
            }
            Verdict::Failed if self.is_incurable(timing) => self.stop(StopReason::Hopeless, None),
            _ => {}
        }
        self.misses.add(&judged);
        (result, self.ranking.enter(judged))
    }

    /// Even pulse width varies a little with the clock's routing, so seeds that the user listed get their turn.
    fn is_incurable(&self, timing: &Judgement) -> bool {
        timing.failure_kind == Some(FailureKind::Rule) || !timing.seed_can_help() && !self.order.is_listed()
    }

    /// Whether step `index` may have failed only because of a strategy that the search chose.
    pub fn may_blame_strategy(&self, trial: &Trial, index: usize) -> bool {
        self.chooses_strategies()
            && !self.has_picked_a_winner()
            && trial.strategy != STOCK_STRATEGY
            && self.plan.strategy(&trial.strategy).is_some_and(|strategy| strategy.first_step <= index)
    }

    /// Inputs from which some trial was timed are sound, unless it was the winner's steps that failed.
    pub fn may_blame_the_cache(&self) -> bool {
        self.outcome().exit == Exit::Failed && (!self.tally.has_timed_a_trial() || self.has_picked_a_winner())
    }
}
