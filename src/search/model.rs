//! What the trials so far, and earlier builds, show of each strategy: its chance to pass, and its cost.

use std::collections::{HashMap, HashSet};

use super::belief::{Belief, Guess, USUAL_NOISE_PERCENT};
use super::early_stop::Calibration;
use super::hints::Hints;
use super::history::{Costs, History, Sample};
use super::observation::Observation;
use super::recurring_paths::RecurringPaths;
use super::space::SearchSpace;
use super::statistics::{Moments, Spread, chance_above};
use super::strategy::{self, NetlistStats, StrategyStats};
use crate::base::Digest;
use crate::plan::Trial;
use crate::timing::Slack;
use crate::workspace::Goal;

/// Earlier builds count as this many trials towards the size of the seed noise.
const PAST_NOISE_WEIGHT: f64 = 12.0;
/// Where a flow has choices, most trials are the first of their strategy. `USUAL_NOISE_PERCENT` then counts as
/// this many.
const USUAL_NOISE_WEIGHT: f64 = 3.0;
/// This share of new netlists differ from what is expected of them by this many times more than the others do.
const SURPRISES: f64 = 0.15;
const SURPRISE_SIZE: f64 = 3.0;
/// Where the target is taken to lie before any result: a rare seed reaches it.
pub const FIRST_THRESHOLD: f64 = 1.6;
/// A trial with more than this chance is never dropped, and one with less than the second always.
const SAFE_CHANCE: f64 = 0.1;
const NO_CHANCE: f64 = 0.005;
/// Slack is whole picoseconds, so no noise is finer.
const LEAST_NOISE_NS: f64 = 0.001;

#[derive(Clone, Debug)]
pub struct Model {
    pub strategies: Vec<StrategyStats>,
    by_name: HashMap<String, usize>,
    pub netlists: Vec<NetlistStats>,
    /// How many have a score or have turned out to repeat another, with stock's.
    pub netlists_tried: usize,
    /// For each choice: the trials with it that have a score, and those that ended with none.
    finishing: Vec<(f64, f64)>,
    hints: Hints,
    pub shared_steps: usize,
    pub slots: usize,
    goal: Goal,
    last_seed: u64,
    /// The nanoseconds that refinements are expected to add to a routed trial.
    pub refinements_reach: f64,
    /// The last build's winner, or stock's first seed when nothing is known.
    pub first_trial: Option<Trial>,
    prior: Belief,
    past_noise: Spread,
    /// Empty where the flow has no choices, or the clock's period is not known.
    pub usual_noise: Spread,
    calibration: Calibration,
    /// This and the next are divided by each strategy's `cost`.
    pub seed_seconds: Moments,
    seconds_by_options: HashMap<Digest, Moments>,
    /// The share of a seed's time that passes before its estimate comes.
    placing_share: Moments,

    /// Each started trial, with how many were started before it.
    pub started: HashMap<Trial, usize>,
    observed: HashSet<Trial>,
    pub samples: Vec<Sample>,
    scores: Moments,
    pub guesses: Vec<Guess>,
    pub noise: f64,
    pub passes: usize,
    /// The passing trial with the best score.
    pub winner: Option<(Trial, f64)>,
    pub best_slack: Option<Slack>,
    pub best_score: Option<f64>,
    /// The score at zero slack.
    score_offset: f64,
    pub recurring_paths: RecurringPaths,
}

impl Model {
    pub fn new(space: &SearchSpace, history: &History, slots: usize, goal: Goal) -> Self {
        let strategies = StrategyStats::all(space);
        let winner = history
            .winner
            .clone()
            .filter(|trial| strategies.iter().any(|stats| stats.name == trial.strategy));
        let stock = strategies.first().map(|stats| Trial::new(1, &stats.name));
        let prior = Belief::new(&strategies, &space.choices);
        let mut model = Self {
            first_trial: winner.or(stock.filter(|_| history.builds.is_empty())),
            by_name: strategies
                .iter()
                .enumerate()
                .map(|(index, stats)| (stats.name.clone(), index))
                .collect(),
            netlists: vec![NetlistStats::default(); strategies.len()],
            netlists_tried: 0,
            finishing: vec![(0.0, 0.0); space.choices.len()],
            hints: Hints::new(&space.choices),
            strategies,
            shared_steps: space.shared_steps,
            slots: slots.max(1),
            goal,
            last_seed: space.last_seed,
            refinements_reach: 0.0,
            prior,
            past_noise: Spread::default(),
            usual_noise: Spread::default(),
            calibration: Calibration::default(),
            seed_seconds: Moments::default(),
            seconds_by_options: HashMap::new(),
            placing_share: Moments::default(),
            started: HashMap::new(),
            observed: HashSet::new(),
            samples: Vec::new(),
            scores: Moments::default(),
            guesses: Vec::new(),
            noise: 1.0,
            passes: 0,
            winner: None,
            best_slack: None,
            best_score: None,
            score_offset: 0.0,
            recurring_paths: RecurringPaths::default(),
        };
        model.learn_from(history);
        model.guesses = model.prior.before();
        model
    }

    fn learn_from(&mut self, history: &History) {
        let mut builds = Vec::new();
        for build in &history.builds {
            let mut scores = vec![Moments::default(); self.strategies.len()];
            for sample in &build.samples {
                if let Some(index) = self.index_of(&sample.trial) {
                    scores[index].add(sample.score);
                    self.count_costs(index, sample.costs);
                }
            }
            let estimates = build.samples.iter().filter_map(|sample| Some((sample.estimate?, sample.slack)));
            self.calibration.remember(estimates);
            self.past_noise = scores.iter().fold(self.past_noise, Spread::with);
            builds.push(scores);
        }
        let mixed = history.builds.iter().map(|build| build.samples.iter().map(|one| one.score).collect());
        let mixed = mixed.fold(Spread::default(), |spread, build: Moments| spread.with(&build));
        let noise = seed_noise(self.past_noise, mixed);
        for scores in builds {
            self.prior = self.prior.after(&self.strategies, &scores, noise).0;
        }
        self.past_noise = self.past_noise.capped(PAST_NOISE_WEIGHT);
    }

    pub fn started(&mut self, trial: &Trial) {
        if self.started.contains_key(trial) {
            return;
        }
        self.started.insert(trial.clone(), self.started.len());
        if let Some(index) = self.index_of(trial) {
            let stats = &mut self.strategies[index];
            stats.started += 1;
            self.netlists[stats.netlist].is_started = true;
            while self.started.contains_key(&Trial::new(stats.next_seed, &stats.name)) {
                stats.next_seed += 1;
            }
        }
    }

    /// Returns a strategy that is known to do all that the trial's does. The first strategy has none.
    pub fn take_netlist(&mut self, trial: &Trial, made: Digest) -> Option<String> {
        let index = self.index_of(trial)?;
        let own = self.strategies[index].netlist;
        if self.netlists[own].made.is_none() {
            if let Some(other) = self.netlists.iter().position(|other| other.made == Some(made)) {
                let (repeat, original) = if own == 0 { (other, own) } else { (own, other) };
                self.netlists_tried += usize::from(!self.netlists[repeat].is_scored);
                strategy::merge_netlists(&mut self.strategies, repeat, original);
                self.netlists[original].is_scored |= std::mem::take(&mut self.netlists[repeat]).is_scored;
            }
            self.netlists[self.strategies[index].netlist].made = Some(made);
        }
        Some(self.strategies[self.strategies[index].same_as?].name.clone())
    }

    /// A new placement varies the result far more than new options after an old one, so it goes first.
    pub fn next_seed(&self, stats: &StrategyStats) -> u64 {
        let sharers = || self.strategies.iter().filter(|other| other.stock_placer && stats.stock_placer);
        let is_placed =
            |seed| sharers().any(|other| self.started.contains_key(&Trial::new(seed, &other.name)));
        (stats.next_seed..=self.last_seed).find(|seed| !is_placed(*seed)).unwrap_or(stats.next_seed)
    }

    pub fn observe(&mut self, seen: Observation) {
        self.started(&seen.trial);
        let Some(index) = self.index_of(&seen.trial) else { return };
        // Of a trial that an earlier run dropped, nothing is known but that it was tried.
        if !self.observed.insert(seen.trial.clone()) || (seen.dropped && seen.estimate.is_none()) {
            return;
        }
        let costs = self.costs(&seen);
        self.count_costs(index, costs);
        let (slack, estimate) = (seen.slack.map(Slack::ns), seen.estimate.map(Slack::ns));
        let score = self.score(&seen);
        self.count_ending(index, &seen, score.is_some());
        let Some(score) = score else { return };
        if let Some(estimate) = estimate {
            self.calibration.add(estimate, slack);
        }
        if !seen.dropped {
            self.hints.add(&self.strategies[index].choices, &seen.hinted);
            self.score_offset = slack.map_or(self.score_offset, |slack| score - slack);
            self.best_slack = self.best_slack.max(seen.slack);
            self.best_score = Some(self.best_score.map_or(score, |best| best.max(score)));
        }
        if seen.passed {
            self.passes += 1;
            if self.winner.as_ref().is_none_or(|(_, best)| score > *best) {
                self.winner = Some((seen.trial.clone(), score));
            }
        } else {
            self.recurring_paths.add(seen.failing_paths);
        }
        if let Some(mhz) = seen.fmax_mhz.filter(|mhz| *mhz > 0.0 && self.has_choices()) {
            let variance = (USUAL_NOISE_PERCENT / 100.0 * 1000.0 / mhz).powi(2);
            let usual = Spread { squares: USUAL_NOISE_WEIGHT * variance, freedom: USUAL_NOISE_WEIGHT };
            // That of the fastest trial, near which the search will work.
            if self.usual_noise.variance().is_none_or(|known| variance < known) {
                self.usual_noise = usual;
            }
        }
        self.samples.push(Sample { trial: seen.trial, score, slack, estimate, costs });
        self.scores.add(score);
        self.strategies[index].scores.add(score);

        let scores: Vec<Moments> = self.strategies.iter().map(|stats| stats.scores).collect();
        let within = scores.iter().fold(self.past_noise.and(self.usual_noise), Spread::with);
        self.noise = seed_noise(within, Spread::default().with(&self.scores));
        self.guesses =
            self.prior.shifted(&self.hints.shifts()).after(&self.strategies, &scores, self.noise).1;
    }

    fn count_ending(&mut self, index: usize, seen: &Observation, is_scored: bool) {
        let stats = &mut self.strategies[index];
        let netlist = &mut self.netlists[stats.netlist];
        self.netlists_tried += usize::from(is_scored && !netlist.is_scored);
        netlist.is_scored |= is_scored;
        netlist.is_broken |= seen.broken && seen.step_seconds.len() < self.shared_steps;
        stats.unscored += usize::from(!is_scored);
        stats.broken += usize::from(seen.broken);
        for (scored, unscored) in self
            .finishing
            .iter_mut()
            .enumerate()
            .filter_map(|(choice, counts)| stats.choices.contains(&choice).then_some(counts))
        {
            *if is_scored { scored } else { unscored } += 1.0;
        }
    }

    pub fn index_of(&self, trial: &Trial) -> Option<usize> {
        self.by_name.get(&trial.strategy).copied()
    }

    pub fn has_choices(&self) -> bool {
        !self.finishing.is_empty()
    }

    pub fn by_fmax(&self) -> bool {
        self.goal == Goal::Fmax
    }

    /// Nanoseconds, higher being better: the slack, or for the highest clock the negated period.
    fn score(&self, seen: &Observation) -> Option<f64> {
        if seen.dropped {
            // An estimate that gave no cause for dropping means that the router stalled.
            let estimate = seen.estimate.filter(|estimate| self.is_poor(*estimate))?;
            return Some(self.calibration.predict(estimate.ns())? + self.score_offset);
        }
        let fmax = seen.fmax_mhz.filter(|mhz| self.by_fmax() && *mhz > 0.0);
        fmax.map(|mhz| -1000.0 / mhz).or(seen.slack.map(Slack::ns))
    }

    fn costs(&self, seen: &Observation) -> Costs {
        let (shared, own) = seen.step_seconds.split_at(self.shared_steps.min(seen.step_seconds.len()));
        let total = |steps: &[f64]| Some(steps.iter().sum()).filter(|seconds: &f64| *seconds > 0.0);
        let seed = total(own).filter(|_| !seen.dropped && !seen.broken);
        Costs { setup: total(shared), seed, placing: seen.estimate_seconds }
    }

    fn count_costs(&mut self, index: usize, costs: Costs) {
        if let Some(seconds) = costs.setup {
            self.netlists[self.strategies[index].netlist].seconds.add(seconds);
        }
        if let Some(seconds) = costs.seed {
            let stats = &mut self.strategies[index];
            stats.seed_seconds.add(seconds);
            self.seed_seconds.add(seconds / stats.cost);
            self.seconds_by_options.entry(stats.implementation).or_default().add(seconds / stats.cost);
            if let Some(placing) = costs.placing {
                self.placing_share.add((placing / seconds).min(1.0));
            }
        }
    }

    /// Whether a trial with this estimate has a worse chance than a fresh trial would in the time saved.
    pub fn is_poor(&self, estimate: Slack) -> bool {
        let needed = self.threshold() - self.score_offset - self.refinements_reach;
        let Some(chance) = self.calibration.chance(estimate.ns(), needed) else { return false };
        let fresh = if self.samples.is_empty() {
            chance_above(FIRST_THRESHOLD)
        } else {
            self.usable_strategies()
                .map(|(index, _)| self.chance(index, self.threshold(), 0.0))
                .fold(0.0, f64::max)
        };
        let saved = 1.0 - self.placing_share.mean_given(0.5, 1.0);
        chance < (fresh * saved).clamp(NO_CHANCE, SAFE_CHANCE)
    }

    /// The slack that a trial with this estimate is likely to route to, and the slack that it must beat.
    pub fn prospect(&self, estimate: Slack) -> Option<(f64, f64)> {
        Some((self.calibration.predict(estimate.ns())?, self.threshold() - self.score_offset))
    }

    /// The score that a trial must beat to matter. A policy may ask for more than zero slack, which
    /// shows as a failed trial that has more.
    pub fn threshold(&self) -> f64 {
        match (self.goal, self.best_score) {
            (_, None) => 0.0,
            (Goal::Fmax, Some(best)) => best,
            (Goal::First, _) if self.passes > 0 => 0.0,
            (_, Some(best)) => best.max(0.0),
        }
    }

    /// All but the strategies that repeat another, and those whose tool has only ever failed. The first
    /// strategy always stays.
    pub fn usable_strategies(&self) -> impl Iterator<Item = (usize, &StrategyStats)> {
        self.strategies.iter().enumerate().filter(|(index, stats)| {
            let may_work = !self.netlists[stats.netlist].is_broken
                && stats.broken < if stats.own_netlist { 1 } else { 2 };
            *index == 0 || stats.same_as.is_none() && (stats.scores.count > 0.0 || may_work)
        })
    }

    /// The chance that a strategy's next trial beats `threshold`.
    pub fn chance(&self, index: usize, threshold: f64, optimism: f64) -> f64 {
        let (stats, guess) = (&self.strategies[index], self.guesses[index]);
        let mean = guess.mean + optimism * guess.variance.sqrt();
        let counts = stats.choices.iter().map(|&choice| self.finishing[choice]);
        let counts = counts.chain([(stats.scores.count, stats.unscored as f64)]);
        let finishing =
            counts.map(|(scored, unscored)| (scored + 1.0) / (scored + 1.0 + unscored * unscored));
        let above = |variance: f64| chance_above((threshold - mean) / (self.noise.powi(2) + variance).sqrt());
        let surprises =
            if stats.is_combination() && !self.netlists[stats.netlist].is_scored { SURPRISES } else { 0.0 };
        let passing = (1.0 - surprises) * above(guess.variance)
            + surprises * above(SURPRISE_SIZE.powi(2) * guess.variance);
        finishing.fold(1.0, f64::min) * passing
    }

    pub fn seed_cost(&self, stats: &StrategyStats) -> f64 {
        let usual = if self.seed_seconds.count > 0.0 { self.seed_seconds.mean } else { 1.0 };
        // Options of the placer and the router decide the time more than the netlist does.
        let alike = self.seconds_by_options.get(&stats.implementation).filter(|_| stats.is_combination());
        let usual = alike.map_or(usual, |alike| alike.mean_given(usual, 1.0));
        stats.seed_seconds.mean_given(stats.cost * usual, 2.0)
    }
}

/// The deviation between seeds of one strategy. The spread between all trials counts as one more
/// observation, which carries the first few trials, when no strategy has run twice.
fn seed_noise(within: Spread, mixed: Spread) -> f64 {
    let variance = match (mixed.variance(), within.variance()) {
        // Strategies that lie far apart must not pass for noise.
        (Some(mixed), Some(known)) if within.freedom >= 3.0 => {
            (within.squares + mixed.min(4.0 * known)) / (within.freedom + 1.0)
        }
        (Some(mixed), _) => (within.squares + mixed) / (within.freedom + 1.0),
        (None, known) => known.unwrap_or(0.0),
    };
    variance.sqrt().max(LEAST_NOISE_NS)
}
