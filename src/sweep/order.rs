//! Which trials a build may try, and which come next.

use super::request::Request;
use super::trials::Trials;
use crate::base::{Result, suggest};
use crate::flow::STOCK_STRATEGY;
use crate::plan::{Plan, StrategyInfo, Trial};
use crate::search::Search;
use crate::workspace::{Goal, Seeds};

#[derive(Clone)]
pub struct Order {
    /// `None` leaves the seeds to the search.
    seeds: Option<Seeds>,
    strategies: Vec<String>,
    /// The refinements that each listed trial has.
    descent: Vec<String>,
    /// The trial that starts from the last passing image.
    incremental: Option<Trial>,
    may_refine: bool,
    limit: Limit,
    /// How many trials `--more` still allows; it lifts every other limit.
    more: Option<usize>,
    fresh: usize,
    refined: usize,
    /// Every listed trial before this place has been tried.
    cursor: u64,
    /// With `--more`, the last listed seed, from which further ones are counted.
    last_listed: Option<u64>,
}

#[derive(Clone, Copy)]
enum Limit {
    /// The user's own, which counts every trial.
    InAll(usize),
    /// So many fresh trials, and as many refined ones.
    OfEach(usize),
}

impl Order {
    /// `last_image` is the trial of the image whose checkpoint an incremental trial would start from.
    pub fn new(plan: &Plan, strategies: Vec<String>, request: &Request, last_image: Option<&Trial>) -> Self {
        let sweep = &plan.design.target.action.sweep;
        let (seeds, more) = (sweep.seeds.clone(), request.more);
        let last_listed = seeds
            .as_ref()
            .filter(|_| more.is_some())
            .and_then(|seeds| seeds.get(seeds.len().checked_sub(1)?));
        let limit = match sweep.max_trials {
            Some(most) if seeds.is_none() => Limit::InAll(most),
            _ if sweep.goal == Some(Goal::Fmax) && sweep.budget.is_some() => Limit::OfEach(usize::MAX),
            _ => Limit::OfEach(plan.max_trials()),
        };
        let mut order = Self {
            descent: request.repeat.as_ref().map(|repeat| repeat.descent.clone()).unwrap_or_default(),
            incremental: None,
            may_refine: sweep.refine.unwrap_or(seeds.is_none()),
            seeds,
            strategies,
            limit,
            more,
            fresh: 0,
            refined: 0,
            cursor: 0,
            last_listed,
        };
        if let (Some(refinement), Some(last), None) = (plan.incremental(), last_image, &request.repeat) {
            // The same strategy gives the netlist that is most like the checkpoint's.
            let same = Some(last.clone()).filter(|last| order.allows(last) && plan.check_trial(last).is_ok());
            let first = || order.strategies.first().map(|name| Trial::new(1, name));
            let root = same.or_else(|| order.listed(0)).or_else(first);
            order.incremental = root.map(|root| root.refined_by(&refinement.spec.name));
        }
        order
    }

    pub fn is_listed(&self) -> bool {
        self.seeds.is_some()
    }

    pub fn is_extended(&self) -> bool {
        self.more.is_some()
    }

    pub fn may_refine(&self) -> bool {
        self.may_refine
    }

    /// Whether the trial is one that the user asked for by name, and not one that the search chose.
    pub fn lists(&self, trial: &Trial) -> bool {
        self.is_listed() && trial.descent == self.descent
    }

    pub fn allows(&self, trial: &Trial) -> bool {
        let beyond = self.last_listed.is_some_and(|last| trial.seed > last);
        self.strategies.contains(&trial.strategy)
            && self.seeds.as_ref().is_none_or(|seeds| beyond || seeds.contains(trial.seed))
            && (self.may_refine || trial.descent == self.descent || self.incremental.as_ref() == Some(trial))
    }

    /// To be called when a trial has joined `trials`. `must_run` is false if its result was known already.
    pub fn count(&mut self, trial: &Trial, trials: &Trials, must_run: bool) {
        *if trial.is_refined() { &mut self.refined } else { &mut self.fresh } += 1;
        if let Some(more) = self.more.as_mut().filter(|_| must_run) {
            *more = more.saturating_sub(1);
        }
        while self.listed(self.cursor).is_some_and(|next| trials.has_tried(&next)) {
            self.cursor += 1;
        }
    }

    /// Best first. A later candidate is of use while the earlier ones would only wait for a shared step.
    pub fn candidates(&self, search: &Search, trials: &Trials) -> Vec<Trial> {
        let has_room_for = |count: usize| match (self.more, self.limit) {
            (Some(more), _) => more > 0,
            (None, Limit::InAll(most)) => self.fresh + self.refined < most,
            (None, Limit::OfEach(most)) => count < most,
        };
        let running: Vec<Trial> = trials.open().map(|id| trials.trial(id).clone()).collect();
        let fresh: Vec<Trial> = match &self.seeds {
            Some(_) if self.more != Some(0) => (0..self.strategies.len() as u64)
                .filter_map(|ahead| self.listed(self.cursor + ahead))
                .collect(),
            None if has_room_for(self.fresh) => search.candidates(&running),
            _ => Vec::new(),
        };
        let mut candidates = Vec::from_iter(self.incremental.clone().filter(|_| has_room_for(self.refined)));
        if self.may_refine && has_room_for(self.refined) {
            candidates.extend(search.with_refinements(fresh, &running));
        } else {
            candidates.extend(fresh);
        }
        candidates.retain(|trial| !trials.has_tried(trial) && self.allows(trial));
        candidates
    }

    /// Each seed with every strategy, then the next seed.
    fn listed(&self, place: u64) -> Option<Trial> {
        let (seeds, width) = (self.seeds.as_ref()?, self.strategies.len() as u64);
        let row = place.checked_div(width)?;
        let seed = seeds.get(row).or_else(|| self.last_listed?.checked_add(row - seeds.len() + 1))?;
        let strategy = self.strategies[(place % width) as usize].clone();
        Some(Trial { seed, strategy, descent: self.descent.clone() })
    }
}

/// Listed seeds get the stock strategy alone, unless strategies are listed too. Refuses a seed that the flow cannot take.
pub fn allowed_strategies(plan: &Plan) -> Result<Vec<StrategyInfo>> {
    let (sweep, known) = (&plan.design.target.action.sweep, plan.strategies());
    for seed in sweep.seeds.iter().flat_map(|seeds| seeds.bounds()) {
        plan.check_trial(&Trial::new(seed, STOCK_STRATEGY))?;
    }
    let find = |name: &str| {
        let found = known.iter().find(|strategy| strategy.name == name).cloned();
        found.ok_or_else(|| suggest::unknown("strategy", name, known.iter().map(|strategy| &strategy.name)))
    };
    match (&sweep.strategies, &sweep.seeds) {
        (Some(names), _) => names.iter().map(|name| find(name)).collect(),
        (None, Some(_)) => Ok(vec![find(STOCK_STRATEGY)?]),
        (None, None) => Ok(plan.searched_strategies().to_vec()),
    }
}
