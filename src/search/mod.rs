//! Which trial to start next, which to give up, and when more trials are of no use. docs/search.md has the
//! reasoning.
//!
//! No clock, file or random number is used here: the same calls give the same answers.

#[cfg(test)]
mod all_choices;
mod belief;
mod decisions;
mod early_stop;
mod hints;
mod history;
mod model;
mod noise;
mod observation;
mod outlook;
#[cfg(test)]
mod recording;
mod recurring_paths;
mod refining;
#[cfg(test)]
mod replay;
mod router;
#[cfg(test)]
mod simulation;
mod space;
mod statistics;
mod strategy;
#[cfg(test)]
mod tests;

pub use history::History;
pub use noise::SeedNoise;
pub use observation::Observation;
pub use outlook::Outlook;
pub use router::RouterWatch;
pub use space::SearchSpace;

use crate::base::Digest;
use crate::plan::Trial;
use crate::timing::Slack;
use crate::workspace::Goal;
use model::Model;
use refining::Refiner;

/// The search of one build. Its `Model` learns from fresh trials, and `decisions` go by that model.
/// Its `Refiner` does both for the trials that continue others.
#[derive(Clone, Debug)]
pub struct Search {
    model: Model,
    refiner: Refiner,
}

impl Search {
    /// `slots` is how many trials run at once.
    pub fn new(space: SearchSpace, history: &History, slots: usize, goal: Goal) -> Self {
        Self { model: Model::new(&space, history, slots, goal), refiner: Refiner::new(space.refinements) }
    }

    pub fn started(&mut self, trial: &Trial) {
        if trial.is_refined() { self.refiner.started(trial) } else { self.model.started(trial) }
    }

    pub fn observe(&mut self, seen: Observation) {
        self.refiner.observe(&seen);
        self.model.refinements_reach = self.refiner.reach();
        if !seen.trial.is_refined() {
            self.model.observe(seen);
        }
    }

    /// Takes the hash of a trial's netlist. Returns another strategy that is thereby known to do all the same.
    pub fn take_netlist(&mut self, trial: &Trial, netlist: Digest) -> Option<String> {
        self.model.take_netlist(trial, netlist)
    }

    /// Untried trials that continue no other, best first, at most one for each strategy.
    pub fn candidates(&self, running: &[Trial]) -> Vec<Trial> {
        decisions::candidates(&self.model, running)
    }

    /// Puts the refinements that should pass sooner than a fresh trial before `fresh`, and the others after.
    pub fn with_refinements(&self, fresh: Vec<Trial>, running: &[Trial]) -> Vec<Trial> {
        let refinements = self.refinements(running);
        if refinements.is_empty() {
            return fresh;
        }
        let afresh = decisions::time_afresh(&self.model);
        let sooner = refinements.partition_point(|(seconds, _)| *seconds <= afresh);
        let mut trials: Vec<Trial> = refinements.into_iter().map(|(_, trial)| trial).collect();
        trials.splice(sooner..sooner, fresh);
        trials
    }

    /// A tool stops optimising at zero slack, so no refinement would better a pass.
    fn refinements(&self, running: &[Trial]) -> Vec<(f64, Trial)> {
        let has_passed = self.model.passes > 0 || self.refiner.winner().is_some();
        if has_passed { Vec::new() } else { self.refiner.candidates(running) }
    }

    /// Whether a fresh trial would use the rest of this one's time better.
    pub fn should_drop(&self, trial: &Trial, estimate: Slack) -> bool {
        decisions::should_drop(&self.model, trial, estimate)
    }

    pub fn why_dropped(&self, estimate: Slack) -> String {
        outlook::why_dropped(&self.model, estimate)
    }

    pub fn outlook(&self) -> Outlook {
        let mut outlook = outlook::outlook(&self.model, self.refiner.results.values().copied());
        outlook.hopeless &= self.refinements(&[]).is_empty();
        outlook
    }

    /// Keeps what this build found, for later builds.
    pub fn add_to(&self, history: &mut History, plan_key: Digest) {
        let winner = self.model.winner.as_ref().map(|(trial, _)| trial).or(self.refiner.winner());
        history.add(plan_key, self.model.by_fmax(), &self.model.samples, winner.map(Trial::root).as_ref());
    }
}
